"""A file as it is on disk now, and the symbols in it."""

import hashlib
import os
import re
import stat
import sys
import textwrap
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...pipeline.parsing import Definition, parse_apart
from ...pipeline.workspace import Files, Skip, decode, signature, skip_by_name, split_lines
from .anchor import Fingerprint, digest_of, fingerprint, line_hashes

_LARGEST_READ_BYTES = 3 * 2**20
_LARGEST_HASHED_BYTES = 256 * 2**20
_FOLDER = "folder"

# The definitions that the index holds for a path, if it has this very text.
Published = Callable[[str, str], list[Definition] | None]


class Part(NamedTuple):
    """A symbol's code. Blank lines, trailing spaces and its depth of indentation are no part of it."""

    symbol: str
    spans: list[tuple[int, int]]
    code: bytes

    @property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(digest_of(self.code), line_hashes(self.code))


class Content:
    def __init__(self, files: Files, path: str, status: os.stat_result) -> None:
        self._files = files
        self._path = path
        self._definitions: list[Definition] | None = None
        self.is_folder = stat.S_ISDIR(status.st_mode)
        # True once it is known that the file's symbols cannot be had.
        self.is_unparsable = status.st_size > _LARGEST_READ_BYTES
        # A secret's lines must not be sampled into a note, where a short one could be guessed from its hash.
        is_secret = skip_by_name(path.replace(os.sep, "/")) is Skip.SECRET
        self._is_read = not (self.is_folder or self.is_unparsable or is_secret)
        self.digest = _FOLDER
        if not self.is_folder:
            with files.open(path, sys.maxsize) as file:
                if status.st_size > _LARGEST_HASHED_BYTES:
                    self.digest = digest_of(file.read(_LARGEST_READ_BYTES) + str(status.st_size).encode())
                else:
                    self.digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]  # pyright: ignore

    def data(self) -> bytes:
        try:
            return self._files.read(self._path, _LARGEST_READ_BYTES) if self._is_read else b""
        except OSError:
            return b""

    @cached_property
    def line_hashes(self) -> frozenset[int]:
        return line_hashes(self.data())

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w$]+", decode(self.data())))

    @property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.digest, self.line_hashes)

    @cached_property
    def _parsed_definitions(self) -> list[Definition]:
        parsed = parse_apart({self._path: decode(self.data())})
        self.is_unparsable = bool(parsed.failed)
        return [each for facts in parsed.facts.values() for each in facts.definitions]

    def parts(self, name: str, published: Published, only_first_line: bool = False) -> list[Part]:
        """One for each symbol that the name may mean. Overloads are one symbol."""
        text = decode(self.data())
        if name.rpartition(".")[2] not in text:
            return []
        if self._definitions is None:
            self._definitions = published(self._path, text)
        if not self._definitions:  # The index has none either for a file that it could not parse.
            self._definitions = self._parsed_definitions
        named = [each for each in self._definitions if each.symbol == name]
        named = named or [each for each in self._definitions if name == each.name or name.endswith(f".{each.symbol}")]
        lines, source, parts = split_lines(text), text.encode(), []
        for symbol in dict.fromkeys(each.symbol for each in named):
            definitions = [each for each in named if each.symbol == symbol]
            kept = [line.rstrip() for each in definitions for line in lines[each.first - 1 : each.last] if line.strip()]
            code = textwrap.dedent("\n".join(kept)).encode()
            if only_first_line:
                code = b"\n".join(_signature(source[each.name_at : each.end]) for each in definitions)
            parts.append(Part(symbol, [(each.first, each.last) for each in definitions], code))
        return parts


def _signature(code: bytes) -> bytes:
    """Up to the end of the first line that leaves no bracket open."""
    kept = b""
    for line in code.splitlines():
        kept += b"".join(line.split())
        if kept.count(b"(") <= kept.count(b")"):
            break
    return kept


def content_at(files: Files, path: str) -> Content | None:
    try:
        status = os.stat(path)
        is_readable = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        return _remembered(files, path, signature(status)) if is_readable else None
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=64)
def _remembered(files: Files, path: str, _signature: str) -> Content:
    return Content(files, path, os.stat(path))
