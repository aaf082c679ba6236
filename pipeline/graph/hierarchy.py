"""The repository's types: what they extend, and which members they have."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ..parsing import INTERSECTION, Wanted
from .linker import Linker
from .memo import Memo
from .source import Source, Symbol
from .store import SourceStore
from .values import (
    Ancestor,
    Bindings,
    Defined,
    Function,
    InstanceOf,
    LibraryMember,
    LibraryObject,
    TypeVariable,
    Value,
    defined,
    linearize,
    substituted,
)

# Beyond this a name is not resolved, so that no one look-up costs as much as the whole file.
_MAX_ANCESTORS = 64
_MAX_COMPARED_OVERLOADS = 64


class Hierarchy:
    """Looks up members through base classes, aliases and extensions."""

    def __init__(
        self, store: SourceStore, linker: Linker, memo: Memo, instance: Callable[[Source, int], Value]
    ) -> None:
        """`instance` gives an object of the type that an expression names."""
        self._store = store
        self._linker = linker
        self._memo = memo
        self._instance = instance

    # --- Classes

    def class_of(self, symbol: Symbol) -> Symbol | None:
        """The type that the symbol is, extends, or is a member of."""
        source = symbol.source
        parent = symbol.parent
        if symbol.is_type:
            return symbol
        if parent and (parent.is_class or parent.is_type) and not symbol.is_class:
            return self.class_of(parent)
        name = symbol.name if symbol.is_class else symbol.definition.owner
        if not name or (parent and parent.definition.kind != "module"):
            return None
        value = self._memo.answer(("class", symbol), lambda: self._linker.global_name(source, name, source.package))
        return value.symbols[0] if isinstance(value, Defined) else None

    def lineage(self, symbol: Symbol) -> list[Ancestor]:
        """The type and its nearest ancestors, in the order in which members are looked up."""

        def bases_of(each: Symbol) -> list[Ancestor]:
            return [base.symbol if isinstance(base, InstanceOf) else base for base in self.bases(each)]

        return self._memo.answer(("lineage", symbol), lambda: linearize(symbol, bases_of, _MAX_ANCESTORS)) or []

    def bases(self, symbol: Symbol) -> list[InstanceOf | LibraryObject | Function | None]:
        """What a type extends directly. An alias extends what it stands for."""
        bases = self._memo.answer(("bases", symbol), lambda: list(islice(self._stated_bases(symbol), _MAX_ANCESTORS)))
        return [None] if bases is None else bases

    def _stated_bases(self, symbol: Symbol) -> Iterator[InstanceOf | LibraryObject | Function | None]:
        source = symbol.source
        for part in dict.fromkeys([symbol, *source.extensions_of(symbol.name)] if symbol.is_type else [symbol]):
            declaration = part.declaration
            aliased = [declaration.type] if part.is_type and declaration.type else []
            for expression in [*source.references.items(declaration.bases), *aliased]:
                yield from self._as_bases(symbol, self._instance(source, expression), is_stated=not aliased)

    def _as_bases(
        self, symbol: Symbol, value: Value, is_stated: bool
    ) -> Iterator[InstanceOf | LibraryObject | Function | None]:
        if isinstance(value, InstanceOf) and value.symbol == symbol:  # `class Client(Client)`, over an import.
            imports = symbol.source.imports_as(symbol.name)
            imported = self._linker.imported(symbol.source, imports) if imports else None
            value = InstanceOf(imported.symbols[0]) if isinstance(imported, Defined) else None
        if isinstance(value, LibraryObject) and value.type_name == INTERSECTION:
            for each in value.type_arguments:
                yield from self._as_bases(symbol, each, is_stated)
        elif isinstance(value, LibraryObject):
            if value.type_name not in symbol.language.plain_bases:
                yield value
        elif isinstance(value, InstanceOf | Function):
            yield value
        elif is_stated:
            yield None

    def bindings(self, receiver: InstanceOf | None, member: Symbol) -> Bindings:
        """What `this`, and the type variables of a member's class, stand for when it is reached through a receiver."""
        if receiver is None:
            return {}
        owner = self.class_of(member)
        viewed = self.viewed_as(receiver, owner) if owner else None
        arguments = viewed.type_arguments if viewed else ()
        this = replace(receiver, bases_only=False) if receiver.bases_only else receiver
        return {None: this, **{(owner, position): each for position, each in enumerate(arguments)}}

    def viewed_as(self, instance: InstanceOf, ancestor: Ancestor) -> InstanceOf | None:
        """The instance as one of an ancestor, or as one of the type that extends a library's, with its arguments."""
        for _ in range(_MAX_ANCESTORS):
            bases = self.bases(instance.symbol) if instance.symbol != ancestor else []
            if not bases or ancestor in bases:
                return instance
            nearer = (each for each in bases if isinstance(each, InstanceOf) and ancestor in self.lineage(each.symbol))
            viewed = substituted(next(nearer, None), own_bindings(instance))
            if not isinstance(viewed, InstanceOf):
                return None
            instance = viewed
        return None

    def foreign_base(self, instance: InstanceOf) -> Value:
        """The library's type, or the function's type, that an instance extends. One with type arguments comes first."""
        foreign = [each for each in self.lineage(instance.symbol) if isinstance(each, LibraryObject | Function)]
        if not foreign:
            return None
        base = max(foreign, key=lambda each: isinstance(each, Function) or bool(each.type_arguments))
        viewed = self.viewed_as(instance, base)
        return substituted(base, own_bindings(viewed)) if viewed else base

    # --- Members

    def member(self, instance: InstanceOf, name: str, wanted: Wanted, is_strict: bool = False) -> Value:
        """The value of `instance.name`. Unless `is_strict`, a member of another kind will do if none is as wanted."""
        found = self._memo.answer(
            ("member", instance.symbol, instance.bases_only, name, wanted, is_strict),
            lambda: self._inherited(instance, name, wanted, is_strict),
        )
        if isinstance(found, Defined):
            return Defined(found.symbols, instance)
        if isinstance(found, LibraryMember) and isinstance(base := self.foreign_base(instance), LibraryObject):
            return LibraryMember(base, name)
        return found

    def _inherited(self, instance: InstanceOf, name: str, wanted: Wanted, is_strict: bool) -> Value:
        language = instance.symbol.language
        lineage = self.lineage(instance.symbol)
        classes = [each for each in lineage[instance.bases_only :] if isinstance(each, Symbol)]
        found: list[Symbol] = []
        other_kind = None
        for each in classes:
            if language.embeds_bases and each.name == name and each != instance.symbol:
                return Defined((each,))
            if own := self.own_member(each, name):
                other_kind = other_kind or own
                fitting = as_wanted(own.symbols, wanted)
                found += [method for method in fitting if not self._is_overridden(method, found)]
                if found and not (language.has_overloads and wanted is Wanted.CALLABLE):
                    break
        if found:
            return Defined(tuple(found))
        library = next((each for each in lineage if isinstance(each, LibraryObject)), None)
        if other_kind and not is_strict and not (library and wanted is Wanted.CALLABLE and not instance.symbol.is_enum):
            return other_kind
        # In a mixin, `self.x` may well be a member of the class that it is mixed into.
        return LibraryMember(library, name) if library and None not in lineage and language.is_typed else None

    def _is_overridden(self, method: Symbol, nearer: list[Symbol]) -> bool:
        return any(self.may_override(each, method) for each in nearer[:_MAX_COMPARED_OVERLOADS])

    def may_override(self, method: Symbol, inherited: Symbol) -> bool:
        """Whether a method takes the same arguments as one of its name in an ancestor."""
        if not method.language.has_overloads or method.is_data or inherited.is_data:
            return True
        own, theirs = self.signature(method), self.signature(inherited)
        return len(own) == len(theirs) and all(one == other or other is None for one, other in zip(own, theirs))  # noqa: B905

    def signature(self, function: Symbol) -> tuple[object, ...]:
        """Its parameters' types, without their type arguments. One that may be anything is None."""

        def erased(value: Value) -> object:
            if isinstance(value, LibraryObject):
                return value.type_name
            return value.symbol if isinstance(value, InstanceOf) else None

        types = (self._instance(function.source, each.type) for each in function.parameters)
        return self._memo.answer(("signature", function), lambda: tuple(map(erased, types))) or ()

    def own_member(self, owner: Symbol, name: str) -> Defined | None:
        """The members of this name that a type has itself, and does not inherit."""

        def compute() -> Defined | None:
            source = owner.source
            here = sorted({*source.named_inside(name, owner), *self._members_outside_body(source, owner, name)})
            if here and not all(each.definition.kind == "signature" for each in here):
                return _with_overloads(here)
            if source.language.members_in_other_files and owner.definition.kind != "function":
                files = self._store.sources_defining(name, source.language, beside=owner.name)
                others = (file for file in files if file is not source)
                here += [each for file in others for each in self._members_outside_body(file, owner, name)]
            return _with_overloads(here or self._members_by_other_names(owner).get(name, []))

        return self._memo.answer(("own member", owner, name), compute)

    def _members_outside_body(self, source: Source, owner: Symbol, name: str) -> list[Symbol]:
        """A file's definitions that belong to the owner from outside its body, such as those in an `impl`."""
        stated = [
            each
            for each in source.named_for_owner(name, owner.name)
            if (source is owner.source and each.parent is None) or self.class_of(each) == owner
        ]
        in_namespace = source.named_in_namespace(name, owner.full_name) if source.language.has_namespaces else []
        if source.language.has_overloads:  # `Result` and `Result<T>` may be two classes.
            in_namespace = [
                e
                for e in in_namespace
                if not (e.parent and e.parent.is_type and e.parent.is_generic != owner.is_generic)
            ]
        return sorted({*in_namespace, *stated})

    def _members_by_other_names(self, owner: Symbol) -> dict[str, list[Symbol]]:
        def compute() -> dict[str, list[Symbol]]:
            members = defaultdict(list)
            for each in owner.members:
                for name in each.other_names:
                    members[name].append(each)
            return members

        return (self._memo.answer(("other names", owner), compute) if owner.language.other_names_of else None) or {}

    # --- Members that are added to a type from outside

    def extensions(self, user: Source, receiver: Value, name: str) -> tuple[Defined | None, bool]:
        """The extension methods of this name that are for the receiver's type, and whether there are any at all."""
        candidates = self._memo.answer(("extensions", user.language, name), lambda: self._all_extensions(user, name))
        if not candidates:
            return None, False
        types: list[object] = [receiver.type_name.lower()] if isinstance(receiver, LibraryObject) else []
        if isinstance(receiver, InstanceOf):
            lineage = self.lineage(receiver.symbol)
            types += [each.type_name.lower() if isinstance(each, LibraryObject) else each for each in lineage if each]
        fitting = [each for each, extended in candidates if extended in types]
        return defined(fitting), True

    def _all_extensions(self, user: Source, name: str) -> list[tuple[Symbol, object]]:
        """Each with the type that it extends: a symbol, a library's name in lower case, or None for any."""
        found: list[tuple[Symbol, object]] = []
        for source in self._store.sources_defining(name, user.language):
            for each in source.named(name)[:_MAX_COMPARED_OVERLOADS]:
                parent = each.parent
                if source.language.extends_by_parameter and each.declaration.extended:
                    extended = self._instance(source, each.declaration.extended)
                    if isinstance(extended, LibraryObject):
                        found.append((each, extended.type_name.lower()))
                    else:
                        found.append((each, extended.symbol if isinstance(extended, InstanceOf) else None))
                elif each.definition.owner and (parent is None or parent.definition.kind == "extension"):
                    found.append((each, self.class_of(each) or each.definition.owner.lower()))
                elif parent and source.language.has_overloads and each.definition.owner not in ("", parent.name):
                    found.append((each, None))  # It is an extension only inside that class or function.
                elif parent and parent.is_class and source.language.reopens_classes:
                    found.append((each, parent.name.lower()))
                elif parent and parent.definition.kind == "interface" and self._extends_foreign_types(source):
                    found.append((each, None))
        return found

    def _extends_foreign_types(self, source: Source) -> bool:
        extensions = (each for each in source.symbols() if each.definition.kind == "extension")
        return bool(self._memo.answer(("foreign", source), lambda: any(not self.class_of(each) for each in extensions)))

    # --- Interfaces

    def implements(self, symbol: Symbol, base: Symbol) -> bool:
        """Whether a type is a subtype of another, by what it states or, where that suffices, by its methods."""
        if symbol == base:
            return False
        if not base.language.has_implicit_interfaces and base in self.lineage(symbol):
            return True
        required = self.required_methods(base) if base.is_implicit_interface else []
        return bool(required) and all(self._has_method_like(symbol, each) for each in required)

    def required_methods(self, interface: Symbol) -> list[Symbol]:
        """The methods that an interface declares or takes over from others. Empty for any other type."""
        if interface.definition.kind != "interface" and not interface.is_implicit_interface:
            return []
        interfaces = [each for each in self.lineage(interface) if isinstance(each, Symbol)]
        return [member for each in interfaces for member in each.members if not member.is_data]

    def _has_method_like(self, symbol: Symbol, required: Symbol) -> bool:
        found = self.member(InstanceOf(symbol), required.name, Wanted.CALLABLE)
        if not isinstance(found, Defined):
            return False
        own, theirs = self.signature(found.symbols[0]), self.signature(required)
        same_types = all(one == other or None in (one, other) for one, other in zip(own, theirs, strict=False))
        return not found.symbols[0].is_data and len(own) == len(theirs) and same_types


def own_bindings(instance: InstanceOf) -> Bindings:
    """What the type variables of an instance's own type stand for."""
    return {(instance.symbol, position): each for position, each in enumerate(instance.type_arguments)}


def as_wanted(symbols: Sequence[Symbol], wanted: Wanted) -> list[Symbol]:
    """Those of the symbols with one name that it can mean in such a place."""
    if wanted is Wanted.TYPE:
        types = [each for each in symbols if each.is_type or each.definition.kind == "module"]
        return types or [each for each in symbols if each.is_data and not each.language.keeps_methods_apart]
    if symbols[0].language.keeps_methods_apart:
        is_called = wanted is Wanted.CALLABLE
        return [each for each in symbols if each.is_type or each.is_data != is_called]
    return [each for each in symbols if each.definition.kind not in ("interface", "type")] or list(symbols)


def is_variable_of(value: Value, owner: Symbol) -> bool:
    return isinstance(value, TypeVariable) and value.owner == owner


def _with_overloads(symbols: list[Symbol]) -> Defined | None:
    """As `defined`, but an abstract overload stays beside those with a body."""
    if symbols and symbols[0].language.has_overloads and not symbols[0].language.has_headers:
        return Defined(tuple(each for each in symbols if each.definition.kind != "extension") or tuple(symbols))
    return defined(symbols)
