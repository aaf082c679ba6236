"""Passages: which of a file's chunks share a vector, and the text that is embedded for it.

Vectors are the dearest part of the index, so a file's number of them grows only with the square root of its size.
That depends on nothing but the file, so every workspace that has it embeds the same texts.
"""

import math
import zlib
from itertools import pairwise
from typing import NamedTuple

from ..languages import Role, VectorOrder, file_priority, path_hints
from ..parsing import Chunk

# More than the model's 64 tokens can take, so the cut that counts is the tokenizer's.
_HEAD_CHARS = 480
# A file gets this many vectors for the square root of its number of definitions.
_DENSITIES = {VectorOrder.SOURCE: 2.5, VectorOrder.DOCS: 1.5, VectorOrder.TESTS: 0.6}
# Imports, constants, tables and plain windows of lines count as this much of a definition.
_DATA_WEIGHT = 1 / 8
_DATA_KINDS = ("", "value")
# No passage but a file's first and last is shorter than this share of the mean, which spreads them over the file.
_LEAST_LENGTH = 0.7


class CodePassage(NamedTuple):
    """One or more neighbouring chunks that share a vector."""

    # The id of the first.
    id: int
    content_key: int


def passages_of(path: str, chunks: list[Chunk], chunk_ids: list[int], bodies: list[bytes]) -> list[CodePassage]:
    """The passage of each chunk."""
    if not chunks:
        return []
    starts = _passage_starts(list(map(len, bodies)), _vectors_for(path, chunks))
    passages = []
    for start, end in pairwise([*starts, len(chunks)]):
        content_key = 0
        for number in range(start, end):
            content_key = zlib.crc32(bodies[number], zlib.crc32(f"\0{chunks[number].symbol}".encode(), content_key))
        passages += [CodePassage(chunk_ids[start], content_key)] * (end - start)
    return passages


def _vectors_for(path: str, chunks: list[Chunk]) -> int:
    """The most vectors that a file may have. Other people's code gets as few as tests do."""
    order = VectorOrder.TESTS if Role.VENDORED in path_hints(path).roles else file_priority(path)
    definitions = sum(_DATA_WEIGHT if chunk.kind in _DATA_KINDS else 1 for chunk in chunks)
    return max(1, round(_DENSITIES[order] * math.sqrt(definitions)))


def _passage_starts(sizes: list[int], count: int) -> list[int]:
    """The positions of up to `count` chunks that begin a passage: the first, and the largest that lie well apart.

    Only a passage's first chunk has its text embedded, and a name says enough of a small one. Unlike equal parts,
    these mostly stay where they are when the file is edited.
    """
    spacing = max(1, round(_LEAST_LENGTH * len(sizes) / count))
    starts = [0]
    too_near = set()
    for position in sorted(range(1, len(sizes)), key=sizes.__getitem__, reverse=True):
        if len(starts) == count:
            break
        if position not in too_near:
            starts.append(position)
            too_near.update(range(position - spacing + 1, position + spacing))
    return sorted(starts)


def passage_head(path: str, symbols: list[str], lines: list[str]) -> str:
    """The text that is embedded for a passage: its path, its symbols and its start. Lexical search covers the rest."""
    first, *others = dict.fromkeys(symbols)
    other_names = " ".join(symbol.rpartition(".")[2] for symbol in others if symbol)
    names = " ".join(filter(None, [first, other_names[:_HEAD_CHARS]]))
    body = " ".join("\n".join(lines)[: 8 * _HEAD_CHARS].split())
    return f"{path} {names}".rstrip() + "\n" + body[:_HEAD_CHARS]
