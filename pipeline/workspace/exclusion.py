"""Why a path is left out of the index. The listing decides; this finds the rule that it went by."""

import os
from pathlib import Path
from typing import NamedTuple

from .git import GitError, ignoring_rule, is_governed
from .ignore import GITIGNORE, VECTRIGNORE, Cited, IgnoreRules
from .listing import NEVER_LISTED, TOOL_CACHES, Listed, Listing, Verdict, listed_name
from .reading import read_file
from .roots import Workspace
from .skips import EXPLANATIONS, Skip

IGNORED = "ignored"


class Exclusion(NamedTuple):
    reason: str  # A Skip, or one of this file's own.
    explanation: str
    # The path itself, or the folder above it that is left out whole.
    applies_to: str
    cited: Cited | None = None


def exclusion_of(workspace: Workspace, index_path: str) -> Exclusion | None:
    """None for a file that counts, and for a folder that is looked into."""
    root, relative = workspace.split(index_path) or (workspace.root, index_path)
    listed = Listing(workspace, [index_path]).files
    if entry := listed.get(listed_name(index_path)):
        absolute, skip = workspace.absolute(index_path), entry.verdict
        if skip in (Verdict.READ, Verdict.VOUCHED):
            reading = read_file(absolute, index_path, skip == Verdict.VOUCHED)
            skip = reading and reading.skip
        return Exclusion(skip, EXPLANATIONS[Skip(skip)], absolute) if skip else None

    try:
        return _by_rules(workspace, root, relative, listed, asks_git=True)
    except GitError:  # The listing went by the .gitignore files too.
        return _by_rules(workspace, root, relative, listed, asks_git=False)


def _by_rules(
    workspace: Workspace, root: Path, relative: str, listed: dict[str, Listed], asks_git: bool
) -> Exclusion | None:
    ours, gitignore = IgnoreRules(VECTRIGNORE), IgnoreRules(GITIGNORE)
    is_in_git = asks_git and is_governed(root)
    folder, above = root, ""
    for name in filter(None, relative.split("/")):
        is_in_git = is_in_git or (asks_git and os.path.exists(folder / ".git"))
        ours, gitignore = (rules.inside(str(folder), above, []) for rules in (ours, gitignore))
        here = folder / name
        path = above + name + "/" * (os.path.isdir(here) and not os.path.islink(here))
        if name in NEVER_LISTED:
            return Exclusion("never_listed", "it belongs to version control or to Vectr itself", str(here))
        if entry := listed.get(listed_name(workspace.prefixes[root] + path)):
            return Exclusion(entry.verdict, EXPLANATIONS[Skip(entry.verdict)], str(here))
        if cited := ours.ignoring(path) or (_by_git(folder, name) if is_in_git else gitignore.ignoring(path)):
            return Exclusion(IGNORED, "an ignore rule matches", str(here), cited._replace(file=str(root / cited.file)))
        if name in TOOL_CACHES and not is_in_git:
            return Exclusion("tool_cache", "a tool's cache, in a folder that is no git repository", str(here))
        folder, above = here, path
    if os.path.isdir(folder):
        return None
    if os.path.lexists(folder):
        return Exclusion("unlisted", "git does not list it", str(folder))
    return Exclusion("missing", "there is no such file", str(folder))


def _by_git(folder: Path, name: str) -> Cited | None:
    found = ignoring_rule(folder, name)
    return found and Cited(*found)
