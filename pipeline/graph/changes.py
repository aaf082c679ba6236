"""Maps git's diff onto symbols: those that the uncommitted changes, or all changes since a base, have touched."""

import codecs
import contextlib
import io
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from unidiff.constants import DEV_NULL
from unidiff.patch import PatchSet

from ..budget import Budget
from ..errors import VectrError
from ..languages import language_of, module_name
from ..parsing import Definition, FileFacts, parse_in_subprocess
from ..text import cells_as_text, decode
from ..workspace import Git
from .source import NOT_INDEXED, Source, Symbol
from .store import SourceStore

MAX_FILES = 200
# The diff is held in memory. These limit both versions of one file together, and of all files.
_MAX_FILE_BYTES = 6 * 2**20
_MAX_TOTAL_BYTES = 24 * 2**20
# Windows limits the length of a command.
_PATHS_PER_COMMAND = 100
_DIFF = ("diff", "--no-color", "--no-renames", "--relative")
# With --text, no attribute of the repository's can pass code off as binary.
_HUNK_OPTIONS = ("-U0", "--inter-hunk-context=0", "--text", "--src-prefix=a/", "--dst-prefix=b/")


@dataclass
class ChangeSet:
    """What has changed, by symbol where that is known. Paths are those of the index."""

    # Each with "changed", "added" or "deleted". A deleted one belongs to the file as it was.
    symbols: dict[Symbol, str] = field(default_factory=dict)
    # Changed files in which some change lies outside every symbol.
    other_files: list[str] = field(default_factory=list)
    # How many changed files of code lie beyond MAX_FILES.
    unread_files: int = 0
    # Changed code whose symbols are not known, each with the cause.
    unknown_files: dict[str, str] = field(default_factory=dict)
    # Other changed files that the index does not have, or no longer has.
    unindexed_files: list[str] = field(default_factory=list)


@dataclass
class _FileDiff:
    """The changed lines of one file: those removed from the earlier version, and those added to the present one."""

    removed: list[range] = field(default_factory=list)
    added: list[range] = field(default_factory=list)
    is_new: bool = False


def changes_since(store: SourceStore, base: str | None) -> ChangeSet:
    """The changes since HEAD. With a base: since the commit where this branch left it, as a pull request would show."""
    prefixes = {root: prefix for root, prefix in store.view.workspace.prefixes.items() if Git(root).top_folder()}
    if not prefixes:
        raise VectrError("The workspace is not in a git repository, so it has no diff. Give a name instead.")
    commits = {root: commit for root in prefixes if (commit := _base_commit(Git(root), base))}
    if not commits:
        raise VectrError(f"base: git knows no commit or branch {(base or '')[:80]!r}.")
    changes = ChangeSet()
    for root, commit in commits.items():
        _Comparison(store, changes, root, prefixes[root], commit).run()
    return changes


def _base_commit(git: Git, base: str | None) -> str | None:
    if named := git.commit_named(base or "HEAD"):
        return (git.lookup("merge-base", named, "HEAD") or named).strip()
    if base:
        return None
    # Before the first commit, everything is compared with the empty tree.
    return git.output("hash-object", "-t", "tree", "--stdin").strip()


class _Comparison:
    """Compares one root with a commit, and adds to a ChangeSet. Paths are relative to the root."""

    def __init__(self, store: SourceStore, changes: ChangeSet, root: Path, prefix: str, commit: str) -> None:
        self._store = store
        self._changes = changes
        self._root = root
        self._git = Git(root)
        self._prefix = prefix
        self._commit = commit
        self._tracked = self._changed_tracked_files()
        self._untracked = set(self._git.output("ls-files", "-zo", "--exclude-standard").split("\0")) - {""}

    def run(self) -> None:
        paths = self._changed_code()
        self._changes.unread_files += max(0, len(paths) - MAX_FILES)
        diffs = self._diffs(self._within_size_limits(paths[:MAX_FILES]))
        texts = {path: self._earlier_text(path) for path, diff in diffs.items() if diff.removed}
        parsed = parse_in_subprocess(texts)
        for path, diff in diffs.items():
            index_path = self._prefix + path
            before = None
            if path in parsed.facts:
                language = language_of(path, texts[path])
                _define_reexports(parsed.facts[path], path, texts[path].encode(), self._store.at(index_path))
                before = Source(
                    NOT_INDEXED, index_path, language, texts[path].encode(), partial(parsed.facts.__getitem__, path)
                )
            elif path in parsed.failed:
                self._changes.unknown_files[index_path] = "its earlier version could not be parsed"
            _add_symbols(self._changes, index_path, diff, before, self._store.at(index_path))

    def _changed_tracked_files(self) -> list[str]:
        output = self._git.output(*_DIFF, "--numstat", "-z", self._commit, "--")
        counts = [each.split("\t", 2) for each in output.split("\0") if each]
        binary = {path for added, _, path in counts if added == "-"}
        # Git may not refresh its index, so it also lists a binary file whose times alone have changed.
        only_touched = set()
        if binary:
            staged = self._git.output(*_DIFF, "--cached", "--name-only", "-z", self._commit, "--")
            modified = self._git.output("ls-files", "-z", "--modified")
            only_touched = binary - set(staged.split("\0")) - set(modified.split("\0"))
        return [path for _, _, path in counts if path not in only_touched]

    def _changed_code(self) -> list[str]:
        """The changed files whose symbols can be compared. The others are recorded in the ChangeSet."""
        changes = self._changes
        code = []
        for path in dict.fromkeys([*self._tracked, *sorted(self._untracked)]):
            if not path.isprintable():
                continue
            index_path = self._prefix + path
            indexed = self._store.file_at(index_path)
            language = indexed.declared_language() if indexed else language_of(path, "")
            if not language.is_parsed:
                if indexed:
                    changes.other_files.append(index_path)
                elif path not in self._untracked:
                    changes.unindexed_files.append(index_path)
            elif indexed and indexed.fallback:
                changes.unknown_files[index_path] = "it could not be parsed"
            elif not indexed and os.path.lexists(self._root / path):
                changes.unknown_files[index_path] = "it is not indexed"
            else:
                code.append(path)
        return code

    def _within_size_limits(self, paths: list[str]) -> list[str]:
        """The files that are small enough to compare. The others are recorded as unknown."""
        objects = "".join(f"{self._commit}:./{path}\n" for path in paths)
        earlier_sizes = self._git.output("cat-file", "--batch-check=%(objectsize)", stdin=objects).split("\n")
        budget = Budget(_MAX_TOTAL_BYTES)
        kept = []
        for path, earlier_size in zip(paths, earlier_sizes, strict=False):
            size = int(earlier_size) if earlier_size.isdecimal() else 0
            with contextlib.suppress(OSError):
                size += os.lstat(self._root / path).st_size
            if size <= _MAX_FILE_BYTES and budget.try_spend(size):
                kept.append(path)
            else:
                self._changes.unknown_files[self._prefix + path] = "the change is too large to compare"
        return kept

    def _diffs(self, paths: list[str]) -> dict[str, _FileDiff]:
        """The diff of each file that has changed lines, the tracked ones first."""
        tracked = [path for path in paths if path not in self._untracked]
        found: dict[str, _FileDiff] = {}
        for start in range(0, len(tracked), _PATHS_PER_COMMAND):
            pathspecs = [f":(literal){path}" for path in tracked[start : start + _PATHS_PER_COMMAND]]
            found |= _parse_diff(self._git.output(*_DIFF, *_HUNK_OPTIONS, self._commit, "--", *pathspecs))
        diffs = {path: found[path] for path in tracked if path in found}
        return diffs | {path: _FileDiff(is_new=True) for path in paths if path in self._untracked}

    def _earlier_text(self, path: str) -> str:
        text = decode(os.fsencode(self._git.output("cat-file", "blob", f"{self._commit}:./{path}")))
        return cells_as_text(text) if language_of(path, "").headings else text


def _parse_diff(text: str) -> dict[str, _FileDiff]:
    # unidiff splits `diff --git a/x b/y.py b/x b/y.py` wrongly, so it gets a plain unified diff, without git's headers.
    lines = (line for line in io.StringIO(text, newline="\n") if line[0] in "+-@\\ ")
    diffs = {}
    for file in PatchSet(lines, metadata_only=True):
        diff = _FileDiff(is_new=file.source_file == DEV_NULL)
        for hunk in file:
            if hunk.source_length:
                diff.removed.append(range(hunk.source_start, hunk.source_start + hunk.source_length))
            if hunk.target_length:
                diff.added.append(range(hunk.target_start, hunk.target_start + hunk.target_length))
        diffs[_unquote(file.path)] = diff
    return diffs


def _unquote(path: str) -> str:
    """Undo git's quoting of an unusual path, which unidiff leaves in place."""
    if not path.startswith('"'):
        return path
    unescaped, _ = codecs.escape_decode(path[1:-1].encode(errors="replace"))
    return unescaped.decode(errors="replace")  # pyright: ignore[reportAttributeAccessIssue]


def _define_reexports(facts: FileFacts, path: str, code: bytes, now: Source | None) -> None:
    """Add to a file's earlier facts, as values, the names that it handed on to other files and no longer has."""
    is_barrel = module_name(path) != posixpath.basename(path).partition(".")[0]
    for each in facts.imports:
        if not each.alias or not each.name or (now and (now.imports_as(each.alias) or now.named(each.alias))):
            continue
        statement_start = max(code.rfind(word, 0, each.at) for word in (b"\nimport", b"\nexport", b"\npub ", b"\nuse "))
        is_exported = code.startswith((b"export", b"pub "), statement_start + 1)
        if is_exported or (is_barrel and not language_of(path, "").has_default_exports):
            line = code.count(b"\n", 0, each.at) + 1
            facts.definitions.append(Definition("value", each.alias, "", line, line, each.at, each.at, name_at=each.at))


def _add_symbols(changes: ChangeSet, path: str, diff: _FileDiff, before: Source | None, now: Source | None) -> None:
    """Record the symbols that one file's diff touches."""
    current = {each.full_name: each for each in now.symbols()} if now else {}
    earlier_names = {each.full_name for each in before.symbols()} if before else set()
    has_other_change = bool(diff.removed) and before is None

    if diff.is_new:
        changes.symbols |= {each: "added" for each in current.values() if each.parent is None or each.kind == "method"}
        has_other_change |= not current
    else:
        for symbol, lines in _touched_symbols(now, diff.added):
            if symbol is None:
                has_other_change = True
            else:
                is_added = symbol.line in lines and symbol.full_name not in earlier_names
                changes.symbols.setdefault(symbol, "added" if is_added else "changed")

    for symbol, _ in _touched_symbols(before, diff.removed):
        if symbol is None:
            has_other_change = True
        elif symbol.full_name in current:
            changes.symbols.setdefault(current[symbol.full_name], "changed")
            if now and _is_deleted_overload(symbol, now):
                changes.symbols[symbol] = "deleted"
        else:
            changes.symbols[symbol] = "deleted"

    if has_other_change and (now or before):
        changes.other_files.append(path)


def _is_deleted_overload(earlier: Symbol, now: Source) -> bool:
    """Whether a function has fewer overloads than it had, and none of them has these parameters."""
    if not earlier.language.has_overloads or earlier.definition.kind not in ("function", "signature"):
        return False
    had, has = (file.named_in_namespace(earlier.name, earlier.namespace) for file in (earlier.source, now))
    return len(has) < len(had) and all(each.parameter_text != earlier.parameter_text for each in has)


def _touched_symbols(source: Source | None, hunks: list[range]) -> Iterator[tuple[Symbol | None, range]]:
    """Each symbol with a line in a hunk, and that hunk. None stands for a line outside every symbol."""
    if source is None or not hunks:
        return
    owners: dict[int, Symbol] = {}
    for symbol in source.symbols():
        definition = symbol.definition
        around = owners.get(definition.last)
        # A function stands for what is inside it, unless a decorator lets others reach that.
        if around is None or around.definition.kind != "function" or b"@" in symbol.preamble:
            owners |= dict.fromkeys(range(definition.first, definition.last + 1), symbol)
    lines = source.code.split(b"\n")
    for hunk in hunks:
        not_blank = [number for number in hunk if number <= len(lines) and lines[number - 1].strip()]
        for symbol in dict.fromkeys(owners.get(number) for number in not_blank):
            yield symbol, hunk
