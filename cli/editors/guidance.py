"""The block that tells an agent about Vectr. Every conversation pays for it, so it is short."""

import itertools
import os
import re
from pathlib import Path

from ..output import notify
from .user_file import UserFile

_START, _END = "<!-- vectr-start -->", "<!-- vectr-end -->"
_BLOCK = re.compile(rf"^{_START}[ \t]*\r?\n((?:(?!{_START}).)*?)^{_END}[ \t]*(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)
_RULE_HEAD = ["---", "description: Vectr's search and memory", "alwaysApply: true", "---"]
FILES = ("CLAUDE.md", "AGENTS.md", ".cursorrules", "GEMINI.md", ".github/copilot-instructions.md")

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
_FORMER_MENTIONS = 8


def guidance_lines(style: str) -> list[str]:
    return [_LINES[name] for name in ("title", *_STYLES[style])]


def add_guidance(file: UserFile, style: str, root: Path) -> bool:
    """Vectr 1.12's block is replaced, and a copy of the file as it was is kept in the root's `.vectr`."""
    lines = guidance_lines(style)
    if (block := _BLOCK.search(file.text)) is None:
        lead = [""] if file.text.strip() else _RULE_HEAD if file.path.suffix == ".mdc" else []
        return file.save(file.with_lines([*lead, _START, *lines, _END]))
    inner = block[1].splitlines()
    if [line for line in inner if line in _LINES.values()] == lines:
        return False
    text = "".join(line + file.newline for line in [*lines, *_foreign(file, inner, root)])
    return file.save(file.text[: block.start(1)] + text + file.text[block.end(1) :])


def remove_guidance(file: UserFile, root: Path) -> bool:
    if (block := _BLOCK.search(file.text)) is None:
        return False
    kept = "".join(line + file.newline for line in _foreign(file, block[1].splitlines(), root))
    before = file.text[: block.start()]
    if not kept and before.endswith(2 * file.newline):
        before = before.removesuffix(file.newline)
    return file.save_rest(before + kept + file.text[block.end() :], "".join(_RULE_HEAD))


def _foreign(file: UserFile, inner: list[str], root: Path) -> list[str]:
    foreign = [line for line in inner if line not in _LINES.values()]
    if len(foreign) < len(inner) or "".join(foreign).count("vectr_") < _FORMER_MENTIONS:
        return foreign
    copy = root / ".vectr" / f"{file.path.name}.before"
    names = itertools.chain([copy], (Path(f"{copy}-{number}") for number in itertools.count(2)))
    # An earlier copy stays. A link is no copy: writing refuses it, and names it.
    copy = next(name for name in names if os.path.islink(name) or not os.path.exists(name))
    file.files.write_own(copy, file.data)
    notify(f"Vectr 1.12's guidance is gone from {file.path.name}. The file as it was is kept as {copy}.")
    return []
