"""Whole commands on Django, from the start of the installed `vectr` script to its end, each beside a ripgrep."""

import shutil
import statistics
import subprocess
import sys
import sysconfig
from collections.abc import Iterator

from .baselines import RIPGREP, warm_page_cache
from .corpora import DJANGO
from .daemon import Daemon, fresh_daemon
from .results import Baseline, Row, duration, timed
from .workload import defined_names

_NAMES = 40
_TARGET_SCANS = 1.5


def rows() -> Iterator[Row]:
    with fresh_daemon(DJANGO.fetch(), cached_vectors=True) as daemon:
        daemon.start()
        daemon.wait_for("fully_ready", every=1)
        yield from rows_for(daemon)


def rows_for(daemon: Daemon) -> Iterator[Row]:
    """Each command gets names of its own, drawn at random from those that the source defines. Output goes to a pipe."""
    root = daemon.roots[0]
    script = shutil.which("vectr", path=sysconfig.get_path("scripts"))
    assert script, "Vectr is not installed in this environment."
    warm_page_cache(root)

    def seconds(*command: str, codes: tuple[int, ...] = (0,)) -> float:
        def run() -> None:
            done = subprocess.run(
                command, cwd=root, env=daemon.environment, stdin=subprocess.DEVNULL, capture_output=True
            )
            assert done.returncode in codes and done.stdout, done.stderr

        return timed(run)

    for words in (["search"], ["search", "--exact"], ["locate"], ["trace"]):
        ours, scans, starts = [], [], []
        for name in defined_names(root, _NAMES, seed=" ".join(words)):
            scans.append(seconds("rg", "-i", name, "."))
            # A name that the rule has taken from a docstring's example has no definition, which is a failure.
            ours.append(seconds(script, *words, name, codes=(0, 1)))
            starts.append(seconds(sys.executable, "-c", "print()"))

        ripgrep = Baseline(RIPGREP, statistics.median(scans))
        measure = f"the whole command `vectr {' '.join(words)} NAME` on Django, the median of {_NAMES}"
        median = statistics.median(ours)
        is_target = words == ["search"]
        row = ripgrep.row(measure, median, _TARGET_SCANS) if is_target else Row(measure, "", ripgrep.compare(median))
        yield row.adding(f"the slowest {duration(max(ours))}; Python alone {duration(statistics.median(starts))}")
