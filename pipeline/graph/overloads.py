"""Tells overloads apart by the number and labels of a call's arguments and, where they are known, by their types."""

from collections.abc import Callable, Sequence, Set
from enum import Enum, auto

from ..parsing import SEQUENCE, UNKNOWN, Arity, Form
from . import containers
from .hierarchy import Hierarchy
from .source import Source, Symbol
from .values import Defined, Function, InstanceOf, LibraryObject, Null, TypeVariable, Value

_MAX_OVERLOADS = 64
# An argument of the first family may be passed for a parameter of the second.
_WIDENINGS = {("character", "integer"), ("character", "float"), ("integer", "float"), ("integer", "integer")}
_WIDENINGS |= {("float", "float"), ("boolean", "boolean"), ("character", "character")}


class _Fit(Enum):
    EXACT = auto()
    CONVERTED = auto()
    UNKNOWN = auto()
    NO = auto()


class Overloads:
    """Chooses among functions of one name."""

    def __init__(self, hierarchy: Hierarchy, instance: Callable[[Source, int], Value]) -> None:
        self._hierarchy = hierarchy
        self._instance = instance

    def choose(
        self, value: Defined, arguments: Sequence[Callable[[], Value]] | None, labels: Set[str] = frozenset()
    ) -> Defined:
        """The overload that these arguments call. Each is evaluated only if needed. With None, all are unknown."""
        candidates = [each for each in value.symbols if not (each.is_data or each.is_type)]
        if len(candidates) < 2:
            return value
        if arguments is not None and len(candidates) <= _MAX_OVERLOADS:
            candidates = [each for each in candidates if _takes(each, len(arguments))] or candidates
            if labels:
                candidates = [each for each in candidates if labels <= each.parameter_labels] or candidates
            if len(candidates) > 1:
                candidates = self._by_types(candidates, [argument() for argument in arguments])
        return Defined(tuple(candidates), value.receiver, is_ambiguous=not are_alternatives(candidates))

    def _by_types(self, candidates: list[Symbol], arguments: list[Value]) -> list[Symbol]:
        types = {each: self.parameter_types(each, len(arguments)) for each in candidates}
        fits = {each: list(map(self._fit, arguments, types[each])) for each in candidates}
        possible = [each for each in candidates if _Fit.NO not in fits[each]] or candidates

        def beats(one: Symbol, other: Symbol) -> bool:
            pairs = [each for each in zip(fits[one], types[one], types[other], strict=False) if each[1] != each[2]]
            if not pairs:
                return _has_rest(other) and not _has_rest(one)
            return all(fit is _Fit.EXACT or (fit is _Fit.CONVERTED and self._is_narrower(*two)) for fit, *two in pairs)

        return [each for each in possible if not any(beats(other, each) for other in possible)] or possible

    def parameter_types(self, function: Symbol, count: int) -> list[Value]:
        """The type that is expected for each of so many arguments."""
        parameters = function.parameters
        if _has_rest(function):
            parameters = parameters + parameters[-1:] * (count - len(parameters))
        return [self._instance(function.source, each.type) for each in parameters[:count]]

    def _is_narrower(self, one: Value, other: Value) -> bool:
        return self._fit(one, other) is _Fit.CONVERTED and self._fit(other, one) is not _Fit.CONVERTED

    def _fit(self, argument: Value, parameter: Value) -> _Fit:
        family = _family(parameter)
        if isinstance(parameter, TypeVariable) or _is_top_type(parameter):
            return _Fit.EXACT if argument == parameter else _Fit.CONVERTED
        if isinstance(argument, Null | Function):
            is_primitive = family and (
                isinstance(argument, Function) or (_name(parameter).islower() and family != "string")
            )
            return _Fit.NO if is_primitive else _Fit.UNKNOWN
        if isinstance(argument, InstanceOf):
            return self._fit_of_instance(argument, parameter)
        if not isinstance(argument, LibraryObject):
            return _Fit.UNKNOWN
        if isinstance(parameter, InstanceOf):
            return _Fit.UNKNOWN if parameter.symbol.language.converts_implicitly else _Fit.NO
        if not isinstance(parameter, LibraryObject):
            return _Fit.UNKNOWN
        if SEQUENCE in (argument.type_name, parameter.type_name):
            if argument.type_name != parameter.type_name:
                return _Fit.NO if family or _family(argument) else _Fit.UNKNOWN
            return self._fit(next(iter(argument.type_arguments), None), next(iter(parameter.type_arguments), None))
        if _name(argument) == _name(parameter) or (family == _family(argument) and family in ("string", "boolean")):
            return _Fit.EXACT if family != "boolean" or _name(argument) == _name(parameter) else _Fit.CONVERTED
        if family:
            return _Fit.CONVERTED if (_family(argument), family) in _WIDENINGS else _Fit.NO
        return _Fit.NO if _is_top_type(argument) else _Fit.UNKNOWN

    def _fit_of_instance(self, argument: InstanceOf, parameter: Value) -> _Fit:
        lineage = self._hierarchy.lineage(argument.symbol)
        is_open = None in lineage or argument.symbol.language.converts_implicitly
        if isinstance(parameter, InstanceOf):
            if parameter.symbol in lineage:
                return _Fit.EXACT if parameter.symbol == argument.symbol else _Fit.CONVERTED
            return _Fit.UNKNOWN if is_open else _Fit.NO
        if not isinstance(parameter, LibraryObject):
            return _Fit.UNKNOWN
        libraries = [each.type_name for each in lineage if isinstance(each, LibraryObject)]
        if parameter.type_name in libraries:
            return _Fit.CONVERTED
        is_final = _family(parameter) or parameter.type_name == SEQUENCE
        return _Fit.UNKNOWN if is_open or ((libraries or argument.symbol.is_enum) and not is_final) else _Fit.NO


def are_alternatives(functions: Sequence[Symbol]) -> bool:
    """Whether they are one function, as it is defined under several build conditions."""
    return len({each.parameter_text for each in functions[:_MAX_OVERLOADS]}) == 1


def fits_only(source: Source, call: int, functions: Sequence[Symbol], others: Sequence[Symbol]) -> bool:
    """Whether one of the functions takes as many arguments as a call has, and none of the others does."""
    form, _, arguments, _ = source.references.expression(call)
    if form not in (Form.CALL, Form.NEW) or arguments == UNKNOWN:
        return False
    count = len(list(source.references.items(arguments)))
    return any(_takes(each, count) for each in functions) and not any(_takes(each, count) for each in others)


def _takes(function: Symbol, count: int) -> bool:
    arities = [each.arity for each in function.parameters]
    return arities.count(Arity.REQUIRED) <= count and (count <= len(arities) or Arity.REST in arities)


def _has_rest(function: Symbol) -> bool:
    return any(each.arity == Arity.REST for each in function.parameters)


def _name(value: Value) -> str:
    return value.type_name if isinstance(value, LibraryObject) else ""


def _family(value: Value) -> str | None:
    return containers.LITERAL_FAMILIES.get(value.type_name) if isinstance(value, LibraryObject) else None


def _is_top_type(value: Value) -> bool:
    return isinstance(value, LibraryObject) and value.type_name in containers.TOP_TYPES
