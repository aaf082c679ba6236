"""Passages: which of a file's chunks share a vector, and the text that is embedded for it."""

import zlib
from typing import NamedTuple

from ..languages import VectorOrder, file_priority
from ..parsing import Chunk

# More than the model's 64 tokens can take, so the cut that counts is the tokenizer's.
_HEAD_CHARS = 480
# Small neighbours share a vector up to this size, in a file that has more chunks than that.
_PASSAGE_BYTES = 1_500
_FEW_CHUNKS = 8


class CodePassage(NamedTuple):
    """One or more neighbouring chunks that share a vector."""

    # The id of the first.
    id: int
    content_key: int


def passages_of(path: str, chunks: list[Chunk], chunk_ids: list[int], bodies: list[bytes]) -> list[CodePassage]:
    """The passage of each chunk.

    Vectors are the dearest part of the index, so small neighbours share one. A function of the source keeps its own,
    since a vector that it shared could not say which function was meant.
    """
    is_source = file_priority(path) is VectorOrder.SOURCE
    runs: list[list[int]] = []
    room = 0
    for number, (chunk, body) in enumerate(zip(chunks, bodies, strict=True)):
        is_alone = len(chunks) <= _FEW_CHUNKS or (is_source and chunk.kind == "function")
        if is_alone or len(body) > room:
            runs.append([])
            room = -1 if is_alone else _PASSAGE_BYTES
        runs[-1].append(number)
        room -= len(body)
    passages = []
    for run in runs:
        content_key = zlib.crc32(b"\0".join(chunks[number].symbol.encode() + bodies[number] for number in run))
        passages += [CodePassage(chunk_ids[run[0]], content_key)] * len(run)
    return passages


def passage_head(path: str, symbols: list[str], lines: list[str]) -> str:
    """The text that is embedded for a passage: its path, its symbols and its start. Lexical search covers the rest."""
    first, *others = dict.fromkeys(symbols)
    names = " ".join(filter(None, [first, *(symbol.rpartition(".")[2] for symbol in others)]))
    body = " ".join("\n".join(lines)[: 8 * _HEAD_CHARS].split())
    return f"{path} {names}".rstrip() + "\n" + body[:_HEAD_CHARS]
