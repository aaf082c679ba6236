"""The call graph against the calls that really happen while flask and requests run their own tests."""

import ast
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from vectr.pipeline.graph import Graph, ReadBudget

from .corpora import HOME, Corpus, scratch_folder
from .daemon import indexed
from .results import Row

# Each with what its tests need.
_PROJECTS = {
    Corpus("flask", "pypi", package="flask", version="3.1.3", subfolder="flask-3.1.3"): (
        "flask==3.1.3 pytest<9 asgiref python-dotenv"
    ),
    Corpus("requests", "pypi", package="requests", version="2.33.1", subfolder="requests-2.33.1"): (
        "requests==2.33.1 pytest<9 pytest-httpbin==2.1.0 httpbin~=0.10.0 trustme PySocks"
    ),
}
_UNLIMITED = 10**12


class Site(NamedTuple):
    """Where a call is written: its file, and the offset at which the called name ends."""

    path: str
    offset: int

    @property
    def is_in_source(self) -> bool:
        return self.path.startswith("src/")


class Callee(NamedTuple):
    """A function or class of the project, by its file and qualified name."""

    path: str
    name: str


# What ran at each site that was reached. It is empty where only a library's code did.
Recording = dict[Site, set[Callee]]


def rows() -> Iterator[Row]:
    for corpus in _PROJECTS:
        recording = _load_recording(corpus)
        with indexed(corpus.fetch(), vectors=False) as view:
            graph = Graph(view)
            resolved_edges = _check_resolved_edges(graph, recording)
            found_calls = _find_calls(graph, recording)
        # Tests mostly call a public name directly, which is easy, so the target is held against the source alone.
        for in_source in (True, False):
            are_right = [is_right for site, is_right in resolved_edges if site.is_in_source == in_source]
            calls = [(site, callee) for site in recording for callee in recording[site]]
            calls = [(site, callee) for site, callee in calls if site.is_in_source == in_source]
            named = [call for call in calls if _is_named_at_its_site(corpus, *call)]
            right = statistics.mean(are_right)
            resolved = statistics.mean(found_calls.get(call, False) for call in named)
            found = statistics.mean(call in found_calls for call in named)
            result = (
                f"{right:.1%} of {len(are_right):,} resolved edges right; "
                f"of {len(named):,} calls that name their callee, {resolved:.1%} resolved, {found:.1%} found at all; "
                f"{len(calls) - len(named):,} other calls"
            )
            if in_source:
                yield Row(f"calls in {corpus.name}'s source", "≥ 95% right", result, right >= 0.95)
            else:
                yield Row(f"calls in {corpus.name}'s tests", "", result)


def _is_named_at_its_site(corpus: Corpus, site: Site, callee: Callee) -> bool:
    """Whether a static graph could see the call. It cannot where a variable holds the callee, as in `view()`."""
    *_, owner, name = f".{callee.name}".split(".")
    written = re.findall(rb"\w*$", _text_of(corpus.fetch() / site.path)[max(0, site.offset - 200) : site.offset])[0]
    return written.decode() == name or (name == "__init__" and written.decode() == owner)


_text_of = cache(Path.read_bytes)


def _check_resolved_edges(graph: Graph, recording: Recording) -> list[tuple[Site, bool]]:
    """Each resolved edge at a site that was reached, and whether its target ran there."""
    edges = {}
    for path in {site.path for site in recording}:
        source = graph.source_at(path)
        if source is None:
            continue
        for call in graph.calls_within(source, 0, len(source.code)):
            site = Site(path, source.marks("call").get(call.at, -1))
            if call.is_resolved and site in recording:
                targets = {Callee(target.source.path, target.full_name) for target in call.targets}
                edges[site, call.written] = bool(targets & recording[site])
    return [(site, is_right) for (site, _), is_right in edges.items()]


def _find_calls(graph: Graph, recording: Recording) -> dict[tuple[Site, Callee], bool]:
    """The calls that the graph lists for everything that ran, and whether it marks each as resolved."""
    found = {}
    for callee in set().union(*recording.values()):
        source = graph.source_at(callee.path)
        targets = [symbol for symbol in source.symbols() if symbol.full_name == callee.name] if source else []
        if not targets:
            continue
        for reference in graph.references(targets, ReadBudget(_UNLIMITED)).references:
            if offset := reference.source.marks("call").get(reference.at):
                found[Site(reference.source.path, offset), callee] = reference.target is not None
    return found


def _load_recording(corpus: Corpus) -> Recording:
    saved = HOME / f"calls-{corpus.name}-{corpus.version}.json"
    if not saved.exists():
        _record(corpus, saved)
    recording = {}
    for site, callees in json.loads(saved.read_text()).items():
        path, _, offset = site.rpartition(":")
        recording[Site(path, int(offset))] = {Callee(*callee) for callee in callees}
    return recording


def _record(corpus: Corpus, output: Path) -> None:
    """Run the project's tests in an environment of their own, on a copy whose calls report to `call_recorder.py`."""
    with scratch_folder() as scratch:
        copy = scratch / "project"
        shutil.copytree(corpus.fetch(), copy)
        for file in copy.rglob("*.py"):
            source = file.read_bytes()
            rewriter = _CallRewriter(file.relative_to(copy).as_posix(), source)
            file.write_text(ast.unparse(rewriter.visit(ast.parse(source))))
        shutil.copy(Path(__file__).with_name("call_recorder.py"), copy / "src")

        python = scratch / "venv" / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", *_PROJECTS[corpus].split()], check=True, capture_output=True)
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(copy / "src"), "RECORDED_CALLS": str(output)}
        tests = [python, "-m", "pytest", "-q", "-p", "call_recorder", "tests"]
        done = subprocess.run(tests, cwd=copy, env=environment, capture_output=True, text=True)
        print(f"{corpus.name}'s tests: {done.stdout.strip().splitlines()[-1]}", file=sys.stderr)


class _CallRewriter(ast.NodeTransformer):
    """Turns `f(x)` into `__record__(site, f)(x)`."""

    def __init__(self, path: str, source: bytes) -> None:
        self._path = path
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        site = f"{self._path}:{self._line_starts[node.func.end_lineno - 1] + node.func.end_col_offset}"
        node.func = ast.Call(ast.Name("__record__", ast.Load()), [ast.Constant(site), node.func], [])
        return node
