"""The block that tells an agent about Vectr. Every conversation pays for it, so it is short."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ...pipeline.workspace import Files
from ..output import notify
from .user_file import UserFile

_START, _END = "<!-- vectr-start -->", "<!-- vectr-end -->"
_BLOCK = re.compile(rf"^{_START}[ \t]*\r?\n((?:(?!{_START}).)*?)^{_END}[ \t]*(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)

# A line between the markers is ours only if it stands here, so a line that is reworded must stay listed.
_LINES = {
    "title": "## Vectr",
    "search": "- When you do not know where code is, vectr_search finds it by what it does, in one call.",
    "search first": "- Call vectr_search before grep or reading files: it returns whole functions.",
    "graph": "- vectr_locate finds a name, vectr_trace its callers, vectr_impact what a change touches.",
    "recall first": "- Begin with vectr_resume, and call vectr_recall before exploring: it may be known already.",
    "remember": "- Save what was hard to find out with vectr_remember, anchored to its path or path::Symbol. "
    "Use kind=directive for the user's standing rules, and kind=gotcha for traps.",
    "recall": "- Saved notes arrive when they apply; vectr_recall finds others. Check one marked [STALE], then "
    "anchor it again or supersede it.",
}
_STYLES = {
    "additive": ("search", "graph", "remember", "recall"),
    "directed": ("search first", "graph", "remember", "recall"),
    "memory-first": ("recall first", "remember", "recall", "search", "graph"),
    "memory-only": ("recall first", "remember", "recall"),
    "search-only": ("search first", "graph"),
}
# Vectr 1.12's block is long, and names its tools throughout.
_LEGACY_MENTIONS = 8


def guidance_lines(style: str) -> list[str]:
    return [_LINES[name] for name in ("title", *_STYLES[style])]


class GuidanceFile:
    """A file of instructions for agents, such as AGENTS.md."""

    def __init__(self, name: str, header: Sequence[str], files: Files, root: Path) -> None:
        """`header` is the lines with which we would create the file."""
        self.path = root / name
        self._header = header
        self._files = files
        self._root = root

    def add(self, style: str) -> bool:
        """Add our block or bring it up to date, and return whether the file changed."""
        file = UserFile(self._files, self.path)
        lines = guidance_lines(style)
        block = _BLOCK.search(file.text)
        if block is None:
            lead = [""] if file.text.strip() else self._header
            return file.save(file.with_lines([*lead, _START, *lines, _END]))
        inner = block[1].splitlines()
        if [line for line in inner if line in _LINES.values()] == lines:
            return False
        text = file.join([*lines, *self._users_lines(file, inner)])
        return file.save(file.text[: block.start(1)] + text + file.text[block.end(1) :])

    def remove(self) -> bool:
        """Remove our block, but not the user's lines in it, and return whether the file changed."""
        file = UserFile(self._files, self.path)
        block = _BLOCK.search(file.text)
        if block is None:
            return False
        kept = file.join(self._users_lines(file, block[1].splitlines()))
        before = file.text[: block.start()]
        if not kept and before.endswith(file.newline * 2):
            before = before.removesuffix(file.newline)
        return file.save_or_delete(before + kept + file.text[block.end() :], "".join(self._header))

    def imports(self, other: str) -> bool:
        """Whether a line `@FILE` brings the other file in. False if this one cannot be read."""
        try:
            lines = UserFile(self._files, self.path).text.split("\n")
        except (ValueError, OSError):
            return False
        return any(line.startswith((f"@{other}", f"@./{other}")) for line in lines)

    def _users_lines(self, file: UserFile, inner: list[str]) -> list[str]:
        """The lines in the block that are not ours.

        In Vectr 1.12's block they cannot be told from ours, so none is kept, and the file is backed up.
        """
        others = [line for line in inner if line not in _LINES.values()]
        if len(others) < len(inner) or "".join(others).count("vectr_") < _LEGACY_MENTIONS:
            return others
        self._back_up(file)
        return []

    def _back_up(self, file: UserFile) -> None:
        first = self._root / ".vectr" / f"{file.path.name}.before"
        names = itertools.chain([first], (Path(f"{first}-{number}") for number in itertools.count(2)))
        # An earlier copy stays. A link is no copy: writing refuses it, and names it.
        copy = next(name for name in names if os.path.islink(name) or not os.path.exists(name))
        file.files.write_own(copy, file.data)
        notify(f"Vectr 1.12's guidance is gone from {file.path.name}. The file as it was is kept as {copy}.")
