"""Letting git see the shared notes, and nothing else that Vectr keeps beside them."""

import codecs
import io
from pathlib import Path

from ...pipeline.workspace import GITIGNORE, Files, Git, GitError
from ..location import SHARED_NOTES

# The file ignores itself too, so it is never committed, and never in the way of a pull.
_OWN_FILE = f".vectr/{GITIGNORE}"
_OWN_RULES = """\
# Vectr's own files stay out of git, but for the shared notes.
*
!/notes/
!/notes/**/
!/notes/**/*.md
"""
# Git does not look into an ignored folder, so only a rule above it can undo that.
_ROOT_RULES = """\
# Vectr's shared notes belong in git, and its other files do not.
!/.vectr/
/.vectr/*
!/.vectr/notes/
"""


def show_to_git(root: Path, paths: list[str]) -> list[str]:
    """See to it that git ignores none of these files. Returns what the user should be told."""
    git = Git(root)
    remarks = []
    try:
        try:
            # A tracked one is the project's, and is changed only if it hides the notes.
            if not git.is_tracked(_OWN_FILE) or git.ignored(paths):
                _insert(root, _OWN_FILE, _OWN_RULES, after_line=None)
            sources = [(Path(file), line) for file, line, _ in _ignoring_rules(git, paths).values()]
            is_ignored_from_above = any(not file.is_relative_to(root / ".vectr") for file, _ in sources)
            # As early as it can stand: two authors who add it then merge cleanly, whatever else they append.
            position = max((line for file, line in sources if file == root / GITIGNORE), default=0)
            if is_ignored_from_above and _insert(root, GITIGNORE, _ROOT_RULES, position):
                remarks.append(
                    f"Git ignored .vectr, so {GITIGNORE} now has an exception for its notes. Commit that too."
                )
        except OSError as error:
            remarks.append(f"Warning: git's ignore rules could not be changed: {error.filename}: {error.strerror}.")
        for path, (file, line, rule) in _ignoring_rules(git, paths).items():
            remarks.append(
                f"Warning: git ignores {path}, by `{rule}` in {file}:{line}. Change that, or use `git add -f`."
            )
    except GitError as error:
        remarks.append(f"Warning: whether git sees {SHARED_NOTES} is unknown, since {error}")
    return remarks


def _ignoring_rules(git: Git, paths: list[str]) -> dict[str, tuple[str, int, str]]:
    """For each of the paths that git ignores, the file, line and text of the rule."""
    return {path: rule for path in sorted(git.ignored(paths)) if (rule := git.ignoring_rule(path))}


def _insert(root: Path, name: str, rules: str, after_line: int | None) -> bool:
    """Add the rules to an ignore file that lacks them, after a line or else at its end. Returns whether it changed."""
    files = Files(root)
    data = files.read_if_present(root / name)
    line_end = b"\r\n" if b"\r\n" in data else b"\n"
    block = rules.encode().replace(b"\n", line_end)
    if block in data or b"\0" in data:  # Git reads no UTF-16, and our lines would spoil it for an editor too.
        return False
    text = data.removeprefix(codecs.BOM_UTF8)
    before = b"".join(io.BytesIO(text).readlines()[:after_line])
    separator = line_end if before and not before.endswith(b"\n") else b""
    files.write_own(root / name, data.removesuffix(text) + before + separator + block + text[len(before) :])
    return True
