"""Finding where a symbol is defined from its bare name.

The files are read, and not the index, which may be partial, behind or absent: a name is unique only if all were seen.
"""

import re
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from ...pipeline import parsing
from ...pipeline.languages import language_of
from ...pipeline.text import decode
from ...pipeline.workspace import Listing, Verdict, Workspace, is_data
from .content import LARGEST_READ_BYTES, IndexedDefinitions

_SECONDS = 20
_BATCH_FILES = 50
# The search ends once it has found more than so many.
MOST_CHOICES = 10


class Definitions(NamedTuple):
    """Where a name is defined."""

    # Each is an absolute path and a symbol.
    places: list[tuple[str, str]]
    # Why there may be more. Empty if there are none.
    doubt: str = ""


def bare_symbol(typed: str) -> str | None:
    """The symbol that a text such as `total`, `Cart::add` or `Cart.add()` may be. None if it can only be a path."""
    name = re.sub(r"::|#", ".", typed.strip().strip("`\"'").removesuffix("()"))
    is_name = len(name) <= 300 and all(re.fullmatch(r"[\w$]+[?!]?", part) for part in name.split("."))
    return name if is_name else None


def find_definitions(workspace: Workspace, name: str, indexed_definitions: IndexedDefinitions) -> Definitions:
    """The symbols in the workspace's code that have this name, with any class or module before it."""
    deadline = time.monotonic() + _SECONDS
    places: dict[tuple[str, str], None] = {}
    doubt = ""
    files = _files_with_word(workspace, name.rpartition(".")[2], deadline)
    while len(places) <= MOST_CHOICES and (batch := dict(islice(files, _BATCH_FILES))):
        definitions = {path: indexed_definitions(path, text) for path, text in batch.items()}
        parsed = parsing.parse_in_subprocess({path: batch[path] for path, found in definitions.items() if not found})
        definitions |= {path: facts.definitions for path, facts in parsed.facts.items()}
        if parsed.failed:
            doubt = f"{workspace.index_path(parsed.failed[0])} has that word and could not be parsed"
        for path, found in definitions.items():
            places |= {(path, each.symbol): None for each in found or [] if _is_named(path, each.symbol, name)}
    if time.monotonic() > deadline:
        doubt = "there was no time to read every file"
    return Definitions(list(places), doubt)


def _files_with_word(workspace: Workspace, word: str, deadline: float) -> Iterator[tuple[str, str]]:
    """The absolute path and the text of each file of code that has the word, until the deadline."""
    whole_word = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
    for index_path, entry in sorted(Listing(workspace).files.items()):
        if time.monotonic() > deadline:
            return
        if entry.verdict not in (Verdict.READ, Verdict.FORCE_INCLUDED) or is_data(index_path):
            continue
        path = workspace.absolute(index_path)
        try:
            text = decode(workspace.files.read(path, LARGEST_READ_BYTES))
        except OSError:
            continue
        if word in text and whole_word.search(text) and language_of(path, text).is_parsed:
            yield path, text


def _is_named(path: str, symbol: str, name: str) -> bool:
    """Whether the name is the symbol's, in full or its end. The file's or its folder's name may come before."""
    file = PurePath(path)
    qualified = [".".join([*file.with_suffix("").parts, symbol]), ".".join([*file.parent.parts, symbol])]
    return any(each.endswith(f".{name}") for each in qualified)
