"""Documents as chunks, by source."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from ..store import Item
from .chunking import Chunk
from .groups import Groups, Shelf


class Origin(msgspec.Struct):
    """What is kept about a source beside its name."""

    chunks: int = 0
    # The folder with which a file was ingested, and whose next ingest drops it if it is gone.
    folder: str = ""
    # While a file and the chunk sizes give this, it need not be read again.
    stamp: str = ""


class Place(msgspec.Struct):
    """Where a chunk lies in its source."""

    number: int
    position: str


class Document(NamedTuple):
    source: str
    chunks: list[Chunk]
    folder: str = ""
    stamp: str = ""


class Changes(msgspec.Struct):
    """In chunks."""

    added: int = 0
    kept: int = 0
    removed: int = 0


class Documents(Shelf):
    collection = "knowledge/chunks"

    def origins(self) -> dict[str, Origin]:
        with self.memory.store.reading() as stored:
            return {each.text: msgspec.convert(each.details, Origin) for each in self.groups(stored).names.find()}

    def replace(self, documents: Iterable[Document], changes: Changes) -> None:
        """In one transaction, adding to `changes`. A document with no chunks removes its source."""
        with self.memory.store.writing() as stored:
            groups = self.groups(stored)
            for document in documents:
                if document.chunks:
                    _replace(groups, document, changes)
                elif source := groups.named(document.source):
                    changes.removed += groups.erase(source)

    def sources_meant(self, names: Sequence[str]) -> list[str]:
        """By the first name that is a source, or a folder that was ingested."""
        origins = self.origins()
        for name in filter(None, names):
            if meant := [name] if name in origins else [each for each in origins if origins[each].folder == name]:
                return meant
        return []


def _replace(groups: Groups, document: Document, changes: Changes) -> None:
    source = groups.open(document.source)
    source.details = Origin(len(document.chunks), document.folder, document.stamp)
    groups.names.put(source)
    former: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in groups.items.load(sorted(groups.members(source), reverse=True)):
        former[item.text, item.heading].append(item)
    for number, chunk in enumerate(document.chunks, 1):
        # An item keeps its vector while it keeps its text, wherever it has moved to.
        same = former.get((chunk.text, chunk.heading))
        changes.kept += bool(same)
        changes.added += not same
        item = same.pop() if same else Item(secrets.token_hex(8), chunk.text, chunk.heading)
        if item.details != (place := msgspec.to_builtins(Place(number, chunk.position))):
            item.details = place
            groups.add(source, item)
    changes.removed += groups.items.delete(item.id for items in former.values() for item in items)
