"""Why an anchor is stale: the commit that made it so, and a short diff that holds no secret."""

import difflib
import os
import time
from pathlib import Path
from typing import NamedTuple

from ...pipeline.text import clip_line, counted, decode, printable, split_lines
from ...pipeline.workspace import Git, GitError, check_not_withheld, holds_private_key
from ..secrets import HIDDEN, redacted, secrets_in
from .history import Baseline, Commit, History
from .inspection import AnchorStatus, Inspection

# For all the anchors of one request.
_SECONDS = 8
_CONTEXT_LINES = 2
_MOST_DIFF_LINES = 30
_LONGEST_LINE = 160
_LONGEST_SUBJECT = 80
_LONGEST_AUTHOR = 40
# Comparing takes quadratic time, so only this many lines from the first difference on are compared.
_MOST_COMPARED_LINES = 1_500
# What marks a value as a secret may stand so many lines away from it.
_SECRET_CONTEXT_LINES = 8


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
        self._inspection = inspection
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
        history = History(git, status.anchor, paths, self._deadline)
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

        old, new = _Excerpt.of(old_text), _Excerpt.of(new_text)
        if baseline.symbol and status.change != "unknown":
            old = old.within(baseline.symbol.spans)
            symbol = None if status.change == "deleted" else self._inspection.symbol_code(status.anchor, status.path)
            new = new.within(symbol.spans if symbol else [])
        if old.shown == new.shown:
            return "", "Its code is the same." if baseline.symbol else "Only its line ends or encoding differ."
        return _unified_diff(old, new), ""


def _without_baseline(history: History, head: str) -> str:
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


class _Excerpt(NamedTuple):
    """Some of a file's lines."""

    lines: list[str]
    # Positions in `lines`.
    positions: list[int]

    @classmethod
    def of(cls, text: str) -> "_Excerpt":
        lines = split_lines(text) if text else []
        return cls(lines, list(range(len(lines))))

    def within(self, spans: list[tuple[int, int]]) -> "_Excerpt":
        positions = [each for first, last in spans for each in range(first - 1, min(last, len(self.lines)))]
        return self._replace(positions=positions)

    @property
    def shown(self) -> list[str]:
        return [self.lines[position] for position in self.positions]

    def range_of(self, start: int, end: int) -> str:
        """Part of the excerpt, as a hunk's header gives it."""
        return f"{self.positions[start] + 1 if start < end else 0},{end - start}"

    def surroundings(self, index: int) -> list[str]:
        """One of the excerpt's lines, in the middle of as many of the file's lines before and after it."""
        middle = self.positions[index]
        around = range(middle - _SECRET_CONTEXT_LINES, middle + _SECRET_CONTEXT_LINES + 1)
        return [self.lines[each][:2_000] if 0 <= each < len(self.lines) else "" for each in around]


def _unified_diff(old: _Excerpt, new: _Excerpt) -> str:
    """The first lines of the diff, without secrets."""
    old_lines, new_lines = old.shown, new.shown
    skipped = max(0, len(os.path.commonprefix([old_lines, new_lines])) - _CONTEXT_LINES)  # pyright: ignore
    old = old._replace(positions=old.positions[skipped : skipped + _MOST_COMPARED_LINES])
    new = new._replace(positions=new.positions[skipped : skipped + _MOST_COMPARED_LINES])
    is_partial = max(len(old_lines), len(new_lines)) > skipped + _MOST_COMPARED_LINES

    # Each row is a header alone, or a line's mark, its side and its place there.
    rows: list[tuple[str, _Excerpt | None, int]] = []
    for hunk in difflib.SequenceMatcher(None, old.shown, new.shown).get_grouped_opcodes(_CONTEXT_LINES):
        old_end, new_end = hunk[-1][2], hunk[-1][4]
        if is_partial and rows and _MOST_COMPARED_LINES in (old_end, new_end):
            break  # This difference may come only from where the two sides were cut.
        rows.append((f"@@ -{old.range_of(hunk[0][1], old_end)} +{new.range_of(hunk[0][3], new_end)} @@", None, 0))
        for change, old_from, old_to, new_from, new_to in hunk:
            if change == "equal":
                rows += [(" ", new, index) for index in range(new_from, new_to)]
            else:
                rows += [("-", old, index) for index in range(old_from, old_to)]
                rows += [("+", new, index) for index in range(new_from, new_to)]

    shown = [(mark, side.surroundings(index) if side else []) for mark, side, index in rows[:_MOST_DIFF_LINES]]
    known = list(dict.fromkeys(secret for _, around in shown for secret in secrets_in("\n".join(around))))
    lines = [mark + _safe_line(around, known) if around else mark for mark, around in shown]
    if is_partial:
        lines.append("… (the file is long, and its later lines may differ too)")
    elif len(rows) > len(shown):
        lines.append(f"… ({counted(len(rows) - len(shown), 'more line')})")
    return "\n".join(lines)


def _safe_line(surroundings: list[str], known_secrets: list[str]) -> str:
    """The middle one of the lines, redacted and short."""
    lines = redacted("\n".join(surroundings), known_secrets).split("\n")
    if len(lines) != len(surroundings):  # A secret spans lines, so which is which is lost.
        return HIDDEN
    return clip_line(printable(lines[_SECRET_CONTEXT_LINES]), _LONGEST_LINE)
