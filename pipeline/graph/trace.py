"""Edges: who uses a symbol, and what a symbol calls."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property

from ..index import imported_words, module_name
from ..parsing import DATA_KINDS
from .expressions import chain_ending_with
from .fixtures import fixture_named, is_fixture
from .linking import is_file_private
from .resolver import Resolver
from .source import Source, Symbol
from .store import FileRow, all_of, any_of, in_family, mentioning, term
from .values import Defined, Instance, Module, Value

_CONSTRUCTORS = {"__init__", "__new__", "constructor", "initialize", "__construct", "init"}
_ASSIGNED = re.compile(rb"[ \t]*(?::[^=\n]+)?[-+*/|&]?=(?!=)")
_OPENING_BRACKET = re.compile(rb"[(<\[]")
_MOST_CANDIDATES = 3
# Resolving one place costs about as much as loading this much source.
_SITE_BYTES = 10_000


class Use(StrEnum):
    CALL = "call"
    SUBCLASS = "subclass"
    DECORATOR = "decorator"
    RAISED = "raised"
    CAUGHT = "caught"
    IMPORTED = "imported"
    WRITTEN = "written"
    PASSED = "passed"
    READ = "read"


@dataclass(frozen=True)
class Reference:
    source: Source
    at: int
    use: Use
    # None where it is matched only by name.
    target: Symbol | None
    # Seen at run time.
    is_observed: bool = False

    @property
    def line(self) -> int:
        return self.source.line_of(self.at)

    @property
    def user(self) -> Symbol | None:
        """The definition that it stands in. None at the top level of a file."""
        if self.source.mark_around("decorator", self.at):
            return self.source.symbol_on_line(self.line)
        return self.source.symbol_around(self.at)


@dataclass(frozen=True)
class CallSite:
    source: Source
    at: int
    written: str
    # Empty for a call into a library, or of a variable.
    targets: tuple[Symbol, ...]
    is_resolved: bool


@dataclass
class ReadBudget:
    """A common name is in thousands of files. The likeliest are read first, until this is used up."""

    bytes_left: int
    unread_files: set[int] = field(default_factory=set)


def references(
    resolver: Resolver, targets: Sequence[Symbol], effort: ReadBudget, gone: bool = False
) -> list[Reference]:
    """The uses of definitions that share one name. `gone` ones have been deleted, so nothing resolves to them."""
    search = _Search(resolver, targets, gone)
    found: list[Reference] = []
    searched: set[str] = set()
    while names := sorted(search.names - searched):
        searched.update(names)
        for row in search.likely_files(names, effort):
            if effort.bytes_left <= 0:
                effort.unread_files.add(row.id)
            else:
                found += search.in_file(resolver.store.load(row), names, effort)
    return list(dict.fromkeys(found))


class _Search:
    def __init__(self, resolver: Resolver, targets: Sequence[Symbol], gone: bool) -> None:
        self._resolver = resolver
        self._gone = gone
        self._targets = dict.fromkeys(targets)
        self._homes = {module_name(each.source.path) for each in targets}
        # Calling a class calls its constructor.
        self._constructed = {
            each.parent: each
            for each in targets
            if each.parent and each.definition.name in (*_CONSTRUCTORS, each.parent.definition.name)
        }
        # A name may have thousands of uses and as many targets, so each verdict is reached once.
        self._target_by_value: dict[Value, Symbol | None] = {}
        self._could_mean: dict[tuple[str, Source, bool], bool] = {}
        # It grows by the aliases under which a target is imported or exported again.
        self.names = {each.definition.name for each in (*targets, *self._constructed)}

    def likely_files(self, names: list[str], effort: ReadBudget) -> list[FileRow]:
        store, targets = self._resolver.store, self._targets
        family = any_of(in_family(language) for language in {each.source.language for each in targets})
        homes = self._homes
        owners = {each.definition.owner for each in targets if each.definition.owner}

        def with_any(field: str, words: set[str] | list[str]) -> set[int]:
            return set(store.ids(all_of(family, any_of(term(field, word) for word in words))))

        calling, importing = with_any("calls", names), with_any("imports", names)
        mention = all_of(family, any_of(map(mentioning, names)))
        ids = calling | importing | set(store.ids(mention))
        near = set(store.ids(all_of(mention, any_of(term("imports", word) for word in homes | owners))))
        if any(each.source.marks("exported") or each.definition.name == "default" for each in targets):
            ids |= with_any("imports", homes)  # A default export is imported under any name.
        own, folders = {each.source.id for each in targets}, {each.source.folder for each in targets}

        # More files than could be read are not worth putting in order.
        likeliest = dict.fromkeys([*own & ids, *calling & near, *importing, *calling, *near, *ids])
        readable = list(likeliest)[: max(0, effort.bytes_left) // _SITE_BYTES + len(own)]
        effort.unread_files.update(ids.difference(readable))

        def promise(row: FileRow) -> int:
            is_near = row.id in near or row.path.rpartition("/")[0] in folders
            return 8 * (row.id in own) + 3 * (row.id in calling) + 2 * (row.id in importing) + is_near

        return sorted(store.rows(readable), key=lambda row: -promise(row))

    def in_file(self, source: Source, names: list[str], effort: ReadBudget) -> Iterator[Reference]:
        effort.bytes_left -= len(source.code) + _SITE_BYTES
        local_names = set(names)
        for each in source.facts.imports:
            is_default = source.language.kin in ("javascript", "lua") and each.name in ("default", "")
            if each.name in self.names or is_default:
                effort.bytes_left -= _SITE_BYTES
                value = self._resolver.as_used(self._resolver.linker.imported(source, [each]))
                if (target := self._target_of(value)) or self._is_broken(value, imported_words(each)):
                    local_names.add(each.alias)
                    self.names.update([] if is_default or each.alias == "default" else [each.alias])
                    yield Reference(source, each.at, Use.IMPORTED, target)
        for name in sorted(local_names):
            for at in source.occurrences(name):
                if (use := _use_at(source, at, name)) is not None:
                    effort.bytes_left -= _SITE_BYTES
                    yield from self._judged(source, at, name, use)
                elif at in source.marks("local") and (fixture := self._fixture_at(source, at, name)):
                    yield Reference(source, at, Use.PASSED, fixture)
                if effort.bytes_left < -len(source.code):
                    effort.unread_files.add(source.id)
                    return

    def _is_broken(self, value: Value, way: list[str]) -> bool:
        """Whether it leads through the module of a deleted target, and finds nothing of ours there."""
        return self._gone and not isinstance(value, Defined) and not self._homes.isdisjoint(way)

    def _fixture_at(self, source: Source, at: int, name: str) -> Symbol | None:
        function = source.symbol_around(at) if self._has_fixture else None
        fixture = function and fixture_named(self._resolver.store, function, name)
        return fixture if fixture in self._targets else None

    @cached_property
    def _has_fixture(self) -> bool:
        return any(map(is_fixture, self._targets))

    def _target_of(self, value: Value) -> Symbol | None:
        if value not in self._target_by_value:
            symbols = value.symbols if isinstance(value, Defined) else ()
            found = (each for each in symbols if each in self._targets or each in self._constructed)
            self._target_by_value[value] = next(found, None)
        return self._target_by_value[value]

    def _judged(self, source: Source, at: int, name: str, use: Use) -> Iterator[Reference]:
        end = at + len(name.encode())
        if source.language.name == "ruby" and next(iter(self._targets)).definition.kind == "function":
            use = Use.CALL  # To name a method is to call it.
        value = self._resolver.name_at(source, at, end)
        if target := self._target_of(value):
            if target in self._targets:
                yield Reference(source, at, use, target)
            elif use is Use.CALL or at in source.marks("call"):
                yield Reference(source, at, Use.CALL, self._constructed[target])
        elif self._gone and self._is_broken(value, _way_to(source, at, end)):
            yield Reference(source, at, use, None)
        elif value is None:
            if self._could_be_meant(name, source, has_receiver=len(chain_ending_with(source, at, end)) > 1):
                yield Reference(source, at, use, None)
        elif isinstance(value, Defined) and self._is_overridden(value.symbols[0]):
            yield Reference(source, at, use, None)

    def _could_be_meant(self, name: str, source: Source, has_receiver: bool) -> bool:
        key = name, source, has_receiver
        if key not in self._could_mean:
            named = (each for each in self._targets if each.definition.name == name)
            self._could_mean[key] = any(could_be(each, source, has_receiver) for each in named)
        return self._could_mean[key]

    def _is_overridden(self, called: Symbol) -> bool:
        """A call of a base's method may land in a target, in the subclass."""
        if not (called.is_member and self._methods):
            return False
        base = self._resolver.class_of(called)
        if base and base.definition.kind == "interface" and base.source.language.name == "go":
            return True
        return base in self._ancestors

    @cached_property
    def _methods(self) -> list[Symbol]:
        return [each for each in self._targets if each.is_member and each.definition.name not in _CONSTRUCTORS]

    @cached_property
    def _ancestors(self) -> set[object]:
        classes = filter(None, map(self._resolver.class_of, self._methods))
        return {each for own in classes for each in self._resolver.lineage(own) if each != own}


def _way_to(source: Source, start: int, end: int) -> list[str]:
    """The names of its receivers, and of the module that the first of them is imported from."""
    names = [step.name for step in chain_ending_with(source, start, end)]
    imports = source.imports_as(names[0])
    return [*names[:-1], *(word for each in imports for word in imported_words(each))]


def could_be(symbol: Symbol, user: Source, has_receiver: bool) -> bool:
    """Whether a name that could not be resolved might still mean this definition."""
    language = user.language
    if symbol.source.language.kin != language.kin or (is_file_private(symbol) and symbol.source is not user):
        return False
    if symbol.is_member:
        return has_receiver or language.implicit_self
    is_nested = symbol.parent is not None and symbol.parent.definition.kind == "function"
    return not is_nested and not (has_receiver and language.name in ("python", "go", "c"))


def _use_at(source: Source, at: int, name: str) -> Use | None:
    """None where the name is not a use: in a string or comment, or where it is defined, bound or imported."""
    if source.is_text(at) or any(at in source.marks(kind) for kind in ("label", "local", "variable")):
        return None
    if source.named_at(name, at) or source.is_in_import(at):
        return None
    end = at + len(name.encode())
    for kind, use in (("base", Use.SUBCLASS), ("decorator", Use.DECORATOR), ("raised", Use.RAISED)):
        span = source.mark_around(kind, at)
        if (
            span
            and source.code[end : end + 1] != b"."
            and not _OPENING_BRACKET.search(source.code, span[0] + 2 * (kind == "decorator"), at)
        ):
            return use
    is_ruby_new = source.language.name == "ruby" and re.match(rb"\.new\b", source.code[end : end + 5])
    if at in source.marks("call") or is_ruby_new:
        return Use.CALL
    if source.mark_around("caught", at):
        return Use.CAUGHT
    if assigned := _ASSIGNED.match(source.code, end):
        if source.language.name == "python" and assigned[0].strip() == b"=" and source.code[at - 1] != ord("."):
            return None  # A keyword argument: a real assignment is marked as a binding.
        return Use.WRITTEN
    is_argument = (
        re.search(rb"[(,=]\s*[\w.]*$", source.code[max(0, at - 60) : at]) and source.code[end : end + 1] in b",)"
    )
    return Use.PASSED if is_argument else Use.READ


def calls_within(resolver: Resolver, source: Source, start: int, end: int) -> Iterator[CallSite]:
    is_code, same_named = cache(_is_code), cache(_same_named)
    for at, name_end in source.marks_within("call", start, end):
        chain = chain_ending_with(source, at, name_end)
        written = ".".join(step.name + "()" * step.is_called for step in chain)
        value = resolver.name_at(source, at, name_end)
        if value is None and written.endswith(".new") and source.language.name == "ruby":
            value = resolver.chain(source, chain[:-1], at)
        if isinstance(value, Instance) and len(chain) == 1 and chain[0].name in ("cls", "Self", "static"):
            value = Defined((value.of,))
        if isinstance(value, Defined):
            yield CallSite(source, at, written, value.symbols, is_code(value))
        elif value is None:
            yield CallSite(source, at, written, same_named(resolver, source, chain[-1].name, len(chain) > 1), False)
        elif not isinstance(value, Module):
            yield CallSite(source, at, written, (), False)


def _is_code(value: Defined) -> bool:
    """Calling a variable runs whatever it holds, which is a guess."""
    return all(each.definition.kind not in DATA_KINDS or _is_macro(each) for each in value.symbols)


def _is_macro(symbol: Symbol) -> bool:
    return symbol.source.language.kin == "c" and symbol.source.code.startswith(b"#", symbol.definition.start)


def _same_named(resolver: Resolver, source: Source, name: str, has_receiver: bool) -> tuple[Symbol, ...]:
    """The first few of the definitions that it might be."""
    store, found = resolver.store, []
    rows = sorted(store.defining(name, source.language), key=lambda row: row.id != source.id)
    for row in rows[: 2 * _MOST_CANDIDATES]:
        named = store.load(row).named(name)
        found += [
            each for each in named if each.definition.kind not in DATA_KINDS and could_be(each, source, has_receiver)
        ]
        if len(found) >= _MOST_CANDIDATES:
            break
    return tuple(found)


Effort = ReadBudget  # TEMPORARY
