"""Conditions on items, by their labels and their age."""

from dataclasses import dataclass
from typing import Any, Literal

from ...pipeline.database import LISTED, listed

Scalar = str | int | float
Comparison = Literal["<", "<=", ">", ">="]


@dataclass(frozen=True)
class Sql:
    """`{collection}` stands for the collection's id."""

    text: str
    parameters: tuple[Any, ...] = ()

    def within(self, collection: int) -> str:
        return self.text.replace("{collection}", str(collection))


def _joined(parts: list[Sql], joint: str) -> Sql:
    return Sql(joint.join(part.text for part in parts), tuple(each for part in parts for each in part.parameters))


@dataclass(frozen=True)
class Filter:
    """Combine with `&`, `|` and `~`. A state that most items have is best kept as the absence of a label."""

    # Whether one row of `items` passes.
    test: Sql
    # Each lists, from an index, ids among which are all that pass.
    sources: tuple[Sql, ...] = ()

    def __and__(self, other: "Filter") -> "Filter":
        return Filter(_joined([self.test, other.test], " AND "), self.sources + other.sources)

    def __or__(self, other: "Filter") -> "Filter":
        either = _joined([self.test, other.test], " OR ")
        sources = (
            (_joined([self.sources[0], other.sources[0]], " UNION ALL "),) if self.sources and other.sources else ()
        )
        return Filter(Sql(f"({either.text})", either.parameters), sources)

    def __invert__(self) -> "Filter":
        return Filter(Sql(f"NOT ({self.test.text})", self.test.parameters))


EVERYTHING = Filter(Sql("1"))


def _labelled(name: str, condition: str, *parameters: Any) -> Filter:
    test = f"EXISTS (SELECT 1 FROM labels INDEXED BY labels_by_item WHERE item = items.id AND name = ? AND {condition})"
    source = f"SELECT item FROM labels WHERE collection = {{collection}} AND name = ? AND {condition}"
    return Filter(Sql(test, (name, *parameters)), (Sql(source, (name, *parameters)),))


def has_label(name: str) -> Filter:
    return _labelled(name, "1")


def label_is(name: str, *values: Scalar) -> Filter:
    """Any of the values."""
    if len(values) == 1:
        return _labelled(name, "value = ?", *values)
    return _labelled(name, f"value IN {LISTED}", listed(values))


def label_compares(name: str, bounds: dict[Comparison, Scalar]) -> Filter:
    """One value lies within all the bounds. Text is never compared with a number."""
    tests = [
        f"value {sign} ? AND (typeof(value) = 'text') = {isinstance(bound, str)}" for sign, bound in bounds.items()
    ]
    return _labelled(name, " AND ".join(tests), *bounds.values())


def created(sign: Comparison, moment: float) -> Filter:
    source = f"SELECT id FROM items WHERE collection = {{collection}} AND created {sign} ?"
    return Filter(Sql(f"items.created {sign} ?", (moment,)), (Sql(source, (moment,)),))
