"""Narrowing a search by language and by globs."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..errors import VectrError
from ..index import DocumentFilter, View
from ..languages import language_of
from ..patterns import Pattern, PatternError, PatternTimeoutError, gitignore_regex
from ..workspace import Workspace

_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 64
# Each match is quick, but there may be thousands of alternatives, each tried on every file.
_MOST_CPU_SECONDS = 5


class BadGlobError(VectrError):
    """A glob is malformed, or too slow to match."""


class SearchScope(NamedTuple):
    """The files that a search may answer from."""

    language: str | None = None
    # Their ids. None is every file.
    files: frozenset[int] | None = None
    # The globs that matched no indexed file.
    unmatched: tuple[str, ...] = ()
    # Whether a path passes the globs. None if there are none.
    admits: Callable[[str], bool] | None = None

    def as_filter(self) -> DocumentFilter:
        return DocumentFilter(self.language, self.files)

    def as_source_filter(self, view: View) -> DocumentFilter:
        """A filter that also leaves out most of what is not source."""
        return DocumentFilter(self.language, self.files, only_source=True, source_files=view.roles.overruled_as_source)


ALL_FILES = SearchScope()


def resolve_scope(view: View, language: str | None, globs: Sequence[str]) -> SearchScope:
    """The files of the language that match any glob, less those that match one that begins with `!`."""
    if not globs:
        return SearchScope(language)
    indexed = view.catalog.files.with_languages()
    wanted: dict[str, set[int]] = {}
    excluded: set[int] = set()
    including: list[Callable[[str], bool]] = []
    excluding: list[Callable[[str], bool]] = []
    deadline = time.thread_time() + _MOST_CPU_SECONDS
    for glob in globs:
        matching: set[int] = set()
        try:
            for alternative in _alternatives(glob.removeprefix("!")):
                if time.thread_time() > deadline:
                    raise PatternTimeoutError
                matches = _matcher(view.workspace, alternative)
                (excluding if glob.startswith("!") else including).append(matches)
                matching.update(file for file, path, _ in indexed if matches(path))
        except PatternTimeoutError:
            raise BadGlobError(f"the globs up to {glob[:80]!r} take too long to match; give fewer") from None
        if glob.startswith("!"):
            excluded |= matching
        else:
            wanted[glob] = matching
    files = {file for file, _, its_language in indexed if language in (None, its_language)} - excluded
    if wanted:
        files &= set().union(*wanted.values())
    unmatched = tuple(glob for glob, matching in wanted.items() if not matching)

    def admits(path: str) -> bool:
        is_wanted = not including or any(matches(path) for matches in including)
        return is_wanted and not any(matches(path) for matches in excluding)

    return SearchScope(language, frozenset(files), unmatched, admits)


def skipped_in(view: View, scope: SearchScope) -> dict[str, int]:
    """How many files would be in the scope if they were not skipped, by the reason."""
    if scope == ALL_FILES:
        return view.catalog.skip_counts()
    counts: Counter[str] = Counter()
    for path, reason in view.catalog.files.skipped():
        is_in_language = scope.language is None or language_of(path, "").name == scope.language
        if is_in_language and (scope.admits is None or scope.admits(path)):
            counts[reason] += 1
    return dict(counts.most_common())


def _alternatives(glob: str) -> list[str]:
    """Expand braces: `*.{ts,tsx}` is two globs. It stays as typed too, since a name may have braces."""
    found = [glob]
    for each in found:  # The list grows, so that further braces are expanded in turn.
        if braces := _BRACES.search(each):
            found += [each[: braces.start()] + part + each[braces.end() :] for part in braces[1].split(",")]
        if len(found) > _MOST_ALTERNATIVES:
            raise BadGlobError(f"{glob[:80]!r} has too many alternatives")
    return found


def _matcher(workspace: Workspace, glob: str) -> Callable[[str], bool]:
    """A function that tests an index path against a glob, which may be relative to any root or absolute."""
    if not glob or "\0" in glob:
        raise BadGlobError(f"{glob[:80]!r} is not a folder, a file or a glob")
    if os.path.isabs(glob):
        real = os.path.realpath(glob)
        if (inside := workspace.index_path(real)) is not None:
            return _compiled(f"/{inside}")
        # It is above the roots, or its slash means the workspace's top, as in an ignore file.
        from_above = _compiled(real)
        from_top = _compiled(glob)
        return lambda path: from_top(path) or from_above(workspace.absolute(path).lstrip("/"))
    if glob == "." or glob.startswith("./"):
        glob = "/" + glob[2:]
    matches = _compiled(glob)
    if len(workspace.roots) == 1:
        return matches
    return lambda path: matches(path) or matches(path.partition("/")[2])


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
