"""Everything that the index keeps of one file's text."""

import logging
import zlib
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import msgspec

from ..parsing.chunking import Chunk, chunk_definitions, chunk_lines
from ..parsing.facts import Facts
from ..parsing.languages import Language, language_of
from ..parsing.outline import MAX_PARSED_BYTES, outline
from ..parsing.sections import HEADING_READERS, sections
from ..parsing.syntax import TooSlowError
from ..parsing.terms import terms_of_bytes
from ..workspace.roles import needs_vectors
from ..workspace.text import split_lines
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


def parse_file(file: int, path: str, text: str, crashes_parser: bool = False) -> tuple[ParsedFile, Words]:
    language = language_of(path, text)
    source = text.encode()
    chunks, facts, fallback = _structure(language, path, source, split_lines(text), crashes_parser)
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
    return parsed, Words(list(map(terms_of_bytes, bodies)), graph_fields(language, facts, source) if facts else {})


def _structure(
    language: Language, path: str, source: bytes, lines: list[str], crashes_parser: bool
) -> tuple[list[Chunk], Facts | None, Fallback | None]:
    if language.name in HEADING_READERS and lines:
        return chunk_definitions(lines, sections(language.name, lines)), None, None
    if not language.queries:
        fallback = None
    elif crashes_parser:
        fallback = Fallback.CRASHED
    elif len(source) > MAX_PARSED_BYTES:
        fallback = Fallback.TOO_LARGE
    else:
        try:
            facts = outline(language, source, lines)
            return chunk_definitions(lines, facts.definitions), facts, None
        except TooSlowError:
            fallback = Fallback.TOO_SLOW
        except Exception:  # No file may stop the pipeline.
            log.warning("Indexing %s by lines.", path, exc_info=True)
            fallback = Fallback.FAILED
    return chunk_lines(lines), None, fallback
