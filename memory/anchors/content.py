"""What a file holds now: its digest, its lines' hashes, and the code of its symbols."""

import hashlib
import os
import re
import stat
import sys
import textwrap
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...pipeline import parsing
from ...pipeline.text import decode, split_lines
from ...pipeline.workspace import Files, Skip, skip_by_name
from .anchor import Fingerprint, digest_of, line_hashes

LARGEST_READ_BYTES = 3 * 2**20
_LARGEST_HASHED_BYTES = 256 * 2**20
FOLDER_DIGEST = "folder"

# Takes a file's absolute path and its text. Gives the definitions that the index holds, if it has this very text.
IndexedDefinitions = Callable[[str, str], "list[parsing.Definition] | None"]


class SymbolCode(NamedTuple):
    """A symbol's code, without blank lines, trailing spaces and its common indentation."""

    symbol: str
    # The first and last line of each of its definitions.
    spans: list[tuple[int, int]]
    code: bytes

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(digest_of(self.code), line_hashes(self.code))


class DiskContent:
    """One version of a file or a folder. Only its digest is computed at once, and the rest when it is asked for."""

    def __init__(self, files: Files, path: str, status: os.stat_result) -> None:
        self._files = files
        self._path = path
        self._definitions: list[parsing.Definition] | None = None
        self.is_folder = stat.S_ISDIR(status.st_mode)
        # True once it is known that the file's symbols cannot be had.
        self.is_unparsable = status.st_size > LARGEST_READ_BYTES
        # A secret's lines must not be sampled into a note, where a short one could be guessed from its hash.
        is_secret = skip_by_name(path.replace(os.sep, "/")) is Skip.SECRET
        self.is_readable = not (self.is_folder or self.is_unparsable or is_secret)
        self.digest = FOLDER_DIGEST if self.is_folder else _file_digest(files, path, status.st_size)

    def data(self) -> bytes:
        """The file's bytes. Empty for a folder, a secret, and a file that is too large or unreadable."""
        try:
            return self._files.read(self._path, LARGEST_READ_BYTES) if self.is_readable else b""
        except OSError:
            return b""

    @cached_property
    def line_hashes(self) -> frozenset[int]:
        return line_hashes(self.data())

    @cached_property
    def words(self) -> frozenset[str]:
        """The identifiers and other words in the file."""
        return frozenset(re.findall(r"[\w$]+", decode(self.data())))

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.digest, self.line_hashes)

    def symbols(self, name: str, indexed_definitions: IndexedDefinitions, only_signature: bool) -> list[SymbolCode]:
        """The code of each symbol that the name may mean."""
        text = decode(self.data())
        if name.rpartition(".")[2] not in text:
            return []
        definitions = self.definitions(indexed_definitions)
        named = [each for each in definitions if each.symbol == name]
        if not named:
            named = [each for each in definitions if name == each.name or name.endswith(f".{each.symbol}")]
        return code_of(named, text, only_signature)

    def definitions(self, indexed_definitions: IndexedDefinitions) -> "list[parsing.Definition]":
        """All that the file defines: from the index if that has this version, and else from a parser."""
        if self._definitions is None:
            self._definitions = indexed_definitions(self._path, decode(self.data()))
        if not self._definitions:  # The index has none either for a file that it could not parse.
            self._definitions = self._parsed_definitions
        return self._definitions

    @cached_property
    def _parsed_definitions(self) -> "list[parsing.Definition]":
        parsed = parsing.parse_in_subprocess({self._path: decode(self.data())})
        self.is_unparsable = bool(parsed.failed)
        return [each for facts in parsed.facts.values() for each in facts.definitions]


def code_of(definitions: "Iterable[parsing.Definition]", text: str, only_signature: bool = False) -> list[SymbolCode]:
    """The code of the symbols that these definitions in a text make up. Overloads are one symbol."""
    by_symbol: dict[str, list[parsing.Definition]] = {}
    for definition in definitions:
        by_symbol.setdefault(definition.symbol, []).append(definition)
    lines = split_lines(text)
    source = text.encode()
    found = []
    for symbol, overloads in by_symbol.items():
        spans = [(each.first, each.last) for each in overloads]
        if only_signature:
            code = b"\n".join(_signature(source[each.name_at : each.end]) for each in overloads)
        else:
            kept = [line.rstrip() for first, last in spans for line in lines[first - 1 : last] if line.strip()]
            code = textwrap.dedent("\n".join(kept)).encode()
        found.append(SymbolCode(symbol, spans, code))
    return found


@lru_cache(maxsize=64)
def cached_content(files: Files, path: str, _version: str) -> DiskContent:
    """The content at a path. `_version` is only a key of the cache, which changes when the file does."""
    return DiskContent(files, path, os.stat(path))


def _file_digest(files: Files, path: str, size: int) -> str:
    """What `digest_of` gives for the file's bytes. A huge file is known by its start and its size."""
    with files.open(path, sys.maxsize) as file:
        if size > _LARGEST_HASHED_BYTES:
            return digest_of(file.read(LARGEST_READ_BYTES) + str(size).encode())
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]  # pyright: ignore


def _signature(code: bytes) -> bytes:
    """A definition up to the end of the first line that leaves no bracket open, without white space."""
    kept = b""
    for line in code.splitlines():
        kept += b"".join(line.split())
        if kept.count(b"(") <= kept.count(b")"):
            break
    return kept
