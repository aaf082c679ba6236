"""Why an anchor is stale: the commit that made it so, and a short diff that holds no secret."""

import time
from pathlib import Path
from typing import NamedTuple

from ...pipeline.text import clip_line, counted, decode, printable
from ...pipeline.workspace import Git, GitError, check_not_withheld, holds_private_key
from ..secrets import redacted
from .diff import DiffSide, unified_diff
from .file_log import Commit
from .history import AnchorHistory, Baseline
from .inspection import AnchorStatus, Inspection

# For all the anchors of one request.
_SECONDS = 8
_LONGEST_SUBJECT = 80
_LONGEST_AUTHOR = 40


class StaleCause(NamedTuple):
    """What is known of why one anchor is stale."""

    status: AnchorStatus
    # A sentence or two for the user: the commit, or else what can be said.
    explanation: str
    # The commit that made it stale, where that is certain.
    commit: Commit | None = None
    # Whether the anchor still holds for the last commit.
    is_uncommitted: bool = False
    # From the code for which the note held to the code as it is now, as hunks of a unified diff. It may be empty.
    diff: str = ""


class CauseFinder:
    """Asks git why anchors are stale. It has a few seconds for all of them, so make one for each request."""

    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        self._checkout = inspection.checkout
        self._deadline = time.monotonic() + _SECONDS
        self._found: dict[AnchorStatus, StaleCause] = {}

    def cause(self, status: AnchorStatus) -> StaleCause:
        """The cause of a stale status."""
        if status not in self._found:
            try:
                self._found[status] = self._find(status)
            except GitError as error:
                if time.monotonic() >= self._deadline:
                    return StaleCause(status, "There was no time to find the commit and the diff.")
                self._found[status] = StaleCause(status, f"The commit is unknown, since {clip_line(str(error), 200)}")
        return self._found[status]

    def _find(self, status: AnchorStatus) -> StaleCause:
        if status.change == "unverified":
            return StaleCause(status, "There is no earlier code to compare it with.")
        if not self._checkout.repository.git_folder or status.anchor.path.startswith("../"):
            return StaleCause(status, "It is not in this repository's git, so there is no commit and no diff.")
        if time.monotonic() >= self._deadline:
            raise GitError("there was no time left to ask git")
        git = Git(self._checkout.repository.root)
        head = git.commit_named("HEAD")
        if head is None:
            return StaleCause(status, "Nothing is committed yet, so there is no diff.", is_uncommitted=True)

        # A symbol that has moved holds in its new file too, which would hide the commit that moved it.
        paths = [status.anchor.path] if status.change == "moved" else [status.anchor.path, status.path]
        history = AnchorHistory(git, status.anchor, paths, self._deadline)
        baseline = history.baseline(head)
        if baseline is None:
            return StaleCause(status, _without_baseline(history, head))

        diff, remark = self._diff(status, baseline)
        commit = baseline.ended_by and _shown(baseline.ended_by)
        if commit:
            explanation = f"By {_described(commit)}."
            if baseline.later_commits:
                explanation += f" The file has had {counted(baseline.later_commits, 'more commit')} since."
        elif baseline.revision == head:
            explanation = "The change is not committed."
        else:
            explanation = f"The note holds for commit {baseline.revision[:8]}, which is not in this checkout's history."
        return StaleCause(status, f"{explanation} {remark}".strip(), commit, baseline.revision == head, diff)

    def _diff(self, status: AnchorStatus, baseline: Baseline) -> tuple[str, str]:
        """The diff, or else a remark on why there is none."""
        checkout = self._checkout
        content = checkout.content(checkout.absolute(status.path))
        old_text = decode(baseline.data)
        new_text = decode(content.data()) if content else ""
        try:
            for path in (baseline.path, status.path):
                check_not_withheld(checkout.files, Path(checkout.absolute(path)))
        except OSError:
            return "", "No diff is shown, since the file may hold secrets or is excluded."
        if holds_private_key(old_text) or holds_private_key(new_text):
            return "", "No diff is shown, since the file holds a private key."
        if "\0" in old_text or "\0" in new_text or (content and not content.is_readable):
            return "", "No diff is shown, since the file is too large or is not text."

        old, new = DiffSide.of(old_text), DiffSide.of(new_text)
        if baseline.symbol and status.change != "unknown":
            old = old.within(baseline.symbol.spans)
            symbol = None if status.change == "deleted" else self.inspection.symbol_code(status.followed, status.path)
            new = new.within(symbol.spans if symbol else [])
        if old.shown == new.shown:
            return "", "Its code is the same." if baseline.symbol else "Only its line ends or encoding differ."
        return unified_diff(old, new), ""


def _without_baseline(history: AnchorHistory, head: str) -> str:
    """What can be said when git does not have the code for which the note held."""
    if history.is_shallow():
        explanation = "This shallow clone lacks the code that the note was written for, so there is no diff."
    else:
        explanation = "The code that the note was written for was not found in a commit, so there is no diff."
    if latest := history.latest_commit_since_anchoring(head):
        explanation += f" The latest change to its path since is {_described(_shown(latest))}."
    return explanation


def _shown(commit: Commit) -> Commit:
    """The commit with its texts made short and safe."""

    def tidied(text: str, longest: int) -> str:
        line = " ".join(redacted(printable(text[:2_000])).split())
        return line if len(line) <= longest else f"{line[: longest - 1]}…"

    author, subject = tidied(commit.author, _LONGEST_AUTHOR), tidied(commit.subject, _LONGEST_SUBJECT)
    return commit._replace(author=author, subject=subject)


def _described(commit: Commit) -> str:
    day = time.strftime("%Y-%m-%d", time.gmtime(commit.at))
    return f'commit {commit.hash[:8]} "{commit.subject}" ({commit.author}, {day})'
