"""Narrowing a search by language and by globs."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..index import DocumentFilter, FileSet, PathSelection, View
from ..languages import language_of
from ..patterns import PatternTimeoutError
from .globs import BadGlobError, PathGlob, alternatives, read_glob

# Each match is quick, but there may be thousands of alternatives, each tried on every file.
_MOST_CPU_SECONDS = 5


class SearchScope(NamedTuple):
    """The files that a search may answer from."""

    language: str | None = None
    # Their ids. None is every file.
    files: FileSet | None = None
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
    wanted: dict[str, set[int]] = {}
    excluded: set[int] = set()
    including: list[PathGlob] = []
    excluding: list[PathGlob] = []
    deadline = time.thread_time() + _MOST_CPU_SECONDS
    for glob in globs:
        matching: set[int] = set()
        try:
            for alternative in alternatives(glob.removeprefix("!")):
                if time.thread_time() > deadline:
                    raise PatternTimeoutError
                path_glob = read_glob(view.workspace, alternative)
                (excluding if glob.startswith("!") else including).append(path_glob)
                matching |= path_glob.files(view)
        except PatternTimeoutError:
            raise BadGlobError(f"the globs up to {glob[:80]!r} take too long to match; give fewer") from None
        if glob.startswith("!"):
            excluded |= matching
        else:
            wanted[glob] = matching
    indexed = view.catalog.files
    files = set().union(*wanted.values()) if wanted else set(indexed.selected_ids(PathSelection()))
    files -= excluded
    if language:
        files = indexed.in_language(files, language)
    unmatched = tuple(glob for glob, matching in wanted.items() if not matching)

    def admits(path: str) -> bool:
        is_wanted = not including or any(each.matches(path) for each in including)
        return is_wanted and not any(each.matches(path) for each in excluding)

    return SearchScope(language, FileSet(files), unmatched, admits)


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
