"""NDCG@10 on labelled queries, through the REST API."""

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

from .corpora import EVALUATION, labelled_corpora
from .daemon import fresh_daemon
from .table import Row

_TARGETS = {"searchable": 0.82, "fully_ready": 0.86}


def ndcg(ranked_files: list[str], relevant: list[str]) -> float:
    """Each labelled file gains at the rank of its first hit. Repeats take up a rank and gain nothing."""
    top = ranked_files[:10]
    gained = sum(1 / math.log2(top.index(file) + 2) for file in set(relevant) if file in top)
    return gained / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(set(relevant)))))


def rows(folder: Path = EVALUATION) -> Iterator[Row]:
    if not folder.exists():
        yield Row("NDCG@10", "", "skipped: no labelled queries; see --labels")
        return
    for state, target in _TARGETS.items():
        has_vectors = state == "fully_ready"
        scores = {}
        for corpus, queries in labelled_corpora(folder).items():
            tree = corpus.fetch().resolve()
            with fresh_daemon(tree, model=has_vectors, known_vectors=has_vectors) as daemon:
                daemon.start()
                daemon.wait_for(state, every=0.2)
                scores[corpus.name] = statistics.mean(
                    ndcg(
                        [Path(hit["file"]).relative_to(tree).as_posix() for hit in daemon.search(query["query"])],
                        query["relevant"],
                    )
                    for query in queries
                )
        mean = statistics.mean(scores.values())
        each = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
        measure = "NDCG@10" if has_vectors else "NDCG@10 before any vector exists"
        yield Row(measure, f"≥ {target}", f"{mean:.3f} ({each})", mean >= target)
