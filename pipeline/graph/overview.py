"""What a newcomer should know first: the main folders, the entry points, and what the rest depends on."""

import contextlib
import heapq
import json
import tomllib
from collections import Counter, defaultdict
from typing import NamedTuple

from ..index import fold
from ..parsing import graph_language
from ..workspace import VectorOrder, usefulness
from .resolver import Resolver
from .source import Source, Symbol
from .store import Store, any_of, path_order, term
from .values import Defined

_ENTRY_FILES = ("__main__", "main", "manage", "wsgi", "asgi", "server", "app", "cli", "Program")
_NAMES_TRIED = 120
_FILES_SAMPLED = 8


class Folder(NamedTuple):
    path: str
    files: int
    language: str


def summary(store: Store) -> str:
    """The first paragraph of prose in the README."""
    rows = sorted(store.of_module("README") + store.of_module("readme"), key=lambda row: path_order(row.path)[1:])
    if not rows or rows[0].path.count("/") >= len(store.view.workspace.roots[:2]):
        return ""
    paragraphs = (" ".join(each.split()) for each in store.load(rows[0]).text(0, 8_000).split("\n\n"))
    return next((each[:300] for each in paragraphs if each[:1].isalpha() and len(each) > 30 and "===" not in each), "")


def main_folders(store: Store, count: int) -> list[Folder]:
    """The largest folder of source is opened, again and again, until there are enough."""
    files: Counter[str] = Counter()
    languages: dict[str, Counter[str]] = defaultdict(Counter)
    by_folder = Counter(
        (path.rpartition("/")[0], language)
        for path, language in store.view.db.execute("SELECT path, language FROM files WHERE language IS NOT NULL")
    )
    children: dict[str, set[str]] = defaultdict(set)
    code: Counter[str] = Counter()
    for (folder, language), number in by_folder.items():
        while folder:
            files[folder] += number
            languages[folder][language] += number * (100 if graph_language(language).queries else 1)
            code[folder] += number if graph_language(language).queries else 0
            children[folder.rpartition("/")[0]].add(folder)
            folder = folder.rpartition("/")[0]

    def weight(folder: str) -> float:
        return (code[folder] + files[folder] / 100) * (1 if usefulness(f"{folder}/") is VectorOrder.SOURCE else 0.02)

    shown = heapq.nlargest(count, children[""], key=weight)
    waiting = [(-weight(child), child) for folder in shown for child in children[folder]]
    heapq.heapify(waiting)
    while waiting and len(shown) < count:
        shown.append(heapq.heappop(waiting)[1])
        for child in children[shown[-1]]:
            heapq.heappush(waiting, (-weight(child) / 3, child))
    # A folder that holds only another says nothing of its own.
    shown = [path for path in shown if not any(files[each] == files[path] and each in shown for each in children[path])]
    return [
        Folder(path, files[path], languages[path].most_common(1)[0][0])
        for path in sorted(shown, key=lambda p: p.split("/"))
    ]


def entry_points(store: Store) -> list[str]:
    def is_source(path: str) -> bool:
        return usefulness(path) is VectorOrder.SOURCE

    manifests = [row for name in ("pyproject", "package") for row in store.of_module(name) if is_source(row.path)]
    found = [
        line for row in sorted(manifests, key=lambda r: path_order(r.path))[:10] for line in _declared(store.load(row))
    ]
    mains = [
        each
        for name in ("main", "Main")
        for file in store.sources_defining(name, where=is_source)
        for each in file.named(name)
        if each.definition.kind == "function"
    ]
    found += [f"{each.source.path}:{each.line}  {each.definition.symbol}()" for each in mains]
    named = [row.path for name in _ENTRY_FILES for row in store.of_module(name) if graph_language(row.language).queries]
    with_main = {each.source.path for each in mains}
    shallow = [path for path in named if is_source(path) and path.count("/") <= 2 and path not in with_main]
    return found + sorted(shallow, key=path_order)


def _declared(manifest: Source) -> list[str]:
    commands = {}
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        text = manifest.code.decode()
        if manifest.path.endswith("pyproject.toml"):
            commands = dict(tomllib.loads(text)["project"]["scripts"])
        elif manifest.path.endswith("package.json"):
            package = json.loads(text)
            binaries = package.get("bin", {})
            commands = dict(binaries) if not isinstance(binaries, str) else {package["name"]: binaries}
            commands |= {"main": package["main"]} if "main" in package else {}
    return [f"{manifest.path}  {name} = {target}"[:200] for name, target in commands.items()]


def most_depended_on(resolver: Resolver, count: int) -> list[tuple[Symbol, int]]:
    """Each with about how many files use it: those that name it, times the share of a sample that means it."""
    store = resolver.store
    naming: Counter[str] = Counter()
    for field in ("imports", "calls"):
        in_field: Counter[str] = Counter()
        for shard in store.view.file_shards:
            in_field.update(dict(shard.searcher.terms_with_prefix(field, "")))
        naming |= in_field
    # A name that many files define, such as `get`, stands for no one thing.
    names = (name for name, files in naming.most_common() if 0 < store.count("defines", fold(name)) <= 3 + files / 8)
    estimates: Counter[Symbol] = Counter()
    for name, _ in zip(names, range(_NAMES_TRIED), strict=False):
        rows = store.find(any_of([term("imports", name), term("calls", name)]))
        sample = rows[:: max(1, len(rows) // _FILES_SAMPLED)]
        for source in map(store.load, sample):
            symbol = _meant(resolver, source, name)
            if symbol and symbol.source is not source and usefulness(symbol.source.path) is VectorOrder.SOURCE:
                estimates[symbol] += len(rows) / len(sample)  # pyright: ignore
    return [(symbol, round(files)) for symbol, files in estimates.most_common(count)]


def _meant(resolver: Resolver, source: Source, name: str) -> Symbol | None:
    if imports := [each for each in source.facts.imports if name in (each.name, each.alias)]:
        value = resolver.as_used(resolver.linker.imported(source, imports[:1]))
    else:
        at = next(
            (at for at in source.occurrences(name) if at in source.marks("call") or source.mark_around("base", at)),
            None,
        )
        value = None if at is None else resolver.name_at(source, at, at + len(name.encode()))
    return value.symbols[0] if isinstance(value, Defined) and value.symbols[0].definition.kind != "attribute" else None
