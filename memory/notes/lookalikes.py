"""Notes that say nearly the same as a new one. They are reported and never merged: a contradiction looks alike too."""

from collections.abc import Container
from typing import TYPE_CHECKING, NamedTuple

from ...pipeline.parsing import terms_of
from ..store import Filter
from .note import Note
from .notebook import Notebook
from .pages import Pages

if TYPE_CHECKING:
    import numpy as np

# Against a typical restatement, which is 1.
_LIKENESS = 0.8
_SHARED_WORDS = 0.6
_CONSIDERED = 5


class Lookalike(NamedTuple):
    note: Note
    # The cosine, or the share of words in common.
    similarity: float


def lookalikes(
    notebook: Notebook,
    pages: Pages,
    note: Note,
    vector: "np.ndarray | None",
    where: Filter,
    ignored: Container[int | None],
) -> list[Lookalike]:
    from ..recall import Query

    recall, words = notebook.memory.recall, _words(note)
    found: dict[int, Lookalike] = {}
    for other in pages.load(hit.id for hit in recall.search(pages.items, Query(note.content), where, _CONSIDERED)):
        if (shared := len(words & _words(other)) / max(1, len(words | _words(other)))) >= _SHARED_WORDS:
            found[other.id] = Lookalike(other, shared)
    if vector is not None and (meaning := notebook.memory.loader.loaded):
        for item, likeness, cosine in recall.resembling(pages.items, meaning, vector, where, _CONSIDERED):
            for other in pages.load([item] if likeness >= _LIKENESS else []):
                found[other.id] = Lookalike(other, min(1, cosine))
    return sorted((each for each in found.values() if each.note.id not in ignored), key=lambda each: -each.similarity)


def _words(note: Note) -> set[str]:
    return set(terms_of(note.content[:10_000]).split())
