"""Recognizing a symbol under another name or in another file. When in doubt, it is not followed."""

import contextlib
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...pipeline import parsing
from ...pipeline.text import decode
from ...pipeline.workspace import Git, GitError
from .anchor import LEAST_SIMILARITY, Anchor, digest_of, line_hashes
from .checkout import Checkout
from .content import DiskContent, SymbolCode, code_of
from .history import AnchorHistory

# Code with fewer distinct words besides its name, such as `def run(self): pass`, could be any symbol's.
_FEWEST_WORDS = 5
# A symbol that was both renamed and edited must keep so many of its sampled lines.
_FEWEST_KEPT_LINES = 3
_MOST_CANDIDATES = 5
_GIT_SECONDS = 5
_WORD = re.compile(rb"([\w$\x80-\xff]+)")


class Successor(NamedTuple):
    """A symbol that may be the anchor's own."""

    path: str
    code: SymbolCode
    # Whether more than its name has changed.
    is_edited: bool
    # Whether the new name is all that has changed in the whole file.
    is_proven: bool = False


def find_successor(checkout: Checkout, anchor: Anchor, home: str | None, other_paths: list[str]) -> Successor | None:
    """The one symbol that has the code of the anchor's, and that was not there beside it.

    `home` is where the anchor's file is now, if anywhere.
    """
    paths = [home, *other_paths] if home else other_paths
    candidates = [each for path in paths for each in _lookalikes(checkout, anchor, path)]
    likeliest = [each for each in candidates if each.is_proven]
    if not likeliest and len(candidates) <= _MOST_CANDIDATES:
        new = [each for each in candidates if _is_new(checkout, anchor, home, each)]
        likeliest = [each for each in new if not each.is_edited] or new
    return likeliest[0] if len(likeliest) == 1 else None


def _lookalikes(checkout: Checkout, anchor: Anchor, path: str) -> Iterator[Successor]:
    """The symbols of one file whose code is like the anchor's, once they are given its name."""
    assert anchor.file
    assert anchor.definition
    content = checkout.content(checkout.absolute(path))
    if content is None or not content.is_readable:
        return
    data = content.data()
    held = {anchor.definition.digest, *anchor.also_held}
    definitions = checkout.definitions(content)
    if anchor.origin == "trigger":  # A trigger goes by name, so it no longer fires for a renamed symbol.
        definitions = [each for each in definitions if each.symbol == anchor.symbol]
    for symbol in code_of(definitions, decode(data), only_signature=anchor.origin == "trigger"):
        is_namesake = symbol.symbol == anchor.symbol
        as_before = _with_former_name(symbol.code, symbol.symbol, anchor.symbol)
        if not held.isdisjoint(map(digest_of, as_before)):
            is_proven = anchor.file.digest in map(digest_of, _with_former_name(data, symbol.symbol, anchor.symbol))
            if is_proven or is_namesake or len(set(_WORD.findall(symbol.code))) > _FEWEST_WORDS:
                yield Successor(path, symbol, is_edited=False, is_proven=is_proven)
        elif is_namesake:
            if anchor.definition.similarity("", line_hashes(symbol.code)) >= LEAST_SIMILARITY:
                yield Successor(path, symbol, is_edited=True)
        elif any(_is_mostly_the_same(anchor, line_hashes(code)) for code in as_before):
            yield Successor(path, symbol, is_edited=True)


def _with_former_name(code: bytes, symbol: str, former_symbol: str) -> list[bytes]:
    """The code as it was if the symbol was renamed: throughout, or else only where it is first named."""
    throughout = _WORD.split(code)
    once = list(throughout)
    names, former_names = (reversed(_WORD.findall(each.encode())) for each in (symbol, former_symbol))
    for name, former in zip(names, former_names, strict=False):
        throughout = [former if each == name else each for each in throughout]
        if name in once:
            once[once.index(name)] = former
    return [b"".join(throughout), b"".join(once)]


def _is_mostly_the_same(anchor: Anchor, hashes: frozenset[int]) -> bool:
    """Whether these lines and the symbol's have most in common. Code that only contains the symbol's does not."""
    assert anchor.definition
    sample = set(anchor.definition.sample)
    comparable = {each for each in hashes if anchor.definition.would_sample(each)}
    kept = len(sample & comparable)
    return kept >= _FEWEST_KEPT_LINES and kept > LEAST_SIMILARITY * len(sample | comparable)


def _is_new(checkout: Checkout, anchor: Anchor, home: str | None, candidate: Successor) -> bool:
    """Whether the candidate came in place of the anchor's symbol, and is no twin that was there all along."""
    assert anchor.file
    symbol = candidate.code.symbol
    is_new_by_sample = False
    content = checkout.content(checkout.absolute(candidate.path))
    if content and candidate.path == home:
        for line in _naming_line(checkout, content, anchor, symbol):
            if line in anchor.file.sample and symbol.rpartition(".")[2] != anchor.short_symbol:
                return False
            is_new_by_sample = anchor.file.would_sample(line) and line not in anchor.file.sample

    existed = None
    root = checkout.repository.root
    with contextlib.suppress(GitError):
        if checkout.repository.git_folder and (head := Git(root).commit_named("HEAD")):
            existed = _existed_in_git(root, head, anchor, home, candidate.path, symbol)
    if existed is None:
        return is_new_by_sample or symbol == anchor.symbol
    return not existed


def _naming_line(checkout: Checkout, content: DiskContent, anchor: Anchor, symbol: str) -> frozenset[int]:
    """The hash of the line that defines the new name: the symbol's own, or else its class's. Empty for a short one."""
    owner, _, name = symbol.rpartition(".")
    wanted = owner if name == anchor.short_symbol else symbol
    definition = next((each for each in checkout.definitions(content) if each.symbol == wanted), None)
    if definition is None:
        return frozenset()
    source = decode(content.data()).encode()
    start = source.rfind(b"\n", 0, definition.name_at) + 1
    return line_hashes(source[start:].partition(b"\n")[0])


@lru_cache(maxsize=1_024)
def _existed_in_git(root: Path, head: str, anchor: Anchor, home: str | None, path: str, symbol: str) -> bool | None:
    """Whether a file defined the symbol while the anchor held. None if git cannot tell."""
    history = AnchorHistory(Git(root), anchor, [anchor.path, home or anchor.path], time.monotonic() + _GIT_SECONDS)
    baseline = history.baseline(head)
    if baseline is None:  # What was not committed beside the symbol may still have been there.
        commit = history.commit_at_anchoring(head)
        return True if commit and _defines(path, history.text_at(commit, path), symbol) else None
    if path == home:
        return _defines(path, decode(baseline.data), symbol)
    commit = baseline.revision
    if symbol == anchor.symbol:  # A move may take two commits: one adds the copy, and one deletes the original.
        commit = history.commit_at_anchoring(commit) or commit
    return _defines(path, history.text_at(commit, path), symbol)


def _defines(path: str, text: str, symbol: str) -> bool:
    """Whether a file's text defines the symbol, or may."""
    if not all(name in text for name in symbol.split(".")):
        return False
    parsed = parsing.parse_in_subprocess({path: text})
    defined = {each.symbol for facts in parsed.facts.values() for each in facts.definitions}
    return symbol in defined or bool(parsed.failed)
