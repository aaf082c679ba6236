"""Why an anchor is stale: the commit that made it so, and a short diff that holds no secret."""

import json
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...pipeline.text import counted, decode, printable
from ...pipeline.workspace import Git, GitError, check_not_withheld, holds_private_key
from ..secrets import redacted
from .anchor import Anchor
from .content import FOLDER_DIGEST, DiskContent
from .diff import DiffSide, unified_diff
from .file_log import Commit
from .history import AnchorHistory, Baseline
from .inspection import AnchorStatus, Inspection

# For all the anchors of one request.
_SECONDS = 8
_LONGEST_SUBJECT = 80
_LONGEST_AUTHOR = 40
_MOST_KEPT_CAUSES = 1_000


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


# The causes that were traced to a commit, by all that they depend on. The dashboard asks for them again and again.
_traced: dict[object, StaleCause] = {}


class CauseFinder:
    """Asks git why anchors are stale. It has a few seconds for all of them, so make one for each request."""

    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        self._checkout = inspection.checkout
        self._git = Git(self._checkout.repository.root)
        self._deadline = time.monotonic() + _SECONDS

    def cause(self, status: AnchorStatus) -> StaleCause:
        """The cause of a stale status."""
        try:
            return self._find(status)
        except GitError as error:
            if time.monotonic() >= self._deadline:
                return StaleCause(status, "There was no time to find the commit and the diff.")
            return StaleCause(status, f"The commit is unknown, since {printable(str(error))[:200]}")

    def _find(self, status: AnchorStatus) -> StaleCause:
        if status.change == "unverified":
            return StaleCause(status, "There is no earlier code to compare it with.")
        if not self._checkout.repository.git_folder or status.anchor.path.startswith("../"):
            return StaleCause(status, "It is not in this repository's git, so there is no commit and no diff.")
        if self._head is None:
            return StaleCause(status, "Nothing is committed yet, so there is no diff.", is_uncommitted=True)

        content = self._checkout.content(self._checkout.absolute(status.path))
        is_withheld = self._is_withheld(status.anchor.path) or self._is_withheld(status.path)
        key = self._checkout.repository.root, self._head, status, content and content.digest, is_withheld
        if cached := _traced.get(key):
            return cached

        # A symbol that has moved holds in its new file too, which would hide the commit that moved it.
        paths = [status.anchor.path] if status.change == "moved" else [status.anchor.path, status.path]
        history = AnchorHistory(self._git, status.anchor, paths, self._deadline)
        baseline = history.baseline(self._head)
        if baseline is None:  # That is not kept, since a fetch may bring it.
            return StaleCause(status, _without_baseline(status.anchor, history, self._head))
        if is_withheld:
            diff, remark = "", "No diff is shown, since the file may hold secrets or is excluded."
        else:
            diff, remark = self._diff(status, history, baseline, content)

        commit = baseline.ended_by and _shown(baseline.ended_by)
        is_uncommitted = baseline.revision == self._head
        if commit:
            is_gone = status.change in ("deleted", "renamed", "moved")
            if is_gone and history.is_still_there_after(commit):
                explanation = f"That came later; it was first changed by {_described(commit)}."
            else:
                explanation = f"By {_described(commit)}."
            if baseline.later_commits:
                explanation += f" The file has had {counted(baseline.later_commits, 'more commit')} since."
            is_comparable = content is None or content.is_readable
            if is_comparable and history.has_uncommitted_changes(self._head, status.path, content and content.digest):
                explanation += " The file has uncommitted changes too."
        elif is_uncommitted:
            explanation = "The change is not committed."
        else:
            explanation = f"The note holds for commit {baseline.revision[:8]}, which is not in this checkout's history."
        if len(_traced) >= _MOST_KEPT_CAUSES:
            _traced.clear()
        cause = _traced[key] = StaleCause(status, f"{explanation} {remark}".strip(), commit, is_uncommitted, diff)
        return cause

    @cached_property
    def _head(self) -> str | None:
        return self._git.commit_named("HEAD")

    def _is_withheld(self, path: str) -> bool:
        try:
            check_not_withheld(self._checkout.files, Path(self._checkout.absolute(path)))
        except (OSError, ValueError):  # An imported anchor may have any text for a path.
            return True
        return False

    def _diff(
        self, status: AnchorStatus, history: AnchorHistory, baseline: Baseline, content: DiskContent | None
    ) -> tuple[str, str]:
        """The diff, or else a remark on why there is none."""
        old_text = decode(baseline.data)
        new_text = decode(content.data()) if content else ""
        if holds_private_key(old_text) or holds_private_key(new_text):
            return "", "No diff is shown, since the file holds a private key."
        if "\0" in old_text or "\0" in new_text or (content and not content.is_readable):
            return "", "No diff is shown, since the file is too large or is not text."

        old, new = DiffSide.of(old_text), DiffSide.of(new_text)
        former_symbol = None if status.change == "unknown" else history.symbol_in(baseline)
        if former_symbol:
            old = old.within(former_symbol.spans)
            symbol = None if status.change == "deleted" else self.inspection.symbol_code(status.followed, status.path)
            new = new.within(symbol.spans if symbol else [])
        if old.shown == new.shown:
            return "", "Its code is the same." if former_symbol else "Only its line ends or encoding differ."
        return unified_diff(old, new), ""


def _without_baseline(anchor: Anchor, history: AnchorHistory, head: str) -> str:
    """What can be said when git does not have the code for which the note held."""
    if anchor.file and anchor.file.digest == FOLDER_DIGEST:
        explanation = "A folder has no diff."
    elif history.is_shallow():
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
    # As a string, the subject cannot close its quotation and go on in our voice.
    return f"commit {commit.hash[:8]} {json.dumps(commit.subject, ensure_ascii=False)} ({commit.author}, {day})"
