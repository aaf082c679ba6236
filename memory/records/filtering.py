"""vector-memory's filter language."""

import operator
import re
import time
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from ..store import EVERYTHING, Comparison, Filter, created, has_label, label_compares, label_is
from .errors import ArgumentError
from .record import UNLABELLED, Metadata, is_scalar, label_value

ACTIVE = ~has_label("_status")
_SIGNS: dict[str, Comparison] = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}
_DEEPEST = 8
_MOST_CONDITIONS = 100


def compile_filter(conditions: Metadata) -> Filter:
    budget = iter(range(_MOST_CONDITIONS))

    def all_of(each: Any, depth: int) -> Filter:
        if not isinstance(each, dict) or not each:
            raise ArgumentError("filter: $not takes an object, and $or a list of objects, none of them empty")
        if depth > _DEEPEST or any(next(budget, None) is None for _ in each):
            raise ArgumentError(f"filter has over {_MOST_CONDITIONS} conditions, or over {_DEEPEST} levels")
        return reduce(operator.and_, (one(key, value, depth) for key, value in each.items()))

    def one(key: str, value: Any, depth: int) -> Filter:
        if key == "$not":
            return ~all_of(value, depth + 1)
        if key == "$or":
            options = value if isinstance(value, list) and value else [None]
            return reduce(operator.or_, (all_of(each, depth + 1) for each in options))
        return _field(key, value)

    return all_of(conditions, 0) if conditions else EVERYTHING


def _field(key: str, value: Any) -> Filter:
    if key.startswith("$") or not is_scalar(key):
        raise ArgumentError(f"filter: unknown operator {key[:40]!r}; there are $not and $or")
    if key in (*UNLABELLED, "text", "_created_at", "_updated_at"):
        raise ArgumentError(f"filter: {key} cannot be filtered on; for times, use _created_ts or _updated_ts")
    if isinstance(value, dict):
        return _range(key, value)
    values = value if isinstance(value, list) else [value]
    if not all(map(is_scalar, values)):
        raise ArgumentError(f"filter: {key[:70]} takes a scalar, a list of scalars, or a range")
    if key == "_created_ts":
        return _range(key, {"gte": value, "lte": value})
    matching = label_is(key, *map(label_value, values))
    return matching | ACTIVE if key == "_status" and "active" in values else matching


def _range(key: str, bounds: Metadata) -> Filter:
    for name, bound in bounds.items() or [("", None)]:
        if name not in _SIGNS:
            raise ArgumentError(f"filter: unknown operator {name[:40]!r} for {key[:70]}; there are {', '.join(_SIGNS)}")
        if not is_scalar(bound) or bound is None or isinstance(bound, bool):
            raise ArgumentError(f"filter: {name} of {key[:70]} takes a number or a string")
    if key == "_created_ts":
        moments = {name: moment_of(bound) if isinstance(bound, str) else bound for name, bound in bounds.items()}
        return reduce(operator.and_, (created(_SIGNS[name], moment) for name, moment in moments.items()))
    return label_compares(key, {_SIGNS[name]: bound for name, bound in bounds.items()})


def moment_of(typed: str) -> float:
    """An age such as 7d, a date, or epoch seconds."""
    typed = typed.strip()
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", typed.lower()):
        return time.time() - float(age[1]) * _UNIT_SECONDS[age[2]]
    # A shorter number is a year, or an age without its unit, and a longer one counts milliseconds.
    if re.fullmatch(r"\d{9,10}(\.\d+)?", typed):
        return float(typed)
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise ArgumentError(
            f"{typed[:40]!r} is neither an age such as 7d or 24h, nor a date such as 2027-01-31"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
