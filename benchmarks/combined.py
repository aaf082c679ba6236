"""The labelled queries again, with every corpus and Django in one workspace."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .corpora import DJANGO, EVALUATION, HOME, labelled_corpora
from .daemon import fresh_daemon
from .ranking import NO_LABELS, STATES, corpus_score, described
from .table import Row


def rows(folder: Path = EVALUATION, with_vectors: bool = True) -> Iterator[Row]:
    """A path is part of what is embedded, so the first run `with_vectors` computes the corpora's anew."""
    if not folder.exists():
        yield Row("NDCG@10 in one workspace", "", NO_LABELS)
        return
    corpora = labelled_corpora(folder)
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        # Django is the root, so that its paths, and so its cached vectors, are those of the speed benchmark.
        root = Path(scratch).resolve() / "workspace"
        unwanted = shutil.ignore_patterns(".vectr", ".git")
        shutil.copytree(DJANGO.fetch(), root, symlinks=True, ignore=unwanted)
        for corpus in corpora:
            shutil.copytree(corpus.fetch(), root / corpus.name, symlinks=True, ignore=unwanted)

        for has_vectors in (False, True) if with_vectors else (False,):
            with fresh_daemon(root, model=has_vectors, known_vectors=has_vectors) as daemon:
                daemon.start()
                daemon.wait_for("fully_ready" if has_vectors else "searchable", every=0.5)
                for has_path in (False, True):
                    scores = {}
                    for corpus, queries in corpora.items():
                        tree = root / corpus.name
                        scores[corpus.name] = corpus_score(daemon, tree, queries, path=str(tree) if has_path else None)
                    how = "with `path`" if has_path else "without `path`"
                    yield Row(
                        f"NDCG@10 in one workspace with Django, {STATES[has_vectors]}, {how}", "", described(scores)
                    )
