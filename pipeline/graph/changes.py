"""The symbols that the uncommitted changes, or those since a base, have touched."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import VectrError
from ..parsing.apart import parse_apart
from ..parsing.languages import language_of
from ..workspace.git import run_git
from ..workspace.text import decode
from .source import Source, Symbol
from .store import Store

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_EMPTY_TREE = ("hash-object", "-t", "tree", "--stdin")
_DIFF = ("diff", "-U0", "--no-color", "--no-renames")
MOST_FILES = 200


@dataclass
class Changes:
    # Each with "changed", "added" or "deleted". A deleted one belongs to the file as it was.
    symbols: dict[Symbol, str] = field(default_factory=dict)
    # Changed files in which some change lies outside every symbol.
    other_files: list[str] = field(default_factory=list)
    unread_files: int = 0


@dataclass
class _FileDiff:
    removed: list[range] = field(default_factory=list)
    added: list[range] = field(default_factory=list)
    is_new: bool = False


def changes_since(store: Store, base: str | None) -> Changes:
    """With a base, since the commit where this branch left it, as a pull request would show."""
    changes = Changes()
    roots = {
        root: prefix for root, prefix in store.view.workspace.prefixes.items() if run_git(root, "rev-parse") is not None
    }
    commits = {root: commit for root in roots if (commit := _commit(root, base))}
    if not roots:
        raise VectrError("The workspace is not in a git repository, so it has no diff. Give a name instead.")
    if not commits:
        raise VectrError(f"base: git knows no commit or branch {(base or '')[:80]!r}.")
    for root, commit in commits.items():
        diffs = _diffs(root, commit)
        changes.unread_files += max(0, len(diffs) - MOST_FILES)
        diffs = dict(list(diffs.items())[:MOST_FILES])
        before = _earlier_sources(root, roots[root], commit, [path for path, diff in diffs.items() if diff.removed])
        for path, diff in diffs.items():
            _add_symbols(changes, roots[root] + path, diff, before.get(path), store.at(roots[root] + path))
    return changes


def _commit(root: Path, base: str | None) -> str | None:
    named = run_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base or 'HEAD'}^{{commit}}")
    if named is None:
        found = None if base else run_git(root, *_EMPTY_TREE)  # Before the first commit.
    else:
        found = run_git(root, "merge-base", named.strip(), "HEAD") or named
    return found and found.strip()


def _diffs(root: Path, commit: str) -> dict[str, _FileDiff]:
    diffs: dict[str, _FileDiff] = {}
    current, in_header = _FileDiff(), False
    text = run_git(root, *_DIFF, "--relative", "--src-prefix=a/", "--dst-prefix=b/", commit, "--") or ""
    for line in text.split("\n"):
        if line.startswith("diff --git "):
            current, in_header = _FileDiff(), True
        elif in_header and line.startswith(("--- ", "+++ ")):
            if line[4:] == "/dev/null":
                current.is_new = line.startswith("-")
            else:
                diffs[_unquoted(line[4:].removesuffix("\t"))[2:]] = current
        elif hunk := _HUNK.match(line):
            in_header = False
            old, old_count, new, new_count = (int(number or 1) for number in hunk.groups())
            current.removed += [range(old, old + old_count)] if old_count else []
            current.added += [range(new, new + new_count)] if new_count else []
    for path in (run_git(root, "ls-files", "-zo", "--exclude-standard") or "").split("\0"):
        if path:
            diffs[path] = _FileDiff(is_new=True)
    return {path: diff for path, diff in diffs.items() if path.isprintable()}


def _unquoted(name: str) -> str:
    return (
        codecs.escape_decode(name[1:-1].encode(errors="replace"))[0].decode(errors="replace")
        if name[0] == '"'
        else name
    )  # pyright: ignore


def _earlier_sources(root: Path, prefix: str, commit: str, paths: list[str]) -> dict[str, Source]:
    texts = {
        path: decode(os.fsencode(run_git(root, "cat-file", "blob", f"{commit}:./{path}") or ""))
        for path in paths
        if language_of(path, "").queries
    }
    return {
        path: Source(-1, prefix + path, language_of(path, texts[path]), texts[path].encode(), facts)
        for path, facts in parse_apart(texts).items()
    }


def _add_symbols(changes: Changes, path: str, diff: _FileDiff, before: Source | None, now: Source | None) -> None:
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
