"""A repository's notes, as one checkout sees them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..anchors import Checkout
from ..memory import Memory
from ..store import has_label
from .note import Note
from .pages import Pages


class Notebook:
    def __init__(self, memory: Memory, checkout: Checkout) -> None:
        self.memory = memory
        self.checkout = checkout
        self._cued: dict[tuple[bytes, int, float], tuple[int, Note]] = {}
        self._cued_version: object = None
        self._refreshing = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Pages]:
        with self.memory.store.reading() as stored:
            yield Pages(stored)

    @contextmanager
    def writing(self) -> Iterator[Pages]:
        with self.memory.store.writing() as stored:
            yield Pages(stored)

    def cued(self, pages: Pages) -> list[tuple[int, Note]]:
        """The notes that may be shown unasked, each with its item's id. They are shared: change none."""
        with self._refreshing:
            if (version := pages.items.version) != self._cued_version:
                keys = {item: (pages.items.epoch, item, at) for item, at in pages.items.stamps(has_label("cued"))}
                cued = {key: self._cued[key] for key in keys.values() if key in self._cued}
                changed = pages.items.load(item for item, key in keys.items() if key not in cued)
                self._cued = cued | {keys[item.id]: (item.id, Note.of(item)) for item in changed}
                self._cued_version = version
            return list(self._cued.values())
