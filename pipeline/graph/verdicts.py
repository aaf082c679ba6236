"""Judges whether an expression means one of some symbols, may mean one, or means another."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from ..parsing import UNKNOWN, Form
from .resolver import Resolver, name_of
from .source import Source, Symbol
from .values import Defined, InstanceOf, Local, Unlinked, Value

_MAX_COMPARED = 16


class Verdict(Enum):
    """What an occurrence is, unless it is resolved to a target."""

    DEFINITION = auto()
    OTHER_SYMBOL = auto()
    MENTION = auto()
    BY_NAME = auto()
    # It means an overload of a target, a wrapper of one, or what one overrides.
    LIKELY = auto()
    # It leads to where a deleted target was.
    BROKEN = auto()


class Verdicts:
    """For the definitions of one name. A name may have thousands of uses, so each verdict is reached once."""

    def __init__(self, resolver: Resolver, targets: Sequence[Symbol], are_deleted: bool) -> None:
        self._resolver = resolver
        self._hierarchy = resolver.hierarchy
        self._targets = targets
        self._are_deleted = are_deleted
        self.are_data = all(each.is_data for each in targets)
        # By the place of its name. One place may define several symbols, as that of a getter and its setter.
        self.definitions = {(each.source, each.definition.name_at): each for each in targets}
        # The classes whose constructors are targets. To call a class is to call its constructor.
        self.constructed = {own for each in targets if each.is_constructor and (own := self._hierarchy.class_of(each))}
        # Definitions whose value is made from a target, as in `Row = memo(PlainRow)`.
        self.wrappers: set[Symbol] = set()
        self._verdicts_by_value: dict[Value, Symbol | Verdict] = {}
        self._possible: dict[tuple[object, ...], bool] = {}

    def of_expression(self, source: Source, expression: int, is_alias: bool) -> Symbol | Verdict:
        """A local variable is resolved only if it `is_alias` of a target."""
        table = source.references
        named = name_of(source, expression)
        form, word, _, receiver = table.expression(named)
        if form == Form.VARIABLE and not is_alias:
            return Verdict.OTHER_SYMBOL
        value = self._resolver.referent(source, expression)
        if self.constructed and isinstance(value, Defined) and value.symbols[0] in self.constructed:
            if named == expression:
                return Verdict.OTHER_SYMBOL
            constructors = self._resolver.constructors_of(value.symbols[0])
            value = self._resolver.constructor(source, expression, constructors) if constructors else Local()
        if form == Form.KEY and value is None:
            is_field = self.are_data and self.could_mean(source, table.words[word], has_receiver=True, is_key=True)
            return Verdict.BY_NAME if is_field else Verdict.OTHER_SYMBOL
        name = table.words[word] if form in (Form.NAME, Form.MEMBER, Form.IMPORTED, Form.INHERITED) else ""
        verdict = self.of_value(source, value, name, has_receiver=form == Form.MEMBER)
        if verdict is Verdict.BY_NAME and self._are_deleted and value is None:
            is_broken = form != Form.MEMBER or self._is_former_owner(source, receiver)
            return Verdict.BROKEN if is_broken else verdict
        return verdict

    def _is_former_owner(self, source: Source, receiver: int) -> bool:
        """Whether a receiver's class is the one that a deleted member was in, or a subclass of it."""
        value = self._resolver.held(source, receiver) if receiver != UNKNOWN else None
        symbol = (
            value.symbol if isinstance(value, InstanceOf) else value.symbols[0] if isinstance(value, Defined) else None
        )
        names = {each.name for each in self._hierarchy.lineage(symbol) if isinstance(each, Symbol)} if symbol else set()
        return any(each.definition.owner in names for each in self._targets)

    def of_value(self, source: Source, value: Value, name: str, has_receiver: bool) -> Symbol | Verdict:
        if isinstance(value, Defined):
            key = Defined(value.symbols, is_ambiguous=value.is_ambiguous)
            if key not in self._verdicts_by_value:
                self._verdicts_by_value[key] = self._verdict_on_definitions(key)
            return self._verdicts_by_value[key]
        if value is not None and not isinstance(value, Unlinked):
            return Verdict.OTHER_SYMBOL
        if not self.is_in_family(source):
            return Verdict.MENTION
        if value is None:
            return Verdict.BY_NAME if self.could_mean(source, name, has_receiver) else Verdict.OTHER_SYMBOL
        if self.constructed and value.name in {each.name for each in self.constructed}:
            return Verdict.BY_NAME
        may_be_member = has_receiver and any(value.qualifier in (None, each.definition.owner) for each in self._targets)
        if self.could_mean(source, value.name, False) or (may_be_member and self.could_mean(source, value.name, True)):
            return Verdict.BROKEN if self._are_deleted else Verdict.BY_NAME
        return Verdict.OTHER_SYMBOL

    def _verdict_on_definitions(self, value: Defined) -> Symbol | Verdict:
        for each in (value, self._resolver.unaliased(value)):
            symbols = each.symbols if isinstance(each, Defined) else ()
            places = ((symbol.source, symbol.definition.name_at) for symbol in symbols)
            if target := next(filter(None, map(self.definitions.get, places)), None):
                return Verdict.LIKELY if value.is_ambiguous else target
        called = value.symbols[0]
        is_possible = called in self.wrappers or any(map(self._is_overridden_by_target, value.symbols[:_MAX_COMPARED]))
        return Verdict.LIKELY if is_possible else Verdict.OTHER_SYMBOL

    def _is_overridden_by_target(self, called: Symbol) -> bool:
        """Whether a use of this member of a base may land in a target, in a subclass."""
        return any(overrides(self._resolver, each, called) for each in self._members_by_class)

    @cached_property
    def _members_by_class(self) -> list[Symbol]:
        return [each for each in self._targets if not each.is_constructor][:_MAX_COMPARED]

    def is_in_family(self, source: Source) -> bool:
        return source.language.family in self._families

    @cached_property
    def _families(self) -> set[str]:
        return {each.language.family for each in self._targets}

    def could_mean(self, source: Source, name: str, has_receiver: bool, is_key: bool = False) -> bool:
        key = source if self._has_private_target else source.language, name, has_receiver, is_key
        if key not in self._possible:
            named = (each for each in self._targets if name == each.name or name in each.other_names)
            fitting = (each for each in named if each.is_member or not is_key)
            self._possible[key] = any(could_mean(each, source, has_receiver) for each in fitting)
        return self._possible[key]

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
    else:  # It may be a method of an anonymous class, or of an extension of a library's type.
        owner = member.parent if member.parent and member.parent.is_class else member
        anonymous = (each for each in hierarchy.bases(owner) if isinstance(each, InstanceOf))
        is_subtype = any(base in hierarchy.lineage(each.symbol) for each in anonymous)
    return is_subtype and hierarchy.may_override(member, inherited)


def could_mean(symbol: Symbol, user: Source, has_receiver: bool) -> bool:
    """Whether a name that could not be resolved might still mean this definition."""
    language = user.language
    if symbol.language.family != language.family or (symbol.is_file_private and symbol.source is not user):
        return False
    if symbol.is_member:
        return has_receiver or language.implicit_self
    parent = symbol.parent
    if parent is not None and parent.definition.kind == "function":
        # It may be a method of an object that the function makes.
        return has_receiver and not language.receiver_implies_member
    return not (has_receiver and language.receiver_implies_member)
