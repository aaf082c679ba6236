"""The call graph against the calls that really happen while flask and requests run their own tests."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from unittest import mock

from vectr.pipeline.graph import Effort, Resolver, Store, Symbol, calls_within, references
from vectr.pipeline.index import IndexFolder, Replica
from vectr.pipeline.workspace import Workspace

from .corpora import HOME, Corpus
from .daemon import fresh_daemon
from .table import Row

PROJECTS = {
    Corpus("flask", "pypi", "flask", "3.1.3", "flask-3.1.3"): "flask==3.1.3 pytest<9 asgiref python-dotenv",
    Corpus("requests", "pypi", "requests", "2.33.1", "requests-2.33.1"): (
        "requests==2.33.1 pytest<9 pytest-httpbin==2.1.0 httpbin~=0.10.0 trustme PySocks"
    ),
}

# By file and the offset at which the called name ends: the files and qualified names of what ran there.
Recording = dict[tuple[str, int], set[tuple[str, str]]]


class _Instrument(ast.NodeTransformer):
    """`f(x)` becomes `__record__(site, f)(x)`."""

    def __init__(self, path: str, source: bytes) -> None:
        self._path = path
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        site = f"{self._path}:{self._line_starts[node.func.end_lineno - 1] + node.func.end_col_offset}"
        node.func = ast.Call(ast.Name("__record__", ast.Load()), [ast.Constant(site), node.func], [])
        return node


def recording(corpus: Corpus) -> Recording:
    saved = HOME / f"calls-{corpus.name}-{corpus.version}.json"
    if not saved.exists():
        with tempfile.TemporaryDirectory() as scratch:
            copy, python = Path(scratch, "project"), Path(scratch, "venv", "bin", "python")
            shutil.copytree(corpus.fetch(), copy)
            for file in copy.rglob("*.py"):
                source = file.read_bytes()
                instrument = _Instrument(file.relative_to(copy).as_posix(), source)
                file.write_text(ast.unparse(instrument.visit(ast.parse(source))))
            shutil.copy(Path(__file__).with_name("call_recorder.py"), copy / "src")
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            subprocess.run(
                [python, "-m", "pip", "install", "-q", *PROJECTS[corpus].split()], check=True, capture_output=True
            )
            environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(copy / "src"), "RECORDED_CALLS": str(saved)}
            tests = [python, "-m", "pytest", "-q", "-p", "call_recorder", "tests"]
            done = subprocess.run(tests, cwd=copy, env=environment, capture_output=True, text=True)
            print(f"{corpus.name}'s tests: {done.stdout.strip().splitlines()[-1]}", file=sys.stderr)
    sites = {site.rpartition(":"): callees for site, callees in json.loads(saved.read_text()).items()}
    return {(path, int(end)): set(map(tuple, callees)) for (path, _, end), callees in sites.items()}


def _identity(symbol: Symbol) -> tuple[str, str]:
    return symbol.source.path, symbol.full_name


def judge(resolver: Resolver, ran: Recording) -> tuple[dict[tuple, bool], dict[tuple, bool | None]]:
    """Each resolved edge at a site that ran, and whether it is right; each call that ran, and how it is found."""
    store = resolver.store
    right = {}
    for source in filter(None, map(store.at, {path for path, _ in ran})):
        for call in calls_within(resolver, source, 0, len(source.code)):
            site = source.path, source.marks("call")[call.at]
            if call.is_resolved and site in ran:
                right[*site, call.written] = not ran[site].isdisjoint(map(_identity, call.targets))

    resolved: dict[tuple, bool] = {}
    for path, name in {callee for callees in ran.values() for callee in callees}:
        source = store.at(path)
        targets = [each for each in source.symbols() if each.full_name == name] if source else []
        for edge in references(resolver, targets, Effort(10**12)) if targets else []:
            if end := edge.source.marks("call").get(edge.at):
                resolved[edge.source.path, end, path, name] = edge.target is not None
    return right, {
        (*site, *callee): resolved.get((*site, *callee)) for site, callees in ran.items() for callee in callees
    }


def judged(corpus: Corpus) -> tuple[dict[tuple, bool], dict[tuple, bool | None]]:
    ran, tree = recording(corpus), corpus.fetch().resolve()
    with fresh_daemon(tree, model=False) as daemon, mock.patch.dict(os.environ, daemon.environment):
        daemon.start()
        daemon.wait_for("searchable")
        workspace = Workspace([tree])
        with Replica(workspace, IndexFolder(workspace.state)).view() as view:
            return judge(Resolver(Store(view)), ran)


def rows() -> Iterator[Row]:
    for corpus in PROJECTS:
        right, found = judged(corpus)
        for part, prefix in (("", ""), (", calls from `src/` alone", "src/")):
            edges = [is_right for site, is_right in right.items() if site[0].startswith(prefix)]
            calls = [how for call, how in found.items() if call[0].startswith(prefix)]
            precision = sum(edges) / len(edges)
            as_resolved, at_all = calls.count(True) / len(calls), 1 - calls.count(None) / len(calls)
            yield Row(
                f"call graph of {corpus.name}{part}",
                "" if part else "≥ 95% right; ≥ 50% resolved, ≥ 70% at all",
                f"{precision:.1%} of {len(edges)} resolved edges right; of {len(calls)} calls, "
                f"{as_resolved:.1%} resolved, {at_all:.1%} at all",
                None if part else precision >= 0.95 and as_resolved >= 0.5 and at_all >= 0.7,
            )
