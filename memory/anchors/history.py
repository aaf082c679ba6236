"""Finding in git the code that an anchor was made for, and the commit that changed it.

An anchor names no commit: it may be made on uncommitted code, and outlives a rebase. So the version is known by its
fingerprint, which works alike in every clone.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ...pipeline import parsing
from ...pipeline.text import decode
from ...pipeline.workspace import Git
from .anchor import Anchor, digest_of, line_hashes
from .checkout import SLACK_SECONDS
from .content import SymbolCode, code_of
from .file_log import Commit, FileLog, LogEntry, Version

# The versions of so many commits are read and parsed at a time.
_BATCH_COMMITS = 10


class Baseline(NamedTuple):
    """The latest version of the code for which an anchor held."""

    # The commit that has this version.
    revision: str
    version: Version
    data: bytes
    # The commit that ended it. None if HEAD still has it, or if only another branch does.
    ended_by: Commit | None = None
    # How many commits have changed the file after that one.
    later_commits: int = 0


class AnchorHistory(FileLog):
    """The past of one anchor's file."""

    def __init__(self, git: Git, anchor: Anchor, paths: Iterable[str], deadline: float) -> None:
        super().__init__(git, paths, deadline)
        assert anchor.subject
        self._anchor = anchor
        self._held = {anchor.subject.digest, *anchor.also_held}
        # For each version that was read: its bytes if the anchor holds for it, and else None.
        self._judged: dict[Version, bytes | None] = {}

    def baseline(self, head: str) -> Baseline | None:
        """Look in HEAD, then in its history, then on other branches. None if the version is in none of them."""
        if found := self._first_held(self.versions_at(head, self._paths), head):
            return found
        # In a large repository, only a search that is limited in time is quick.
        recently = f"--since={max(0, int(self._anchor.checked - SLACK_SECONDS))} +0000"
        # A merge is blamed only if no commit within it can be.
        for revisions in ([recently, head], [head], ["--first-parent", "-m", head]):
            later_commits = 0
            for entry in self._read_ahead(self.log(*revisions)):
                found = self._first_held(entry.before, f"{entry.commit.hash}^")
                if found and not self._first_held(entry.after, entry.commit.hash):
                    return found._replace(ended_by=entry.commit, later_commits=later_commits)
                later_commits += bool(entry.before or entry.after)
        for entry in self._read_ahead(self.log("--branches", "--remotes", "--tags", f"^{head}")):
            if found := self._first_held(entry.after, entry.commit.hash):
                return found
        return None

    def symbol_in(self, baseline: Baseline) -> SymbolCode | None:
        """The anchor's symbol as it was. None for an anchor on a whole file."""
        return self._symbols({baseline.version: baseline.data}).get(baseline.version) if self._anchor.symbol else None

    def is_still_there_after(self, commit: Commit) -> bool:
        """Whether a commit left the anchor's file, and its symbol if it has one, in any form."""
        versions = self.versions_at(commit.hash, self._paths)
        if not (versions and self._anchor.symbol):
            return bool(versions)
        blobs = self.blobs([version.blob for version in versions])
        return bool(self._symbols({version: blobs[version.blob] for version in versions if version.blob in blobs}))

    def has_uncommitted_changes(self, head: str, path: str, digest: str | None) -> bool:
        """Whether the last commit has another file than the one with this digest. None stands for a missing file."""
        blobs = self.blobs([version.blob for version in self.versions_at(head, [path])])
        if digest is None:
            return bool(blobs)
        return not any(digest in digests_with_any_line_ends(data) for data in blobs.values())

    def latest_commit_since_anchoring(self, head: str) -> Commit | None:
        """The last commit that changed the file, if it was made after the anchor."""
        entries = self.log(f"--since={int(self._anchor.checked)} +0000", head)
        # The oldest commit of a shallow clone only seems to add every file.
        return next((entry.commit for entry in entries if entry.parents), None)

    def commit_at_anchoring(self, revision: str) -> str:
        """The latest commit up to `revision` that is no younger than the anchor. Empty if there is none."""
        before = f"--before={int(self._anchor.checked)} +0000"
        return self._output("rev-list", "-1", before, revision, "--").strip()

    # Judging versions

    def _first_held(self, versions: list[Version], revision: str) -> Baseline | None:
        self._judge(versions)
        for version in versions:
            if (data := self._judged[version]) is not None:
                return Baseline(revision, version, data)
        return None

    def _read_ahead(self, entries: list[LogEntry]) -> Iterator[LogEntry]:
        """The entries, with their versions judged a batch at a time, since each reading starts processes."""
        # The latest commit is the likeliest, and is judged alone.
        for start, end in pairwise([0, *range(1, len(entries), _BATCH_COMMITS), len(entries)]):
            batch = entries[start:end]
            self._judge([version for entry in batch for version in (*entry.before, *entry.after)])
            yield from batch

    def _judge(self, versions: list[Version]) -> None:
        anchor = self._anchor
        assert anchor.file
        pending = [version for version in dict.fromkeys(versions) if version not in self._judged]
        blobs = self.blobs([version.blob for version in pending])
        self._judged |= dict.fromkeys(pending)
        held_files = {anchor.file.digest} if anchor.symbol else self._held
        undecided = {}
        for version in pending:
            data = blobs.get(version.blob)
            if data is not None and not held_files.isdisjoint(digests_with_any_line_ends(data)):
                self._judged[version] = data
            elif data and anchor.symbol and self._may_hold(decode(data)):
                undecided[version] = data
        for version, symbol in self._symbols(undecided).items():
            if digest_of(symbol.code) in self._held:
                self._judged[version] = undecided[version]

    def _symbols(self, contents: dict[Version, bytes]) -> dict[Version, SymbolCode]:
        """The anchor's symbol, in those of these versions that have it."""
        # The parser takes the language from the end of each name.
        by_name = {f"{version.blob}/{version.path}": version for version in contents}
        texts = {name: decode(contents[version]) for name, version in by_name.items()}
        found = {}
        for name, facts in parsing.parse_in_subprocess(texts).facts.items():
            named = [each for each in facts.definitions if each.symbol == self._anchor.symbol]
            for symbol in code_of(named, texts[name], only_signature=self._anchor.origin == "trigger"):
                found[by_name[name]] = symbol
        return found

    def _may_hold(self, text: str) -> bool:
        """A test that spares most versions the parser."""
        anchor = self._anchor
        assert anchor.definition
        if anchor.short_symbol not in text:
            return False
        has_sample = anchor.origin != "trigger" and len(self._held) == 1
        return not has_sample or line_hashes(text.encode()).issuperset(anchor.definition.sample)


def digests_with_any_line_ends(data: bytes) -> list[str]:
    """The digests that a file may have in a working copy, since git can convert its line ends."""
    with_lf = data.replace(b"\r\n", b"\n")
    return [digest_of(data), digest_of(with_lf), digest_of(with_lf.replace(b"\n", b"\r\n"))]
