"""Which files count: a walk of the roots under git's rules and .vectrignore, and the rule that left a path out."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ..text import printable
from .files import VERSION_CONTROL_FOLDERS, stat_signature
from .git import Git, GitError, TrackablePaths
from .git_layout import is_linked_worktree
from .ignore import GITIGNORE, VECTRIGNORE, IgnoreRules, RuleSource, UndecidedRule
from .reading import read_file
from .roots import Workspace
from .skips import FORCE_INCLUDABLE, Skip, skip_by_name

_NEVER_LISTED = {*VERSION_CONTROL_FOLDERS, ".vectr"}
# Outside git, nothing says that these are not the user's own files, so they are recognized by name.
_TOOL_CACHES = {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_PACKAGE_FOLDERS = {"node_modules", "bower_components", "site-packages"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_BAD_CHARACTER = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

# The names to visit in a folder, each with its own scope. None stands for everything.
_Scope = dict[str, "_Scope"] | None


class Verdict(StrEnum):
    """What the indexer should do with a file that is not skipped. The values are stored in the catalog."""

    READ = "read"
    # Force-included: named by a `!` rule in .vectrignore, so not judged by its name or content.
    FORCE_INCLUDED = "vouched"
    GONE = "gone"


class ListingEntry(NamedTuple):
    """What the listing found out about one file, without reading it."""

    verdict: str  # A Verdict or a Skip.
    # 0 unless the file is to be read.
    size: int = 0
    signature: str = ""


class _FolderRules(NamedTuple):
    """The rules in force in one folder."""

    vectrignore: IgnoreRules
    # Applied only where git cannot be asked, which is where `trackable` is None.
    gitignore: IgnoreRules
    trackable: TrackablePaths | None

    def git_would_list(self, path: str, is_folder: bool) -> bool:
        if self.trackable is not None:
            return path in self.trackable
        return not self.gitignore.ignores(path + "/" if is_folder else path)


class Listing:
    """The files of a workspace; with `only`, just those at or below the given index paths.

    Ignored files are absent. Skipped files are present, with the reason as their verdict.
    """

    def __init__(self, workspace: Workspace, only: Collection[str] | None = None) -> None:
        # By index path.
        self.files: dict[str, ListingEntry] = {}
        # The absolute paths of the roots' subfolders that are worth watching for changes.
        self.top_folders: list[str] = []
        # Warnings for the user, such as an ignore rule that is not valid.
        self.problems: list[str] = []
        self._roots = {str(root) for root in workspace.roots}
        for root, prefix in workspace.prefixes.items():
            scope = None if only is None else _scope_of(only, prefix)
            if scope != {}:
                self._walk(root, prefix, scope)

    def _walk(self, root: Path, prefix: str, scope: _Scope) -> None:
        self._prefix = prefix
        rules = _FolderRules(IgnoreRules(VECTRIGNORE), IgnoreRules(GITIGNORE), trackable=None)
        self._unvisited = [(str(root), "", scope, rules)]
        while self._unvisited:
            self._visit_folder(*self._unvisited.pop())

    def _visit_folder(self, folder: str, relative: str, scope: _Scope, rules: _FolderRules) -> None:
        """List one folder. `relative` is its path from the root: empty for the root, else ending in a slash."""
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            self._add_skipped(relative or "./", Skip.UNREADABLE)
            return

        if relative and ".git" in entries and is_linked_worktree(folder):
            self._skip_folder(folder, relative, Skip.WORKTREE)
            return
        if not relative or ".git" in entries:
            rules = rules._replace(trackable=self._ask_git(folder, relative, scope))
        if VECTRIGNORE in entries:
            rules = rules._replace(vectrignore=rules.vectrignore.inside(folder, relative, self.problems))
        if rules.trackable is None:
            if relative and _holds_dependencies(relative, entries, rules):
                self._skip_folder(folder, relative, Skip.DEPENDENCIES)
                return
            if GITIGNORE in entries:
                rules = rules._replace(gitignore=rules.gitignore.inside(folder, relative, self.problems))
        self._visit_entries(folder, relative, entries, scope, rules)

    def _ask_git(self, folder: str, relative: str, scope: _Scope) -> TrackablePaths | None:
        """What git would list in a root or a nested repository. None where the .gitignore files must decide."""
        git = Git(folder)
        try:
            if relative or git.governs_folder():
                return git.trackable(prefix=relative, only=_pathspecs(folder, scope))
        except GitError as error:
            self.problems.append(f"In {folder} only .gitignore files decide what git ignores, since {error}")
        return None

    def _visit_entries(
        self, folder: str, relative: str, entries: dict[str, os.DirEntry[str]], scope: _Scope, rules: _FolderRules
    ) -> None:
        is_root = not relative
        is_in_git = rules.trackable is not None
        unlisted_top_folders = []
        for name in entries if scope is None else scope.keys() & entries.keys():
            entry = entries[name]
            path = relative + name
            if name in _NEVER_LISTED or entry.path in self._roots:
                continue
            if not entry.is_dir(follow_symlinks=False):
                self._visit_file(entry, path, rules)
            elif rules.vectrignore.ignores(path + "/"):
                continue
            elif rules.git_would_list(path, is_folder=True) and (is_in_git or name not in _TOOL_CACHES):
                inner_scope = None if scope is None else scope[name]
                self._unvisited.append((entry.path, path + "/", inner_scope, rules))
                if is_root:
                    self.top_folders.append(entry.path)
            elif is_in_git and is_root:
                unlisted_top_folders.append(name)
        if unlisted_top_folders:
            self._watch_unless_ignored(folder, unlisted_top_folders)

    def _watch_unless_ignored(self, root: str, names: list[str]) -> None:
        # Git lists no empty folder, but a file may yet appear in one.
        try:
            ignored = Git(root).ignored(names)
        except GitError as error:
            self.problems.append(f"In {root} ignored folders are watched too, since {error}")
            ignored = set()
        self.top_folders += [os.path.join(root, name) for name in names if name not in ignored]

    def _visit_file(self, entry: os.DirEntry[str], path: str, rules: _FolderRules) -> None:
        if rules.vectrignore.ignores(path):
            return
        is_regular = entry.is_file(follow_symlinks=False)
        if not is_regular and not entry.is_symlink():
            self._add_skipped(path, Skip.SPECIAL_FILE)
        elif not rules.git_would_list(path, is_folder=False):
            return
        elif not is_regular:
            self._add_skipped(path, Skip.SYMLINK)
        elif _BAD_CHARACTER.search(path):
            self._add_skipped(path, Skip.BAD_NAME)
        else:
            self._add_regular_file(entry, path, rules)

    def _add_regular_file(self, entry: os.DirEntry[str], path: str, rules: _FolderRules) -> None:
        try:
            status = os.lstat(entry.path)
        except FileNotFoundError:
            return
        except OSError:
            self._add_skipped(path, Skip.UNREADABLE)
            return
        if rules.vectrignore.force_includes(path):
            listed = ListingEntry(Verdict.FORCE_INCLUDED, status.st_size, stat_signature(status))
        elif skip := skip_by_name(path):
            listed = ListingEntry(skip, 0, stat_signature(status))
        else:
            listed = ListingEntry(Verdict.READ, status.st_size, stat_signature(status))
        self.files[self._prefix + path] = listed

    def _skip_folder(self, folder: str, relative: str, skip: Skip) -> None:
        self._add_skipped(relative, skip)
        if folder in self.top_folders:
            self.top_folders.remove(folder)

    def _add_skipped(self, path: str, skip: Skip) -> None:
        self.files[listed_name(self._prefix + path)] = ListingEntry(skip)


def find_top_folders(workspace: Workspace) -> list[str]:
    """A listing's `top_folders`, without the listing. It may lack an ignored folder in which git tracks a file."""
    return _ShallowListing(workspace).top_folders


class _ShallowListing(Listing):
    """It looks no deeper than the roots' subfolders, and asks git only which of those it ignores."""

    def _ask_git(self, folder: str, relative: str, scope: _Scope) -> TrackablePaths | None:
        with suppress(GitError):  # The whole listing reports it.
            if relative or Git(folder).governs_folder():
                return TrackablePaths([])
        return None

    def _visit_entries(
        self, folder: str, relative: str, entries: dict[str, os.DirEntry[str]], scope: _Scope, rules: _FolderRules
    ) -> None:
        if not relative:
            super()._visit_entries(folder, relative, entries, scope, rules)


def listed_name(path: str) -> str:
    """The index path as the listing spells it: a bad name is escaped, so it can be stored and shown."""
    return _BAD_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], printable(path))


def _holds_dependencies(relative: str, names: Collection[str], rules: _FolderRules) -> bool:
    """Whether a folder outside git holds installed packages, by its own name or by the names in it."""
    name = relative[:-1].rpartition("/")[2]
    looks_installed = name in _PACKAGE_FOLDERS or any(mark in names for mark in _ENVIRONMENT_MARKS)
    return looks_installed and not rules.vectrignore.force_includes(relative)


def _scope_of(paths: Collection[str], prefix: str) -> _Scope:
    """The index paths that belong to the root with this prefix, as a tree of names."""
    scope: dict[str, _Scope] = {}
    for path in paths:
        if not path.startswith(prefix):
            continue
        *folders, name = path[len(prefix) :].split("/")
        if not name:
            return None
        level: _Scope = scope
        for folder in folders:
            if level is not None:
                level = level.setdefault(folder, {})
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


class Exclusion(NamedTuple):
    """Why a path is left out of the index, for `vectr why`."""

    # A Skip, or one of `ignored`, `never_listed`, `tool_cache`, `unlisted` and `missing`.
    reason: str
    explanation: str
    # The absolute path itself, or the folder above it that is left out whole.
    applies_to: str
    # The ignore rule that matched, if that is the reason.
    rule_source: RuleSource | None = None

    @property
    def is_undecided(self) -> bool:
        """Whether the cited rule could not be applied within the limits, so the path is left out to be safe."""
        return isinstance(self.rule_source, UndecidedRule)

    @property
    def can_be_force_included(self) -> bool:
        """Whether a `!` rule in .vectrignore that names the path would bring it in."""
        return self.reason in FORCE_INCLUDABLE

    @classmethod
    def of(cls, workspace: Workspace, index_path: str) -> "Exclusion | None":
        """Explain the listing's decision on a path. None for a file that counts, and for a folder that is walked."""
        listed = Listing(workspace, [index_path]).files
        entry = listed.get(listed_name(index_path))
        if entry is None:
            try:
                return _find_exclusion(workspace, index_path, listed, asks_git=True)
            except GitError:  # The listing went by the .gitignore files too.
                return _find_exclusion(workspace, index_path, listed, asks_git=False)

        absolute = workspace.absolute(index_path)
        if entry.verdict in (Verdict.READ, Verdict.FORCE_INCLUDED):
            content = read_file(absolute, index_path, force_included=entry.verdict == Verdict.FORCE_INCLUDED)
            skip = content.skip if content else None
        else:
            skip = Skip(entry.verdict)
        return cls(skip, skip.explanation, absolute) if skip else None


def _find_exclusion(
    workspace: Workspace, index_path: str, listed: dict[str, ListingEntry], asks_git: bool
) -> Exclusion | None:
    """Go down from the root to a path that the listing lacks, and stop at the first rule that leaves it out."""
    root, relative = workspace.split(index_path) or (workspace.root, index_path)
    vectrignore = IgnoreRules(VECTRIGNORE)
    gitignore = IgnoreRules(GITIGNORE)
    is_in_git = asks_git and Git(root).governs_folder()
    folder = root
    path = ""
    for name in relative.split("/"):
        if not name:
            continue
        if asks_git and os.path.exists(folder / ".git"):
            is_in_git = True
        vectrignore = vectrignore.inside(str(folder), path, problems=[])
        gitignore = gitignore.inside(str(folder), path, problems=[])
        here = folder / name
        is_folder = os.path.isdir(here) and not os.path.islink(here)
        path += f"{name}/" if is_folder else name

        if name in _NEVER_LISTED:
            return Exclusion("never_listed", "it belongs to version control or to Vectr itself", str(here))
        if entry := listed.get(listed_name(workspace.prefixes[root] + path)):
            return Exclusion(entry.verdict, Skip(entry.verdict).explanation, str(here))
        rule = vectrignore.ignoring(path)
        if rule is None:
            rule = _rule_of_git(folder, name) if is_in_git else gitignore.ignoring(path)
        if rule:
            return Exclusion("ignored", "an ignore rule matches", str(here), rule._replace(file=str(root / rule.file)))
        if name in _TOOL_CACHES and not is_in_git:
            return Exclusion("tool_cache", "a tool's cache, in a folder that is no git repository", str(here))
        folder = here

    if os.path.isdir(folder):
        return None
    if os.path.lexists(folder):
        return Exclusion("unlisted", "git does not list it", str(folder))
    return Exclusion("missing", "there is no such file", str(folder))


def _rule_of_git(folder: Path, name: str) -> RuleSource | None:
    found = Git(folder).ignoring_rule(name)
    return RuleSource(*found) if found else None
