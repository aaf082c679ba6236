"""Reading a file's commits and earlier versions from git, within a deadline."""

import os
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...pipeline.text import decode
from ...pipeline.workspace import Git, GitError
from .content import LARGEST_READ_BYTES

_MOST_COMMITS = 200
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


class LogEntry(NamedTuple):
    commit: Commit
    parents: list[str]
    # Those of the files that it changed, as they were before and after it.
    before: list[Version]
    after: list[Version]


class FileLog:
    """The past of one file. Each method raises GitError if git fails, or once the deadline has passed."""

    def __init__(self, git: Git, paths: Iterable[str], deadline: float) -> None:
        """`paths` are the names that the file has had. `deadline` is a time of `time.monotonic`."""
        self._git = git
        self._paths = list(dict.fromkeys(paths))
        self._deadline = deadline

    def texts(self) -> list[str]:
        """The file's latest versions, on any branch."""
        names = [version.blob for entry in self.log("--all") for version in entry.after]
        return [decode(data) for data in self.blobs(names).values()]

    def is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository").strip() == "true"

    def text_at(self, revision: str, path: str) -> str:
        """The text of any file in a commit. Empty if it was not there."""
        blobs = self.blobs([version.blob for version in self.versions_at(revision, [path])])
        return decode(next(iter(blobs.values()), b""))

    def log(self, *revisions: str) -> list[LogEntry]:
        """The commits that changed the file, newest first."""
        pathspecs = [f":(literal){path}" for path in self._paths]
        options = (*_LOG_OPTIONS, _LOG_FORMAT, "--root", f"-n{_MOST_COMMITS}")
        fields = iter(self._output("log", *options, *revisions, "--", *pathspecs).split("\0"))
        entries: list[LogEntry] = []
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
                entries.append(LogEntry(commit, parents.split(), before=[], after=[]))
        return entries

    def versions_at(self, revision: str, paths: Sequence[str]) -> list[Version]:
        listed = self._output("ls-tree", "-z", revision, "--", *(f":(literal){path}" for path in paths))
        versions = []
        for entry in filter(None, listed.split("\0")):
            details, _, path = entry.partition("\t")
            mode, _, blob = details.split()
            if _is_file(mode):
                versions.append(Version(path, blob))
        return versions

    def blobs(self, names: list[str]) -> dict[str, bytes]:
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


def _is_file(mode: str) -> bool:
    """Whether git's mode is that of a regular file: not of a link, a folder, or nothing."""
    return mode.startswith("100")
