"""One collection of records: reading them, and changing those that exist."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..store import Collection, Filter, Item, Order
from . import settings
from .errors import ArgumentError, NotFoundError
from .filtering import ACTIVE
from .record import Metadata, labelled, own_metadata, touched

if TYPE_CHECKING:
    from ..memory import Memory

_PREFIX = "records/"


def collection_sizes(memory: "Memory") -> dict[str, int]:
    with memory.store.reading() as stored:
        return {
            name.removeprefix(_PREFIX): stored.collection(name).count() for name in stored.collection_names(_PREFIX)
        }


def existing(items: Collection, ids: list[str]) -> list[Item]:
    found = {item.key: item for item in items.with_keys(ids)}
    if missing := [each[:80] for each in ids if each not in found]:
        raise NotFoundError(f"no record {', '.join(missing[:20])} in {items.name.removeprefix(_PREFIX)}")
    return [found[each] for each in dict.fromkeys(ids)]


class Records:
    def __init__(self, memory: "Memory", name: str = "") -> None:
        self.memory = memory
        self.name = name.strip() or settings.collection()
        if not re.fullmatch(r"[\w.@+-][\w.@+ -]{0,254}", self.name):
            raise ArgumentError(f"collection name {self.name[:70]!r} is not allowed: use letters, digits and . _ -")
        self.stored_name = _PREFIX + self.name

    @contextmanager
    def reading(self) -> Iterator[Collection]:
        with self.memory.store.reading() as stored:
            yield stored.collection(self.stored_name, searchable=True)

    @contextmanager
    def writing(self) -> Iterator[Collection]:
        with self.memory.store.writing() as stored:
            yield stored.collection(self.stored_name, searchable=True)

    def vectors_owed(self) -> int:
        return self.memory.vectors_owed(self.stored_name)

    def count(self, where: Filter) -> int:
        with self.reading() as items:
            return items.count(where)

    def page(self, where: Filter, order: Order, limit: int, offset: int) -> list[Item]:
        with self.reading() as items:
            return items.find(where, order, limit, offset)

    def values(self, key: str, where: Filter) -> list[tuple[Any, int]]:
        """The commonest first."""
        with self.reading() as items:
            counts = Counter(value for value, _, _ in items.labelled(key, where))
            if key == "_status":
                counts += Counter(active=items.count(where & ACTIVE))
        constants = {"\x01True": True, "\x01False": False, "\x01None": None}
        ordered = sorted(counts.items(), key=lambda each: (-each[1], str(each[0])))
        return [(constants.get(str(value), value), count) for value, count in ordered]

    def change(self, ids: list[str], change: Callable[[Item], None]) -> list[Item]:
        """All of them, or none."""
        with self.writing() as items:
            records = existing(items, ids)
            for record in records:
                change(record)
                items.put(touched(record))
        return records

    def update(self, record_id: str, text: str | None, metadata: Metadata | None, merges: bool) -> Item:
        def change(record: Item) -> None:
            record.text = text or record.text
            if metadata is not None:
                replaced = {} if merges else own_metadata(record)
                record.details = {key: each for key, each in record.details.items() if key not in replaced} | metadata

        return self.change([record_id], change)[0]

    def patch(self, record_id: str, setting: Metadata, unset: list[str]) -> Item:
        def change(record: Item) -> None:
            record.details = {key: value for key, value in (record.details | setting).items() if key not in unset}

        return self.change([record_id], change)[0]

    def set_status(self, ids: list[str], status: str) -> list[Item]:
        def change(record: Item) -> None:
            record.details["_status"] = status
            if status == "active":
                record.details.pop("_superseded_by", None)

        return self.change(ids, change)

    def delete(self, ids: list[str]) -> list[str]:
        """Returns those that were there."""
        with self.writing() as items:
            found = items.with_keys(ids)
            items.erase(item.id for item in found)
        return [item.key for item in found]

    def delete_where(self, where: Filter) -> int:
        with self.writing() as items:
            return items.erase(items.ids(where))

    def drop(self) -> int:
        with self.writing() as items:
            if not items.id:
                raise NotFoundError(f"no collection {self.name}")
            return items.erase_all()

    def put_all(self, records: list[Item]) -> None:
        with self.writing() as items:
            for record in records:
                items.put(labelled(record))
