"""What the name at a place in the code stands for: through scopes, imports, `self` and declared types."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, islice

from ..parsing import CONTAINER_KINDS, DATA_KINDS, Linking
from .expressions import (
    LITERAL,
    UNKNOWN,
    Chain,
    Step,
    annotation_after,
    chain_ending_with,
    chain_from,
    type_chain,
    value_start,
)
from .fixtures import fixture_named, is_fixture
from .linking import Linker
from .memo import Memo
from .nesting import Span
from .source import Scope, Source, Symbol
from .store import Store
from .values import Defined, Instance, Library, Local, Module, Value, defined

# Beyond these a name is not resolved, so that no one look-up costs as much as the whole file.
_MOST_ANCESTORS = 64
_MOST_SCOPES = 16
_MOST_REASSIGNMENTS = 200
_NOTHING = {"None", "null", "nil", "undefined", "nullptr", "NULL"}
_INFERRED = {"var", "auto", "let"}
_ANYTHING = {"Any", "any", "object", "Object", "unknown", "dynamic", "type", "Type", "Union", "Annotated", "AnyObject"}
_PLAIN_BASES = {"object", "Object", "Generic", "Protocol", "ABC"}
_PROPERTY = re.compile(rb"@[\w.]*property\b")
_CONTEXT_MANAGER = re.compile(rb"@[\w.]*contextmanager\b")


class Resolver:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.memo = Memo()
        self.linker = Linker(store, self.memo)

    def name_at(self, source: Source, start: int, end: int) -> Value:
        return self.as_used(self.chain(source, chain_ending_with(source, start, end), start))

    def as_used(self, value: Value) -> Value:
        """A module stands for its default export, if it has one, and a library's for Library."""
        if isinstance(value, Module):
            if self.linker.is_library(value):
                return Library()
            file = self.linker.modules.find(value.importer, value.name)
            is_missing = file is None and value.importer.language.linking is Linking.FILES
            return None if is_missing else (file and self.linker.default_export(file)) or value
        return value

    def chain(self, source: Source, chain: Chain, at: int) -> Value:
        head, *rest = chain
        value = self._step(self._head(source, head.name, at), head, source)
        for step in rest:
            if value is None or isinstance(value, Local):
                return None
            receiver = self._held(value)
            if step == Step("new", True) and source.language.name == "ruby":
                value = self._step(receiver, step, source)
            else:
                value = self._step(self.member(receiver, step.name), step, source, receiver)
        return value

    def _step(self, value: Value, step: Step, source: Source, receiver: Value = None) -> Value:
        if not step.is_called or step.name in source.language.supers.split():
            return value
        if isinstance(value, Module) and (file := self.linker.modules.find(value.importer, value.name)):
            value = self.linker.default_export(file)
        if isinstance(value, Module | Library):
            # A library's class makes its own objects, but its functions may hand back ours.
            is_class = step.name[0].isupper() and source.language.name not in ("go", "csharp")
            return Library() if is_class or step.name in ("new", "dict", "list", "set", "str", "open") else None
        if isinstance(value, Instance) and step.name in source.language.selves.split():
            return value
        if not isinstance(value, Defined):
            return None
        symbols = value.symbols
        if len(symbols) == 1:
            return self._called(symbols[0], receiver)
        return self.memo.answer(
            ("called", value, receiver), lambda: _agreed(self._called(each, receiver) for each in symbols)
        )

    def _called(self, symbol: Symbol, receiver: Value) -> Value:
        return Instance(symbol) if symbol.is_class else self._result(symbol, receiver)

    def _head(self, source: Source, name: str, at: int) -> Value:
        if name in (UNKNOWN, LITERAL):
            return Library() if name == LITERAL else None
        language = source.language
        innermost, is_super = source.scope_at(at), name in language.supers.split()
        if is_super or (name in language.selves.split() and not self._is_assigned(source, name, innermost)):
            own_class = self._class_around(innermost)
            if own_class or language.name != "python":
                return own_class and Instance(own_class, bases_only=is_super)
        if name.startswith("@"):
            own_class = self._class_around(innermost)
            return own_class and self.member(Instance(own_class), name)
        for count, scope in enumerate(_scopes_that_may_hold(source, name, at)):
            if count == _MOST_SCOPES:
                return None
            if (value := self._in_scope(source, scope, name, scope is innermost)) is not None:
                return value
        namespace = source.package
        if language.linking is Linking.NAMESPACES and innermost and innermost.named and innermost.named.symbol:
            namespace = innermost.named.symbol.full_name
        value = self.memo.answer(
            ("global", source, name, namespace), lambda: self.linker.global_name(source, name, namespace)
        )
        return value or self._bound_in(source, None, name)

    def _in_scope(self, source: Source, scope: Scope, name: str, is_innermost: bool) -> Value:
        symbol, implicit_self = scope.symbol, source.language.implicit_self
        if symbol is None or symbol.definition.kind not in CONTAINER_KINDS:
            value = self._bound_in(source, scope, name)
            if value is None and symbol and symbol.definition.owner and implicit_self:
                return self._on_own_class(self.class_of(symbol), name)
            return value
        if implicit_self and symbol.is_class:
            return self._on_own_class(self.class_of(symbol), name)
        # A class's names are not visible in its methods.
        return self._bound_in(source, scope, name) if is_innermost or not symbol.is_class else None

    def _is_assigned(self, source: Source, name: str, scope: Scope | None) -> bool:
        """In Python, `self` and `cls` are names like any other."""
        if scope is None or source.language.name != "python":
            return False

        def assignments() -> list[int]:
            return [at for at in source.marks_of("variable", name) if value_start(source, at + len(name))]

        return bool(_within(self.memo.answer(("assignments", source, name), assignments) or [], scope.span, 1))

    def _on_own_class(self, own_class: Symbol | None, name: str) -> Value:
        # A base that is a library's does not hide the names around the class, nor a constructor its class.
        value = own_class and name != own_class.definition.name and self.member(Instance(own_class), name)
        return value if isinstance(value, Defined) else None

    def _bound_in(self, source: Source, scope: Scope | None, name: str) -> Value:
        """What one scope itself, or the top level, gives the name.

        In `url: url.URL` the question asks itself, and gets no answer, so the second `url` is looked for further out.
        """
        if (bindings := source.bindings(name, scope)) is None:
            return None

        def compute() -> Value:
            if inner := defined(bindings.definitions):
                return inner
            if bindings.imports:
                return self.linker.imported(source, bindings.imports)
            if not (starts := bindings.variables):
                return None
            is_parameter = len(starts) == 1 and starts[0] in source.marks("local")
            if scope and scope.symbol and is_parameter and (fixture := fixture_named(self.store, scope.symbol, name)):
                return self._result(fixture, None) or Local()
            span = scope.span if scope else (0, len(source.code))
            reassigned = _within(source.marks_of("reassigned", name), span, _MOST_REASSIGNMENTS)
            if len(reassigned) == _MOST_REASSIGNMENTS:
                return Local()
            return self._variable(source, [(at, at + len(name.encode())) for at in starts + reassigned]) or Local()

        return self.memo.answer(("bound", source, scope, name), compute)

    def _variable(self, source: Source, bindings: list[Span]) -> Value:
        """Its declared type; or else the one kind of value that it is ever given."""
        for start, end in bindings:
            span = source.declared_types.get(start)
            declared = source.text(*span) if span else annotation_after(source, end)
            if declared is not None and declared not in _INFERRED and start not in source.marks("local"):
                return self._instance_of(source, declared, start)
        return _agreed(self._given(source, bindings))

    def _given(self, source: Source, bindings: list[Span]) -> Iterator[Value]:
        for start, end in bindings:
            begins = None if start in source.marks("local") else value_start(source, end)
            chain = [Step(UNKNOWN)] if begins is None else chain_from(source, begins)
            if chain[0].name not in _NOTHING:
                yield self._held(self.chain(source, chain, start))

    def _held(self, value: Value) -> Value:
        """For a variable, field or property, what it holds."""
        if not isinstance(value, Defined):
            return value
        first = value.symbols[0]
        source, definition = first.source, first.definition
        if definition.kind in DATA_KINDS:

            def compute() -> Value:
                names = [each.definition for each in value.symbols if each.source is source]
                return self._variable(
                    source, [(each.name_at, each.name_at + len(each.name.encode())) for each in names]
                )

            held = self.memo.answer(("held", value), compute)
            has_members = definition.name in source.owner_names
            return value if has_members and not isinstance(held, Instance) else held
        if definition.kind == "function" and _has_decorator(first, _PROPERTY):
            return self._result(first, None)
        return value

    def _instance_of(self, source: Source, declared: str, at: int) -> Value:
        chain = type_chain(declared)
        if not chain or chain[-1].name in _ANYTHING or len(chain[-1].name) == 1:
            return None
        if chain[-1].name == "Self":
            chain = [Step(source.language.selves.partition(" ")[0] or "Self")]
        value = self._held(self.chain(source, chain, at))
        if isinstance(value, Defined):
            classes = [each for each in value.symbols if each.is_class or each.definition.kind == "type"]
            return Instance(classes[0]) if classes else None
        if isinstance(value, Module):
            return Library() if self.linker.is_library(value) else None
        return value if isinstance(value, Instance | Library) else None

    def _result(self, function: Symbol, receiver: Value) -> Value:
        source = function.source
        if function.definition.kind in DATA_KINDS or _has_decorator(function, _CONTEXT_MANAGER):
            return None
        if declared := function.own_marks("returns"):
            if "Self" in source.text(*declared[0]) and isinstance(receiver, Instance):
                return Instance(receiver.of)
            at, text = declared[0][0], source.text(*declared[0])
            return self.memo.answer(("result", function), lambda: self._instance_of(source, text, at))

        def infer() -> Value:
            yielded = function.own_marks("yielded")
            if yielded and not is_fixture(function):
                return None
            chains = [(chain_from(source, start), start) for start, _ in yielded or function.own_marks("returned")]
            return _agreed(self._held(self.chain(source, c, at)) for c, at in chains if c[0].name not in _NOTHING)

        return self.memo.answer(("result", function), infer)

    def member(self, value: Value, name: str) -> Value:
        if isinstance(value, Module):
            found = self.linker.member_of_module(value, name)
            file = None if found else self.linker.modules.find(value.importer, value.name)
            exported = self._held(self.linker.default_export(file)) if file else None
            return found or (None if isinstance(exported, Module) else self.member(exported, name))
        if isinstance(value, Defined):
            return next(filter(None, (self.member(Instance(each), name) for each in value.symbols[:3])), None)
        if isinstance(value, Instance):
            return self.memo.answer(("member", value, name), lambda: self._inherited(value, name))
        return value if isinstance(value, Library) else None

    def _inherited(self, instance: Instance, name: str) -> Value:
        lineage = self.lineage(instance.of)
        for each in lineage[instance.bases_only :]:
            if isinstance(each, Symbol) and (found := self.own_member(each, name)):
                return found
        return Library() if Library() in lineage and None not in lineage else None

    def own_member(self, owner: Symbol, name: str) -> Defined | None:
        def compute() -> Defined | None:
            source, language = owner.source, owner.source.language
            here = sorted({*source.named_inside(name, owner), *self._attached(source, owner, name)})
            if here or language.kin in ("python", "javascript", "lua", "zig") or owner.definition.kind == "function":
                return defined(here)
            files = self.store.sources_defining(name, language, beside=owner.definition.name)
            return defined([each for file in files for each in self._attached(file, owner, name)])

        return self.memo.answer(("own member", owner, name), compute)

    def _attached(self, source: Source, owner: Symbol, name: str) -> list[Symbol]:
        """A file's definitions that belong to the owner from outside its body, such as those in an `impl`."""
        stated = [
            each
            for each in source.named_for_owner(name, owner.definition.name)
            if (source is owner.source and each.parent is None) or self.class_of(each) == owner
        ]
        return sorted({*source.named_in_namespace(name, owner.full_name), *stated})

    def class_of(self, symbol: Symbol) -> Symbol | None:
        """The class that it is, extends, or is a member of."""
        definition = symbol.definition
        if symbol.is_class and definition.kind != "extension":
            return symbol
        if symbol.parent and symbol.parent.is_class and not symbol.is_class:
            return self.class_of(symbol.parent)
        name = definition.name if symbol.is_class else definition.owner
        if not name or (symbol.parent and symbol.parent.definition.kind != "module"):
            return None
        value = self.memo.answer(
            ("class", symbol), lambda: self.linker.global_name(symbol.source, name, symbol.source.package)
        )
        return value.symbols[0] if isinstance(value, Defined) else None

    def _class_around(self, innermost: Scope | None) -> Symbol | None:
        scope = innermost and innermost.with_this
        for _ in range(_MOST_SCOPES):
            if scope is None or (symbol := scope.symbol) is None:
                return None
            if found := self.class_of(symbol):
                return found
            if symbol.parent and symbol.parent.definition.kind in ("value", "module"):
                return symbol.parent
            scope = scope.outer and scope.outer.with_this
        return None

    def lineage(self, symbol: Symbol) -> list[Symbol | Library | None]:
        """The class and its nearest ancestors, in the order in which members are looked up. None is an unknown one."""

        def compute() -> list[Symbol | Library | None]:
            bases: dict[Symbol | Library | None, list[Symbol | Library | None]] = {}
            nearest = [symbol]
            for each in nearest:
                if each not in bases and len(bases) < _MOST_ANCESTORS:
                    bases[each] = self.bases(each)
                    nearest += [base for base in bases[each] if isinstance(base, Symbol)]
            # Backwards, since of a base that is reached twice the last place counts, as in a diamond.
            backwards: list[Symbol | Library | None] = []
            seen: set[Symbol | Library | None] = set()

            def visit(each: Symbol | Library | None) -> None:
                each = None if isinstance(each, Symbol) and each not in bases else each
                if each not in seen:
                    seen.add(each)
                    for base in reversed(bases.get(each, ())):
                        visit(base)
                    backwards.append(each)

            visit(symbol)
            return backwards[::-1]

        return self.memo.answer(("lineage", symbol), compute) or []

    def bases(self, symbol: Symbol) -> list[Symbol | Library | None]:
        found = self.memo.answer(("bases", symbol), lambda: self._stated_bases(symbol))
        return [None] if found is None else found

    def _stated_bases(self, symbol: Symbol) -> list[Symbol | Library | None]:
        source, found = symbol.source, []
        parts = dict.fromkeys([symbol, *source.extensions_of(symbol.definition.name)])
        for start, end in islice((span for each in parts for span in each.own_marks("base")), _MOST_ANCESTORS):
            chain = type_chain(source.text(start, end))
            if chain and chain[-1].name in _PLAIN_BASES:
                continue
            # From just outside the class, whose own members must not be in scope.
            value = self.chain(source, chain, max(0, symbol.definition.start - 1)) if chain else None
            if isinstance(value, Defined) and symbol in value.symbols:  # `class Client(Client)`, over an import.
                imports = source.imports_as(symbol.definition.name)
                value = self.linker.imported(source, imports) if imports else None
            value = self._held(value)
            if isinstance(value, Defined):
                found.append(value.symbols[0])
            else:
                is_library = isinstance(value, Library) or (isinstance(value, Module) and self.linker.is_library(value))
                found.append(Library() if is_library else None)
        return found


def _scopes_that_may_hold(source: Source, name: str, at: int) -> Iterator[Scope]:
    """Innermost first: those that bind the name, and those of classes whose members need no receiver."""

    def classes() -> Iterator[Scope]:
        scope = source.scope_at(at)
        while scope and (scope := scope.in_class):
            yield scope
            scope = scope.outer

    if not source.language.implicit_self:
        return source.scopes_binding(name, at)
    merged = heapq.merge(source.scopes_binding(name, at), classes(), key=lambda scope: -scope.depth)
    return (scope for scope, _ in groupby(merged))


def _within(offsets: list[int], span: Span, most: int) -> list[int]:
    first = bisect_left(offsets, span[0])
    return offsets[first : min(first + most, bisect_left(offsets, span[1]))]


def _agreed(values: Iterator[Value]) -> Value:
    first = next(values, None)
    return None if first is None or isinstance(first, Local) or any(each != first for each in values) else first


def _has_decorator(symbol: Symbol, pattern: re.Pattern[bytes]) -> bool:
    return pattern.search(symbol.preamble) is not None
