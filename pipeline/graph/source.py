"""One published file, with its facts arranged for look-up."""

import heapq
import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..parsing import CLASS_KINDS, CONTAINER_KINDS, DATA_KINDS, Definition, Facts, Import, Language, Linking
from .nesting import Nesting, Span

WORD_BYTES = frozenset(b for b in range(256) if b > 127 or chr(b).isalnum() or chr(b) == "_")
_BLOCK_BYTES = 4096
_LONGEST_NAMESPACE = 500
_FIRST_WORD = re.compile(rb"[$@]*[\w\x80-\xff]*")


@dataclass(eq=False, slots=True)
class Scope:
    """A definition or a function with no name, which has no symbol."""

    span: Span
    symbol: "Symbol | None"
    outer: "Scope | None" = field(default=None, repr=False)
    depth: int = 0
    # The nearest that has a symbol, itself included.
    named: "Scope | None" = field(default=None, repr=False)
    # The nearest that may say what `this` is, itself included.
    with_this: "Scope | None" = field(default=None, repr=False)
    # The nearest that is a class or a member of one, itself included.
    in_class: "Scope | None" = field(default=None, repr=False)


@dataclass
class Bindings:
    """What gives one name a meaning in one scope."""

    definitions: list["Symbol"] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    variables: list[int] = field(default_factory=list)


class Source:
    """Its tables are built when first needed, so that no question costs more in a file with more definitions."""

    def __init__(self, file: int, path: str, language: Language, code: bytes, facts: Facts) -> None:
        self.id = file
        self.path = path
        self.folder = posixpath.dirname(path)
        self.language = language
        self.code = code
        self.facts = facts
        self._marks: dict[str, dict[int, int]] = {}
        self._sorted_starts: dict[str, list[int]] = {}
        self._marks_by_word: dict[str, dict[bytes, list[int]]] = {}
        self._marks_by_owner: dict[str, dict[int, list[Span]]] = {}
        self._marks_of_names: dict[tuple[str, str], list[int]] = {}
        self._groups: dict[str, dict[tuple[str, int | str], list[Symbol]]] = {}
        self._bindings: dict[str, tuple[dict[Scope | None, Bindings], Nesting[Scope]]] = {}
        self._full_names: dict[int, str] = {}

    def text(self, start: int, end: int) -> str:
        return self.code[start:end].decode(errors="replace")

    def line_of(self, offset: int) -> int:
        block = offset // _BLOCK_BYTES
        return self._lines_before[block] + self.code.count(b"\n", block * _BLOCK_BYTES, offset) + 1

    @cached_property
    def _lines_before(self) -> list[int]:
        blocks = range(0, len(self.code) + 1, _BLOCK_BYTES)
        return [0, *accumulate(self.code.count(b"\n", start, start + _BLOCK_BYTES) for start in blocks)]

    def marks(self, kind: str) -> dict[int, int]:
        """Each mark's end, by its start."""
        if kind not in self._marks:
            numbers = memoryview(self.facts.marks.get(kind, b"")).cast("I")
            self._marks[kind] = dict(zip(numbers[::2], numbers[1::2], strict=True))
        return self._marks[kind]

    def _starts(self, kind: str) -> list[int]:
        if kind not in self._sorted_starts:
            self._sorted_starts[kind] = sorted(self.marks(kind))
        return self._sorted_starts[kind]

    def marks_within(self, kind: str, start: int, end: int) -> list[Span]:
        starts, ends = self._starts(kind), self.marks(kind)
        return [(each, ends[each]) for each in starts[bisect_right(starts, start - 1) : bisect_right(starts, end - 1)]]

    def mark_around(self, kind: str, offset: int) -> Span | None:
        starts = self._starts(kind)
        position = bisect_right(starts, offset) - 1
        if position >= 0 and offset < (end := self.marks(kind)[starts[position]]):
            return starts[position], end
        return None

    def marks_of(self, kind: str, name: str) -> list[int]:
        """Where a mark of this kind begins with the name, in order."""
        if kind not in self._marks_by_word:
            by_word = defaultdict(list)
            for at in self._starts(kind):
                by_word[_first_word(self.code, at)].append(at)
            self._marks_by_word[kind] = by_word
        word = name.encode()
        if not (starts := self._marks_by_word[kind].get(_first_word(word, 0))):
            return []
        if (kind, name) not in self._marks_of_names:
            self._marks_of_names[kind, name] = [at for at in starts if at in self.occurrences(name, at, at + len(word))]
        return self._marks_of_names[kind, name]

    def marks_owned_by(self, kind: str, number: int) -> list[Span]:
        """Those of a definition and of the values in it, but of no other definition inside it."""
        if kind not in self._marks_by_owner:
            by_owner = defaultdict(list)
            for span in sorted(self.marks(kind).items()):
                if symbol := self.symbol_around(span[0]):
                    by_owner[symbol.number].append(span)
                    if symbol.definition.kind == "value":
                        by_owner[symbol.definition.parent].append(span)
            self._marks_by_owner[kind] = by_owner
        return self._marks_by_owner[kind].get(number, [])

    def is_text(self, offset: int) -> bool:
        """In a string or a comment. There are too many of these to sort, but they are stored in order."""
        starts, ends = self._texts
        position = bisect_right(starts, offset) - 1
        return position >= 0 and offset < ends[position]

    @cached_property
    def _texts(self) -> tuple[memoryview, memoryview]:
        numbers = memoryview(self.facts.marks.get("text", b"")).cast("I")
        return numbers[::2], numbers[1::2]

    @cached_property
    def declared_types(self) -> dict[int, Span]:
        """By the start of the variable's name."""
        numbers = memoryview(self.facts.marks.get("declared", b"")).cast("I")
        return dict(zip(numbers[::3], zip(numbers[1::3], numbers[2::3], strict=True), strict=True))

    def occurrences(self, name: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Where the name stands as a whole word, in code or not."""
        code, word = self.code, name.encode()
        at = code.find(word, start, end) if word else -1
        while at >= 0:
            after = at + len(word)
            if (at == 0 or code[at - 1] not in WORD_BYTES) and (after == len(code) or code[after] not in WORD_BYTES):
                yield at
            at = code.find(word, after, end)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, definition in enumerate(self.facts.definitions):
            numbers[definition.name].append(number)
        return numbers

    @property
    def names(self) -> Iterable[str]:
        return self._by_name.keys()

    def is_in_import(self, offset: int) -> bool:
        return self.mark_around("import", offset) is not None

    def named(self, name: str) -> list["Symbol"]:
        return [Symbol(self, number) for number in self._by_name.get(name, ())]

    def symbols(self) -> list["Symbol"]:
        return [Symbol(self, number) for number in range(len(self.facts.definitions))]

    def _grouped(self, name: str, by: str, key: int | str) -> list["Symbol"]:
        """Some of the definitions of a name, found without a look at the others."""
        if name not in self._by_name:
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
                if self.language.linking is Linking.NAMESPACES:
                    groups["namespace", symbol.namespace].append(symbol)
            self._groups[name] = groups
        return self._groups[name].get((by, key), [])

    def named_inside(self, name: str, parent: "Symbol") -> list["Symbol"]:
        return self._grouped(name, "parent", parent.number)

    def named_for_owner(self, name: str, owner: str) -> list["Symbol"]:
        """Those that state this owner from outside its body."""
        return self._grouped(name, "owner", owner)

    def named_in_namespace(self, name: str, namespace: str) -> list["Symbol"]:
        return self._grouped(name, "namespace", namespace)

    def named_at(self, name: str, offset: int) -> list["Symbol"]:
        return self._grouped(name, "offset", offset)

    def extensions_of(self, name: str) -> list["Symbol"]:
        return self._grouped(name, "kind", "extension")

    @cached_property
    def owner_names(self) -> set[str]:
        return {each.owner for each in self.facts.definitions}

    def full_name_of(self, number: int) -> str:
        # From the outermost inwards, since definitions may nest deeper than Python's calls can.
        unnamed, outer = [], number
        while outer >= 0 and outer not in self._full_names:
            unnamed.append(Symbol(self, outer))
            outer = self.facts.definitions[outer].parent
        for symbol in reversed(unnamed):
            namespace, name = symbol.namespace, symbol.definition.name
            if len(namespace) > _LONGEST_NAMESPACE:
                namespace = f"…{symbol.definition.parent}"
            self._full_names[symbol.number] = f"{namespace}.{name}" if namespace else name
        return self._full_names[number]

    def imports_as(self, alias: str) -> list[Import]:
        """The imports that bind this name. Those of everything in a module bind the empty one."""
        return self._imports_by_alias.get(alias, [])

    @cached_property
    def _imports_by_alias(self) -> dict[str, list[Import]]:
        by_alias = defaultdict(list)
        for each in self.facts.imports:
            by_alias[each.alias].append(each)
        return by_alias

    def symbol_around(self, offset: int) -> "Symbol | None":
        number = self._definition_nesting.at(offset)
        return None if number is None else Symbol(self, number)

    @cached_property
    def _definition_nesting(self) -> Nesting[int]:
        numbered = enumerate(self.facts.definitions)
        return Nesting(((each.start, each.end), number) for number, each in numbered if each.kind != "attribute")

    def symbol_on_line(self, line: int) -> "Symbol | None":
        """The innermost definition there, its comments and decorators included."""
        lines, numbers = self._innermost_by_line
        number = numbers[max(0, bisect_right(lines, line) - 1)]
        return Symbol(self, number) if number >= 0 else None

    @cached_property
    def _innermost_by_line(self) -> tuple[list[int], list[int]]:
        """The lines at which the shortest definition changes, and its number from each of them on."""
        beginning = defaultdict(list)
        for number, each in enumerate(self.facts.definitions):
            if each.kind != "attribute":
                beginning[each.first].append((each.last - each.first, -number, each.last))
        lines = sorted({0, *beginning, *(each.last + 1 for each in self.facts.definitions)})
        numbers: list[int] = []
        begun: list[tuple[int, int, int]] = []
        for line in lines:
            for entry in beginning.get(line, ()):
                heapq.heappush(begun, entry)
            while begun and begun[0][2] < line:
                heapq.heappop(begun)
            numbers.append(-begun[0][1] if begun else -1)
        return lines, numbers

    def scope_at(self, offset: int) -> Scope | None:
        """The innermost. None at the top level of the file."""
        return self._scope_nesting.at(offset)

    @cached_property
    def _scope_nesting(self) -> Nesting[Scope]:
        scopes = []
        function_starts: dict[int, int] = {}
        for symbol in self.symbols():
            definition = symbol.definition
            if definition.kind not in DATA_KINDS:
                scopes.append(Scope((definition.start, definition.end), symbol))
                if definition.kind not in CONTAINER_KINDS:
                    function_starts.setdefault(definition.end, definition.start)
        # `f = () => {}` is one scope, though the function with no name is marked too.
        marked = self.marks("scope").items()
        scopes += [Scope((start, end), None) for start, end in marked if function_starts.get(end, end) > start]
        nesting = Nesting((scope.span, scope) for scope in sorted(scopes, key=_outer_first))
        for scope, outer in nesting.outer.items():
            self._link(scope, outer)
        return nesting

    def _link(self, scope: Scope, outer: Scope | None) -> None:
        if outer:
            scope.outer, scope.depth = outer, outer.depth + 1
            scope.named, scope.with_this, scope.in_class = outer.named, outer.with_this, outer.in_class
        if scope.symbol:
            scope.named = scope.with_this = scope
            if scope.symbol.is_class or scope.symbol.definition.owner:
                scope.in_class = scope
        elif self.language.kin == "javascript" and self.code.startswith(
            (b"function", b"async function"), scope.span[0]
        ):
            scope.with_this = scope  # Only an arrow function keeps the `this` around it.

    def bindings(self, name: str, scope: Scope | None) -> Bindings | None:
        """What binds the name in this scope itself, or at the top level."""
        return self._bindings_of(name)[0].get(scope)

    def scopes_binding(self, name: str, offset: int) -> Iterator[Scope]:
        """Those around the offset that bind the name, innermost first."""
        nesting = self._bindings_of(name)[1]
        scope = nesting.at(offset)
        while scope:
            yield scope
            scope = nesting.outer[scope]

    def _bindings_of(self, name: str) -> tuple[dict[Scope | None, Bindings], Nesting[Scope]]:
        if name in self._bindings:
            return self._bindings[name]
        by_scope: dict[Scope | None, Bindings] = defaultdict(Bindings)
        for symbol in self.named(name):
            if scope := self._scope_of_definition.get(symbol.definition.parent):
                by_scope[scope].definitions.append(symbol)
        for each in self.imports_as(name):
            by_scope[self.scope_at(each.at)].imports.append(each)
        for at in sorted({*self.marks_of("variable", name), *self.marks_of("local", name)}):
            by_scope[self.scope_at(at)].variables.append(at)
        found = by_scope, Nesting((each.span, each) for each in sorted(filter(None, by_scope), key=_outer_first))
        if by_scope or name in self._by_name:  # A source outlives a request, so only the file's own names are kept.
            self._bindings[name] = found
        return found

    @cached_property
    def _scope_of_definition(self) -> dict[int, Scope]:
        return {scope.symbol.number: scope for scope in self._scope_nesting.outer if scope.symbol}

    @cached_property
    def package(self) -> str:
        """Go's packages are folders. Elsewhere a file says which it is in."""
        if self.language.name == "go":
            return self.folder
        return ".".join(dotted(self.text(*span)) for span in sorted(self.marks("package").items()))


def _outer_first(scope: Scope) -> tuple[int, int, int]:
    return scope.span[0], -scope.span[1], scope.depth


def _first_word(code: bytes, at: int) -> bytes:
    word = _FIRST_WORD.match(code, at)
    return word[0] if word else b""


def dotted(name: str) -> str:
    return re.sub(r"::|\\|#|->", ".", name).strip(".")


class Symbol(NamedTuple):
    source: Source
    number: int

    @property
    def definition(self) -> Definition:
        return self.source.facts.definitions[self.number]

    @property
    def parent(self) -> "Symbol | None":
        parent = self.definition.parent
        return Symbol(self.source, parent) if parent >= 0 else None

    @property
    def is_class(self) -> bool:
        return self.definition.kind in CLASS_KINDS

    @property
    def is_member(self) -> bool:
        parent = self.parent
        return parent.is_class or parent.definition.kind == "value" if parent else bool(self.definition.owner)

    @property
    def line(self) -> int:
        return self.source.line_of(self.definition.name_at)

    @property
    def kind(self) -> str:
        kind = self.definition.kind
        return "method" if kind in ("function", "signature") and self.is_member else kind

    @property
    def namespace(self) -> str:
        """The package and the containers that it is in, dotted."""
        parent, owner = self.parent, self.definition.owner
        outer = parent.full_name if parent else self.source.package
        is_stated = owner and not (parent and parent.definition.name == owner)
        return f"{outer}.{owner}".lstrip(".") if is_stated else outer

    @property
    def full_name(self) -> str:
        return self.source.full_name_of(self.number)

    @property
    def preamble(self) -> bytes:
        """Its comments and decorators, and whatever else stands before its name."""
        code, definition = self.source.code, self.definition
        start = definition.name_at
        for _ in range(self.line - definition.first + 1):
            start = max(0, code.rfind(b"\n", 0, start))
        return code[start : definition.name_at]

    def own_marks(self, kind: str) -> list[Span]:
        """Those that belong to it, and not to a definition inside it."""
        return self.source.marks_owned_by(kind, self.number)
