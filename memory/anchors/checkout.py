"""A working copy as anchors see it: its files and their symbols, what has changed lately, and making anchors."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...pipeline import parsing
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, Git, GitError, Listing, Workspace, stat_signature
from ..clock import is_future
from ..location import Repository
from .anchor import Anchor, paths_in
from .content import DiskContent, IndexedDefinitions, SymbolCode, cached_content
from .lookup import MOST_CHOICES, bare_symbol, find_definitions

_MOST_MENTIONS = 10
_KEPT_DIGESTS = 5
# A commit may be older than the day on which it was pulled.
SLACK_SECONDS = 30 * 86_400
# A listing that took longer than this, as in a monorepo, is reused for a multiple of the time that it took.
_SLOW_LISTING_SECONDS = 0.15
_REUSE_MULTIPLE = 20


class AnchorError(VectrError):
    code = "invalid_anchor"


class _CachedListing(NamedTuple):
    valid_until: float
    since: float
    files: dict[str, bool]


class Checkout:
    """One working copy of a repository. Its paths are relative to the repository's root, unless called absolute."""

    def __init__(
        self,
        repository: Repository,
        workspace: Workspace,
        indexed_definitions: IndexedDefinitions = lambda path, text: None,
        files_defining: Callable[[str], list[str]] = lambda symbol: [],
    ) -> None:
        """The last two ask the index, where there is one. `files_defining` gives absolute paths."""
        self.repository = repository
        self.workspace = workspace
        self.files = Files(repository.root, *workspace.roots)
        self._indexed_definitions = indexed_definitions
        self._files_defining = files_defining
        self._root_prefix = os.path.join(repository.root, "")
        self._listing = _CachedListing(valid_until=0, since=0, files={})

    # Paths and content

    def absolute(self, path: str) -> str:
        return os.path.normpath(self._root_prefix + path)

    def relative(self, absolute: str) -> str | None:
        """The path from the repository's root. None outside the repository and the workspace's other roots."""
        if absolute.startswith(self._root_prefix):
            return absolute[len(self._root_prefix) :].replace(os.sep, "/")
        if self.workspace.index_path(absolute) is None:
            return None
        return Path(os.path.relpath(absolute, self.repository.root)).as_posix()

    def resolve(self, typed: str) -> str:
        """The real path that a user or a model means: absolute, or from the workspace or the repository's root."""
        typed = typed.strip().strip("`\"'").removeprefix("file://").replace("\\", "/")
        if not typed or not typed.isprintable() or len(typed) > 1_000:
            raise AnchorError(f"{typed[:80]!r} is not a path.")
        candidates = [typed] if os.path.isabs(typed) else [self.workspace.absolute(typed), self.absolute(typed)]
        return os.path.realpath(next(filter(os.path.exists, candidates), candidates[0]))

    def content(self, absolute: str) -> DiskContent | None:
        """What is at a path now. None if that is neither a file nor a folder, or lies outside."""
        if self.relative(absolute) is None:  # An imported note's anchor may name any path.
            return None
        try:
            status = os.stat(absolute)
            if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
                return None
            return cached_content(self.files, absolute, stat_signature(status))
        except (OSError, ValueError):
            return None

    def symbols(self, content: DiskContent, anchor: Anchor) -> list[SymbolCode]:
        """The symbols in a file that an anchor's symbol may mean."""
        return content.symbols(anchor.symbol, self._indexed_definitions, only_signature=anchor.origin == "trigger")

    def definitions(self, content: DiskContent) -> "list[parsing.Definition]":
        """All that a file defines."""
        return content.definitions(self._indexed_definitions)

    # Making anchors

    def parse_anchor(self, typed: str, preferred: Sequence[Anchor] = ()) -> Anchor:
        """The anchor that `path`, `path::Symbol` or a bare symbol names, with no fingerprints.

        A bare symbol is looked for among the `preferred` anchors first. Line numbers after the path, as in a search's
        ids, are dropped.
        """
        path, _, symbol = typed.partition("::")
        absolute = self.resolve(re.sub(r":\d+(-\d+)?\s*$", "", path))
        relative = self.relative(absolute)
        is_path = os.path.lexists(absolute) or any(each.path == relative for each in preferred)
        if not is_path and (name := bare_symbol(typed)) and (anchor := self._anchor_on_symbol(name, preferred)):
            return anchor
        if not relative or relative == ".":
            raise AnchorError(f"Cannot anchor to {typed[:200]}: it is no file or folder inside this repository.")
        return Anchor(relative, re.sub(r"\(.*|[\s`]", "", symbol).replace("::", ".")[:300])

    def _anchor_on_symbol(self, name: str, preferred: Sequence[Anchor]) -> Anchor | None:
        """The anchor on the one symbol with this name. None if there is none, and AnchorError if there may be more."""
        choices = list({each.name: each for each in preferred if f".{each.symbol}".endswith(f".{name}")}.values())
        doubt = ""
        if not choices:
            places, doubt = find_definitions(self.workspace, name, self._indexed_definitions)
            choices = [Anchor(path, symbol) for absolute, symbol in places if (path := self.relative(absolute))]
        listed = ", ".join(each.name for each in choices[:MOST_CHOICES])
        if len(choices) > 1:
            more = ", or another" if len(choices) > MOST_CHOICES or doubt else ""
            raise AnchorError(f"{name} is ambiguous. Name one of: {listed}{more}.")
        if doubt:
            example = listed or f"path::{name}"
            raise AnchorError(f"Cannot tell whether {name} is unique, since {doubt}. Name its file, as in {example}.")
        return Anchor(choices[0].path, choices[0].symbol) if choices else None

    def fingerprint(self, anchor: Anchor) -> Anchor:
        """A copy of the anchor with fingerprints of the code as it is now."""
        content = self.content(self.absolute(anchor.path))
        symbol = anchor.symbol
        definition = None
        if content and symbol and (found := self.symbols(content, anchor)):
            if len(found) > 1:
                choices = ", ".join(each.symbol for each in found[:10])
                raise AnchorError(f"{anchor.name} is ambiguous. Name one of: {choices}.")
            symbol = found[0].symbol
            definition = found[0].fingerprint
        held = (*anchor.also_held, anchor.subject.digest) if anchor.subject else anchor.also_held
        return replace(
            anchor,
            symbol=symbol,
            checked=time.time(),
            file=content.fingerprint if content else None,
            definition=definition,
            also_held=tuple(dict.fromkeys(held))[-_KEPT_DIGESTS:],
        )

    def declared_anchors(self, typed: Iterable[str]) -> list[Anchor]:
        """The anchors that someone typed, fingerprinted and without repeats."""
        anchors = (self.fingerprint(self.parse_anchor(each)) for each in typed if each.strip())
        return list({anchor.name: anchor for anchor in anchors}.values())

    def implied_anchors(self, text: str, symbols: Iterable[str] = (), declared: Iterable[Anchor] = ()) -> list[Anchor]:
        """Anchors for the files that a text names and that have none yet, and for the symbols that one file defines."""
        anchors = []
        for symbol in dict.fromkeys(symbols):
            defining = self._files_defining(symbol)
            if len(defining) == 1 and (path := self.relative(defining[0])):
                anchors.append(Anchor(path, symbol, origin="trigger"))
        on_symbols = [anchor for anchor in map(self.fingerprint, anchors) if anchor.subject]
        return self.mentioned_anchors(paths_in(text)[:100], declared) + on_symbols

    def mentioned_anchors(self, typed: Iterable[str], declared: Iterable[Anchor] = ()) -> list[Anchor]:
        """Anchors for the first of these paths that are files, and that have none yet."""
        declared_paths = {anchor.path for anchor in declared}
        files = filter(os.path.isfile, map(self.resolve, typed))
        mentioned = [path for path in dict.fromkeys(map(self.relative, files)) if path and path not in declared_paths]
        anchors = (self.fingerprint(Anchor(path, origin="mentioned")) for path in mentioned[:_MOST_MENTIONS])
        return [anchor for anchor in anchors if anchor.subject]

    def absence_warnings(self, anchors: Iterable[Anchor]) -> list[str]:
        """A warning for each of these new anchors whose file or symbol was not found."""
        warnings = []
        for anchor in anchors:
            if anchor.subject is not None:
                continue
            content = self.content(self.absolute(anchor.path))
            if content is None:
                cause = "does not exist as a file or a symbol" if anchor.name.isidentifier() else "does not exist"
            elif content.is_unparsable:
                cause = "could not be parsed"
            else:
                cause = f"defines no {anchor.symbol}"
            warnings.append(f"{anchor.path} {cause}, so the note is stale.")
        return warnings

    # AnchorHistory

    def touched_since(self, timestamp: float) -> dict[str, bool]:
        """The files that may have changed since then, each with whether it may be new."""
        started = time.monotonic()
        since = _not_in_the_future(timestamp)
        cached = self._listing
        if started < cached.valid_until and cached.since <= since:
            return cached.files
        try:
            has_history = self.repository.git_folder and Git(self.repository.root).commit_named("HEAD")
            files = self._touched_in_git(since) if has_history else self._all_files()
        except GitError:
            files = self._all_files()
        took = time.monotonic() - started
        if took > _SLOW_LISTING_SECONDS:
            self._listing = _CachedListing(valid_until=started + _REUSE_MULTIPLE * took, since=since, files=files)
        return files

    def may_be_new_since(self, path: str, timestamp: float) -> bool:
        """Whether a file may have come to this path since then. False only if git shows that it was there."""
        if not self.repository.git_folder:
            return True
        git = Git(self.repository.root)
        before = f"--before={int(_not_in_the_future(timestamp)) - 1} +0000"
        try:
            commit = git.output("rev-list", "-1", before, "HEAD", "--").strip()
            return not commit or not git.output("ls-tree", commit, "--", f":(literal){path}")
        except GitError:
            return True

    def _touched_in_git(self, timestamp: float) -> dict[str, bool]:
        git = Git(self.repository.root)
        untracked = git.output("ls-files", "-zo", "--exclude-standard").split("\0")
        touched = {path: True for path in untracked if path}
        listing = ("--name-status", "--no-renames", "-z")
        since = f"--since={max(0, int(timestamp - SLACK_SECONDS))} +0000"
        uncommitted = git.output("diff-index", *listing, "HEAD", "--")
        committed = git.output("log", "--format=", "-n5000", since, *listing)
        for output in (uncommitted, committed):
            fields = output.split("\0")
            for status, path in zip(fields[::2], fields[1::2], strict=False):
                touched[path] = touched.get(path, False) or status.strip() == "A"
        return touched

    def _all_files(self) -> dict[str, bool]:
        return dict.fromkeys(Listing(Workspace([self.repository.root])).files, True)


def _not_in_the_future(timestamp: float) -> float:
    """The time, or one that is safely in the past if it comes from a clock that was ahead."""
    return time.time() - SLACK_SECONDS if is_future(timestamp) else timestamp
