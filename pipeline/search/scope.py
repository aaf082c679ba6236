"""Which files a search may answer from."""

import os
import re
import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from ..errors import VectrError
from ..patterns import Pattern, PatternError, PatternTimeoutError, gitignore_regex
from ..workspace import Workspace

_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 64
# Each match is quick, but there may be thousands of alternatives, each tried on every file.
_MOST_CPU_SECONDS = 5


class BadGlobError(VectrError):
    pass


class Scope(NamedTuple):
    language: str | None = None
    # None is every file.
    files: frozenset[int] | None = None
    # The globs that chose no indexed file.
    unmatched: tuple[str, ...] = ()


def scope_of(db: Connection, workspace: Workspace, language: str | None, globs: Sequence[str]) -> Scope:
    """The files that match any glob, less those that match one that begins with `!`."""
    if not globs:
        return Scope(language)
    rows = db.execute("SELECT id, path, language FROM files WHERE language IS NOT NULL").fetchall()
    wanted: dict[str, set[int]] = {}
    excluded: set[int] = set()
    deadline = time.thread_time() + _MOST_CPU_SECONDS
    for glob in globs:
        matching: set[int] = set()
        try:
            for alternative in _alternatives(glob.removeprefix("!")):
                if time.thread_time() > deadline:
                    raise PatternTimeoutError
                matches = _matcher(workspace, alternative)
                matching.update(file for file, path, _ in rows if matches(path))
        except PatternTimeoutError:
            raise BadGlobError(f"the globs up to {glob[:80]!r} take too long to match; give fewer") from None
        if glob.startswith("!"):
            excluded |= matching
        else:
            wanted[glob] = matching
    files = {file for file, _, its_language in rows if language in (None, its_language)} - excluded
    if wanted:
        files &= set().union(*wanted.values())
    return Scope(language, frozenset(files), tuple(glob for glob, matching in wanted.items() if not matching))


def _alternatives(glob: str) -> list[str]:
    """`*.{ts,tsx}` is two globs. It stays as typed too, since a name may have braces."""
    found = [glob]
    for each in found:
        if braces := _BRACES.search(each):
            found += [each[: braces.start()] + part + each[braces.end() :] for part in braces[1].split(",")]
        if len(found) > _MOST_ALTERNATIVES:
            raise BadGlobError(f"{glob[:80]!r} has too many alternatives")
    return found


def _matcher(workspace: Workspace, glob: str) -> Callable[[str], bool]:
    """A test of index paths."""
    if not glob or "\0" in glob:
        raise BadGlobError(f"{glob[:80]!r} is not a folder, a file or a glob")
    if os.path.isabs(glob):
        real = os.path.realpath(glob)
        if (inside := workspace.index_path(real)) is not None:
            return _compiled(f"/{inside}")
        # It is above the roots, or its slash means the workspace's top, as in an ignore file.
        from_above, from_top = _compiled(real), _compiled(glob)
        return lambda path: from_top(path) or from_above(workspace.absolute(path).lstrip("/"))
    if glob == "." or glob.startswith("./"):
        glob = "/" + glob[2:]
    matches = _compiled(glob)
    if len(workspace.roots) == 1:
        return matches
    return lambda path: matches(path) or matches(path.partition("/")[2])


def _compiled(glob: str) -> Callable[[str], bool]:
    # A name such as `app/[id]` means itself, as well as what it matches as a glob.
    literal = glob.strip("/")
    if not literal:
        return lambda _: True
    folder = f"{literal}/"
    try:
        source = gitignore_regex(f"\\{glob}" if glob[0] in "#!" else glob)
        pattern = Pattern(source) if source else None
    except PatternError:
        raise BadGlobError(f"{glob[:80]!r} is not a valid glob") from None
    return lambda path: path == literal or path.startswith(folder) or (pattern is not None and pattern.search(path))
