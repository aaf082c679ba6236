"""The symbols that the uncommitted changes, or those since a base, have touched."""

import codecs
import contextlib
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import VectrError
from ..parsing import graph_language, language_of, parse_apart
from ..workspace import commit_named, decode, git_lookup, git_output, top_folder
from .source import Source, Symbol
from .store import Store

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_DIFF = ("diff", "--no-color", "--no-renames", "--relative")
MOST_FILES = 200
# Of both versions of one file, and of all files. The diff is held in memory.
_LARGEST_FILE_BYTES, _MOST_BYTES = 6 * 2**20, 24 * 2**20
# Windows limits the length of a command.
_PATHS_AT_ONCE = 100
_UNPARSED = "it could not be parsed"


@dataclass
class ChangeSet:
    # Each with "changed", "added" or "deleted". A deleted one belongs to the file as it was.
    symbols: dict[Symbol, str] = field(default_factory=dict)
    # Changed files in which some change lies outside every symbol.
    other_files: list[str] = field(default_factory=list)
    unread_files: int = 0
    # Changed code whose symbols are not known, each with the cause.
    unknown_files: dict[str, str] = field(default_factory=dict)
    # Other changed files that the index does not have, or no longer has.
    unindexed_files: list[str] = field(default_factory=list)


@dataclass
class _FileDiff:
    removed: list[range] = field(default_factory=list)
    added: list[range] = field(default_factory=list)
    is_new: bool = False


def changes_since(store: Store, base: str | None) -> ChangeSet:
    """With a base, since the commit where this branch left it, as a pull request would show."""
    changes = ChangeSet()
    roots = {root: prefix for root, prefix in store.view.workspace.prefixes.items() if top_folder(root)}
    commits = {root: commit for root in roots if (commit := _commit(root, base))}
    if not roots:
        raise VectrError("The workspace is not in a git repository, so it has no diff. Give a name instead.")
    if not commits:
        raise VectrError(f"base: git knows no commit or branch {(base or '')[:80]!r}.")
    for root, commit in commits.items():
        _add_root(changes, store, root, roots[root], commit)
    return changes


def _commit(root: Path, base: str | None) -> str | None:
    if named := commit_named(root, base or "HEAD"):
        return (git_lookup(root, "merge-base", named, "HEAD") or named).strip()
    # Before the first commit, everything is compared with the empty tree.
    return None if base else git_output(root, "hash-object", "-t", "tree", "--stdin").strip()


def _add_root(changes: ChangeSet, store: Store, root: Path, prefix: str, commit: str) -> None:
    counts = git_output(root, *_DIFF, "--numstat", "-z", commit, "--").split("\0")
    tracked = [each.split("\t", 2)[2] for each in counts if each]
    untracked = set(git_output(root, "ls-files", "-zo", "--exclude-standard").split("\0")) - {""}
    code = []
    for path in filter(str.isprintable, dict.fromkeys([*tracked, *sorted(untracked)])):
        query = "SELECT language, fallback FROM files WHERE path = ? AND language IS NOT NULL"
        indexed = store.view.db.execute(query, (prefix + path,)).fetchone()
        if not (graph_language(indexed[0]) if indexed else language_of(path, "")).queries:
            if indexed:
                changes.other_files.append(prefix + path)
            elif path not in untracked:
                changes.unindexed_files.append(prefix + path)
        elif indexed and indexed[1]:
            changes.unknown_files[prefix + path] = _UNPARSED
        elif not indexed and os.path.lexists(root / path):
            changes.unknown_files[prefix + path] = "it is not indexed"
        else:
            code.append(path)
    changes.unread_files += max(0, len(code) - MOST_FILES)
    code = _within_budget(changes, root, prefix, commit, code[:MOST_FILES])

    diffs = _diffs(root, commit, [path for path in code if path not in untracked])
    diffs |= {path: _FileDiff(is_new=True) for path in code if path in untracked}
    edited = [path for path, diff in diffs.items() if diff.removed]
    texts = {path: decode(os.fsencode(git_output(root, "cat-file", "blob", f"{commit}:./{path}"))) for path in edited}
    earlier = parse_apart(texts)
    for path, diff in diffs.items():
        before = None
        if path in earlier.facts:
            before = Source(
                -1, prefix + path, language_of(path, texts[path]), texts[path].encode(), earlier.facts[path]
            )
        elif path in earlier.failed:
            changes.unknown_files[prefix + path] = "its earlier version could not be parsed"
        _add_symbols(changes, prefix + path, diff, before, store.at(prefix + path))


def _within_budget(changes: ChangeSet, root: Path, prefix: str, commit: str, paths: list[str]) -> list[str]:
    """The files that are small enough to compare. The others are noted as unknown."""
    asked = "".join(f"{commit}:./{path}\n" for path in paths)
    earlier_sizes = git_output(root, "cat-file", "--batch-check=%(objectsize)", stdin=asked).split("\n")
    kept, room = [], _MOST_BYTES
    for path, earlier_size in zip(paths, earlier_sizes, strict=False):
        size = int(earlier_size) if earlier_size.isdecimal() else 0
        with contextlib.suppress(OSError):
            size += os.lstat(root / path).st_size
        if size > min(room, _LARGEST_FILE_BYTES):
            changes.unknown_files[prefix + path] = "the change is too large to compare"
        else:
            kept.append(path)
            room -= size
    return kept


def _diffs(root: Path, commit: str, paths: list[str]) -> dict[str, _FileDiff]:
    # With --text, no attribute of the repository's can pass code off as binary.
    options = ("-U0", "--inter-hunk-context=0", "--text", "--src-prefix=a/", "--dst-prefix=b/", commit, "--")
    diffs: dict[str, _FileDiff] = {}
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        pathspecs = [f":(literal){path}" for path in paths[start : start + _PATHS_AT_ONCE]]
        diffs |= _parsed_diff(git_output(root, *_DIFF, *options, *pathspecs))
    return {path: diffs[path] for path in paths if path in diffs}


def _parsed_diff(text: str) -> dict[str, _FileDiff]:
    diffs: dict[str, _FileDiff] = {}
    current, in_header = _FileDiff(), False
    for line in io.StringIO(text, newline="\n"):
        if line.startswith("diff --git "):
            current, in_header = _FileDiff(), True
        elif in_header and line.startswith(("--- ", "+++ ")):
            if (name := line[4:].rstrip("\t\n")) == "/dev/null":
                current.is_new = line.startswith("-")
            else:
                diffs[_unquoted(name)[2:]] = current
        elif hunk := _HUNK.match(line):
            in_header = False
            old, old_count, new, new_count = (int(number or 1) for number in hunk.groups())
            current.removed += [range(old, old + old_count)] if old_count else []
            current.added += [range(new, new + new_count)] if new_count else []
    return diffs


def _unquoted(name: str) -> str:
    return (
        codecs.escape_decode(name[1:-1].encode(errors="replace"))[0].decode(errors="replace")
        if name[0] == '"'
        else name
    )  # pyright: ignore


def _add_symbols(changes: ChangeSet, path: str, diff: _FileDiff, before: Source | None, now: Source | None) -> None:
    current = {each.full_name: each for each in now.symbols()} if now else {}
    earlier = {each.full_name for each in before.symbols()} if before else None
    has_other_change = False
    if diff.is_new:
        changes.symbols |= {each: "added" for each in current.values() if each.parent is None or each.kind == "method"}
        has_other_change = not current
    for symbol, lines in _touched(now, [] if diff.is_new else diff.added):
        if symbol is None:
            has_other_change = True
        else:
            is_added = symbol.line in lines and (symbol.full_name not in earlier if earlier is not None else True)
            changes.symbols.setdefault(symbol, "added" if is_added else "changed")
    for symbol, _ in _touched(before, diff.removed):
        if symbol is None:
            has_other_change = True
        elif symbol.full_name in current:
            changes.symbols.setdefault(current[symbol.full_name], "changed")
        else:
            changes.symbols[symbol] = "deleted"
    if (has_other_change or (diff.removed and before is None)) and (now or before):
        changes.other_files.append(path)


def _touched(source: Source | None, spans: list[range]) -> Iterator[tuple[Symbol | None, range]]:
    if source is None or not spans:
        return
    # A function stands for what is inside it, unless a decorator lets others reach that.
    owners: dict[int, Symbol] = {}
    for symbol in source.symbols():
        around, definition = owners.get(symbol.definition.last), symbol.definition
        if around is None or around.definition.kind != "function" or b"@" in symbol.preamble:
            owners |= dict.fromkeys(range(definition.first, definition.last + 1), symbol)
    lines = source.code.split(b"\n")
    for span in spans:
        for symbol in dict.fromkeys(
            owners.get(line) for line in span if line <= len(lines) and lines[line - 1].strip()
        ):
            yield symbol, span


Changes = ChangeSet  # TEMPORARY
