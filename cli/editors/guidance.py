"""The block that tells an agent about Vectr. Every conversation pays for it, so it is short."""

import re
from pathlib import Path

from ...pipeline.workspace.state import write_atomically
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


def add_guidance(path: Path, style: str, former_copy: Path) -> bool:
    """Vectr 1.12's block is replaced, and the file as it was is kept as `former_copy`."""
    file, lines = UserFile(path), guidance_lines(style)
    if (block := _BLOCK.search(file.text)) is None:
        lead = [""] if file.text.strip() else _RULE_HEAD if path.suffix == ".mdc" else []
        return file.save(file.with_lines([*lead, _START, *lines, _END]))
    inner = block[1].splitlines()
    if [line for line in inner if line in _LINES.values()] == lines:
        return False
    text = "".join(line + file.newline for line in [*lines, *_foreign(path, inner, former_copy)])
    return file.save(file.text[: block.start(1)] + text + file.text[block.end(1) :])


def remove_guidance(path: Path, former_copy: Path) -> bool:
    file = UserFile(path)
    if (block := _BLOCK.search(file.text)) is None:
        return False
    kept = "".join(line + file.newline for line in _foreign(path, block[1].splitlines(), former_copy))
    before = file.text[: block.start()]
    if not kept and before.endswith(2 * file.newline):
        before = before.removesuffix(file.newline)
    return file.save_rest(before + kept + file.text[block.end() :], "".join(_RULE_HEAD))


def _foreign(path: Path, inner: list[str], former_copy: Path) -> list[str]:
    foreign = [line for line in inner if line not in _LINES.values()]
    if len(foreign) < len(inner) or "".join(foreign).count("vectr_") < _FORMER_MENTIONS:
        return foreign
    former_copy.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(former_copy, path.read_bytes())
    return []
