"""Short facts, each in one category."""

import secrets
import time
from typing import NamedTuple

import msgspec

from ..store import Item
from .groups import GroupedCollection, KnowledgeResults


class RememberedFact(NamedTuple):
    """The outcome of `Facts.remember`."""

    id: str
    category: str
    is_new: bool


class Fact(msgspec.Struct):
    """A fact that was recalled."""

    memory_id: str
    category: str
    # The date, in UTC.
    created: str
    score: float
    text: str


class Facts(GroupedCollection):
    """The facts of the knowledge base, grouped by category."""

    collection = "knowledge/facts"

    def remember(self, text: str, category: str) -> RememberedFact:
        """Save a fact. A text that is already there stays as it is, in its category."""
        self._load_model()
        with self.memory.store.writing() as stored:
            groups = self._groups(stored)
            if duplicates := groups.items.with_text(text):
                return RememberedFact(duplicates[0].key, groups.group_of(duplicates[0]).text, is_new=False)
            # Keys are not encrypted, and a hash of the text would let anyone confirm a guess.
            fact = groups.put(groups.get_or_create(category), Item(f"mem_{secrets.token_hex(6)}", text))
        self._embed_if_few(1)
        return RememberedFact(fact.key, category, is_new=True)

    def recall(self, text: str, limit: int, category: str | None = None) -> KnowledgeResults[Fact]:
        """The facts that best match a query, in one category or in all."""
        found = self._search(text, limit, category)
        facts = [
            Fact(
                memory_id=item.key,
                category=group.text,
                created=time.strftime("%Y-%m-%d", time.gmtime(item.created)),
                score=round(score, 3),
                text=item.text,
            )
            for item, group, score in found.hits
        ]
        return KnowledgeResults(facts, found.is_lexical_only)

    def forget(self, fact_id: str) -> bool:
        """Erase a fact, and its category if that leaves it empty. Returns whether the fact was there."""
        with self.memory.store.writing() as stored:
            groups = self._groups(stored)
            fact = groups.items.get(fact_id)
            if fact is None:
                return False
            category = groups.group_of(fact)
            groups.items.erase([fact.id])
            if not groups.member_ids(category):
                groups.erase(category)
            return True

    def forget_category(self, name: str) -> int:
        """Erase a category. Returns how many facts it had."""
        with self.memory.store.writing() as stored:
            groups = self._groups(stored)
            category = groups.get(name)
            return groups.erase(category) if category else 0
