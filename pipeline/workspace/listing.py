"""Which files count: a walk of the roots under git's rules and .vectrignore."""

import os
import re
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from .files import VERSION_CONTROL_FOLDERS
from .git import GitError, Trackable, ignored_by_git, is_governed
from .ignore import GITIGNORE, VECTRIGNORE, IgnoreRules
from .reading import signature
from .roots import Workspace
from .skips import Skip, skip_by_name
from .text import printable

NEVER_LISTED = {*VERSION_CONTROL_FOLDERS, ".vectr"}
TOOL_CACHES = {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_PACKAGE_FOLDERS = {"node_modules", "bower_components", "site-packages"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_BAD_CHARACTER = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class Verdict(StrEnum):
    """What to do with a file that is not skipped."""

    READ = "read"
    VOUCHED = "vouched"  # Named by a `!` rule, so not judged by its content.
    GONE = "gone"


class Listed(NamedTuple):
    verdict: str  # A Verdict or a Skip.
    size: int = 0
    signature: str = ""


# The names to visit in a folder, each with its own scope. None stands for everything.
_Scope = dict[str, "_Scope"] | None


class _Rules(NamedTuple):
    ours: IgnoreRules
    gitignore: IgnoreRules
    trackable: Trackable | None


class Listing:
    """The files of a workspace by index path; with `only`, just those at or below the given paths."""

    def __init__(self, workspace: Workspace, only: Collection[str] | None = None) -> None:
        self.files: dict[str, Listed] = {}
        self.top_folders: list[str] = []
        self.problems: list[str] = []
        self._roots = {str(root) for root in workspace.roots}
        for root, self._prefix in workspace.prefixes.items():
            scope = None if only is None else _scope_of(only, self._prefix)
            if scope != {}:
                rules = _Rules(IgnoreRules(VECTRIGNORE), IgnoreRules(GITIGNORE), None)
                self._pending = [(str(root), "", scope, rules)]
                while self._pending:
                    self._visit(*self._pending.pop())

    def _visit(self, folder: str, relative: str, scope: _Scope, rules: _Rules) -> None:
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            self._add(relative or "./", Listed(Skip.UNREADABLE))
            return
        try:
            if ".git" in entries if relative else is_governed(Path(folder)):
                rules = rules._replace(trackable=Trackable.below(folder, relative, _pathspecs(folder, scope)))
        except GitError as error:
            self.problems.append(f"In {folder} only .gitignore files decide what git ignores, since {error}")
            rules = rules._replace(trackable=None)
        if VECTRIGNORE in entries:
            rules = rules._replace(ours=rules.ours.inside(folder, relative, self.problems))
        if rules.trackable is None:
            if relative and _is_dependencies(relative, entries, rules):
                self._add(relative, Listed(Skip.DEPENDENCIES))
                if folder in self.top_folders:
                    self.top_folders.remove(folder)
                return
            if GITIGNORE in entries:
                rules = rules._replace(gitignore=rules.gitignore.inside(folder, relative, self.problems))

        bare_folders = []
        for name in entries if scope is None else scope.keys() & entries.keys():
            entry, path = entries[name], relative + name
            if name in NEVER_LISTED or entry.path in self._roots:
                continue
            if not entry.is_dir(follow_symlinks=False):
                self._visit_file(entry, path, rules)
            elif rules.ours.ignores(path + "/"):
                continue
            elif _git_would_list(path, "/", rules) and (rules.trackable or name not in TOOL_CACHES):
                self._pending.append((entry.path, path + "/", scope and scope[name], rules))
                if not relative:
                    self.top_folders.append(entry.path)
            elif rules.trackable and not relative:
                bare_folders.append(name)
        if bare_folders:
            # Git lists no empty folder, but a file may yet appear in one.
            try:
                ignored = ignored_by_git(folder, bare_folders)
            except GitError as error:
                self.problems.append(f"In {folder} ignored folders are watched too, since {error}")
                ignored = set()
            self.top_folders += [entries[name].path for name in bare_folders if name not in ignored]

    def _visit_file(self, entry: os.DirEntry[str], path: str, rules: _Rules) -> None:
        if rules.ours.ignores(path):
            return
        is_regular = entry.is_file(follow_symlinks=False)
        if not is_regular and not entry.is_symlink():
            self._add(path, Listed(Skip.SPECIAL_FILE))
        elif not _git_would_list(path, "", rules):
            return
        elif not is_regular:
            self._add(path, Listed(Skip.SYMLINK))
        elif _BAD_CHARACTER.search(path):
            self._add(path, Listed(Skip.BAD_NAME))
        else:
            verdict = Verdict.VOUCHED if rules.ours.vouches_for(path) else skip_by_name(path)
            try:
                status = os.lstat(entry.path)
            except FileNotFoundError:
                return
            except OSError:
                self._add(path, Listed(Skip.UNREADABLE))
                return
            is_read = verdict in (None, Verdict.VOUCHED)
            listed = Listed(verdict or Verdict.READ, status.st_size if is_read else 0, signature(status))
            self.files[self._prefix + path] = listed

    def _add(self, path: str, listed: Listed) -> None:
        self.files[listed_name(self._prefix + path)] = listed


def listed_name(path: str) -> str:
    """The index path as the listing spells it: a bad name is escaped, so it can be stored and shown."""
    return _BAD_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], printable(path))


def _git_would_list(path: str, suffix: str, rules: _Rules) -> bool:
    if rules.trackable is not None:
        return path in rules.trackable
    return not rules.gitignore.ignores(path + suffix)


def _is_dependencies(relative: str, names: Collection[str], rules: _Rules) -> bool:
    name = relative[:-1].rpartition("/")[2]
    looks_installed = name in _PACKAGE_FOLDERS or any(mark in names for mark in _ENVIRONMENT_MARKS)
    return looks_installed and not rules.ours.vouches_for(relative)


def _scope_of(paths: Collection[str], prefix: str) -> _Scope:
    scope: dict[str, _Scope] = {}
    for path in paths:
        if not path.startswith(prefix):
            continue
        *folders, name = path[len(prefix) :].split("/")
        if not name:
            return None
        level: _Scope = scope
        for folder in folders:
            level = level.setdefault(folder, {}) if level is not None else None
        if level is not None:
            level[name] = None
    return scope


def _pathspecs(folder: str, scope: _Scope) -> list[str]:
    """The scope as git paths. They stop at a nested repository, which git does not look into."""
    specs = []
    for name, inner in (scope or {}).items():
        below = os.path.join(folder, name)
        if inner is None or os.path.exists(os.path.join(below, ".git")):
            specs.append(name)
        else:
            specs += [f"{name}/{spec}" for spec in _pathspecs(below, inner)]
    return specs
