"""What a daemon holds and spends while nobody uses it, after it has been used as an editor would."""

import contextlib
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from .baselines import RIPGREP, ripgrep_seconds
from .corpora import DJANGO, scratch_folder
from .daemon import Daemon, disable_editor_setup, fresh_daemon, memory_of
from .delivery import Editor
from .edits import time_edit
from .results import Baseline, Row, duration
from .workload import git, python_files, sample_queries

_SMALL_WORKSPACES = ("flatpages", "messages", "sessions", "sitemaps", "staticfiles")
_QUERIES = 20
_EDITS = 8
# Longer than a daemon keeps its workers and its model.
_SETTLE_SECONDS = 75
_MEASURED_SECONDS = 30
_TIMEOUT_SECONDS = 60


def rows() -> Iterator[Row]:
    with scratch_folder() as scratch, mock.patch.dict(os.environ, VECTR_DB_DIR=str(scratch / "data")):
        # A copy, since it is edited.
        django = shutil.copytree(DJANGO.fetch(), scratch / "django", symlinks=True)
        with fresh_daemon(django, cached_vectors=True) as daemon:
            daemon.start()
            yield from _django_rows(daemon)
        yield from _small_workspace_rows(scratch)


def _django_rows(daemon: Daemon) -> Iterator[Row]:
    _use(daemon)
    yield from _idle_rows("an idle Django daemon", [daemon], most_megabytes=250)
    ripgrep = Baseline(RIPGREP, ripgrep_seconds(daemon.roots[0]))
    files = python_files(daemon.roots[0])[:_EDITS]
    seconds = [_time_edit_without_workers(daemon, file) for file in files]
    row = ripgrep.row(f"saved to found with no worker running, the worst of {_EDITS}", max(seconds), at_most=4)
    yield row.adding(f"median {duration(statistics.median(seconds))}")


def _small_workspace_rows(scratch: Path) -> Iterator[Row]:
    """Each is one of Django's contrib packages, as a repository of its own. They share a cache, as one user's do."""
    roots = [scratch / name for name in _SMALL_WORKSPACES]
    for root in roots:
        shutil.copytree(DJANGO.fetch() / "django/contrib" / root.name, root, ignore=shutil.ignore_patterns("locale"))
        git(root, "init")
        git(root, "add", ".")
        git(root, "commit", "-m", "Begin")
        disable_editor_setup(root)
    with fresh_daemon(roots[0]) as first, contextlib.ExitStack() as running:
        daemons = [first, *(Daemon([root], first.environment) for root in roots[1:])]
        for daemon in daemons:
            running.callback(daemon.stop)
            daemon.start()
            _use(daemon)
        yield from _idle_rows(f"{len(daemons)} idle small workspaces together", daemons, most_megabytes=500)


def _use(daemon: Daemon) -> None:
    """Once it has all its vectors: a note, a conversation's hooks, searches, and questions to the graph."""
    root = daemon.roots[0]
    daemon.wait_for("fully_ready", every=1)
    names, sentences = sample_queries(root, _QUERIES)
    file = python_files(root)[0]
    daemon.remember("Run the linter before a commit.", kind="gotcha", anchors=[str(file)])
    editor = Editor(daemon)
    editor.hook("session-start", "idle")
    editor.hook("user-prompt-submit", "idle", prompt="Why does the session expire before a commit?")
    editor.hook("pre-tool-use", "idle", tool_name="Read", tool_input={"file_path": str(file)})
    for query in names + sentences:
        daemon.call_tool("vectr_search", query=query)
    for name in names:
        daemon.call_tool("vectr_trace", name=name)
    daemon.call_tool("vectr_map")
    daemon.recall("what to do before a commit")
    while daemon.status()["references_pending"]:
        time.sleep(1)


def _idle_rows(subject: str, daemons: list[Daemon], most_megabytes: int) -> Iterator[Row]:
    time.sleep(_SETTLE_SECONDS)
    before = [daemon.cpu_seconds() for daemon in daemons]
    time.sleep(_MEASURED_SECONDS)
    share = max(daemon.cpu_seconds() - spent for daemon, spent in zip(daemons, before, strict=True)) / _MEASURED_SECONDS
    processes = [process for daemon in daemons for _, process in daemon.processes()]
    memory = memory_of(processes)
    is_ready = all(daemon.status()["fully_ready"] for daemon in daemons)
    result = f"{memory}; {len(processes)} processes; {'' if is_ready else 'not '}`fully_ready`"
    yield Row(
        f"{subject}: memory", f"≤ {most_megabytes} MB private", result, memory.private <= most_megabytes and is_ready
    )
    yield Row(f"{subject}: CPU", "< 1% of a core each", f"at most {share:.2%}", share < 0.01)


def _time_edit_without_workers(daemon: Daemon, file: Path) -> float:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while daemon.processes_of("worker") or not daemon.status()["fully_ready"]:
        if time.monotonic() > deadline:
            raise TimeoutError("The daemon kept its workers.")
        time.sleep(0.5)
    return time_edit(daemon, file)
