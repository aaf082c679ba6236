"""Letting git see the shared notes, and nothing else that Vectr keeps beside them."""

from pathlib import Path

from ...pipeline.workspace import GITIGNORE, Files, Git, GitError
from ..location import SHARED_NOTES

# It ignores itself too, so it is never committed, and never in the way of a pull.
_OWN_RULES = ["# Vectr's own files stay out of git, but for the shared notes.", "*", "!/notes/", "!/notes/**/"]
_OWN_RULES += ["!/notes/**/*.md"]
# Git does not look into an ignored folder, so only a rule above it can undo that.
_ROOT_RULES = ["# Vectr's shared notes belong in git, and its other files do not.", "!/.vectr/", "/.vectr/*"]
_ROOT_RULES += [f"!/{SHARED_NOTES}/"]


def show_to_git(root: Path, paths: list[str]) -> list[str]:
    """See to it that git ignores none of these files. Returns what the user should be told."""
    git = Git(root)
    files = Files(root)
    remarks = []
    try:
        own_rules = (root / SHARED_NOTES).with_name(GITIGNORE)
        if not git.is_tracked(own_rules.relative_to(root).as_posix()) or git.ignored(paths):
            _append(files, own_rules, _OWN_RULES)
        if git.ignored(paths) and _append(files, root / GITIGNORE, _ROOT_RULES):
            remarks.append(f"Git ignored .vectr, so {GITIGNORE} now has an exception for its notes. Commit that too.")
    except GitError as error:
        return [f"Warning: whether git sees {SHARED_NOTES} is unknown, since {error}"]
    except OSError as error:
        remarks.append(f"Warning: git's ignore rules could not be changed: {error.filename}: {error.strerror}.")
    return remarks + _warnings(git, paths)


def _warnings(git: Git, paths: list[str]) -> list[str]:
    try:
        rules = {path: git.ignoring_rule(path) for path in sorted(git.ignored(paths))}
    except GitError as error:
        return [f"Warning: whether git sees {SHARED_NOTES} is unknown, since {error}"]
    return [
        f"Warning: git ignores {path}, by `{rule[2]}` in {rule[0]}:{rule[1]}. Change that, or use `git add -f`."
        for path, rule in rules.items()
        if rule
    ]


def _append(files: Files, path: Path, rules: list[str]) -> bool:
    """Add the rules at the end of an ignore file, unless it has them. Returns whether it changed."""
    data = files.read_if_present(path)
    line_end = b"\r\n" if b"\r\n" in data else b"\n"
    block = b"".join(rule.encode() + line_end for rule in rules)
    if block in data or b"\0" in data:  # Git reads no UTF-16, and our lines would spoil it for an editor too.
        return False
    separator = line_end if data and not data.endswith(b"\n") else b""
    files.write_own(path, data + separator + block)
    return True
