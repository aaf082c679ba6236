"""Comparing anchors with the checkout as it is now."""

import posixpath
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .anchor import Anchor, digest_of, line_hashes
from .checkout import Checkout
from .content import Content, Part

# The share of its sampled lines by which a file or symbol is still itself.
LIKE = 0.5
_MOST_COMPARED = 250
_MOST_PARSED = 5


class Finding(NamedTuple):
    anchor: Anchor
    change: Literal["", "changed", "moved", "deleted", "unverified", "unknown"]
    # Where it is now.
    path: str

    @property
    def name(self) -> str:
        return f"{self.path}::{self.anchor.symbol}" if self.anchor.symbol else self.path

    def __str__(self) -> str:
        renamed = f" (renamed from {self.anchor.path})" if self.path != self.anchor.path else ""
        match self.change:
            case "moved":
                return f"{self.anchor.name} moved to {self.path}"
            case "deleted":
                return f"{self.name} was deleted"
            case "unknown":
                return f"{self.path} changed and could not be parsed, so {self.anchor.symbol} is unchecked"
            case "unverified":
                return f"{self.name} did not exist when anchored"
            case "changed" if self.anchor.origin == "trigger":
                return f"the signature of {self.name} changed"
        return f"{self.name}{renamed} {self.change or 'is unchanged'}"


class Inspection:
    """It lasts for one request, within which the checkout is listed at most once or twice."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._findings: dict[Anchor, Finding] = {}
        self._listed: tuple[float, dict[str, bool]] | None = None

    def stale(self, anchors: Iterable[Anchor]) -> list[Finding]:
        return [finding for finding in map(self.finding, anchors) if finding.change]

    def finding(self, anchor: Anchor) -> Finding:
        if anchor not in self._findings:
            self._findings[anchor] = self._inspect(anchor)
        return self._findings[anchor]

    def part(self, anchor: Anchor, path: str) -> Part | None:
        content = self._content(path)
        parts = content.parts(anchor.symbol, self.checkout.published, anchor.origin == "trigger") if content else []
        return next((each for each in parts if each.symbol == anchor.symbol), None)

    def _inspect(self, anchor: Anchor) -> Finding:
        if anchor.file is None or anchor.subject is None:
            return Finding(anchor, "unverified", anchor.path)
        path = anchor.path if self._content(anchor.path) else self._new_name(anchor)
        content = self._content(path) if path else None
        held = (anchor.subject.digest, *anchor.also_held)
        if path and content and (content.digest == anchor.file.digest or not anchor.symbol):
            return Finding(anchor, "" if anchor.symbol or content.digest in held else "changed", path)
        if path and (part := self.part(anchor, path)):
            return Finding(anchor, "" if digest_of(part.code) in held else "changed", path)
        if path and content and content.is_unparsable:
            return Finding(anchor, "unknown", path)
        if anchor.symbol and (home := self._new_home(anchor)):
            return Finding(anchor, "moved", home)
        return Finding(anchor, "deleted", path or anchor.path)

    def _new_name(self, anchor: Anchor) -> str | None:
        """The new file that is most like the one that is gone."""
        assert anchor.file
        name, suffix = posixpath.basename(anchor.path), posixpath.splitext(anchor.path)[1]

        def kinship(path: str) -> tuple[bool, bool, bool]:
            folder, other = posixpath.split(path)
            return other == name, other.endswith(suffix), folder == posixpath.dirname(anchor.path)

        new = [path for path, is_new in self._touched(anchor).items() if is_new]
        scored = []
        for path in sorted(new, key=kinship, reverse=True)[:_MOST_COMPARED]:
            # Empty files are all alike.
            if (content := self._content(path)) and (anchor.file.sample or kinship(path)[0]):
                scored.append((anchor.file.likeness(content.digest, content.line_hashes), kinship(path), path))
        alike = [path for likeness, _, path in sorted(scored, reverse=True)[:_MOST_PARSED] if likeness >= LIKE]
        return next((path for path in alike if self.checkout.first_seen_after(path, anchor.checked)), None)

    def _new_home(self, anchor: Anchor) -> str | None:
        """The file to which a symbol has moved."""
        assert anchor.definition
        suffix, name = posixpath.splitext(anchor.path)[1], anchor.symbol.rpartition(".")[2].encode()
        kin = [path for path in self._touched(anchor) if path.endswith(suffix) and path != anchor.path]
        holding = [
            (anchor.definition.likeness("", content.line_hashes), path)
            for path in kin[:_MOST_COMPARED]
            if (content := self._content(path)) and name in content.data()
        ]
        for _, path in sorted(holding, reverse=True)[:_MOST_PARSED]:
            part = self.part(anchor, path)
            if part and anchor.definition.likeness(digest_of(part.code), line_hashes(part.code)) >= LIKE:
                return path
        return None

    def _touched(self, anchor: Anchor) -> dict[str, bool]:
        if self._listed is None or anchor.checked < self._listed[0]:
            self._listed = anchor.checked, self.checkout.touched_since(anchor.checked)
        return self._listed[1]

    def _content(self, path: str) -> Content | None:
        return self.checkout.content(self.checkout.absolute(path))
