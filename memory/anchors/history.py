"""Finding in git the code that an anchor was made for, and the commit that changed it.

An anchor names no commit: it may be made on uncommitted code, and outlives a rebase. So the version is known by its
fingerprint, which works alike in every clone.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...pipeline import parsing
from ...pipeline.text import decode
from ...pipeline.workspace import Git, GitError
from .anchor import Anchor, digest_of, line_hashes
from .checkout import SLACK_SECONDS
from .content import LARGEST_READ_BYTES, SymbolCode, code_of

_MOST_COMMITS = 200
# The versions of so many commits are read and parsed at a time.
_BATCH_COMMITS = 10
_LOG_OPTIONS = ("-z", "--raw", "--no-abbrev", "--no-renames", "--no-follow", "--no-color", "--encoding=UTF-8")
_LOG_FORMAT = "--format=%H%x00%P%x00%ct%x00%aN%x00%s"


class Commit(NamedTuple):
    """A commit. Its author and subject are the repository's text, and untrusted."""

    hash: str
    at: float
    author: str
    subject: str


class Version(NamedTuple):
    """A file as some commit had it."""

    path: str
    blob: str


class _LogEntry(NamedTuple):
    commit: Commit
    parents: list[str]
    # Those of the files that it changed, as they were before and after it.
    before: list[Version]
    after: list[Version]


class Baseline(NamedTuple):
    """The latest version of the code for which an anchor held."""

    # The commit that has this version.
    revision: str
    path: str
    data: bytes
    # None for an anchor on a whole file.
    symbol: SymbolCode | None
    # The commit that ended it. None if HEAD still has it, or if only another branch does.
    ended_by: Commit | None = None
    # How many commits have changed the file after that one.
    later_commits: int = 0


class History:
    """The past of one anchor's file. Each method raises GitError if git fails, or once the deadline has passed."""

    def __init__(self, git: Git, anchor: Anchor, paths: Iterable[str], deadline: float) -> None:
        """`paths` are the names that the file has had. `deadline` is a time of `time.monotonic`."""
        assert anchor.subject
        self._git = git
        self._anchor = anchor
        self._held = {anchor.subject.digest, *anchor.also_held}
        self._paths = list(dict.fromkeys(paths))
        self._deadline = deadline
        # For each version that was read: its bytes and its symbol if the anchor holds for it, and else None.
        self._judged: dict[Version, tuple[bytes, SymbolCode | None] | None] = {}

    def baseline(self, head: str) -> Baseline | None:
        """Look in HEAD, then in its history, then on other branches. None if the version is in none of them."""
        if found := self._first_held(self._versions_at(head, self._paths), head):
            return found
        # In a large repository, only a search that is limited in time is quick.
        recently = f"--since={max(0, int(self._anchor.checked - SLACK_SECONDS))} +0000"
        # A merge is blamed only if no commit within it can be.
        for revisions in ([recently, head], [head], ["--first-parent", "-m", head]):
            later_commits = 0
            for entry in self._read_ahead(self._log(*revisions)):
                found = self._first_held(entry.before, f"{entry.commit.hash}^")
                if found and not self._first_held(entry.after, entry.commit.hash):
                    return found._replace(ended_by=entry.commit, later_commits=later_commits)
                later_commits += bool(entry.before or entry.after)
        for entry in self._read_ahead(self._log("--branches", "--remotes", "--tags", f"^{head}")):
            if found := self._first_held(entry.after, entry.commit.hash):
                return found
        return None

    def latest_commit_since_anchoring(self, head: str) -> Commit | None:
        """The last commit that changed the file, if it was made after the anchor."""
        entries = self._log(f"--since={int(self._anchor.checked)} +0000", head)
        # The oldest commit of a shallow clone only seems to add every file.
        return next((entry.commit for entry in entries if entry.parents), None)

    def commit_at_anchoring(self, revision: str) -> str:
        """The latest commit up to `revision` that is no younger than the anchor. Empty if there is none."""
        before = f"--before={int(self._anchor.checked)} +0000"
        return self._output("rev-list", "-1", before, revision, "--").strip()

    def is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository").strip() == "true"

    def text_at(self, revision: str, path: str) -> str:
        """The text of any file in a commit. Empty if it was not there."""
        blobs = self._blobs([version.blob for version in self._versions_at(revision, [path])])
        return decode(next(iter(blobs.values()), b""))

    # Judging versions

    def _first_held(self, versions: list[Version], revision: str) -> Baseline | None:
        self._judge(versions)
        for version in versions:
            if held := self._judged[version]:
                return Baseline(revision, version.path, *held)
        return None

    def _read_ahead(self, entries: list[_LogEntry]) -> Iterator[_LogEntry]:
        """The entries, with their versions judged a batch at a time, since each reading starts processes."""
        for start in range(0, len(entries), _BATCH_COMMITS):
            batch = entries[start : start + _BATCH_COMMITS]
            self._judge([version for entry in batch for version in (*entry.before, *entry.after)])
            yield from batch

    def _judge(self, versions: list[Version]) -> None:
        pending = [version for version in dict.fromkeys(versions) if version not in self._judged]
        blobs = self._blobs([version.blob for version in pending])
        contents = {version: blobs[version.blob] for version in pending if version.blob in blobs}
        self._judged |= dict.fromkeys(pending)
        if not self._anchor.symbol:
            for version, data in contents.items():
                if not self._held.isdisjoint(digests_with_any_line_ends(data)):
                    self._judged[version] = data, None
            return

        texts = {version: text for version, data in contents.items() if self._may_hold(text := decode(data))}
        # The parser takes the language from the end of each name.
        parsed = parsing.parse_in_subprocess({f"{each.blob}/{each.path}": text for each, text in texts.items()})
        for version, text in texts.items():
            facts = parsed.facts.get(f"{version.blob}/{version.path}")
            named = [each for each in facts.definitions if each.symbol == self._anchor.symbol] if facts else []
            for symbol in code_of(named, text, only_signature=self._anchor.origin == "trigger"):
                if digest_of(symbol.code) in self._held:
                    self._judged[version] = contents[version], symbol

    def _may_hold(self, text: str) -> bool:
        """A test that spares most versions the parser."""
        anchor = self._anchor
        assert anchor.definition
        if anchor.short_symbol not in text:
            return False
        has_sample = anchor.origin != "trigger" and len(self._held) == 1
        return not has_sample or line_hashes(text.encode()).issuperset(anchor.definition.sample)

    # Reading git

    def _log(self, *revisions: str) -> list[_LogEntry]:
        """The commits that changed the file, newest first."""
        pathspecs = [f":(literal){path}" for path in self._paths]
        options = (*_LOG_OPTIONS, _LOG_FORMAT, "--root", f"-n{_MOST_COMMITS}")
        fields = iter(self._output("log", *options, *revisions, "--", *pathspecs).split("\0"))
        entries: list[_LogEntry] = []
        for field in map(str.strip, fields):
            if field.startswith(":"):
                path = next(fields)
                if not field.startswith("::") and path in self._paths:  # Two colons open a merge's combined form.
                    old_mode, new_mode, old_blob, new_blob, _ = field[1:].split()
                    if _is_file(old_mode):
                        entries[-1].before.append(Version(path, old_blob))
                    if _is_file(new_mode):
                        entries[-1].after.append(Version(path, new_blob))
            elif field:
                parents, at, author, subject = (next(fields, "") for _ in range(4))
                commit = Commit(field, float(at) if at.isdecimal() and len(at) < 12 else 0, author, subject)
                entries.append(_LogEntry(commit, parents.split(), before=[], after=[]))
        return entries

    def _versions_at(self, revision: str, paths: Sequence[str]) -> list[Version]:
        listed = self._output("ls-tree", "-z", revision, "--", *(f":(literal){path}" for path in paths))
        versions = []
        for entry in filter(None, listed.split("\0")):
            details, _, path = entry.partition("\t")
            mode, _, blob = details.split()
            if _is_file(mode):
                versions.append(Version(path, blob))
        return versions

    def _blobs(self, names: list[str]) -> dict[str, bytes]:
        """The content of each of these blobs that is here and not too large."""
        if not names:
            return {}
        listed = self._output("cat-file", "--batch-check", stdin="\n".join(dict.fromkeys(names)))
        present = [line.split() for line in listed.splitlines() if not line.endswith(" missing")]
        sizes = {name: int(size) for name, _, size in present if int(size) <= LARGEST_READ_BYTES}
        output = os.fsencode(self._output("cat-file", "--batch", stdin="\n".join(sizes)))
        blobs = {}
        end = 0
        for name, size in sizes.items():
            start = output.index(b"\n", end) + 1
            blobs[name] = output[start : start + size]
            end = start + size + 1
        return blobs

    def _output(self, command: str, *arguments: str, stdin: str = "") -> str:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise GitError("there was no time left to ask git")
        try:
            return self._git.output(command, *arguments, stdin=stdin, seconds=seconds)
        except UnicodeError:  # Only on Windows, for a file that is not in UTF-8.
            raise GitError(f"the output of git {command} is not text") from None


def digests_with_any_line_ends(data: bytes) -> list[str]:
    """The digests that a file may have in a working copy, since git can convert its line ends."""
    with_lf = data.replace(b"\r\n", b"\n")
    return [digest_of(data), digest_of(with_lf), digest_of(with_lf.replace(b"\n", b"\r\n"))]


def _is_file(mode: str) -> bool:
    """Whether git's mode is that of a regular file: not of a link, a folder, or nothing."""
    return mode.startswith("100")
