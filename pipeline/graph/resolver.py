"""Resolves the name at a place in the code: through scopes, imports, `self`, declared types and base classes."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

from ..languages import Linking
from ..parsing import CONTAINER_KINDS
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
from .linker import Linker
from .marks import Span
from .memo import Memo
from .source import LexicalScope, Source, Symbol
from .store import SourceStore
from .values import Ancestor, Defined, InstanceOf, Library, Local, Module, Value, common_value, defined, linearize

# Beyond these limits a name is not resolved, so that no one look-up costs as much as the whole file.
_MAX_ANCESTORS = 64
_MAX_SCOPES = 16
_MAX_REASSIGNMENTS = 200
_MAX_ALTERNATIVES = 3
# Library functions that are known to make a library's object.
_LIBRARY_FACTORIES = ("new", "dict", "list", "set", "str", "open")
_PROPERTY = re.compile(rb"@[\w.]*property\b")
_CONTEXT_MANAGER = re.compile(rb"@[\w.]*contextmanager\b")


class Resolver:
    """Works out what expressions stand for. Where it cannot be sure, the answer is None."""

    def __init__(self, store: SourceStore) -> None:
        self.store = store
        self._memo = Memo()
        self.linker = Linker(store, self._memo)

    # --- Expressions

    def name_at(self, source: Source, start: int, end: int) -> Value:
        """The value of the name between two offsets, together with its receivers."""
        return self.as_used(self.chain(source, chain_ending_with(source, start, end), start))

    def as_used(self, value: Value) -> Value:
        """Replace a module by its default export, if it has one, and a library's module by Library."""
        if not isinstance(value, Module):
            return value
        if self.linker.is_library(value):
            return Library()
        if file := self.linker.file_of(value):
            return self.linker.default_export(file) or value
        return None if value.importer.language.linking is Linking.FILES else value

    def chain(self, source: Source, chain: Chain, at: int) -> Value:
        """The value of a chain such as `a.b().c`, if it were written at this offset."""
        head, *rest = chain
        value = self._after_step(self._bare_name(source, head.name, at), head, source)
        for step in rest:
            if value is None or isinstance(value, Local):
                return None
            receiver = self._content_of(value)
            if step.is_called and step.name == source.language.instantiating_method:
                value = self._after_step(receiver, step, source)
            else:
                value = self._after_step(self.member(receiver, step.name), step, source, receiver)
        return value

    def _after_step(self, value: Value, step: Step, source: Source, receiver: Value = None) -> Value:
        """The result of calling the value, if the step is a call. Otherwise the value itself."""
        language = source.language
        if not step.is_called or step.name in language.super_words:
            return value
        if isinstance(value, Module) and (file := self.linker.file_of(value)):
            value = self.linker.default_export(file)
        if isinstance(value, Module | Library):
            # A library's class makes its own objects, but its functions may hand back ours.
            is_class = step.name[0].isupper() and not language.capitalizes_functions
            return Library() if is_class or step.name in _LIBRARY_FACTORIES else None
        if isinstance(value, InstanceOf) and step.name in language.self_words:
            return value
        if not isinstance(value, Defined):
            return None
        if len(value.symbols) == 1:
            return self._call_result(value.symbols[0], receiver)
        results = (self._call_result(each, receiver) for each in value.symbols)
        return self._memo.answer(("called", value, receiver), lambda: common_value(results))

    def _call_result(self, symbol: Symbol, receiver: Value) -> Value:
        return InstanceOf(symbol) if symbol.is_class else self._return_value(symbol, receiver)

    # --- Names in scopes

    def _bare_name(self, source: Source, name: str, at: int) -> Value:
        """The value of a name with no receiver."""
        if name == UNKNOWN:
            return None
        if name == LITERAL:
            return Library()
        language = source.language
        innermost = source.scope_at(at)
        is_super = name in language.super_words
        if is_super or (name in language.self_words and not self._is_self_assigned(source, name, innermost)):
            if own_class := self._class_around(innermost):
                return InstanceOf(own_class, bases_only=is_super)
            if not language.self_is_variable:
                return None
        if name.startswith("@"):  # The sigil of an instance variable.
            own_class = self._class_around(innermost)
            return self.member(InstanceOf(own_class), name) if own_class else None

        for count, scope in enumerate(source.scopes_to_search(name, at)):
            if count == _MAX_SCOPES:
                return None
            value = self._name_in_scope(source, scope, name, is_innermost=scope is innermost)
            if value is not None:
                return value

        namespace = source.package
        if language.has_namespaces and innermost and innermost.named and innermost.named.symbol:
            namespace = innermost.named.symbol.full_name
        key = "global", source, name, namespace
        value = self._memo.answer(key, lambda: self.linker.global_name(source, name, namespace))
        return value or self._binding(source, None, name)

    def _is_self_assigned(self, source: Source, name: str, scope: LexicalScope | None) -> bool:
        """Whether the scope gives a word such as `self` a value of its own."""
        if scope is None or not source.language.self_is_variable:
            return False

        def assignments() -> list[int]:
            return [at for at in source.marks_of("variable", name) if value_start(source, at + len(name))]

        offsets = self._memo.answer(("assignments", source, name), assignments) or []
        return bool(_offsets_within(offsets, scope.span, limit=1))

    def _name_in_scope(self, source: Source, scope: LexicalScope, name: str, is_innermost: bool) -> Value:
        symbol = scope.symbol
        implicit_self = source.language.implicit_self
        if symbol is None or symbol.definition.kind not in CONTAINER_KINDS:
            value = self._binding(source, scope, name)
            if value is None and symbol and symbol.definition.owner and implicit_self:
                return self._implicit_member(symbol, name)
            return value
        if implicit_self and symbol.is_class:
            return self._implicit_member(symbol, name)
        if symbol.is_class and not is_innermost:
            return None  # A class's names are not visible in its methods.
        return self._binding(source, scope, name)

    def _implicit_member(self, within: Symbol, name: str) -> Value:
        """The member that a name with no receiver means, inside a class or a method."""
        own_class = self.class_of(within)
        # A constructor does not hide its class, nor does a library's base hide the names around the class.
        if own_class is None or name == own_class.name:
            return None
        value = self.member(InstanceOf(own_class), name)
        return value if isinstance(value, Defined) else None

    def _binding(self, source: Source, scope: LexicalScope | None, name: str) -> Value:
        """The value that one scope itself, or the top level, gives the name.

        In `url: url.URL` the question asks itself, and gets no answer, so the second `url` is looked for further out.
        """
        bindings = source.bindings(name, scope)
        if bindings is None:
            return None

        def compute() -> Value:
            if inner := defined(bindings.definitions):
                return inner
            if bindings.imports:
                return self.linker.imported(source, bindings.imports)
            if bindings.variables:
                return self._local_variable(source, scope, name, bindings.variables) or Local()
            return None

        return self._memo.answer(("bound", source, scope, name), compute)

    # --- What variables hold, and what functions return

    def _local_variable(self, source: Source, scope: LexicalScope | None, name: str, starts: list[int]) -> Value:
        is_parameter = len(starts) == 1 and starts[0] in source.marks("local")
        if is_parameter and scope and scope.symbol and (fixture := self.linker.fixture_for(scope.symbol, name)):
            return self._return_value(fixture, None)
        span = scope.span if scope else (0, len(source.code))
        reassigned = _offsets_within(source.marks_of("reassigned", name), span, limit=_MAX_REASSIGNMENTS)
        if len(reassigned) == _MAX_REASSIGNMENTS:
            return None
        return self._variable(source, [(at, at + len(name.encode())) for at in starts + reassigned])

    def _variable(self, source: Source, names: list[Span]) -> Value:
        """What a variable holds, from the places that bind it: its declared type, or the one value that it is given."""
        for start, end in names:
            span = source.declared_types.get(start)
            declared = source.text(*span) if span else annotation_after(source, end)
            is_stated = declared is not None and declared not in source.language.inferred_types
            if is_stated and start not in source.marks("local"):
                return self._instance_of_type(source, declared or "", start)
        return common_value(self._assigned_values(source, names))

    def _assigned_values(self, source: Source, names: list[Span]) -> Iterator[Value]:
        for start, end in names:
            value_at = None if start in source.marks("local") else value_start(source, end)
            chain = [Step(UNKNOWN)] if value_at is None else chain_from(source, value_at)
            if chain[0].name not in source.language.null_words:
                yield self._content_of(self.chain(source, chain, start))

    def _content_of(self, value: Value) -> Value:
        """What a variable, field or property holds. Any other value is returned as it is."""
        if not isinstance(value, Defined):
            return value
        first = value.symbols[0]
        source = first.source
        if first.is_data:

            def compute() -> Value:
                definitions = [each.definition for each in value.symbols if each.source is source]
                names = [(each.name_at, each.name_at + len(each.name.encode())) for each in definitions]
                return self._variable(source, names)

            content = self._memo.answer(("content", value), compute)
            has_members = first.name in source.owner_names
            return value if has_members and not isinstance(content, InstanceOf) else content
        if first.definition.kind == "function" and _PROPERTY.search(first.preamble):
            return self._return_value(first, None)
        return value

    def _instance_of_type(self, source: Source, declared: str, at: int) -> Value:
        """The value that has the type which is written so."""
        language = source.language
        chain = type_chain(declared)
        # A single letter is a type parameter.
        if not chain or chain[-1].name in language.vague_types or len(chain[-1].name) == 1:
            return None
        if chain[-1].name == "Self":
            chain = [Step(language.self_words[0] if language.self_words else "Self")]
        value = self._content_of(self.chain(source, chain, at))
        if isinstance(value, Defined):
            classes = [each for each in value.symbols if each.is_class or each.definition.kind == "type"]
            return InstanceOf(classes[0]) if classes else None
        if isinstance(value, Module):
            return Library() if self.linker.is_library(value) else None
        return value if isinstance(value, InstanceOf | Library) else None

    def _return_value(self, function: Symbol, receiver: Value) -> Value:
        """What calling the function gives: its declared result, or the one value that it returns."""
        source = function.source
        if function.is_data or _CONTEXT_MANAGER.search(function.preamble):
            return None
        declared = function.own_marks("returns")
        if not declared:
            return self._memo.answer(("result", function), lambda: common_value(self._returned_values(function)))
        start, end = declared[0]
        written = source.text(start, end)
        if "Self" in written and isinstance(receiver, InstanceOf):
            return InstanceOf(receiver.symbol)
        return self._memo.answer(("result", function), lambda: self._instance_of_type(source, written, start))

    def _returned_values(self, function: Symbol) -> Iterator[Value]:
        source = function.source
        yielded = function.own_marks("yielded")
        if yielded and not function.is_fixture:
            return  # It is a generator. Only a fixture hands over what it yields.
        for start, _ in yielded or function.own_marks("returned"):
            chain = chain_from(source, start)
            if chain[0].name not in source.language.null_words:
                yield self._content_of(self.chain(source, chain, start))

    # --- Members and classes

    def member(self, value: Value, name: str) -> Value:
        """The value of `value.name`."""
        if isinstance(value, Module):
            if found := self.linker.member_of_module(value, name):
                return found
            file = self.linker.file_of(value)
            exported = self._content_of(self.linker.default_export(file)) if file else None
            return None if isinstance(exported, Module) else self.member(exported, name)
        if isinstance(value, Defined):
            members = (self.member(InstanceOf(each), name) for each in value.symbols[:_MAX_ALTERNATIVES])
            return next((each for each in members if each), None)
        if isinstance(value, InstanceOf):
            return self._memo.answer(("member", value, name), lambda: self._inherited_member(value, name))
        return value if isinstance(value, Library) else None

    def _inherited_member(self, instance: InstanceOf, name: str) -> Value:
        lineage = self.lineage(instance.symbol)
        for each in lineage[1:] if instance.bases_only else lineage:
            if isinstance(each, Symbol) and (found := self._own_member(each, name)):
                return found
        return Library() if Library() in lineage and None not in lineage else None

    def _own_member(self, owner: Symbol, name: str) -> Defined | None:
        def compute() -> Defined | None:
            source = owner.source
            here = sorted({*source.named_inside(name, owner), *self._members_outside_body(source, owner, name)})
            if here or not source.language.members_in_other_files or owner.definition.kind == "function":
                return defined(here)
            files = self.store.sources_defining(name, source.language, beside=owner.name)
            return defined([each for file in files for each in self._members_outside_body(file, owner, name)])

        return self._memo.answer(("own member", owner, name), compute)

    def _members_outside_body(self, source: Source, owner: Symbol, name: str) -> list[Symbol]:
        """A file's definitions that belong to the owner from outside its body, such as those in an `impl`."""
        stated = [
            each
            for each in source.named_for_owner(name, owner.name)
            if (source is owner.source and each.parent is None) or self.class_of(each) == owner
        ]
        return sorted({*source.named_in_namespace(name, owner.full_name), *stated})

    def class_of(self, symbol: Symbol) -> Symbol | None:
        """The class that the symbol is, extends, or is a member of."""
        source = symbol.source
        parent = symbol.parent
        if symbol.is_class and symbol.definition.kind != "extension":
            return symbol
        if parent and parent.is_class and not symbol.is_class:
            return self.class_of(parent)
        name = symbol.name if symbol.is_class else symbol.definition.owner
        if not name or (parent and parent.definition.kind != "module"):
            return None
        value = self._memo.answer(("class", symbol), lambda: self.linker.global_name(source, name, source.package))
        return value.symbols[0] if isinstance(value, Defined) else None

    def _class_around(self, innermost: LexicalScope | None) -> Symbol | None:
        """The class or object that `this` means in a scope."""
        scope = innermost.with_this if innermost else None
        for _ in range(_MAX_SCOPES):
            if scope is None or scope.symbol is None:
                return None
            if found := self.class_of(scope.symbol):
                return found
            parent = scope.symbol.parent
            if parent and parent.definition.kind in ("value", "module"):
                return parent
            scope = scope.outer.with_this if scope.outer else None
        return None

    def lineage(self, symbol: Symbol) -> list[Ancestor]:
        """The class and its nearest ancestors, in the order in which members are looked up."""
        return self._memo.answer(("lineage", symbol), lambda: linearize(symbol, self._bases, _MAX_ANCESTORS)) or []

    def _bases(self, symbol: Symbol) -> list[Ancestor]:
        bases = self._memo.answer(("bases", symbol), lambda: list(self._stated_bases(symbol)))
        return [None] if bases is None else bases

    def _stated_bases(self, symbol: Symbol) -> Iterator[Ancestor]:
        source = symbol.source
        parts = dict.fromkeys([symbol, *source.extensions_of(symbol.name)])
        spans = (span for part in parts for span in part.own_marks("base"))
        for start, end in islice(spans, _MAX_ANCESTORS):
            chain = type_chain(source.text(start, end))
            if not chain:
                yield None
            elif chain[-1].name not in source.language.plain_bases:
                yield self._base(symbol, chain)

    def _base(self, symbol: Symbol, chain: Chain) -> Ancestor:
        source = symbol.source
        # From just outside the class, whose own members must not be in scope.
        value = self.chain(source, chain, max(0, symbol.definition.start - 1))
        if isinstance(value, Defined) and symbol in value.symbols:  # `class Client(Client)`, over an import.
            imports = source.imports_as(symbol.name)
            value = self.linker.imported(source, imports) if imports else None
        value = self._content_of(value)
        if isinstance(value, Defined):
            return value.symbols[0]
        is_library = isinstance(value, Library) or (isinstance(value, Module) and self.linker.is_library(value))
        return Library() if is_library else None


def _offsets_within(offsets: list[int], span: Span, limit: int) -> list[int]:
    """The first few of the sorted offsets that lie in the span."""
    first = bisect_left(offsets, span[0])
    return offsets[first : min(first + limit, bisect_left(offsets, span[1]))]
