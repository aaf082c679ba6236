"""An anchor, and the fingerprints by which its file or symbol is recognized later. These are stored forms."""

import hashlib
import heapq
import re
import zlib
from typing import Literal

import msgspec

# The share of its sampled lines by which a file or symbol is recognized in another place.
LEAST_SIMILARITY = 0.5
_SAMPLED_LINES = 10
# Shorter lines, such as a closing brace, are in every file.
_SHORTEST_SAMPLED_LINE = 8
_PATH_IN_TEXT = re.compile(r"(?<![\w/.:@-])/?(?:[\w.-]+/){0,20}[\w-][\w.-]{0,100}\.[A-Za-z]\w{0,9}(?![\w/])")
# In a prompt or a CLAUDE.md, `@src/cart.py` names that file.
_FILE_MENTION = re.compile(r"(?<![^\s(`*])@")


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    """What a file or a symbol's code was like."""

    digest: str
    # Hashes of some of its lines, which find it again after a move and an edit.
    sample: tuple[int, ...] = ()

    @classmethod
    def of(cls, digest: str, hashes: frozenset[int]) -> "Fingerprint":
        """The fingerprint of content with this digest and these hashes of its lines."""
        return cls(digest, tuple(heapq.nsmallest(_SAMPLED_LINES, hashes)))

    def would_sample(self, line_hash: int) -> bool:
        """Whether a line would be in the sample if the content had it. The sample holds the smallest hashes."""
        return len(self.sample) < _SAMPLED_LINES or line_hash <= max(self.sample)

    def similarity(self, digest: str, hashes: frozenset[int]) -> float:
        """The share of the sampled lines that other content has. It is 2 for the very same content."""
        if digest == self.digest:
            return 2
        return len(hashes.intersection(self.sample)) / max(2, len(self.sample))


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    """A note's tie to a file, a folder or a symbol."""

    # Relative to the repository's root.
    path: str
    symbol: str = ""
    # `mentioned`: the note's text names the path. `trigger`: a trigger names the symbol, whose signature alone counts.
    origin: Literal["declared", "mentioned", "trigger"] = "declared"
    # When the fingerprints were taken. Each is None for what did not exist then.
    checked: float = 0
    file: Fingerprint | None = None
    definition: Fingerprint | None = None
    # Earlier digests for which the note held too, and which another worktree may still have.
    also_held: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The anchor as a user types it: `path` or `path::Symbol`."""
        return f"{self.path}::{self.symbol}" if self.symbol else self.path

    @property
    def short_symbol(self) -> str:
        """The symbol without its class."""
        return self.symbol.rpartition(".")[2]

    @property
    def subject(self) -> Fingerprint | None:
        """The fingerprint that decides whether it is stale: the symbol's, or else the file's."""
        return self.definition if self.symbol else self.file


def digest_of(data: bytes) -> str:
    """A short hash of content. Digests are stored and imported, so it cannot change."""
    return hashlib.sha256(data).hexdigest()[:16]


def line_hashes(data: bytes) -> frozenset[int]:
    """A hash of each line that is long enough to tell files apart."""
    lines = map(bytes.strip, data.splitlines())
    return frozenset(zlib.crc32(line) for line in lines if len(line) >= _SHORTEST_SAMPLED_LINE)


def paths_in(text: str) -> list[str]:
    """The words of a text that look like a file's name or path."""
    text = _FILE_MENTION.sub("", text[:20_000])
    return list(dict.fromkeys(each.removeprefix("./") for each in _PATH_IN_TEXT.findall(text)))
