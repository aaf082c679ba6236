"""One indexed file, with its definitions arranged for look-up."""

import heapq
import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from .. import parsing
from ..index import last_word_of_type
from ..languages import Language, Linking
from ..parsing import CLASS_KINDS, DATA_KINDS, Declaration, Definition, FileFacts, FileReferences, Import, Nesting, Span
from .marks import MarkedText

# The id of a file's earlier version, which is not in the index.
NOT_INDEXED = -1
_MAX_NAMESPACE_CHARS = 500
_HEAD_BYTES = 300
_IMPLICIT_NAME = re.compile(
    r"__\w+|operator\W.*|\W+|~\w+|apply|unapply|deinit|drop|fmt|Dispose|close|to_s|each|method_missing"
    r"|[tT]oString|toJSON|String|Error|[eE]quals|hashCode|GetHashCode|compareTo|iterator|GetEnumerator"
)
_TYPE_KINDS = (CLASS_KINDS - {"extension"}) | {"type"}


def dotted(name: str) -> str:
    """A qualified name, with dots for every language's separators."""
    return re.sub(r"::|\\|#|->", ".", name).strip(".")


class Parameter(NamedTuple):
    # The expression for its type.
    type: int
    # An `Arity`.
    arity: int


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

    def and_outer(self) -> Iterator["Symbol"]:
        """Itself, and the definitions around it from the inside out."""
        symbol: Symbol | None = self
        while symbol:
            yield symbol
            symbol = symbol.parent

    @property
    def members(self) -> list["Symbol"]:
        """The definitions that are written directly inside it."""
        return self.source.symbols_inside(self.number)

    @property
    def is_type(self) -> bool:
        """Whether it is a class or another type. An extension is only a part of one."""
        return self.definition.kind in _TYPE_KINDS

    @property
    def is_enum(self) -> bool:
        return self.definition.kind == "enum"

    @property
    def is_implicit_interface(self) -> bool:
        """Whether a type implements it by having its methods, and need not say so."""
        if self.definition.kind == "interface":
            return self.language.has_implicit_interfaces
        return self.definition.kind == "class" and self.language.is_structural(self)

    @property
    def is_mixin(self) -> bool:
        return self.definition.kind == "module" and self.language.modules_own_methods

    @property
    def is_constructor(self) -> bool:
        definition = self.definition
        is_named_so = definition.name in self.language.constructors or definition.name == definition.owner
        return is_named_so and definition.kind == "function" and bool(definition.owner)

    @property
    def is_alias(self) -> bool:
        """Whether it is only another name for something, as `b` is after `b = a`."""
        return self.source.references.is_alias(self.definition.name_at)

    @property
    def is_generic(self) -> bool:
        return self.source.code.startswith(b"<", self.definition.name_at + len(self.name.encode()))

    @property
    def is_static(self) -> bool:
        """Whether it is a member of its class itself, where an object's member may have the same name."""
        return bool(self.language.static_prefixes) and self.head.startswith(self.language.static_prefixes)

    @property
    def is_called_implicitly(self) -> bool:
        """Whether the language may call it without its name, as it does an operator."""
        if self.is_member and _IMPLICIT_NAME.fullmatch(self.name):
            return True
        return b"operator fun " in self.head[:40] or bool(self.is_constructor and self.parent and self.parent.is_enum)

    @property
    def may_be_default_export(self) -> bool:
        if not self.language.has_default_exports or self.is_member:
            return False
        is_renamed = any(each.name == self.name for each in self.source.imports_as("default"))
        return self.name == "default" or is_renamed or not self.source.exported_names.isdisjoint((self.name, ""))

    @property
    def other_names(self) -> list[str]:
        """The names besides its own by which code reaches it, such as those of generated accessors."""
        other_names_of = self.language.other_names_of
        return other_names_of(self) if other_names_of else []

    @property
    def declaration(self) -> Declaration:
        return self.source.references.declaration(self.number)

    @property
    def parameters(self) -> list[Parameter]:
        """Those that a call's arguments fill."""
        table = self.source.references
        return [Parameter(*table.expression(each)[1:3]) for each in table.items(self.declaration.parameters)]

    @property
    def parameter_labels(self) -> set[str]:
        """The names by which a call's arguments may name its parameters."""
        table = self.source.references
        return {table.words[table.expression(each)[3]] for each in table.items(self.declaration.parameters)}

    @property
    def parameter_text(self) -> bytes:
        """What follows its name up to the end of its parameters, without spaces."""
        head = self.source.code[self.definition.name_at : self.definition.name_at + _HEAD_BYTES]
        return b"".join(head.partition(b")")[0].split())

    @property
    def file_text(self) -> bytes:
        return self.source.code

    @property
    def is_data(self) -> bool:
        return self.definition.kind in DATA_KINDS

    @property
    def is_member(self) -> bool:
        """Whether it belongs to a class or to an object."""
        parent = self.parent
        if parent is None:
            return bool(self.definition.owner)
        return parent.is_class or parent.definition.kind in ("value", "type")

    @property
    def is_local(self) -> bool:
        """Whether it is written directly inside a function."""
        parent = self.parent
        return parent is not None and parent.definition.kind == "function"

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


class Source(MarkedText):
    """One file. Its tables are built when first needed, and it may outlive a request."""

    def __init__(
        self,
        file: int,
        path: str,
        language: Language,
        code: bytes,
        read_facts: Callable[[], FileFacts],
        read_references: Callable[[], FileReferences | None] = lambda: None,
    ) -> None:
        super().__init__(code, read_facts)
        self.id = file
        self.path = path
        self.language = language
        self._is_parsed_whole = False
        self._partial: parsing.PartialReferences | None = None
        self._read_references = read_references
        self._marks_by_owner: dict[str, dict[int, list[Span]]] = {}
        self._groups: dict[str, dict[tuple[str, int | str], list[int]]] = {}
        self._full_names: dict[int, str] = {}

    @cached_property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @cached_property
    def references(self) -> "FileReferences | parsing.PartialReferences":
        if stored := self._read_references():
            return stored
        # A file with no facts may have crashed the parser. Any other has been through it safely.
        if not self.language.reference_queries or self.facts == FileFacts.empty():
            return FileReferences()
        if self.language.functions_stand_alone:
            self._partial = parsing.PartialReferences(self.language, self.code, self.facts)
            return self._partial
        self._is_parsed_whole = True
        return parsing.extract_references(self.language, self.code, self.facts)

    @property
    def parsed_bytes(self) -> int:
        """How much of it has had to be parsed here, since no worker had stored its references yet."""
        if self._partial:
            return self._partial.parsed_bytes
        return len(self.code) if self._is_parsed_whole else 0

    @cached_property
    def package(self) -> str:
        """The namespace that the file is in, if its language has them."""
        if self.language.linking is Linking.FOLDERS:
            return self.folder
        return ".".join(dotted(self.text(*span)) for span in sorted(self.marks("package").items()))

    @cached_property
    def exported_names(self) -> set[str]:
        """The names that the file exports as a whole. That of a component is empty."""
        return {self.text(*span) for span in self.marks("exported").items()}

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
        return self._last_by_name.keys()

    @cached_property
    def owner_names(self) -> set[str]:
        return {each.owner for each in self.facts.definitions}

    def named(self, name: str) -> list[Symbol]:
        """All definitions of the name. The methods below find some of them without a look at the others."""
        return self._group(name, "name", name)

    def named_in_any_case(self, name: str) -> list[Symbol]:
        """The same, and if the language ignores case, the definitions of the name in other cases."""
        if not self.language.ignores_case:
            return self.named(name)
        return [each for other in self.names if other.lower() == name.lower() for each in self.named(other)]

    def other_cases_of(self, name: str) -> list[str]:
        """The other ways in which the file writes a name, if its language ignores case."""
        if not self.language.ignores_case:
            return []
        found = re.findall(re.escape(name.encode()), self.code, re.IGNORECASE)
        return sorted({each.decode() for each in found} - {name})

    def named_inside(self, name: str, parent: Symbol) -> list[Symbol]:
        return self._group(name, "parent", parent.number)

    def named_for_owner(self, name: str, owner: str) -> list[Symbol]:
        """The definitions of the name that state this owner from outside its body."""
        return self._group(name, "owner", owner)

    def named_in_namespace(self, name: str, namespace: str) -> list[Symbol]:
        return self._group(name, "namespace", namespace)

    def named_at(self, name: str, offset: int) -> list[Symbol]:
        if offset not in self._name_offsets:
            return []
        return self._group(name, "offset", offset)

    @cached_property
    def _name_offsets(self) -> set[int]:
        return set(map(attrgetter("name_at"), self.facts.definitions))

    def symbols_inside(self, number: int) -> list[Symbol]:
        return [Symbol(self, each) for each in self._numbers_by_parent.get(number, ())]

    @cached_property
    def _numbers_by_parent(self) -> dict[int, list[int]]:
        numbers = defaultdict(list)
        for number, definition in enumerate(self.facts.definitions):
            numbers[definition.parent].append(number)
        return numbers

    def types_extending(self, names: set[str]) -> list[Symbol]:
        """The types that state a base of one of these names, or one that is imported from such a name."""
        words = {each.encode() for each in names} | {e.alias.encode() for e in self.facts.imports if e.name in names}
        stated = (start for word in words for start in self._base_offsets_by_word.get(word, ()))
        return list(dict.fromkeys(filter(None, map(self.symbol_around, sorted(stated)))))

    @cached_property
    def _base_offsets_by_word(self) -> dict[bytes, list[int]]:
        offsets = defaultdict(list)
        for start, end in self.marks("base").items():
            offsets[last_word_of_type(self.code[start:end])].append(start)
        return offsets

    def extensions_of(self, name: str) -> list[Symbol]:
        return self._group(name, "kind", "extension")

    # Sources are cached, so their tables hold numbers: the garbage collector would have to visit symbols or lists.

    @cached_property
    def _names(self) -> list[str]:
        return list(map(attrgetter("name"), self.facts.definitions))

    @cached_property
    def _last_by_name(self) -> dict[str, int]:
        return dict(zip(self._names, count(), strict=False))

    @cached_property
    def _first_by_name(self) -> dict[str, int]:
        return dict(zip(reversed(self._names), count(len(self._names) - 1, -1), strict=False))

    def _group(self, name: str, by: str, key: int | str) -> list[Symbol]:
        if name not in self._last_by_name:
            return []
        if name not in self._groups:
            groups = defaultdict(list)
            number = self._first_by_name[name] - 1
            while number < self._last_by_name[name]:
                number = self._names.index(name, number + 1)
                for each in self._keys_of(Symbol(self, number)):
                    groups[each].append(number)
            self._groups[name] = groups
        return [Symbol(self, number) for number in self._groups[name].get((by, key), ())]

    def _keys_of(self, symbol: Symbol) -> Iterator[tuple[str, int | str]]:
        definition = symbol.definition
        yield from (("name", definition.name), ("parent", definition.parent))
        yield from (("kind", definition.kind), ("offset", definition.name_at))
        if definition.parent < 0 or self.facts.definitions[definition.parent].kind in ("extension", "module"):
            yield "owner", definition.owner
        if self.language.has_namespaces:
            yield "namespace", symbol.namespace
            # An extension is imported from its package, and not from the type that it extends.
            if definition.parent < 0 and definition.owner and self.language.has_extensions:
                yield "namespace", self.package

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
            name = symbol.name.replace("\\", ".") if symbol.definition.kind == "module" else symbol.name
            self._full_names[symbol.number] = f"{namespace}.{name}" if namespace else name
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

    def scope_around(self, offset: int) -> Span | None:
        """The span of the innermost function, class or module that holds the offset. None at the top level."""
        # Most imports stand before them all.
        return None if offset < self._first_scope_start else self._scope_nesting.at(offset)

    @cached_property
    def _first_scope_start(self) -> int:
        named = next((each.start for each in self.facts.definitions if each.kind not in DATA_KINDS), len(self.code))
        return min(named, min(self.facts.offsets("scope")[::2], default=named))

    @cached_property
    def _scope_nesting(self) -> Nesting[Span]:
        named = ((each.start, each.end) for each in self.facts.definitions if each.kind not in DATA_KINDS)
        spans = sorted({*named, *self.marks("scope").items()}, key=lambda span: (span[0], -span[1]))
        return Nesting((span, span) for span in spans)
