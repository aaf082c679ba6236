"""An anchor, and the fingerprints by which its file or symbol is known again."""

import hashlib
import heapq
import re
import zlib
from typing import Literal

import msgspec

_SAMPLED_LINES = 10
_SHORTEST_TELLING_LINE = 8
_PATH_IN_TEXT = re.compile(r"(?<![\w/.:@-])/?(?:[\w.-]+/){0,20}[\w-][\w.-]{0,100}\.[A-Za-z]\w{0,9}(?![\w/])")


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    digest: str
    # Hashes of some of its lines, which find it again after a move and an edit.
    sample: tuple[int, ...] = ()

    def likeness(self, digest: str, line_hashes: frozenset[int]) -> float:
        """2 for the same content, else the share of the sample that is there."""
        if digest == self.digest:
            return 2
        return len(line_hashes.intersection(self.sample)) / max(2, len(self.sample))


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    # Relative to the repository's root.
    path: str
    symbol: str = ""
    # `mentioned`: the note's text names the path. `trigger`: a trigger names the symbol, whose first line counts.
    origin: Literal["declared", "mentioned", "trigger"] = "declared"
    checked: float = 0
    # None for what did not exist then.
    file: Fingerprint | None = None
    definition: Fingerprint | None = None
    # Earlier digests for which the note held too, and which another worktree may still have.
    also_held: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path

    @property
    def subject(self) -> Fingerprint | None:
        return self.definition if self.symbol else self.file


def digest_of(data: bytes) -> str:
    """As Vectr 1.12 made it, so that imported anchors stay current."""
    return hashlib.sha256(data).hexdigest()[:16]


def line_hashes(data: bytes) -> frozenset[int]:
    return frozenset(
        zlib.crc32(line) for line in map(bytes.strip, data.splitlines()) if len(line) >= _SHORTEST_TELLING_LINE
    )


def fingerprint(digest: str, hashes: frozenset[int]) -> Fingerprint:
    return Fingerprint(digest, tuple(heapq.nsmallest(_SAMPLED_LINES, hashes)))


def paths_in(text: str) -> list[str]:
    """What reads like a file's name or path."""
    return list(dict.fromkeys(each.removeprefix("./") for each in _PATH_IN_TEXT.findall(text[:20_000])))
