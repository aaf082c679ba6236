"""References against the TypeScript compiler, go/types and javac, on real packages' source outside tests.

The programs in compilers/ print one record a line: its type, a path, a byte offset, and then, between tabs:

    file                            the compiler read this file
    declaration   key, kind, name   a function, type or field. A symbol may have several, with one key
    reference     key               this name means that symbol
    alternative   key               it may be taken for that one too, such as the constructor in `new Name()`
    import        end               an import statement, whose names are not judged
"""

import argparse
import hashlib
import os
import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vectr.pipeline.graph import Graph, ReadBudget, Symbol

from .corpora import HOME, Corpus
from .daemon import indexed
from .results import Row, print_table

_PROGRAMS = Path(__file__).with_name("compilers")
_TYPESCRIPT = Corpus("typescript", "npm", "typescript", "5.9.3")
_GO_PATH = "usr/share/gocode/src"
_SAMPLE_SIZE = 400
_UNLIMITED = 10**12
_KINDS = ("function", "type", "field")


class Project(NamedTuple):
    corpus: Corpus
    program: str
    # Its misses were not looked at while the graph was written.
    is_unseen: bool = False


_PROJECTS = [
    Project(Corpus("query-core", "npm", "@tanstack/query-core", "5.90.2", "package/src"), "references.cjs"),
    Project(Corpus("mobx", "npm", "mobx", "6.13.7", "package/src"), "references.cjs"),
    Project(Corpus("rxjs", "npm", "rxjs", "7.8.2", "package/src"), "references.cjs"),
    Project(
        Corpus("goldmark", "debian", "golang-github-yuin-goldmark-dev", "1.5.4-1", f"{_GO_PATH}/*/yuin/goldmark"),
        "references.go",
    ),
    Project(
        Corpus("bbolt", "debian", "golang-github-coreos-bbolt-dev", "1.3.6-2", f"{_GO_PATH}/go.etcd.io/bbolt"),
        "references.go",
    ),
    Project(
        Corpus("raft", "debian", "golang-github-hashicorp-raft-dev", "1.1.2-1", f"{_GO_PATH}/*/hashicorp/raft"),
        "references.go",
        is_unseen=True,
    ),
    Project(Corpus("jsoup", "debian-source", "jsoup", "1.15.3-1", "*/src/main/java"), "References.java"),
    Project(Corpus("commons-io", "debian-source", "commons-io", "2.11.0-2", "*/src/main/java"), "References.java"),
    Project(
        Corpus("zxing", "debian-source", "zxing", "3.4.1+ds-1", "*/core/src/main/java"),
        "References.java",
        is_unseen=True,
    ),
]


class Site(NamedTuple):
    """Where a name starts."""

    path: str
    offset: int


class Found(Enum):
    """How Vectr reports a site, best first."""

    RESOLVED = 0
    BY_NAME = 1
    MENTION = 2
    MISSING = 3


@dataclass(eq=False)
class Declared:
    """A symbol as its compiler knows it."""

    kind: str = ""
    name: str = ""
    declarations: list[Site] = field(default_factory=list)
    references: set[Site] = field(default_factory=set)


class CompilerOutput:
    """The records that one of the programs printed."""

    def __init__(self, text: str) -> None:
        self.symbols: dict[str, Declared] = defaultdict(Declared)
        # The symbols that each name may be taken for.
        self.meanings: dict[Site, set[Declared]] = defaultdict(set)
        self._imports: dict[str, list[range]] = {}
        for line in text.splitlines():
            record, path, offset, *rest = line.split("\t")
            site = Site(path, int(offset))
            if record == "file":
                self._imports[path] = []
            elif record == "import":
                self._imports[path].append(range(site.offset, int(rest[0])))
            elif record == "declaration":
                symbol = self.symbols[rest[0]]
                symbol.kind, symbol.name = rest[1:]
                symbol.declarations.append(site)
            else:
                self.meanings[site].add(self.symbols[rest[0]])
                if record == "reference":
                    self.symbols[rest[0]].references.add(site)

    def can_judge(self, site: Site) -> bool:
        return site.path in self._imports and not any(site.offset in span for span in self._imports[site.path])


class Verdicts(NamedTuple):
    """What Vectr says of one symbol."""

    symbol: Declared
    is_defined: bool
    # Whether each resolved edge is right.
    edges: dict[Site, bool]
    references: dict[Site, Found]


def rows() -> Iterator[Row]:
    for project in _PROJECTS:
        yield from _rows_of(project, _judge(project, _SAMPLE_SIZE))


def _search(graph: Graph, targets: list[Symbol]) -> dict[Site, Found]:
    """Everything that Vectr reports for one symbol."""
    found = graph.references(targets, ReadBudget(_UNLIMITED))
    mentions = {Site(each.source.path, each.at): Found.BY_NAME for each in found.mentions}
    return mentions | {
        Site(each.source.path, each.at): Found.RESOLVED if each.target else Found.BY_NAME for each in found.references
    }


def _judge(project: Project, sample_size: int) -> list[Verdicts]:
    truth = CompilerOutput(_compile(project))
    keys = sorted(truth.symbols)
    sample = sorted(random.Random(0).sample(keys, min(sample_size, len(keys))))
    with indexed(project.corpus.fetch(), vectors=False) as view:
        graph = Graph(view)

        @cache
        def reported(symbol: Declared) -> dict[Site, Found]:
            targets = _definitions(graph, symbol)
            return _search(graph, targets) if targets else {}

        def best_found(site: Site) -> Found:
            found = (reported(each).get(site, Found.MISSING) for each in truth.meanings[site])
            return min(found, key=lambda each: each.value)

        def judge(symbol: Declared) -> Verdicts:
            resolved = [site for site, found in reported(symbol).items() if found is Found.RESOLVED]
            return Verdicts(
                symbol,
                is_defined=bool(_definitions(graph, symbol)),
                edges={site: symbol in truth.meanings[site] for site in resolved if truth.can_judge(site)},
                references={site: best_found(site) for site in sorted(symbol.references)},
            )

        return [judge(truth.symbols[key]) for key in sample]


def _definitions(graph: Graph, symbol: Declared) -> list[Symbol]:
    sources = ((graph.source_at(site.path), site.offset) for site in symbol.declarations)
    return [each for source, at in sources if source for each in source.symbols() if each.definition.name_at == at]


def _rows_of(project: Project, verdicts: list[Verdicts]) -> Iterator[Row]:
    name = project.corpus.name + (" (unseen)" if project.is_unseen else "")
    result, holds = _score(verdicts)
    yield Row(f"references in {name}", "≥ 98% right; ≥ 85% resolved, ≥ 99% found", result, holds)
    for kind in _KINDS:
        yield Row(f"… to {kind}s", "", _score([each for each in verdicts if each.symbol.kind == kind])[0])


def _score(verdicts: list[Verdicts]) -> tuple[str, bool]:
    edges = [is_right for each in verdicts for is_right in each.edges.values()]
    references = [found for each in verdicts for found in each.references.values()]
    right = sum(edges) / max(1, len(edges))
    resolved = references.count(Found.RESOLVED) / max(1, len(references))
    found = 1 - references.count(Found.MISSING) / max(1, len(references))
    result = (
        f"{right:.1%} of {len(edges):,} resolved edges right; "
        f"of {len(references):,} references, {resolved:.1%} resolved, {found:.1%} found at all; "
        f"{sum(each.is_defined for each in verdicts)} of {len(verdicts)} symbols defined"
    )
    return result, right >= 0.98 and resolved >= 0.85 and found >= 0.99


def _compile(project: Project) -> str:
    """The records of the project's program. They are cached until it changes."""
    program = _PROGRAMS / project.program
    version = hashlib.sha256(program.read_bytes()).hexdigest()[:8]
    saved = HOME / f"references-{project.corpus.name}-{project.corpus.version}-{version}.tsv"
    if not saved.exists():
        environment = dict(os.environ)
        if program.suffix == ".go":
            command = ["go", "run", program]
            environment["GO111MODULE"] = "off"
        elif program.suffix == ".java":
            command = ["java", "--add-exports", "jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED", program]
        else:
            command = ["node", program, _TYPESCRIPT.fetch()]
        saved.write_bytes(subprocess.check_output(command, cwd=project.corpus.fetch(), env=environment))
    return saved.read_text("utf-8")


def _print_misses(root: Path, verdicts: list[Verdicts], most: int) -> None:
    def line_at(site: Site) -> str:
        code = (root / site.path).read_bytes()
        before, after = code[: site.offset], code[site.offset :]
        line = before.rpartition(b"\n")[2] + "‸".encode() + after.partition(b"\n")[0]
        number = before.count(b"\n") + 1
        return f"{site.path}:{number}  {line.decode(errors='replace').strip()[:160]}"

    for symbol, is_defined, edges, references in verdicts:
        misses = [("WRONG", site) for site, is_right in edges.items() if not is_right]
        misses += [(found.name, site) for site, found in references.items() if found is not Found.RESOLVED]
        if misses:
            note = "" if is_defined else ", NOT DEFINED"
            print(f"{symbol.kind} {symbol.name} ({len(misses)} misses{note})  {line_at(symbol.declarations[0])}")
            for verdict, site in misses[:most]:
                print(f"    {verdict:8}{line_at(site)}")


def main() -> None:
    projects = {each.corpus.name: each for each in _PROJECTS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.references", description="Score some of the projects.")
    parser.add_argument("projects", nargs="+", choices=projects)
    parser.add_argument("--misses", nargs="?", type=int, const=3, metavar="N", help="list N misses of each symbol")
    parser.add_argument("--sample", type=int, default=_SAMPLE_SIZE, help="how many symbols to judge in each project")
    options = parser.parse_args()
    table = []
    for project in map(projects.__getitem__, options.projects):
        verdicts = _judge(project, options.sample)
        if options.misses:
            _print_misses(project.corpus.fetch(), verdicts, options.misses)
        table += _rows_of(project, verdicts)
    print_table(table)


if __name__ == "__main__":
    main()
