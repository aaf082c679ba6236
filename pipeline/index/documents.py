"""From a file's text to what the index keeps of it: chunks, graph facts, and the text to embed."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

# The parser is loaded at its first use, since the watcher and the API import this module and never parse.
from .. import parsing
from ..languages import (
    Language,
    Role,
    all_languages,
    imported_words,
    language_of,
    needs_vectors,
    role_by_text,
)
from ..parsing import Chunk, FileFacts
from ..text import decode, split_lines
from ..workspace import is_data
from .catalog_files import assign_chunk_ids, compress
from .passages import CodePassage, passage_head, passages_of

# The tag of a file that declares routes.
HAS_ROUTES = "routes"
# The tag of a file that mounts a router, or gives one a prefix.
HAS_MOUNTS = "mounts"

_TABLE_BYTES = 200_000

log = logging.getLogger(__name__)


@dataclass(slots=True)
class ParsedFile:
    """What goes to the catalog. The three lists have one entry for each chunk."""

    language: str
    # Why it was cut into line windows, though its language has a parser.
    fallback: str | None
    role_by_text: Role | None
    wants_vectors: bool
    wants_references: bool
    compressed_text: bytes
    compressed_facts: bytes | None
    chunks: list[Chunk]
    chunk_ids: list[int]
    passages: list[CodePassage]


class FileText(NamedTuple):
    """What goes to the lexical index: the text, whole and by chunk, and the fields that the graph searches."""

    source: bytes
    bodies: list[bytes]
    graph_fields: dict[str, str]
    # That a word is somewhere in a table says little, so only its chunks are searched.
    is_table: bool


class _Chunking(NamedTuple):
    chunks: list[Chunk]
    fallback: str | None = None
    facts: FileFacts | None = None
    graph_fields: dict[str, str] | None = None


def load_parser(languages: Iterable[Language] = ()) -> None:
    """Import what parsing needs, and compile these languages' queries, so that the first edit waits for neither."""
    parsing.extract_facts  # noqa: B018
    decode(b"")
    all_languages()
    for language in languages:
        parsing.grammar_of(language)


def parse_file(file: int, path: str, text: str, crashes_parser: bool = False) -> tuple[ParsedFile, FileText]:
    """Parse one file. One that cannot be parsed is cut into line windows."""
    language = language_of(path, text)
    source = text.encode()
    chunks, fallback, facts, graph_fields = _chunk(language, path, source, split_lines(text), crashes_parser)
    lines = source.split(b"\n")
    bodies = [b"\n".join(lines[chunk.first - 1 : chunk.last]) for chunk in chunks]
    chunk_ids = assign_chunk_ids(file, (chunk.symbol for chunk in chunks))
    parsed = ParsedFile(
        language=language.name,
        fallback=fallback,
        role_by_text=role_by_text(path, text),
        wants_vectors=needs_vectors(path, text),
        wants_references=bool(facts and language.reference_queries),
        compressed_text=compress(source),
        compressed_facts=compress(msgspec.msgpack.encode(facts)) if facts else None,
        chunks=chunks,
        chunk_ids=chunk_ids,
        passages=passages_of(path, chunks, chunk_ids, bodies),
    )
    is_table = is_data(path) or (language.is_parsed and _is_table(source, chunks))
    return parsed, FileText(source, bodies, graph_fields or {}, is_table)


def _is_table(source: bytes, chunks: list[Chunk]) -> bool:
    """Whether code is a long list of constants, such as a device's registers."""
    return len(source) > _TABLE_BYTES and not any(chunk.kind == "function" for chunk in chunks)


def _chunk(language: Language, path: str, source: bytes, lines: list[str], crashes_parser: bool) -> _Chunking:
    """Cut a file by its headings, by its definitions, or else into line windows."""
    if language.headings and lines and not language.is_parsed:
        return _Chunking(parsing.chunk_definitions(lines, parsing.sections(language, lines)))
    if not language.is_parsed:
        fallback = None
    elif crashes_parser:
        fallback = "the parser crashed or hung on it"
    elif len(source) > parsing.MAX_PARSED_BYTES:
        fallback = f"larger than {parsing.MAX_PARSED_BYTES >> 20} MiB"
    else:
        try:
            facts, called = parsing.extract_facts(language, source, lines, path)
            if language.headings:
                chunks = parsing.chunk_sections(lines, parsing.sections(language, lines), facts.definitions)
            else:
                chunks = parsing.chunk_definitions(lines, facts.definitions)
            return _Chunking(chunks, facts=facts, graph_fields=_graph_fields(language, facts, called, source))
        except parsing.TooSlowError:
            fallback = "parsing took too long"
        except Exception:  # No file may stop the pipeline.
            log.warning("Indexing %s by lines.", path, exc_info=True)
            fallback = "its syntax tree could not be read"
    return _Chunking(parsing.chunk_lines(lines), fallback)


def embedding_texts(path: str, text: str) -> list[str]:
    """The head of each chunk of a file, as if none shared a vector."""
    parsed, _ = parse_file(0, path, text)
    lines = text.split("\n")
    return [passage_head(path, [chunk.symbol], lines[chunk.first - 1 : chunk.last]) for chunk in parsed.chunks]


# The terms by which the graph finds the few files that a question concerns.


def _graph_fields(language: Language, facts: FileFacts, called: set[bytes], source: bytes) -> dict[str, str]:
    bases = {last_word_of_type(each) for each in facts.marked("base", source)}
    bases |= {each.name.encode() for each in facts.imports if each.alias.encode() in bases}
    imported = {word for each in facts.imports for word in imported_words(each.module, each.name)}
    aliases = {each.alias for each in facts.imports}
    return {
        "tags": " ".join([family_tag(language), *_route_tags(facts)]),
        "defines": " ".join(map(fold, {each.name for each in facts.definitions})),
        # Extending a class counts as a call of it.
        "calls": b" ".join(called | bases).decode(errors="replace"),
        "extends": b" ".join(bases).decode(errors="replace"),
        "imports": " ".join(imported | aliases),
    }


def _route_tags(facts: FileFacts) -> set[str]:
    handlers = {name for fact in facts.routes for each in fact.handlers for name in (each.last_word, each.member)}
    return {HAS_ROUTES if fact.methods else HAS_MOUNTS for fact in facts.routes} | set(map(handler_tag, handlers))


def handler_tag(name: str) -> str:
    """The tag of a file whose routes have a handler, or a handler's class, of this name."""
    return f"handler:{fold(name)}"


def last_word_of_type(written: bytes) -> bytes:
    """`Cart`, of `shop.Cart<Line>`."""
    name = re.match(rb"[^<\[(]*", written)
    return b"".join(re.findall(rb"[\w\x80-\xff]+", name[0])[-1:]) if name else b""


def fold(name: str) -> str:
    """One spelling for `parse_header` and `parseHeader`."""
    return "".join(name.lower().replace("_", "").split()) or "_"


def family_tag(language: Language) -> str:
    """The tag that the files of a language family share."""
    return f"family:{language.family}"
