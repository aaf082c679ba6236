"""Searchable items in named groups: a document's chunks by source, and facts by category.

A group's name is the user's text, and labels are stored unencrypted. So each name is an item of its own, and the
group's members carry only that item's key as a label.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ..memory import Memory
from ..store import EVERYTHING, Item, Transaction, label_is

T = TypeVar("T")

_LABEL = "group"
# A save this small is embedded before it is acknowledged. A larger one is left to the workers.
_INLINE_ITEMS = 16
_INLINE_SECONDS = 1


class GroupMember(NamedTuple):
    """An item that a search has found, with its group."""

    item: Item
    group: Item
    score: float


@dataclass
class KnowledgeResults(Generic[T]):
    """What a search has found, best first."""

    hits: list[T]
    # True while the embedding model is not ready.
    is_lexical_only: bool


class Groups:
    """The groups of one collection, within a transaction."""

    def __init__(self, stored: Transaction, collection: str) -> None:
        self.items = stored.collection(collection, searchable=True)
        self.names = stored.collection(f"{collection}/names")

    def get(self, name: str) -> Item | None:
        """The group with exactly this name."""
        return next((group for group in self.names.with_text(name) if group.text == name), None)

    def get_or_create(self, name: str) -> Item:
        return self.get(name) or self.names.put(Item(str(self.names.next_number()), name))

    def group_of(self, member: Item) -> Item:
        group = self.names.get(str(member.labels[_LABEL][0]))
        assert group is not None, "a group is erased only with its members"
        return group

    def member_ids(self, group: Item) -> list[int]:
        return self.items.ids(label_is(_LABEL, group.key))

    def put(self, group: Item, member: Item) -> Item:
        """Store an item as a member of the group."""
        member.labels = {_LABEL: [group.key]}
        return self.items.put(member)

    def erase(self, group: Item) -> int:
        """Erase the group with its members. Returns how many it had."""
        self.names.erase([group.id])
        return self.items.erase(self.member_ids(group))


class GroupedCollection:
    """What `Documents` and `Facts` have in common."""

    collection: str

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def counts(self) -> dict[str, int]:
        """How many members each group has, by its name."""
        with self.memory.store.reading() as stored:
            groups = self._groups(stored)
            counts = Counter(key for key, _, _ in groups.items.labelled(_LABEL))
            return dict(sorted((group.text, counts[group.key]) for group in groups.names.find()))

    def pending_vectors(self) -> int:
        """How many members have no vector yet."""
        return self.memory.pending_vectors(self.collection)

    def _groups(self, stored: Transaction) -> Groups:
        return Groups(stored, self.collection)

    def _search(self, text: str, limit: int, group_name: str | None = None) -> KnowledgeResults[GroupMember]:
        query = self.memory.query(text, self.collection)
        is_lexical_only = query.vector is None
        with self.memory.store.reading() as stored:
            groups = self._groups(stored)
            where = EVERYTHING
            if group_name is not None:
                group = groups.get(group_name)
                if group is None:
                    return KnowledgeResults([], is_lexical_only)
                where = label_is(_LABEL, group.key)
            hits = self.memory.recall.search(groups.items, query, where, limit)
            items = groups.items.load(hit.id for hit in hits)
            found = [GroupMember(item, groups.group_of(item), hit.score) for item, hit in zip(items, hits, strict=True)]
        return KnowledgeResults(found, is_lexical_only)

    def _load_model(self) -> None:
        """Call this before a save. A vector that is pending while the model loads would have workers started for it."""
        self.memory.loader()

    def _embed_if_few(self, added: int) -> None:
        if 0 < added <= _INLINE_ITEMS:
            self.memory.catch_up(self.collection, _INLINE_SECONDS)
