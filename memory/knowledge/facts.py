"""Short facts, each in one category."""

import secrets
from typing import NamedTuple

from ..store import Item
from .groups import Shelf


class Remembered(NamedTuple):
    id: str
    category: str
    is_new: bool


class Facts(Shelf):
    collection = "knowledge/facts"

    def remember(self, text: str, category: str) -> Remembered:
        """A text that is already there stays as it is, in its category."""
        self.load_model()
        with self.memory.store.writing() as stored:
            groups = self.groups(stored)
            for same in groups.items.with_text(text):
                return Remembered(same.key, groups.group_of(same).text, False)
            # Keys are readable, and a hash of the text would let anyone confirm a guess.
            fact = groups.add(groups.open(category), Item(f"mem_{secrets.token_hex(6)}", text))
        self.embed_if_few(1)
        return Remembered(fact.key, category, True)

    def forget(self, fact_id: str) -> bool:
        with self.memory.store.writing() as stored:
            groups = self.groups(stored)
            if (fact := groups.items.get(fact_id)) is None:
                return False
            category = groups.group_of(fact)
            groups.items.erase([fact.id])
            if not groups.members(category):
                groups.erase(category)
            return True

    def forget_category(self, name: str) -> int:
        with self.memory.store.writing() as stored:
            groups = self.groups(stored)
            return groups.erase(category) if (category := groups.named(name)) else 0
