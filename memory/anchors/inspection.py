"""Comparing anchors with the checkout as it is now: which are stale, and which are about a given piece of code."""

import posixpath
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from .anchor import LEAST_SIMILARITY, Anchor, digest_of
from .checkout import Checkout
from .content import DiskContent, SymbolCode
from .renames import find_successor

# In the search for something that has moved, so many files are compared, and so many of the best are looked into.
_MOST_COMPARED = 250
_MOST_VERIFIED = 5


class AnchorStatus(NamedTuple):
    """What has become of an anchor's code. As a string, it is a phrase for the user."""

    anchor: Anchor
    # Empty if the anchor is current. `unverified`: its code did not exist then. `unknown`: it cannot be parsed now.
    change: Literal["", "changed", "moved", "renamed", "deleted", "unverified", "unknown"]
    # Where it is now.
    path: str
    # Empty unless its symbol was renamed.
    new_symbol: str = ""
    # Whether a symbol that was moved or renamed has other changes too.
    is_edited: bool = False

    @property
    def followed(self) -> Anchor:
        """The anchor with its present path and symbol. Its fingerprints are still the old ones."""
        return replace(self.anchor, path=self.path, symbol=self.new_symbol or self.anchor.symbol)

    @property
    def name(self) -> str:
        """The anchor's name, with its present path and symbol."""
        return self.followed.name

    def __str__(self) -> str:
        edited = " and changed" if self.is_edited else ""
        match self.change:
            case "moved":
                return f"{self.anchor.name} moved to {self.path}{edited}"
            case "renamed":
                return f"{self.anchor.name} was renamed to {self.name}{edited}"
            case "deleted":
                return f"{self.name} was deleted"
            case "unknown":
                return f"{self.path} changed and could not be parsed, so {self.anchor.symbol} is unchecked"
            case "unverified":
                return f"{self.name} did not exist when anchored"
            case "changed" if self.anchor.origin == "trigger":
                return f"the signature of {self.name} changed"
        renamed = f" (renamed from {self.anchor.path})" if self.path != self.anchor.path else ""
        return f"{self.name}{renamed} {self.change or 'is unchanged'}"


class Inspection:
    """Checks anchors against a checkout, and caches what it finds. Make one for each request."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._statuses: dict[Anchor, AnchorStatus] = {}
        self._touched: dict[str, bool] = {}
        self._touched_since: float | None = None

    def status(self, anchor: Anchor) -> AnchorStatus:
        """The anchor's status."""
        if anchor not in self._statuses:
            self._statuses[anchor] = self._inspect(anchor)
        return self._statuses[anchor]

    def stale(self, anchors: Iterable[Anchor]) -> list[AnchorStatus]:
        """The statuses of those anchors that are not current."""
        return [status for status in map(self.status, anchors) if status.change]

    def symbol_code(self, anchor: Anchor, path: str) -> SymbolCode | None:
        """The code that the anchor's symbol has in this file. None if it is not there."""
        content = self._content(path)
        found = self.checkout.symbols(content, anchor) if content else []
        return next((each for each in found if each.symbol == anchor.symbol), None)

    def _inspect(self, anchor: Anchor) -> AnchorStatus:
        if anchor.file is None or anchor.subject is None:
            return AnchorStatus(anchor, "unverified", anchor.path)
        held = (anchor.subject.digest, *anchor.also_held)
        path = anchor.path if self._content(anchor.path) else self._find_renamed_file(anchor)
        if path and (content := self._content(path)):
            if not anchor.symbol:
                return AnchorStatus(anchor, "" if content.digest in held else "changed", path)
            if content.digest == anchor.file.digest:  # The file need not be parsed.
                return AnchorStatus(anchor, "", path)
            if symbol := self.symbol_code(anchor, path):
                return AnchorStatus(anchor, "" if digest_of(symbol.code) in held else "changed", path)
            if content.is_unparsable:
                return AnchorStatus(anchor, "unknown", path)
        if anchor.symbol and (
            found := find_successor(self.checkout, anchor, path, self._likely_new_homes(anchor, path))
        ):
            if found.code.symbol == anchor.symbol:
                return AnchorStatus(anchor, "moved", found.path, is_edited=found.is_edited)
            return AnchorStatus(anchor, "renamed", found.path, found.code.symbol, found.is_edited)
        return AnchorStatus(anchor, "deleted", path or anchor.path)

    def _find_renamed_file(self, anchor: Anchor) -> str | None:
        """The new file that is most like the one that is gone."""
        assert anchor.file
        old_folder, old_name = posixpath.split(anchor.path)
        old_suffix = posixpath.splitext(anchor.path)[1]

        def path_similarity(path: str) -> tuple[bool, bool, bool]:
            folder, name = posixpath.split(path)
            return name == old_name, name.endswith(old_suffix), folder == old_folder

        new_files = [path for path, is_new in self._touched_files(anchor).items() if is_new]
        scored = []
        for path in sorted(new_files, key=path_similarity, reverse=True)[:_MOST_COMPARED]:
            content = self._content(path)
            # Empty files are all alike, so only their names can tell.
            if content and (anchor.file.sample or posixpath.basename(path) == old_name):
                similarity = anchor.file.similarity(_as_recorded(anchor, content), content.line_hashes)
                scored.append((similarity, path_similarity(path), path))
        for similarity, _, path in sorted(scored, reverse=True)[:_MOST_VERIFIED]:
            if similarity >= LEAST_SIMILARITY and self.checkout.may_be_new_since(path, anchor.checked):
                return path
        return None

    def _likely_new_homes(self, anchor: Anchor, home: str | None) -> list[str]:
        """The other files to which the anchor's symbol may have moved, the likeliest first."""
        assert anchor.definition
        suffix = posixpath.splitext(anchor.path)[1]
        name = anchor.short_symbol.encode()
        same_language = [path for path in self._touched_files(anchor) if path.endswith(suffix) and path != home]
        scored = []
        for path in same_language[:_MOST_COMPARED]:
            if content := self._content(path):
                similarity = anchor.definition.similarity("", content.line_hashes)
                if similarity >= LEAST_SIMILARITY or name in content.data():
                    scored.append((similarity, path))
        return [path for _, path in sorted(scored, reverse=True)[:_MOST_VERIFIED]]

    def _touched_files(self, anchor: Anchor) -> dict[str, bool]:
        """The files that may have changed since the anchor was checked. They are listed again only for an older one."""
        if self._touched_since is None or anchor.checked < self._touched_since:
            self._touched = self.checkout.touched_since(anchor.checked)
            self._touched_since = anchor.checked
        return self._touched

    def _content(self, path: str) -> DiskContent | None:
        return self.checkout.content(self.checkout.absolute(path))


class CodeLocation(NamedTuple):
    """A file, or some of its lines."""

    absolute: str
    # The first and the last. None for the whole file.
    lines: tuple[int, int] | None = None


class LocationMatcher:
    """Tells which anchors are about one place. Cheap tests come first, since it runs on every search and every hook."""

    def __init__(self, inspection: Inspection, place: CodeLocation) -> None:
        self._inspection = inspection
        self._lines = place.lines
        self._path = inspection.checkout.relative(place.absolute) or ""
        self._content = inspection.checkout.content(place.absolute)
        parts = self._path.split("/")
        self._path_and_folders = {"/".join(parts[: depth + 1]) for depth in range(len(parts))}

    def matches(self, anchor: Anchor) -> bool:
        """Whether the anchor is on this file, on a folder above it, or on a symbol within these lines."""
        if anchor.path not in self._path_and_folders and not self._has_moved_here(anchor):
            return False
        if not (anchor.symbol and self._lines):
            return True
        symbol = self._inspection.symbol_code(anchor, self._path)
        if symbol is None and (status := self._inspection.status(anchor)).path == self._path:
            symbol = self._inspection.symbol_code(status.followed, self._path)
        first, last = self._lines
        return symbol is not None and any(start <= last and first <= end for start, end in symbol.spans)

    def _has_moved_here(self, anchor: Anchor) -> bool:
        content = self._content
        if content is None or content.is_folder or not self._path:
            return False
        digest, hashes = _as_recorded(anchor, content), content.line_hashes
        for fingerprint in (anchor.file, anchor.definition):
            if fingerprint is None or (fingerprint.digest != digest and hashes.isdisjoint(fingerprint.sample)):
                continue
            if fingerprint.similarity(digest, hashes) >= LEAST_SIMILARITY:
                return self._inspection.status(anchor).path == self._path
        return False


def _as_recorded(anchor: Anchor, content: DiskContent) -> str:
    """The content's digest, or the anchor's own if the note holds for this content too, as with other line ends."""
    return anchor.file.digest if anchor.file and content.digest in anchor.also_held else content.digest
