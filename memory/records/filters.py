"""The filter language for records' metadata, compiled to the store's filters.

A filter is an object whose conditions must all hold: `{"a": 1, "b": ["x", "y"], "n": {"gte": 4}}`. A list means any
of its values. `$or` takes a list of filters, and `$not` takes one.
"""

import operator
import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from ..store import EVERYTHING, Comparison, Filter, created, has_label, label_compares, label_is
from .record import UNLABELLED_KEYS, Metadata, RecordArgumentError, as_list, is_scalar, to_label

ACTIVE = ~has_label("_status")

_COMPARISONS: dict[str, Comparison] = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}
_MAX_DEPTH = 8
_MAX_CONDITIONS = 100
_BAD_OPERAND = "filter: $not takes an object, and $or a list of objects, none of them empty"


def compile_filter(
    conditions: Metadata,
    *,
    labels: Mapping[str, str] | None = None,
    tags: Sequence[str] = (),
    since: str = "",
    before: str = "",
    active_only: bool = False,
) -> Filter:
    """Compile a filter, together with the shorthands that an operation offers beside it.

    `labels` are keys with the value that each must have; an empty value is ignored. One of `tags` is enough.
    `active_only` gives way to a condition on `_status`.
    """
    where = _FilterCompiler().all_of(conditions, depth=0) if conditions else EVERYTHING
    for key, value in (labels or {}).items():
        if value:
            where &= label_is(key, value)
    if tags:
        where &= label_is("tags", *tags)
    if since:
        where &= created(">=", _parse_time(since))
    if before:
        where &= created("<", _parse_time(before))
    if active_only and "_status" not in conditions:
        where &= ACTIVE
    return where


class _FilterCompiler:
    """Compiles one filter, and counts its conditions so that the SQL stays small."""

    def __init__(self) -> None:
        self._conditions = 0

    def all_of(self, conditions: Any, depth: int) -> Filter:
        if not isinstance(conditions, dict) or not conditions:
            raise RecordArgumentError(_BAD_OPERAND)
        self._conditions += len(conditions)
        if depth > _MAX_DEPTH or self._conditions > _MAX_CONDITIONS:
            raise RecordArgumentError(f"filter has over {_MAX_CONDITIONS} conditions, or over {_MAX_DEPTH} levels")
        return reduce(operator.and_, (self._condition(key, value, depth) for key, value in conditions.items()))

    def _condition(self, key: str, value: Any, depth: int) -> Filter:
        if key == "$not":
            return ~self.all_of(value, depth + 1)
        if key == "$or":
            if not isinstance(value, list) or not value:
                raise RecordArgumentError(_BAD_OPERAND)
            return reduce(operator.or_, (self.all_of(option, depth + 1) for option in value))
        return _field_condition(key, value)


def _field_condition(key: str, value: Any) -> Filter:
    if key.startswith("$") or not is_scalar(key):
        raise RecordArgumentError(f"filter: unknown operator {key[:40]!r}; there are $not and $or")
    if key in (*UNLABELLED_KEYS, "text", "_created_at", "_updated_at"):
        raise RecordArgumentError(f"filter: {key} cannot be filtered on; for times, use _created_ts or _updated_ts")
    if isinstance(value, dict):
        return _range_condition(key, value)
    values = as_list(value)
    if not all(map(is_scalar, values)):
        raise RecordArgumentError(f"filter: {key[:70]} takes a scalar, a list of scalars, or a range")
    if key == "_created_ts":
        return _range_condition(key, {"gte": value, "lte": value})
    matching = label_is(key, *map(to_label, values))
    if key == "_status" and "active" in values:
        return matching | ACTIVE
    return matching


def _range_condition(key: str, bounds: Metadata) -> Filter:
    if not bounds:
        raise _unknown_comparison("", key)
    for name, bound in bounds.items():
        if name not in _COMPARISONS:
            raise _unknown_comparison(name, key)
        if not is_scalar(bound) or bound is None or isinstance(bound, bool):
            raise RecordArgumentError(f"filter: {name} of {key[:70]} takes a number or a string")
    if key != "_created_ts":
        return label_compares(key, {_COMPARISONS[name]: bound for name, bound in bounds.items()})
    times = {name: _parse_time(bound) if isinstance(bound, str) else bound for name, bound in bounds.items()}
    return reduce(operator.and_, (created(_COMPARISONS[name], timestamp) for name, timestamp in times.items()))


def _unknown_comparison(name: str, key: str) -> RecordArgumentError:
    known = ", ".join(_COMPARISONS)
    return RecordArgumentError(f"filter: unknown operator {name[:40]!r} for {key[:70]}; there are {known}")


def _parse_time(typed: str) -> float:
    """Read an age such as 7d, a date, or epoch seconds, as epoch seconds."""
    typed = typed.strip()
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", typed.lower()):
        return time.time() - float(age[1]) * _UNIT_SECONDS[age[2]]
    # A shorter number is a year, or an age without its unit, and a longer one counts milliseconds.
    if re.fullmatch(r"\d{9,10}(\.\d+)?", typed):
        return float(typed)
    try:
        parsed = datetime.fromisoformat(typed)
    except ValueError:
        raise RecordArgumentError(
            f"{typed[:40]!r} is neither an age such as 7d or 24h, nor a date such as 2027-01-31"
        ) from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
