"""A chunk's id: its file's id, then a hash of its symbol and occurrence.

The id survives an edit of the chunk's text, so a word shard that is a commit ahead of the catalog
still finds it. Its `content_key` says whether the text is the same.
"""

import zlib
from collections import Counter
from collections.abc import Iterable

_SLOT_BITS = 24
_SLOTS = 1 << _SLOT_BITS


def assign_ids(file: int, symbols: Iterable[str]) -> list[int]:
    occurrences: Counter[str] = Counter()
    slots: dict[int, None] = {}
    for symbol in symbols:
        occurrences[symbol] += 1
        slot = (zlib.crc32(symbol.encode()) + occurrences[symbol]) % _SLOTS
        while slot in slots:
            slot = (slot * 5 + 1) % _SLOTS
        slots[slot] = None
    return [file << _SLOT_BITS | slot for slot in slots]


def file_of(chunk: int) -> int:
    return chunk >> _SLOT_BITS


def id_range(file: int) -> tuple[int, int]:
    """The lowest and highest id that a chunk of this file can have."""
    return file << _SLOT_BITS, (file + 1 << _SLOT_BITS) - 1
