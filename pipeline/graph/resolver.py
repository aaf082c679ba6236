"""What the name at a place in the code stands for: through scopes, imports, `self` and declared types."""

import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ..parsing.facts import CONTAINER_KINDS, DATA_KINDS
from ..parsing.languages import Linking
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
from .source import Source, Span, Symbol
from .store import Store
from .values import Defined, Instance, Library, Local, Module, Value, defined

_DEEPEST = 24
_NOTHING = {"None", "null", "nil", "undefined", "nullptr", "NULL"}
_INFERRED = {"var", "auto", "let"}
_ANYTHING = {"Any", "any", "object", "Object", "unknown", "dynamic", "type", "Type", "Union", "Annotated", "AnyObject"}
_PLAIN_BASES = {"object", "Object", "Generic", "Protocol", "ABC"}
_PROPERTY = re.compile(rb"@[\w.]*property\b")
_CONTEXT_MANAGER = re.compile(rb"@[\w.]*contextmanager\b")

T = TypeVar("T")


class Resolver:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.linker = Linker(store)
        self._known: dict[Hashable, Any] = {}
        self._depth = 0

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T | None:
        """A question that leads back to itself, or too deep, has no answer."""
        if key not in self._known and self._depth < _DEEPEST:
            self._known[key] = None
            self._depth += 1
            try:
                self._known[key] = compute()
            finally:
                self._depth -= 1
        return self._known.get(key)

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
        return _agreed([Instance(each) if each.is_class else self._result(each, receiver) for each in value.symbols])

    def _head(self, source: Source, name: str, at: int) -> Value:
        if name in (UNKNOWN, LITERAL):
            return Library() if name == LITERAL else None
        language = source.language
        scopes = source.scopes_around(at)
        if (
            name in language.selves.split() and not _is_assigned(source, name, scopes)
        ) or name in language.supers.split():
            own_class = self._class_around(source, scopes)
            if own_class or language.name != "python":
                return own_class and Instance(own_class, bases_only=name in language.supers.split())
        if name.startswith("@"):
            own_class = self._class_around(source, scopes)
            return own_class and self.member(Instance(own_class), name)
        for depth, (span, symbol) in enumerate(scopes):
            if symbol is None or symbol.definition.kind not in CONTAINER_KINDS:
                value = self._once((source, span, name), lambda s=span, y=symbol: self._bound_in(source, s, y, name))
                if value is None and symbol and symbol.definition.owner and language.implicit_self:
                    value = self._on_own_class(self.class_of(symbol), name)
            elif language.implicit_self and symbol.is_class:
                value = self._on_own_class(self.class_of(symbol), name)
            elif depth == 0 or not symbol.is_class:  # A class's names are not visible in its methods.
                value = self._bound_in(source, span, symbol, name)
            else:
                continue
            if value is not None:
                return value
        namespace = next((symbol.full_name for _, symbol in scopes if symbol), source.package)
        value = self._once((source, name, namespace), lambda: self.linker.global_name(source, name, namespace))
        return value or self._once((source, name), lambda: self._bound_in(source, (0, len(source.code)), None, name))

    def _on_own_class(self, own_class: Symbol | None, name: str) -> Value:
        # A base that is a library's does not hide the names around the class, nor a constructor its class.
        value = own_class and name != own_class.definition.name and self.member(Instance(own_class), name)
        return value if isinstance(value, Defined) else None

    def _bound_in(self, source: Source, span: Span, symbol: Symbol | None, name: str) -> Value:
        def is_here(at: int) -> bool:
            return next((each for each, _ in source.scopes_around(at)), (0, len(source.code))) == span

        occurrences = list(source.occurrences(name, *span))
        if symbol and (inner := defined([each for each in source.named(name) if each.parent == symbol])):
            return inner
        imports = [each for each in source.facts.imports if span[0] <= each.at < span[1] and is_here(each.at)]
        if named := [each for each in imports if each.alias == name]:
            return self.linker.imported(source, named)
        variables, opaque = source.marks("variable"), source.marks("local")
        bindings = [at for at in occurrences if (at in variables or at in opaque) and is_here(at)]
        if not bindings:
            return None
        if (
            symbol
            and bindings[0] in opaque
            and len(bindings) == 1
            and (fixture := fixture_named(self.store, symbol, name))
        ):
            return self._result(fixture, None) or Local()
        bindings += [at for at in occurrences if at in source.marks("reassigned")]
        return self._variable(source, [(at, at + len(name.encode())) for at in bindings]) or Local()

    def _variable(self, source: Source, bindings: list[Span]) -> Value:
        """Its declared type; or else the one kind of value that it is ever given."""
        for start, end in bindings:
            span = source.declared_types.get(start)
            declared = source.text(*span) if span else annotation_after(source, end)
            if declared is not None and declared not in _INFERRED and start not in source.marks("local"):
                return self._instance_of(source, declared, start)
        values = []
        for start, end in bindings:
            begins = None if start in source.marks("local") else value_start(source, end)
            chain = [Step(UNKNOWN)] if begins is None else chain_from(source, begins)
            if chain[0].name not in _NOTHING:
                values.append(self._held(self.chain(source, chain, start)))
        return _agreed(values)

    def _held(self, value: Value) -> Value:
        """For a variable, field or property, what it holds."""
        if not isinstance(value, Defined):
            return value
        first = value.symbols[0]
        source, definition = first.source, first.definition
        if definition.kind in DATA_KINDS:
            names = [each.definition for each in value.symbols if each.source is source]
            bindings = [(each.name_at, each.name_at + len(each.name.encode())) for each in names]
            held = self._once(("held", first), lambda: self._variable(source, bindings))
            has_members = any(each.owner == definition.name for each in source.facts.definitions)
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
        value = self._once(("type", source, at, declared), lambda: self._held(self.chain(source, chain, at)))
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
            return self._instance_of(source, source.text(*declared[0]), declared[0][0])

        def infer() -> Value:
            yielded = function.own_marks("yielded")
            if yielded and not is_fixture(function):
                return None
            chains = [(chain_from(source, start), start) for start, _ in yielded or function.own_marks("returned")]
            return _agreed([self._held(self.chain(source, c, at)) for c, at in chains if c[0].name not in _NOTHING])

        return self._once(("result", function), infer)

    def member(self, value: Value, name: str) -> Value:
        if isinstance(value, Module):
            found = self.linker.member_of_module(value, name)
            file = None if found else self.linker.modules.find(value.importer, value.name)
            exported = self._held(self.linker.default_export(file)) if file else None
            return found or (None if isinstance(exported, Module) else self.member(exported, name))
        if isinstance(value, Defined):
            return next(filter(None, (self.member(Instance(each), name) for each in value.symbols[:3])), None)
        if isinstance(value, Instance):
            return self._once((value, name), lambda: self._inherited(value, name))
        return value if isinstance(value, Library) else None

    def _inherited(self, instance: Instance, name: str) -> Value:
        lineage = self.lineage(instance.of)
        for each in lineage[instance.bases_only :]:
            if isinstance(each, Symbol) and (found := self.own_member(each, name)):
                return found
        return Library() if Library() in lineage and None not in lineage else None

    def own_member(self, owner: Symbol, name: str) -> Defined | None:
        source, owner_name = owner.source, owner.definition.name
        here = [each for each in source.named(name) if each.parent == owner or self._is_attached(each, owner)]
        if here or source.language.kin in ("python", "javascript", "lua", "zig") or owner.definition.kind == "function":
            return defined(here)
        elsewhere = self.store.named(name, source.language, beside=owner_name)
        return defined([each for each in elsewhere if self._is_attached(each, owner)])

    def _is_attached(self, member: Symbol, owner: Symbol) -> bool:
        """Whether a definition outside the owner's body belongs to it, as a Go method or one in an `impl` does."""
        if member.source.language.linking is Linking.NAMESPACES and member.namespace == owner.full_name:
            return True
        is_outside = member.parent is None or member.parent.definition.kind in ("extension", "module")
        if member.definition.owner != owner.definition.name or not is_outside:
            return False
        return (member.source is owner.source and member.parent is None) or self.class_of(member) == owner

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
        value = self._once(
            ("class", symbol), lambda: self.linker.global_name(symbol.source, name, symbol.source.package)
        )
        return value.symbols[0] if isinstance(value, Defined) else None

    def _class_around(self, source: Source, scopes: list[tuple[Span, Symbol | None]]) -> Symbol | None:
        for span, symbol in scopes:
            # In JavaScript, only an arrow function keeps the `this` around it.
            if symbol is None and source.code.startswith((b"function", b"async function"), span[0]):
                if source.language.kin == "javascript":
                    return None
            elif symbol and (found := self.class_of(symbol)):
                return found
            elif symbol and symbol.parent and symbol.parent.definition.kind in ("value", "module"):
                return symbol.parent
        return None

    def lineage(self, symbol: Symbol) -> list[Symbol | Library | None]:
        """The class and its ancestors, in the order in which members are looked up."""

        def compute() -> list[Symbol | Library | None]:
            order: list[Symbol | Library | None] = [symbol]
            for base in self.bases(symbol):
                order += self.lineage(base) if isinstance(base, Symbol) else [base]
            # Of a base that is reached twice the last place counts, as in a diamond.
            return list(dict.fromkeys(reversed(order)))[::-1]

        return self._once(("lineage", symbol), compute) or []

    def bases(self, symbol: Symbol) -> list[Symbol | Library | None]:
        source, found = symbol.source, []
        extensions = [each for each in source.named(symbol.definition.name) if each.definition.kind == "extension"]
        for start, end in (span for each in {symbol, *extensions} for span in each.own_marks("base")):
            chain = type_chain(source.text(start, end))
            if chain and chain[-1].name in _PLAIN_BASES:
                continue
            # From just outside the class, whose own members must not be in scope.
            value = self.chain(source, chain, max(0, symbol.definition.start - 1)) if chain else None
            if isinstance(value, Defined) and symbol in value.symbols:  # `class Client(Client)`, over an import.
                imports = [each for each in source.facts.imports if each.alias == symbol.definition.name]
                value = self.linker.imported(source, imports) if imports else None
            value = self._held(value)
            if isinstance(value, Defined):
                found.append(value.symbols[0])
            else:
                is_library = isinstance(value, Library) or (isinstance(value, Module) and self.linker.is_library(value))
                found.append(Library() if is_library else None)
        return found


def _is_assigned(source: Source, name: str, scopes: list[tuple[Span, Symbol | None]]) -> bool:
    """In Python, `self` and `cls` are names like any other."""
    span = scopes[0][0] if scopes and source.language.name == "python" else (0, 0)
    return any(
        at in source.marks("variable") and value_start(source, at + len(name)) for at in source.occurrences(name, *span)
    )


def _agreed(values: list[Value]) -> Value:
    return values[0] if values and not isinstance(values[0], Local) and len(set(values)) == 1 else None


def _has_decorator(symbol: Symbol, pattern: re.Pattern[bytes]) -> bool:
    return pattern.search(symbol.preamble) is not None
