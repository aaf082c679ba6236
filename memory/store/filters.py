"""Conditions on items, by their labels and their age."""

from dataclasses import dataclass
from typing import Any, Literal

from ...pipeline.database import LISTED, listed

Scalar = str | int | float
Comparison = Literal["<", "<=", ">", ">="]


@dataclass(frozen=True)
class Sql:
    """A piece of SQL with its parameters. In it, `{collection}` stands for the collection's id."""

    text: str
    parameters: tuple[Any, ...] = ()

    def within(self, collection: int) -> str:
        """The text, for this collection."""
        return self.text.replace("{collection}", str(collection))

    def joined(self, operator: str, other: "Sql") -> "Sql":
        return Sql(f"{self.text} {operator} {other.text}", self.parameters + other.parameters)


@dataclass(frozen=True)
class Filter:
    """A condition on items. Combine filters with `&`, `|` and `~`.

    Only the presence of a label can be looked up in an index, so keep a state that most items have as its absence.
    """

    # Whether one row of `items` passes.
    test: Sql
    # Each of these lists, from an index, a superset of the ids that pass.
    index_queries: tuple[Sql, ...] = ()

    def __and__(self, other: "Filter") -> "Filter":
        return Filter(self.test.joined("AND", other.test), self.index_queries + other.index_queries)

    def __or__(self, other: "Filter") -> "Filter":
        either = self.test.joined("OR", other.test)
        test = Sql(f"({either.text})", either.parameters)
        if not (self.index_queries and other.index_queries):
            return Filter(test)
        return Filter(test, (self.index_queries[0].joined("UNION ALL", other.index_queries[0]),))

    def __invert__(self) -> "Filter":
        return Filter(Sql(f"NOT ({self.test.text})", self.test.parameters))


EVERYTHING = Filter(Sql("1"))


def has_label(name: str) -> Filter:
    """Items that have the label, with any value."""
    return _label_filter(name, "1")


def label_is(name: str, *values: Scalar) -> Filter:
    """Items whose label has any of these values."""
    if len(values) == 1:
        return _label_filter(name, "value = ?", *values)
    return _label_filter(name, f"value IN {LISTED}", listed(values))


def label_compares(name: str, bounds: dict[Comparison, Scalar]) -> Filter:
    """Items whose label has a value that lies within all the bounds. Text is never compared with a number."""
    tests = [
        f"value {sign} ? AND (typeof(value) = 'text') = {isinstance(bound, str)}" for sign, bound in bounds.items()
    ]
    return _label_filter(name, " AND ".join(tests), *bounds.values())


def created(sign: Comparison, timestamp: float) -> Filter:
    """Items that were created before or after a time."""
    indexed = f"SELECT id FROM items WHERE collection = {{collection}} AND created {sign} ?"
    return Filter(Sql(f"items.created {sign} ?", (timestamp,)), (Sql(indexed, (timestamp,)),))


def with_ids(ids: list[int]) -> Filter:
    """Items that have any of these ids."""
    return Filter(Sql(f"items.id IN {LISTED}", (listed(ids),)))


def _label_filter(name: str, condition: str, *parameters: Any) -> Filter:
    test = f"EXISTS (SELECT 1 FROM labels INDEXED BY labels_by_item WHERE item = items.id AND name = ? AND {condition})"
    indexed = f"SELECT item FROM labels WHERE collection = {{collection}} AND name = ? AND {condition}"
    return Filter(Sql(test, (name, *parameters)), (Sql(indexed, (name, *parameters)),))
