"""From an empty cache to `fully_ready`: today's product against the first release, one after the other."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .baselines import warm_page_cache
from .corpora import DJANGO, HOME, Corpus, scratch_folder
from .daemon import VECTR, Daemon, disable_editor_setup, fresh_daemon
from .results import Baseline, Row

RELEASE = "dea87f9"

_REPOSITORY = Path(__file__).resolve().parents[1]
_POLL_SECONDS = 0.25


def rows(corpus: Corpus = DJANGO) -> Iterator[Row]:
    """Time both. Today's vectors are then added to the user's cache, for the parts that need them."""
    if (release := install_release(RELEASE)) is None:
        yield Row("empty cache to `fully_ready`", "", f"skipped: this clone's history lacks {RELEASE}")
        return
    tree = corpus.fetch()
    with fresh_daemon(tree, command=release) as daemon:
        seconds_then, vectors_then = _time_to_fully_ready(daemon)
    with fresh_daemon(tree) as daemon:
        seconds, vectors = _time_to_fully_ready(daemon)
        daemon.share_vectors()
    row = Baseline(f"{RELEASE}'s", seconds_then).row(f"{corpus.name}, empty cache to `fully_ready`", seconds, 0.5)
    yield row.adding(f"{vectors:,} vectors against {vectors_then:,}")


def _time_to_fully_ready(daemon: Daemon) -> tuple[float, int]:
    """The seconds that it takes, and the number of vectors."""
    # A first run on another folder leaves the model built and the program in the page cache.
    with scratch_folder() as other:
        (other / "first.py").write_text("def run():\n    pass\n")
        disable_editor_setup(other)
        Daemon([other], daemon.environment, daemon.command).vectr("index")
    warm_page_cache(daemon.roots[0])
    seconds = daemon.time_start("fully_ready", every=_POLL_SECONDS)
    vectors = daemon.status()["vectors_total"]
    daemon.stop()
    return seconds, vectors


def install_release(commit: str) -> list[str] | None:
    """The command of a release, which is installed on first use. None if this clone lacks the commit."""
    environment = HOME / "releases" / commit
    python = str(environment / ("Scripts" if sys.platform == "win32" else "bin") / "python")
    if not (environment / "installed").exists():
        with scratch_folder() as scratch:
            archive = scratch / "source.tar"
            if subprocess.run(["git", "archive", "-o", archive, commit], cwd=_REPOSITORY, check=False).returncode:
                return None
            print(f"Installing release {commit}", file=sys.stderr)
            shutil.unpack_archive(archive, scratch / "source")
            subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", scratch / "source"], check=True)
        (environment / "installed").touch()
    return [python, *VECTR[1:]]
