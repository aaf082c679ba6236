"""One indexed file, with its definitions and scopes arranged for look-up."""

import heapq
import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ..languages import Language, Linking
from ..parsing import CLASS_KINDS, CONTAINER_KINDS, DATA_KINDS, Definition, FileFacts, Import
from .marks import MarkedText, Nesting, Span

# The id of a file's earlier version, which is not in the index.
NOT_INDEXED = -1
_MAX_NAMESPACE_CHARS = 500
_HEAD_BYTES = 300


def dotted(name: str) -> str:
    """A qualified name, with dots for every language's separators."""
    return re.sub(r"::|\\|#|->", ".", name).strip(".")


class Symbol(NamedTuple):
    """A definition, together with its file."""

    source: "Source"
    # Its position in the file's list of definitions.
    number: int

    @property
    def definition(self) -> Definition:
        return self.source.facts.definitions[self.number]

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def language(self) -> Language:
        return self.source.language

    @property
    def line(self) -> int:
        """The line that holds its name."""
        return self.source.line_of(self.definition.name_at)

    @property
    def parent(self) -> "Symbol | None":
        """The definition that it is written inside."""
        parent = self.definition.parent
        return Symbol(self.source, parent) if parent >= 0 else None

    @property
    def is_class(self) -> bool:
        return self.definition.kind in CLASS_KINDS

    @property
    def is_data(self) -> bool:
        return self.definition.kind in DATA_KINDS

    @property
    def is_member(self) -> bool:
        """Whether it belongs to a class or to an object."""
        parent = self.parent
        if parent is None:
            return bool(self.definition.owner)
        return parent.is_class or parent.definition.kind == "value"

    @property
    def is_fixture(self) -> bool:
        return self.language.is_fixture(self)

    @property
    def is_file_private(self) -> bool:
        return self.language.is_file_private(self) and not self.is_member

    @property
    def kind(self) -> str:
        """Its kind as users see it, which tells a method from a function."""
        kind = self.definition.kind
        return "method" if kind in ("function", "signature") and self.is_member else kind

    @property
    def namespace(self) -> str:
        """The package and the containers that it is in, dotted."""
        parent = self.parent
        owner = self.definition.owner
        outer = parent.full_name if parent else self.source.package
        states_its_owner = owner and not (parent and parent.name == owner)
        return f"{outer}.{owner}".lstrip(".") if states_its_owner else outer

    @property
    def full_name(self) -> str:
        """Its namespace and its name, dotted."""
        return self.source.full_name_of(self.number)

    @property
    def preamble(self) -> bytes:
        """Its comments and decorators, and whatever else stands before its name."""
        code = self.source.code
        start = name_at = self.definition.name_at
        for _ in range(self.line - self.definition.first + 1):
            start = max(0, code.rfind(b"\n", 0, start))
        return code[start:name_at]

    @property
    def head(self) -> bytes:
        """The first few hundred bytes from the start of its own syntax node."""
        start = self.definition.start
        return self.source.code[start : start + _HEAD_BYTES]

    def own_marks(self, kind: str) -> list[Span]:
        """The marks of a kind that belong to it, and not to a definition inside it."""
        return self.source.marks_owned_by(kind, self.number)


@dataclass(eq=False, slots=True)
class LexicalScope:
    """The body of a definition, or of an anonymous function, which has no symbol."""

    span: Span
    symbol: Symbol | None
    outer: "LexicalScope | None" = field(default=None, repr=False)
    depth: int = 0
    # Shortcuts to the nearest scope, itself included, that has a symbol; that may say what `this` is; and that is
    # a class or a member of one.
    named: "LexicalScope | None" = field(default=None, repr=False)
    with_this: "LexicalScope | None" = field(default=None, repr=False)
    in_class: "LexicalScope | None" = field(default=None, repr=False)


@dataclass
class Bindings:
    """What gives one name a meaning in one scope."""

    definitions: list[Symbol] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    # The offsets at which it is bound as a variable.
    variables: list[int] = field(default_factory=list)


class _BindingTable(NamedTuple):
    """One name's bindings throughout a file. The scope None is the top level."""

    by_scope: dict[LexicalScope | None, Bindings]
    nesting: Nesting[LexicalScope]


class Source(MarkedText):
    """One file. Its tables are built when first needed, and it may outlive a request."""

    def __init__(self, file: int, path: str, language: Language, code: bytes, facts: FileFacts) -> None:
        super().__init__(code, facts)
        self.id = file
        self.path = path
        self.folder = posixpath.dirname(path)
        self.language = language
        self._marks_by_owner: dict[str, dict[int, list[Span]]] = {}
        self._groups: dict[str, dict[tuple[str, int | str], list[Symbol]]] = {}
        self._binding_tables: dict[str, _BindingTable] = {}
        self._full_names: dict[int, str] = {}

    @cached_property
    def package(self) -> str:
        """The namespace that the file is in, if its language has them."""
        if self.language.linking is Linking.FOLDERS:
            return self.folder
        return ".".join(dotted(self.text(*span)) for span in sorted(self.marks("package").items()))

    def imports_as(self, alias: str) -> list[Import]:
        """The imports that bind this name. A wildcard import binds the empty one."""
        return self._imports_by_alias.get(alias, [])

    @cached_property
    def _imports_by_alias(self) -> dict[str, list[Import]]:
        by_alias = defaultdict(list)
        for each in self.facts.imports:
            by_alias[each.alias].append(each)
        return by_alias

    # --- Definitions by name

    def symbols(self) -> list[Symbol]:
        return [Symbol(self, number) for number in range(len(self.facts.definitions))]

    @property
    def names(self) -> Iterable[str]:
        """The distinct names that it defines."""
        return self._numbers_by_name.keys()

    @cached_property
    def owner_names(self) -> set[str]:
        return {each.owner for each in self.facts.definitions}

    def named(self, name: str) -> list[Symbol]:
        """All definitions of the name. The methods below find some of them without a look at the others."""
        return [Symbol(self, number) for number in self._numbers_by_name.get(name, ())]

    def named_inside(self, name: str, parent: Symbol) -> list[Symbol]:
        return self._group(name, "parent", parent.number)

    def named_for_owner(self, name: str, owner: str) -> list[Symbol]:
        """The definitions of the name that state this owner from outside its body."""
        return self._group(name, "owner", owner)

    def named_in_namespace(self, name: str, namespace: str) -> list[Symbol]:
        return self._group(name, "namespace", namespace)

    def named_at(self, name: str, offset: int) -> list[Symbol]:
        return self._group(name, "offset", offset)

    def extensions_of(self, name: str) -> list[Symbol]:
        return self._group(name, "kind", "extension")

    @cached_property
    def _numbers_by_name(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, definition in enumerate(self.facts.definitions):
            numbers[definition.name].append(number)
        return numbers

    def _group(self, name: str, by: str, key: int | str) -> list[Symbol]:
        if name not in self._numbers_by_name:
            return []
        if name not in self._groups:
            groups = defaultdict(list)
            for symbol in self.named(name):
                definition = symbol.definition
                groups["parent", definition.parent].append(symbol)
                groups["kind", definition.kind].append(symbol)
                groups["offset", definition.name_at].append(symbol)
                if symbol.parent is None or symbol.parent.definition.kind in ("extension", "module"):
                    groups["owner", definition.owner].append(symbol)
                if self.language.has_namespaces:
                    groups["namespace", symbol.namespace].append(symbol)
            self._groups[name] = groups
        return self._groups[name].get((by, key), [])

    def full_name_of(self, number: int) -> str:
        """A definition's namespace and name, dotted."""
        # From the outermost inwards, since definitions may nest deeper than recursion can.
        unnamed = []
        outer = number
        while outer >= 0 and outer not in self._full_names:
            unnamed.append(Symbol(self, outer))
            outer = self.facts.definitions[outer].parent
        for symbol in reversed(unnamed):
            namespace = symbol.namespace
            if len(namespace) > _MAX_NAMESPACE_CHARS:
                namespace = f"…{symbol.definition.parent}"
            self._full_names[symbol.number] = f"{namespace}.{symbol.name}" if namespace else symbol.name
        return self._full_names[number]

    # --- Definitions by place

    def symbol_around(self, offset: int) -> Symbol | None:
        """The innermost definition that holds the offset."""
        number = self._definition_nesting.at(offset)
        return None if number is None else Symbol(self, number)

    @cached_property
    def _definition_nesting(self) -> Nesting[int]:
        numbered = enumerate(self.facts.definitions)
        return Nesting(((each.start, each.end), number) for number, each in numbered if each.kind != "attribute")

    def symbol_on_line(self, line: int) -> Symbol | None:
        """The innermost definition on the line, counting its comments and decorators."""
        lines, numbers = self._innermost_by_line
        number = numbers[max(0, bisect_right(lines, line) - 1)]
        return Symbol(self, number) if number >= 0 else None

    @cached_property
    def _innermost_by_line(self) -> tuple[list[int], list[int]]:
        """The lines at which the shortest definition may change, and its number (or -1) from each of them on."""
        starting = defaultdict(list)
        for number, each in enumerate(self.facts.definitions):
            if each.kind != "attribute":
                # In this order, the shortest definition comes first, and of equals the later one.
                starting[each.first].append((each.last - each.first, -number, each.last))
        lines = sorted({0, *starting, *(each.last + 1 for each in self.facts.definitions)})
        numbers: list[int] = []
        started: list[tuple[int, int, int]] = []
        for line in lines:
            for entry in starting.get(line, ()):
                heapq.heappush(started, entry)
            while started and started[0][2] < line:
                heapq.heappop(started)
            numbers.append(-started[0][1] if started else -1)
        return lines, numbers

    def marks_owned_by(self, kind: str, number: int) -> list[Span]:
        """The marks of a kind in a definition and in its values, but in no other definition inside it."""
        if kind not in self._marks_by_owner:
            by_owner = defaultdict(list)
            for span in sorted(self.marks(kind).items()):
                if symbol := self.symbol_around(span[0]):
                    by_owner[symbol.number].append(span)
                    if symbol.definition.kind == "value":
                        by_owner[symbol.definition.parent].append(span)
            self._marks_by_owner[kind] = by_owner
        return self._marks_by_owner[kind].get(number, [])

    # --- Scopes

    def scope_at(self, offset: int) -> LexicalScope | None:
        """The innermost scope that holds the offset. None at the top level of the file."""
        return self._scope_nesting.at(offset)

    def bindings(self, name: str, scope: LexicalScope | None) -> Bindings | None:
        """What binds the name in this scope itself, or at the top level."""
        return self._binding_table(name).by_scope.get(scope)

    def scopes_to_search(self, name: str, offset: int) -> Iterator[LexicalScope]:
        """The scopes around the offset that may give the name a meaning, innermost first.

        They are those that bind it, and those of classes whose members need no receiver.
        """
        binding = self._scopes_binding(name, offset)
        if not self.language.implicit_self:
            return binding
        merged = heapq.merge(binding, self._class_scopes(offset), key=lambda scope: -scope.depth)
        return (scope for scope, _ in groupby(merged))

    def _scopes_binding(self, name: str, offset: int) -> Iterator[LexicalScope]:
        nesting = self._binding_table(name).nesting
        scope = nesting.at(offset)
        while scope:
            yield scope
            scope = nesting.outer[scope]

    def _class_scopes(self, offset: int) -> Iterator[LexicalScope]:
        scope = self.scope_at(offset)
        while scope and scope.in_class:
            yield scope.in_class
            scope = scope.in_class.outer

    @cached_property
    def _scope_nesting(self) -> Nesting[LexicalScope]:
        scopes = []
        function_starts_by_end: dict[int, int] = {}
        for symbol in self.symbols():
            definition = symbol.definition
            if definition.kind not in DATA_KINDS:
                scopes.append(LexicalScope((definition.start, definition.end), symbol))
                if definition.kind not in CONTAINER_KINDS:
                    function_starts_by_end.setdefault(definition.end, definition.start)
        for start, end in self.marks("scope").items():
            # `f = () => {}` is one scope, though its anonymous function is marked too.
            if function_starts_by_end.get(end, end) > start:
                scopes.append(LexicalScope((start, end), None))
        nesting = Nesting((scope.span, scope) for scope in sorted(scopes, key=_outer_first))
        for scope, outer in nesting.outer.items():
            self._link(scope, outer)
        return nesting

    def _link(self, scope: LexicalScope, outer: LexicalScope | None) -> None:
        """Fill in a scope's shortcuts. Those of `outer` must be filled in already."""
        if outer:
            scope.outer = outer
            scope.depth = outer.depth + 1
            scope.named = outer.named
            scope.with_this = outer.with_this
            scope.in_class = outer.in_class
        if scope.symbol:
            scope.named = scope.with_this = scope
            if scope.symbol.is_class or scope.symbol.definition.owner:
                scope.in_class = scope
        elif self.code.startswith(self.language.own_this_prefixes, scope.span[0]):
            scope.with_this = scope

    def _binding_table(self, name: str) -> _BindingTable:
        if name in self._binding_tables:
            return self._binding_tables[name]
        by_scope: dict[LexicalScope | None, Bindings] = defaultdict(Bindings)
        for symbol in self.named(name):
            if scope := self._scopes_by_definition.get(symbol.definition.parent):
                by_scope[scope].definitions.append(symbol)
        for each in self.imports_as(name):
            by_scope[self.scope_at(each.at)].imports.append(each)
        for at in sorted({*self.marks_of("variable", name), *self.marks_of("local", name)}):
            by_scope[self.scope_at(at)].variables.append(at)
        scopes = sorted((scope for scope in by_scope if scope), key=_outer_first)
        table = _BindingTable(by_scope, Nesting((scope.span, scope) for scope in scopes))
        # A source outlives a request, so only the file's own names are cached.
        if by_scope or name in self._numbers_by_name:
            self._binding_tables[name] = table
        return table

    @cached_property
    def _scopes_by_definition(self) -> dict[int, LexicalScope]:
        return {scope.symbol.number: scope for scope in self._scope_nesting.outer if scope.symbol}


def _outer_first(scope: LexicalScope) -> tuple[int, int, int]:
    return scope.span[0], -scope.span[1], scope.depth
