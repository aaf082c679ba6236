"""Judges whether an expression means one of some symbols, may mean one, or means another."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from ..languages import Linking
from ..parsing import UNKNOWN, Form, Wanted
from . import containers
from .overloads import fits_only
from .resolver import Resolver, name_of
from .source import Source, Symbol
from .values import Defined, InstanceOf, Library, LibraryMember, LibraryObject, Local, Module, Unlinked, Value

_MAX_COMPARED = 16


class Meaning(Enum):
    """What an occurrence is, unless it is resolved to a target."""

    DEFINITION = auto()
    OTHER_SYMBOL = auto()
    MENTION = auto()
    BY_NAME = auto()
    # It means an overload of a target, a wrapper of one, or what one overrides.
    LIKELY = auto()
    # It leads to where a deleted target was.
    BROKEN = auto()


class Meanings:
    """For the definitions of one name. A name may have thousands of uses, so each meaning is reached once."""

    def __init__(self, resolver: Resolver, targets: Sequence[Symbol], are_deleted: bool) -> None:
        self._resolver = resolver
        self._hierarchy = resolver.hierarchy
        self._targets = targets
        self._are_deleted = are_deleted
        self.are_data = all(each.is_data for each in targets)
        # By the place of its name. One place may define several symbols, as that of a getter and its setter.
        self.definitions = {(each.source, each.definition.name_at): each for each in targets}
        # The names under which a target is imported, where a use of one may not lead to it.
        self.unresolved_aliases: set[str] = set()
        # Definitions whose value is made from a target, as in `Row = memo(PlainRow)`.
        self.wrappers: set[Symbol] = set()
        self._by_value: dict[Value, Symbol | Meaning] = {}
        self._possible: dict[tuple[object, ...], bool] = {}

    def of_expression(self, source: Source, expression: int, is_alias: bool) -> Symbol | Meaning:
        """A local variable is resolved only if it `is_alias` of a target."""
        table = source.references
        named = name_of(source, expression)
        form, word, _, receiver = table.expression(named)
        if form == Form.VARIABLE and not is_alias:
            return Meaning.OTHER_SYMBOL
        value = self._resolver.referent(source, expression)
        if form == Form.VARIABLE and isinstance(value, Local):
            return Meaning.BY_NAME
        if form == Form.KEY and value is None:
            is_field = self.are_data and self.could_mean(source, table.words[word], has_receiver=True, is_key=True)
            return Meaning.BY_NAME if is_field else Meaning.OTHER_SYMBOL
        if self._are_deleted and isinstance(value, Defined) and self._was_overload(source, expression, value):
            return Meaning.BROKEN
        name = table.words[word] if form in (Form.NAME, Form.MEMBER, Form.IMPORTED, Form.INHERITED) else ""
        meaning = self.of_value(source, value, name, has_receiver=form == Form.MEMBER)
        if meaning is Meaning.BY_NAME and self._are_deleted and value is None:
            return self._if_deleted if form != Form.MEMBER or self._is_former_owner(source, receiver) else meaning
        return meaning

    def _was_overload(self, source: Source, call: int, left: Defined) -> bool:
        """Whether a call fitted a deleted overload, and fits none of those that are left."""
        deleted = [each for each in self._targets if each.full_name == left.symbols[0].full_name]
        own = self._hierarchy.class_of(left.symbols[0])
        # A library's base may have such an overload too.
        is_closed = own is None or all(isinstance(each, Symbol) for each in self._hierarchy.lineage(own))
        return source.language.has_overloads and is_closed and fits_only(source, call, deleted, left.symbols)

    def _is_former_owner(self, source: Source, receiver: int) -> bool:
        """Whether a receiver's class is the one that a deleted member was in, or a subclass of it."""
        value = self._resolver.held(source, receiver) if receiver != UNKNOWN else None
        symbol = (
            value.symbol if isinstance(value, InstanceOf) else value.symbols[0] if isinstance(value, Defined) else None
        )
        lineage = self._hierarchy.lineage(symbol) if symbol else []
        names = {each.name for each in lineage if isinstance(each, Symbol)}
        # A library's base may well have the member too.
        is_closed = len(names) == len(lineage) and not self._targets[0].is_called_implicitly
        return is_closed and any(each.definition.owner in names for each in self._targets)

    @cached_property
    def _if_deleted(self) -> Meaning:
        """What a name means that leads to where the targets were. Their file may now import the name instead."""
        files = filter(None, (self._resolver.store.at(each.path) for each in self._targets))
        is_replaced = any(file.imports_as(self._targets[0].name) for file in files)
        return Meaning.BROKEN if self._are_deleted and not is_replaced else Meaning.BY_NAME

    def of_value(self, source: Source, value: Value, name: str, has_receiver: bool) -> Symbol | Meaning:
        if isinstance(value, Defined):
            key = Defined(value.symbols, is_ambiguous=value.is_ambiguous)
            if key not in self._by_value:
                self._by_value[key] = self._meaning_of_definitions(key)
            return self._by_value[key]
        if isinstance(value, LibraryMember):
            return self._meaning_of_library_member(value)
        if isinstance(value, Library) and name in self._other_names and not has_receiver:
            return Meaning.BY_NAME
        if isinstance(value, Module) and self._are_deleted and (file := self._resolver.linker.file_of(value)):
            had_default = any(each.path == file.path and each.may_be_default_export for each in self._targets)
            return Meaning.BROKEN if had_default else Meaning.OTHER_SYMBOL
        if value is not None and not isinstance(value, Unlinked):
            return Meaning.OTHER_SYMBOL
        if not self.is_in_family(source):
            return Meaning.MENTION
        if value is None:
            if self.could_mean(source, name, has_receiver):
                return Meaning.BY_NAME
            # Without types, an unknown receiver is seldom a module, but it may be one that was loaded or passed in.
            may_be_of_module = has_receiver and not source.language.is_typed and self._has_top_level_target
            return Meaning.MENTION if may_be_of_module else Meaning.OTHER_SYMBOL
        may_be_member = has_receiver and any(value.qualifier in (None, each.definition.owner) for each in self._targets)
        if self.could_mean(source, value.name, False) or (may_be_member and self.could_mean(source, value.name, True)):
            return self._if_deleted
        return Meaning.OTHER_SYMBOL

    def _meaning_of_library_member(self, member: LibraryMember) -> Meaning:
        """A call on a library's type may land in a target whose class extends that type."""
        for each in self._members_by_class:
            if each.name != member.name:
                continue
            if (
                self._are_deleted
                and each.language.has_extensions
                and (each.parent is None or each.declaration.extended)
            ):
                return Meaning.BROKEN
            own = self._hierarchy.class_of(each)
            bases = self._hierarchy.lineage(own) if own else self._hierarchy.bases(each)
            if any(isinstance(base, LibraryObject) and base.type_name == member.receiver.type_name for base in bases):
                return Meaning.LIKELY
            if own and each.language.transparent_types and self._may_wrap(member, own):
                return Meaning.BY_NAME
        return Meaning.OTHER_SYMBOL

    def _may_wrap(self, member: LibraryMember, own: Symbol) -> bool:
        """Whether a library's generic type may hand the member on to our class, as a proxy or a smart pointer does."""
        first = next(iter(member.receiver.type_arguments), None)
        is_of_our_class = isinstance(first, InstanceOf) and own in self._hierarchy.lineage(first.symbol)
        return is_of_our_class and not containers.is_known(member.receiver.type_name, member.name)

    @cached_property
    def _other_names(self) -> set[str]:
        return {name for each in self._targets for name in each.other_names}

    def _meaning_of_definitions(self, value: Defined) -> Symbol | Meaning:
        for each in (value, self._resolver.unaliased(value)):
            symbols = each.symbols if isinstance(each, Defined) else ()
            places = ((symbol.source, symbol.definition.name_at) for symbol in symbols)
            if target := next(filter(None, map(self.definitions.get, places)), None):
                return Meaning.LIKELY if value.is_ambiguous else target
        called = value.symbols[0]
        # To assign a base's field in a subclass makes no new one.
        if self.are_data and called.definition.kind == "attribute" and not called.declaration.type:
            bases = (each for each in self._members_by_class if overrides(self._resolver, called, each))
            if field := next(bases, None):
                return field
        is_possible = called in self.wrappers or any(map(self._is_overridden_by_target, value.symbols[:_MAX_COMPARED]))
        return Meaning.LIKELY if is_possible else Meaning.OTHER_SYMBOL

    def _is_overridden_by_target(self, called: Symbol) -> bool:
        """Whether a use of this member of a base may land in a target, in a subclass."""
        members = self._members_by_class
        return any(overrides(self._resolver, each, called) or self._fits(each, called) for each in members)

    def _fits(self, member: Symbol, called: Symbol) -> bool:
        """Whether a member's class has all the methods of a type that asks for no more, as an interface may."""
        own, base = self._hierarchy.class_of(member), self._hierarchy.class_of(called)
        if not (own and base and own != base and member.name == called.name and base.language.is_structural(base)):
            return False
        methods = [each for each in base.members if not each.is_data]
        instance = InstanceOf(own)
        return not called.is_data and all(self._hierarchy.member(instance, e.name, Wanted.CALLABLE) for e in methods)

    @cached_property
    def _members_by_class(self) -> list[Symbol]:
        return [each for each in self._targets if not each.is_constructor][:_MAX_COMPARED]

    def is_in_family(self, source: Source) -> bool:
        return source.language.family in self._families

    @cached_property
    def _families(self) -> set[str]:
        return {each.language.family for each in self._targets}

    def could_mean(self, source: Source, name: str, has_receiver: bool, is_key: bool = False) -> bool:
        if name in self.unresolved_aliases and not is_key:
            return True
        key = source if self._has_private_target else source.language, name, has_receiver, is_key
        if key not in self._possible:
            named = (each for each in self._targets if name == each.name or name in each.other_names)
            fitting = (each for each in named if each.is_member or not is_key)
            self._possible[key] = any(could_mean(each, source, has_receiver) for each in fitting)
        return self._possible[key]

    @cached_property
    def _has_top_level_target(self) -> bool:
        return any(each.parent is None and not each.is_member for each in self._targets)

    @cached_property
    def _has_private_target(self) -> bool:
        return any(each.is_file_private for each in self._targets)


def overrides(resolver: Resolver, member: Symbol, inherited: Symbol) -> bool:
    """Whether a member overrides or implements one of another type."""
    hierarchy = resolver.hierarchy
    if member.name != inherited.name or not inherited.is_member or member == inherited or member.is_type:
        return False
    if member.language.keeps_methods_apart and (member.is_data or inherited.is_data):
        return False
    base = hierarchy.class_of(inherited)
    if own := hierarchy.class_of(member):
        is_subtype = base is not None and hierarchy.implements(own, base)
    else:
        is_subtype = base in stated_ancestors(resolver, member)
    return is_subtype and hierarchy.may_override(member, inherited)


def stated_ancestors(resolver: Resolver, member: Symbol) -> list[Symbol]:
    """The project's types that a member's owner is declared to extend or implement, however indirectly."""
    hierarchy = resolver.hierarchy
    if own := hierarchy.class_of(member):
        ancestors = hierarchy.lineage(own)[1:]
    else:  # It may be a method of an anonymous class, or of an extension of a library's type.
        owner = member.parent if member.parent and member.parent.is_class else member
        declared = _stated_type(member.parent) if member.parent and member.parent.is_data else UNKNOWN
        stated = [resolver.held(member.source, declared), *hierarchy.bases(owner)]
        ancestors = [each for base in stated if isinstance(base, InstanceOf) for each in hierarchy.lineage(base.symbol)]
    return [each for each in ancestors if isinstance(each, Symbol)]


def _stated_type(variable: Symbol) -> int:
    """The expression for the interface that an object is declared to have, or is cast to, or satisfies."""
    declaration = variable.declaration
    is_cast = variable.source.references.expression(declaration.value)[0] == Form.INSTANCE
    return declaration.type or (declaration.value if is_cast else UNKNOWN)


def could_mean(symbol: Symbol, user: Source, has_receiver: bool) -> bool:
    """Whether a name that could not be resolved might still mean this definition."""
    language = user.language
    if symbol.language.family != language.family or (symbol.is_file_private and symbol.source is not user):
        return False
    parent = symbol.parent
    if symbol.is_member:
        is_global = parent.is_enum if parent else symbol.definition.owner in language.global_objects
        return has_receiver or language.implicit_self or (is_global and language.linking is Linking.FILES)
    if parent is not None and parent.definition.kind == "function":
        # It may be a method of an object that the function makes.
        return has_receiver and not language.receiver_implies_member
    return not (has_receiver and language.receiver_implies_member)
