"""The globs of a search's `path`: whether a path matches one, and which indexed files do.

The catalog finds the files in its index of paths, where a folder is a range. It decides the usual globs by itself. For
any other it only narrows the paths, and each of those is then tested.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from ..errors import VectrError
from ..index import PathSelection, View
from ..patterns import Pattern, PatternError, gitignore_regex
from ..workspace import Workspace

_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 64

# A character of a name that means only itself, here and to SQLite.
_PLAIN = r"[^*?\[\]\\/\s\ud800-\udfff]"
_FIXED_START = re.compile(rf"(?:{_PLAIN}++/)*+{_PLAIN}*+")
_PLAIN_RUN = re.compile(rf"{_PLAIN}+")
# Such as `src/net`, `net`, `src/**`, `*.py` and `src/**/test_*`. These mean the same if a star may cross a slash.
_USUAL_GLOB = re.compile(
    rf"(?P<folder>(?:{_PLAIN}++/(?!\Z))*+)(?:(?P<at_any_depth>\*\*/)(?P<star>\*(?={_PLAIN}))?)?"
    rf"(?P<name>{_PLAIN}++\*?|\*\*?\Z)(?P<only_folders>/)?"
)
_LONGEST_FOR_SQLITE = 1_000


class BadGlobError(VectrError):
    """A glob is malformed, or too slow to match."""


class PathGlob(NamedTuple):
    """One glob, with no braces."""

    matches: Callable[[str], bool]
    # Together they hold every path that matches.
    selections: list[PathSelection]

    def files(self, view: View) -> set[int]:
        """The ids of the indexed files that match."""
        found: set[int] = set()
        for selection in self.selections:
            if selection.is_exact:
                found.update(view.catalog.files.selected_ids(selection))
            else:
                found.update(file for file, path in view.catalog.files.selected_paths(selection) if self.matches(path))
        return found


def alternatives(glob: str) -> list[str]:
    """Expand braces: `*.{ts,tsx}` is two globs. It stays as typed too, since a name may have braces."""
    found = [glob]
    for each in found:  # The list grows, so that further braces are expanded in turn.
        if braces := _BRACES.search(each):
            found += [each[: braces.start()] + part + each[braces.end() :] for part in braces[1].split(",")]
        if len(found) > _MOST_ALTERNATIVES:
            raise BadGlobError(f"{glob[:80]!r} has too many alternatives")
    return found


def read_glob(workspace: Workspace, glob: str) -> PathGlob:
    """Read a glob for index paths. It may be relative to any root, or absolute."""
    if not glob or "\0" in glob:
        raise BadGlobError(f"{glob[:80]!r} is not a folder, a file or a glob")
    if os.path.isabs(glob):
        return _absolute_glob(workspace, glob)
    if glob == "." or glob.startswith("./"):
        glob = "/" + glob[2:]
    matches = _compiled(glob)
    if len(workspace.roots) == 1:
        return PathGlob(matches, [_selection(glob)])
    selections = [_selection(glob, below=root) for root in ("", *workspace.prefixes.values())]
    return PathGlob(lambda path: matches(path) or matches(path.partition("/")[2]), selections)


def _absolute_glob(workspace: Workspace, glob: str) -> PathGlob:
    real = os.path.realpath(glob)
    if (inside := workspace.index_path(real)) is not None:
        return PathGlob(_compiled(f"/{inside}"), [_selection(f"/{inside}")])
    # It is above the roots, or its slash means the workspace's top, as in an ignore file.
    from_above = _compiled(real)
    from_top = _compiled(glob)
    start = _fixed_start(real.lstrip("/"))
    is_above = any(str(root).lstrip("/").startswith(start) for root in workspace.roots)
    return PathGlob(
        lambda path: from_top(path) or from_above(workspace.absolute(path).lstrip("/")),
        [PathSelection() if is_above else _selection(glob)],
    )


def _compiled(glob: str) -> Callable[[str], bool]:
    """A test by the rules of .gitignore. A name such as `app/[id]` also means itself, as a file or a folder."""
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


def _selection(glob: str, below: str = "") -> PathSelection:
    """The paths that a glob may match, if it is taken from the folder `below`."""
    literal = glob.strip("/")
    if not literal:
        return PathSelection(below, is_exact=True)
    if len(glob) > _LONGEST_FOR_SQLITE:
        return PathSelection(below)
    # As in an ignore file, a name alone counts at any depth.
    from_top = glob.removeprefix("/") if "/" in glob.rstrip().removesuffix("/") else f"**/{glob}"
    start = _fixed_start(from_top)
    rest = from_top.removeprefix(start)
    holds = "" if "[" in rest or "\\" in rest else max(_PLAIN_RUN.findall(rest), key=len, default="")
    usual = _USUAL_GLOB.fullmatch(from_top)
    if usual is None:
        return PathSelection(below + start.rstrip("/"), holds)

    folder = _escaped(below) + usual["folder"]
    if usual["star"]:
        starts = [f"{folder}*"]
    elif usual["at_any_depth"]:
        starts = [folder, f"{folder}*/"]
    else:
        starts = [folder]
    ends = ["/*"] if usual["only_folders"] else ["", "/*"]
    patterns = [f"{each}{usual['name']}{end}" for each in starts for end in ends]
    return PathSelection(below + start.rstrip("/"), holds, [*patterns, _escaped(below + literal)], is_exact=True)


def _fixed_start(glob: str) -> str:
    """What comes before the first character that may mean more than itself."""
    return start[0] if (start := _FIXED_START.match(glob)) else ""


def _escaped(text: str) -> str:
    """A pattern for SQLite's GLOB that matches just this text."""
    return re.sub(r"[*?[]", r"[\g<0>]", text)
