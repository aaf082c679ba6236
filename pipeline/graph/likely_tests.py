"""Guesses which test files run a change, and how to run them.

No graph sees every way to a function, so several signals are weighed. Each gives some files a value from 0 to 1. Their
weighted sum is taken for the logarithm of a file's odds. benchmarks/tests_to_run.py measures the result.
"""

import math
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

from tantivy import Query

from ..budget import Budget
from ..index import DocumentFilter, FieldQuery
from ..languages import FileToRun, Role, command_line, holds_tests, module_name
from ..parsing import terms_of
from .changes import ChangeSet
from .clients import find_clients
from .history import History, history_of
from .impact import Impact, Reached
from .resolver import Resolver
from .source import Source, Symbol
from .store import SourceStore, all_of, any_of, in_family, term

# The weights of the signals that coverage can judge are fitted to it.
_GRAPH = 1.0
_WORDS_IN_TEXT = 3.2
_PATH_IN_TEXT = 2.6
_PATH_IN_PATH = 1.2
_CALLERS_IN_PATH = 2.7
_SIZE = 0.3
# These are set by hand.
_IMPORTS = 0.3
_ROUTES = 5.0
_HISTORY = 4.0

# What a step to a caller keeps of a symbol's closeness to the change, and what a match by name keeps.
_STEP = 0.8
_BY_NAME = 0.5

_MAX_PARTS = 8
_MAX_SYMBOLS = 11
_MAX_HITS = 240
_MAX_ROUTES = 5
_MAX_CLIENT_BYTES = 400_000
_MAX_IMPORT_STEPS = 3
# A module that more files import says little about any of them.
_MAX_IMPORTERS = 40
# After the first few files, one whose odds are below this share of the best's is left out, unless the graph reaches it.
_ALWAYS_LISTED = 5
_LEAST_ODDS = 0.01
_MAX_GUESSES = 9
_MAX_LOADED = 50
# The path of every file of tests has one of these terms.
_TEST_PATH_TERMS = terms_of("test spec e2e unittest IT suite runtests t").split()


class LikelyTest(NamedTuple):
    """A file of tests, and why it may run the change."""

    path: str
    reason: str


@dataclass
class _Evidence:
    """What speaks for one file."""

    score: float = 0
    # The strongest first.
    reasons: list[str] = field(default_factory=list)
    is_reached: bool = False


def find_likely_tests(
    resolver: Resolver, changes: ChangeSet, impact: Impact, admits: Callable[[str], bool]
) -> list[LikelyTest]:
    """The changed test files, and then the others by their odds of running any part of the change."""
    store = resolver.store
    symbols_by_path: dict[str, list[Symbol]] = defaultdict(list)
    for symbol in changes.symbols:
        symbols_by_path[symbol.path].append(symbol)
    paths = list(dict.fromkeys([*symbols_by_path, *changes.other_files, *changes.unknown_files]))

    found: dict[Source, str] = {}
    for path in paths:
        if (source := store.at(path)) and _holds_tests(store, source):
            found[source] = "it has changed" if store.roles.of(path) is Role.TEST else "its tests are beside the change"
    # What a test case does reaches no other file, so only the rest is asked about.
    reached_files = {each.through.path for each in impact.tests if each.through.path != each.reference.source.path}
    changed_tests = {each.path for each in found if store.roles.of(each.path) is Role.TEST} - reached_files
    paths = sorted(set(paths) - changed_tests)

    histories = [history_of(root, prefix) for root, prefix in store.view.workspace.prefixes.items()] if paths else []
    parts = [
        _Part(resolver, impact, histories, {path: symbols_by_path[path] for path in each}) for each in _split(paths)
    ]
    for source, reason in _best_files(store, parts, admits):
        found.setdefault(source, reason)
    return [LikelyTest(source.path, reason) for source, reason in found.items() if admits(source.path)]


def _split(paths: list[str]) -> Iterator[list[str]]:
    """Each file alone, so that each gets its own tests. Of too many, neighbours go together."""
    size = max(1, math.ceil(len(paths) / _MAX_PARTS))
    return (paths[start : start + size] for start in range(0, len(paths), size))


def _best_files(
    store: SourceStore, parts: list["_Part"], admits: Callable[[str], bool]
) -> Iterator[tuple[Source, str]]:
    # Each part has one vote, which it shares out by the odds.
    votes: dict[int, float] = defaultdict(float)
    strongest: dict[int, tuple[float, _Part]] = {}
    for part in parts:
        total = sum(math.exp(each.score) for each in part.evidence.values())
        for file, evidence in part.evidence.items():
            share = math.exp(evidence.score) / total
            votes[file] += share
            if file not in strongest or share > strongest[file][0]:
                strongest[file] = share, part

    listed: list[float] = []
    loads = Budget(_MAX_LOADED)
    for file in sorted(store.catalog.files_with_ids(votes), key=lambda file: (-votes[file.id], file.path)):
        part = strongest[file.id][1]
        if not admits(file.path):
            continue
        # The graph has loaded what it reached, and all of that is listed.
        if not part.evidence[file.id].is_reached:
            is_unlikely = len(listed) >= _ALWAYS_LISTED and votes[file.id] < _LEAST_ODDS * listed[0]
            if is_unlikely or len(listed) >= _MAX_GUESSES + len(parts):
                continue
            if store.roles.of(file.path) is not Role.TEST or not loads.try_spend(1):
                continue
        source = store.load(file)
        if _holds_tests(store, source):
            yield source, part.reason_for(source)
            listed.append(votes[file.id])


def _holds_tests(store: SourceStore, source: Source) -> bool:
    def symbols() -> Iterator[Symbol]:
        # One of the first usually settles it.
        return (Symbol(source, number) for number in range(len(source.facts.definitions)))

    if store.roles.of(source.path) is Role.TEST and source.language.is_parsed:
        functions = (each.name for each in symbols() if each.definition.kind == "function" and not each.is_fixture)
        subclasses = (each.name for each in symbols() if each.is_class and each.own_marks("base"))
        if holds_tests(source.path, source.code, functions, subclasses):
            return True
    return any(map(source.language.is_test_case, symbols()))


class _Part:
    """The evidence for the changes to one file, or to a few."""

    def __init__(
        self, resolver: Resolver, impact: Impact, histories: list[History], changed: dict[str, list[Symbol]]
    ) -> None:
        self._resolver = resolver
        self._store = resolver.store
        self._impact = impact
        self._histories = histories
        self._paths = list(changed)
        # How closely each symbol is tied to the change, from 0 to 1.
        self._closeness = {each: 1.0 for path, symbols in changed.items() for each in symbols or self._top_level(path)}
        self.evidence: dict[int, _Evidence] = defaultdict(_Evidence)

        self._follow_graph()
        self._add_routes()
        self._add_history()
        self._add_imports()
        self._add_words()
        for file, chunks in self._store.view.catalog.files.chunk_counts(self.evidence).items():
            self.evidence[file].score += _SIZE * math.log(1 + chunks)

    def reason_for(self, source: Source) -> str:
        """The two strongest reasons that can be put into words."""
        evidence = self.evidence[source.id]
        reasons = list(evidence.reasons)
        if not evidence.is_reached:
            names = (name for each in self._closest for name in (each.name, each.definition.owner))
            names = [*names, *map(posixpath.basename, self._paths[:_MAX_SYMBOLS])]
            if name := next((each for each in names if next(source.occurrences(each), None) is not None), None):
                reasons.append(f"mentions {name}")
        own_terms = _terms(source.path)
        if path := next((path for path in self._paths if _terms(module_name(path)) <= own_terms), None):
            reasons.append(f"is named like {_short_name(path)}")
        return "; ".join(reasons[:2]) or "shares words with the names of the changed code or its callers"

    def _top_level(self, path: str) -> list[Symbol]:
        """What stands for a change outside every symbol."""
        source = self._store.at(path)
        return (
            [each for each in source.symbols() if each.parent is None] if source and source.language.is_parsed else []
        )

    def _add(self, file: int, score: float, reason: str) -> None:
        self.evidence[file].score += score
        self.evidence[file].reasons.append(reason)

    # --- The graph, routes, history and imports

    def _follow_graph(self) -> None:
        """Spread closeness to callers and tests. The more users a symbol has, the less each of them gets."""
        impact = self._impact
        steps = [(each, False) for each in impact.users] + [(each, True) for each in impact.tests]
        groups: dict[tuple[int, str, bool, bool], list[Reached]] = defaultdict(list)
        for each, is_test in steps:
            groups[each.depth, each.through.name, each.reference.target is None, is_test].append(each)

        by_name = {each.name: 1.0 for each in self._closeness}
        reaching: dict[int, list[tuple[float, Reached]]] = defaultdict(list)
        for (_, through, is_by_name, is_test), group in sorted(groups.items()):
            if through not in by_name:
                continue
            by_file = {each.reference.source.id: each for each in reversed(group)}
            share = by_name[through] * (_BY_NAME if is_by_name else 1) / math.sqrt(len(by_file if is_test else group))
            for user in (user for each in group for user in _functions_around(each.reference.user)):
                by_name.setdefault(user.name, _STEP * share)
                if not is_test:
                    self._closeness.setdefault(user, _STEP * share)
            for file, reached in by_file.items() if is_test else ():
                reaching[file].append((share, reached))

        for file, ways in reaching.items():
            _, best = min(ways, key=lambda way: (not way[1].is_certain, way[1].depth))
            self._add(file, _GRAPH * math.sqrt(min(1, sum(share for share, _ in ways))), _describe(best))
            self.evidence[file].is_reached = True

    def _add_routes(self) -> None:
        sources = {each.source for each in self._closeness}
        routes = [each for each in self._impact.routes if each.handler in self._closeness or each.source in sources]
        requests = find_clients(self._resolver, routes[:_MAX_ROUTES], self._may_be_test, _MAX_CLIENT_BYTES).requests
        by_file = {each.source: each for each in reversed(requests)}
        tests = {source: each for source, each in by_file.items() if self._store.roles.of(source.path) is Role.TEST}
        for source, request in tests.items():
            value = (1 if request.is_certain else _BY_NAME) / math.sqrt(len(tests))
            self._add(source.id, _ROUTES * value, f"requests {request.route.name}")

    def _add_history(self) -> None:
        best: dict[str, tuple[float, str]] = {}
        for path in self._paths:
            together = sum((history.changed_with(path) for history in self._histories), Counter[str]())
            commits = together.pop(path, 0)
            for other, count in together.most_common(_MAX_HITS):
                reason = f"changed with {posixpath.basename(path)} in {count} of its last {commits} commits"
                # One commit more keeps a single coincidence from counting in full.
                best[other] = max(best.get(other, (0, "")), (count / (commits + 1), reason))
        for path, (value, reason) in best.items():
            if self._store.roles.of(path) is Role.TEST and (file := self._store.file_at(path)):
                self._add(file.id, _HISTORY * value, reason)

    def _add_imports(self) -> None:
        """Follow imports by the modules' names, which the index has, so that no file is loaded."""
        store = self._store
        modules = {module_name(path) for path in self._paths}
        seen: set[int] = set()
        for step in range(_MAX_IMPORT_STEPS):
            ids = set(store.ids(all_of(self._family, any_of(term("imports", each) for each in modules)))) - seen
            if not 0 < len(ids) <= _MAX_IMPORTERS:
                return
            seen |= ids
            imported = min(modules) if len(modules) == 1 else "a changed module"
            reason = f"imports {imported}" if step == 0 else "imports the change through another module"
            modules = set()
            for file in store.catalog.files_with_ids(ids):
                modules.add(module_name(file.path))
                if store.roles.of(file.path) is Role.TEST:
                    self._add(file.id, _IMPORTS / (step + 1), reason)

    # --- Words

    def _add_words(self) -> None:
        """Search the tests for the words of the names and paths of the change, and of its callers."""
        closest = {each: self._closeness[each] for each in self._closest}
        names = _weighted_terms((each.definition.symbol, value) for each, value in closest.items())
        paths = _weighted_terms((posixpath.splitext(path)[0], 1) for path in self._paths[:_MAX_SYMBOLS])
        modules = _weighted_terms((module_name(path), 1) for path in self._paths[:_MAX_SYMBOLS])
        callers = _weighted_terms(
            (module_name(each.path), value) for each, value in closest.items() if each.path not in self._paths
        )
        own_names = {word: 1.0 for word, weight in names.items() if weight == 1}

        searches = (
            (_WORDS_IN_TEXT, self._search("text", names)),
            (_CALLERS_IN_PATH * max(callers.values(), default=0), self._search("path", callers)),
            (0, self._search("path", modules)),
            # A file that defines nothing, such as a template, is known by its own name.
            (_WORDS_IN_TEXT, {} if names else self._search("text", modules)),
        )
        for weight, values in searches:
            for file, value in values.items():
                self.evidence[file].score += weight * value
        # A folder's name may be in every test, so it only orders the files that something else speaks for.
        searches = (
            (_PATH_IN_TEXT, self._search("text", paths | own_names)),
            (_PATH_IN_PATH, self._search("path", paths)),
        )
        for weight, values in searches:
            for file in values.keys() & self.evidence.keys():
                self.evidence[file].score += weight * values[file]

    def _search(self, field: str, terms: Mapping[str, float]) -> dict[int, float]:
        """The BM25 scores of the best files among the tests, as shares of the highest."""
        query = FieldQuery(self._store.view.file_shards, "files", field, terms)
        scores = query.top(_MAX_HITS, DocumentFilter(matching=self._may_be_test))
        highest = max(scores.values(), default=0)
        return {file: score / highest for file, score in scores.items() if score > 0}

    @cached_property
    def _closest(self) -> list[Symbol]:
        return sorted(self._closeness, key=self._closeness.__getitem__, reverse=True)[:_MAX_SYMBOLS]

    @cached_property
    def _family(self) -> Query:
        """The files that can call the change. Any code may read a template or a table of data."""
        languages = {each.language for each in (*self._closeness, *map(self._store.at, self._paths)) if each}
        if all(each.is_parsed for each in languages):
            return any_of(map(in_family, languages))
        return Query.all_query()

    @cached_property
    def _may_be_test(self) -> Query:
        return all_of(self._family, any_of(term("path", each) for each in _TEST_PATH_TERMS))


def _short_name(path: str) -> str:
    """A file's name, with its folder's if the module is named after that, as `fields/__init__.py` is."""
    folder, name = posixpath.split(path)
    return name if module_name(path) in name else posixpath.join(posixpath.basename(folder), name)


def _functions_around(symbol: Symbol | None) -> Iterator[Symbol]:
    """The symbol, and the function that it is nested in, which may stand for it in the impact."""
    if symbol:
        yield symbol
        if symbol.parent and symbol.parent.definition.kind == "function":
            yield symbol.parent


def _describe(reached: Reached) -> str:
    through = reached.through.definition.symbol
    verb = "uses" if reached.is_certain else "may use"
    return f"{verb} {through}" if reached.depth == 1 else f"{verb} {through}, which leads to the change"


def _terms(text: str) -> set[str]:
    return set(terms_of(text).split())


def _weighted_terms(texts: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The terms of some texts, each with the highest weight of a text that has it."""
    weights: dict[str, float] = {}
    for text, weight in texts:
        for word in _terms(text):
            weights[word] = max(weight, weights.get(word, 0))
    return weights


def command_for(store: SourceStore, paths: Iterable[str]) -> str:
    """The command that runs these files from the workspace's first root."""
    workspace = store.view.workspace
    readers = {root: cache(partial(_read, store, prefix)) for root, prefix in workspace.prefixes.items()}
    invocations = []
    for source in filter(None, map(store.at, paths)):
        root, path = workspace.split(source.path) or (workspace.root, source.path)
        runner = source.language.test_runner
        if invocation := runner and runner(FileToRun(path, readers[root])):
            if root != workspace.root:
                invocation = invocation._replace(folder=os.path.join(root, invocation.folder))
            invocations.append(invocation)
    return command_line(invocations)


def _read(store: SourceStore, prefix: str, path: str) -> bytes | None:
    source = store.at(prefix + path)
    return source.code if source else None
