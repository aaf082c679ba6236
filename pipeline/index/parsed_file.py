"""Everything that the index keeps of one file's text."""

import logging
import zlib
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import msgspec

from ..parsing import (
    HEADING_READERS,
    MAX_PARSED_BYTES,
    Chunk,
    Facts,
    Language,
    TooSlowError,
    chunk_definitions,
    chunk_lines,
    language_of,
    outline,
    sections,
    terms_of_bytes,
)
from ..workspace import needs_vectors, split_lines
from .chunk_ids import assign_ids
from .contents import compress
from .graph_fields import graph_fields

log = logging.getLogger(__name__)


class Fallback(StrEnum):
    """Why a file in a language that we parse was cut into line windows."""

    CRASHED = "the parser crashed or hung on it"
    TOO_SLOW = "parsing took too long"
    TOO_LARGE = f"larger than {MAX_PARSED_BYTES >> 20} MiB"
    FAILED = "its syntax tree could not be read"


@dataclass(slots=True)
class ParsedFile:
    language: str
    fallback: Fallback | None
    wants_vectors: bool
    compressed_text: bytes
    compressed_facts: bytes | None
    chunks: list[Chunk]
    chunk_ids: list[int]
    content_keys: list[int]


class Words(NamedTuple):
    """What goes to the word shard: each chunk's terms, and the fields by which the graph finds the file."""

    chunk_terms: list[str]
    graph_fields: dict[str, str]


class _Structure(NamedTuple):
    chunks: list[Chunk]
    fallback: Fallback | None = None
    facts: Facts | None = None
    graph_fields: dict[str, str] | None = None


def parse_file(file: int, path: str, text: str, crashes_parser: bool = False) -> tuple[ParsedFile, Words]:
    language = language_of(path, text)
    source = text.encode()
    chunks, fallback, facts, fields = _structure(language, path, source, split_lines(text), crashes_parser)
    lines = source.split(b"\n")
    bodies = [b"\n".join(lines[chunk.first - 1 : chunk.last]) for chunk in chunks]
    parsed = ParsedFile(
        language.name,
        fallback,
        needs_vectors(path, text),
        compress(source),
        facts and compress(msgspec.msgpack.encode(facts)),
        chunks,
        assign_ids(file, (chunk.symbol for chunk in chunks)),
        list(map(zlib.crc32, bodies)),
    )
    return parsed, Words(list(map(terms_of_bytes, bodies)), fields or {})


def _structure(language: Language, path: str, source: bytes, lines: list[str], crashes_parser: bool) -> _Structure:
    if language.name in HEADING_READERS and lines:
        return _Structure(chunk_definitions(lines, sections(language.name, lines)))
    if not language.queries:
        fallback = None
    elif crashes_parser:
        fallback = Fallback.CRASHED
    elif len(source) > MAX_PARSED_BYTES:
        fallback = Fallback.TOO_LARGE
    else:
        try:
            facts, called = outline(language, source, lines)
            chunks = chunk_definitions(lines, facts.definitions)
            return _Structure(chunks, None, facts, graph_fields(language, facts, called, source))
        except TooSlowError:
            fallback = Fallback.TOO_SLOW
        except Exception:  # No file may stop the pipeline.
            log.warning("Indexing %s by lines.", path, exc_info=True)
            fallback = Fallback.FAILED
    return _Structure(chunk_lines(lines), fallback)
