"""Searchable items in named groups: chunks by source, and facts by category.

A name is the user's text, and labels are stored readable. So each name is an item of its own, and members carry
its key.
"""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from ..memory import Memory
from ..store import EVERYTHING, Item, Transaction, label_is

if TYPE_CHECKING:
    from ..recall import Query

_LABEL = "group"
# A save this small is embedded before it is acknowledged. A larger one is the workers'.
_INLINE_ITEMS = 16
_INLINE_SECONDS = 1


class Groups:
    def __init__(self, stored: Transaction, collection: str) -> None:
        self.items = stored.collection(collection, searchable=True)
        self.names = stored.collection(f"{collection}/names")

    def named(self, name: str) -> Item | None:
        return next((each for each in self.names.with_text(name) if each.text == name), None)

    def open(self, name: str) -> Item:
        return self.named(name) or self.names.put(Item(str(self.names.next_number()), name))

    def group_of(self, member: Item) -> Item:
        group = self.names.get(str(member.labels[_LABEL][0]))
        assert group is not None, "a group is erased only with its members"
        return group

    def members(self, group: Item) -> list[int]:
        return self.items.ids(label_is(_LABEL, group.key))

    def add(self, group: Item, member: Item) -> Item:
        member.labels = {_LABEL: [group.key]}
        return self.items.put(member)

    def erase(self, group: Item) -> int:
        self.names.erase([group.id])
        return self.items.erase(self.members(group))


class Found(NamedTuple):
    item: Item
    group: Item
    score: float


class Shelf:
    """What documents and facts do alike."""

    collection: str

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def groups(self, stored: Transaction) -> Groups:
        return Groups(stored, self.collection)

    def query(self, text: str) -> "Query":
        return self.memory.query(text, self.collection)

    def search(self, query: "Query", limit: int, group_name: str | None = None) -> list[Found]:
        with self.memory.store.reading() as stored:
            groups, where = self.groups(stored), EVERYTHING
            if group_name is not None:
                if (group := groups.named(group_name)) is None:
                    return []
                where = label_is(_LABEL, group.key)
            hits = self.memory.recall.search(groups.items, query, where, limit)
            items = groups.items.load(hit.id for hit in hits)
            return [Found(item, groups.group_of(item), hit.score) for item, hit in zip(items, hits, strict=True)]

    def sizes(self) -> dict[str, int]:
        """The members of each group, by its name."""
        with self.memory.store.reading() as stored:
            groups = self.groups(stored)
            counts = Counter(key for key, _, _ in groups.items.labelled(_LABEL))
            return dict(sorted((group.text, counts[group.key]) for group in groups.names.find()))

    def vectors_owed(self) -> int:
        return self.memory.vectors_owed(self.collection)

    def load_model(self) -> None:
        """Before a save: a vector that is owed for as long as the model loads would have workers started for it."""
        self.memory.loader()

    def embed_if_few(self, added: int) -> None:
        if 0 < added <= _INLINE_ITEMS:
            self.memory.catch_up(self.collection, _INLINE_SECONDS)
