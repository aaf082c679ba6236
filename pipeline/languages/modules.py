"""What a language's `find_module` has to work with: the indexed files, and helpers for their paths.

All paths are those of the index: relative, with forward slashes. The top folder is the empty string.
"""

import posixpath
import re
from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, Protocol, TypeVar
from weakref import WeakKeyDictionary

# Folders from which a package's modules are usually installed.
SOURCE_FOLDERS = ("src", "lib", "lua")

_COMPUTED_FOLDER = re.compile(r'^.*[$)}][\w"]*/')

T = TypeVar("T")


class ProjectFiles(Protocol):
    """The indexed files. The code graph implements this, and caches its answers for one request."""

    @property
    def root_name(self) -> str:
        """The name of the workspace's own folder."""
        ...

    def exists(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes:
        """The file's UTF-8 text. Empty if it is not indexed."""
        ...

    def of_module(self, module: str, path_contains: str = "") -> list[str]:
        """The paths whose `module_name` is this, and which contain the given text."""
        ...

    def ending_with(self, ending: str) -> list[str]:
        """The paths whose last parts are exactly these."""
        ...

    def packages(self, manifest: str, name_pattern: re.Pattern[bytes]) -> dict[str, str]:
        """The folders that hold a manifest of this file name, by the package name that the pattern finds in it."""
        ...


class ModuleMatch(NamedTuple):
    """A file that an import could mean."""

    # The folder that the import's own path would start in.
    root: str
    path: str


def per_request(read: Callable[[ProjectFiles, str], T]) -> Callable[[ProjectFiles, str], T]:
    """Cache a function of the files and a path for as long as that view of the files lasts."""
    caches: WeakKeyDictionary[ProjectFiles, dict[str, T]] = WeakKeyDictionary()

    @wraps(read)
    def cached(files: ProjectFiles, path: str) -> T:
        answers = caches.setdefault(files, {})
        if path not in answers:
            answers[path] = read(files, path)
        return answers[path]

    return cached


def join(*parts: str) -> str:
    """Join and normalize paths."""
    path = posixpath.normpath(posixpath.join(*parts)).strip("/")
    return "" if path == "." else path


def folders_above(path: str) -> list[str]:
    """The folders that contain the file, from its own to the top one."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def first_existing(files: ProjectFiles, *paths: str) -> str | None:
    """The first of these paths that is indexed."""
    return next((path for path in paths if files.exists(path)), None)


def matches_ending_with(files: ProjectFiles, *endings: str) -> list[ModuleMatch]:
    """The files whose paths have one of these endings."""
    return [
        ModuleMatch(root=path[: -len(ending)].rstrip("/"), path=path)
        for ending in endings
        for path in files.ending_with(ending)
    ]


def nearest(importer: str, matches: list[ModuleMatch]) -> str | None:
    """The path of the match whose root is closest to the importing file."""
    if len(matches) <= 1:
        return matches[0].path if matches else None
    folder = posixpath.dirname(importer)

    def distance(match: ModuleMatch) -> tuple[int, int, str]:
        return -len(posixpath.commonpath([match.root, folder])), len(match.root), match.path

    return min(matches, key=distance).path


def find_by_file_name(files: ProjectFiles, importer: str, module: str, implied_suffix: str = "") -> str | None:
    """Find a module that is named by its path: beside the importer, or else the nearest file with that ending."""
    return nearest(importer, files_named(files, importer, module, implied_suffix))


def files_named(files: ProjectFiles, importer: str, module: str, implied_suffix: str = "") -> list[ModuleMatch]:
    """The file that a path names from beside the importer, or else all that have this ending.

    A leading folder that is computed, as in `"$HERE/lib.sh"`, is ignored. `<name>` is looked for on include paths only.
    """
    path = _COMPUTED_FOLDER.sub("", module.strip("<>"))
    path = path.removesuffix(implied_suffix) + implied_suffix
    if "." not in posixpath.basename(path):
        return []
    if module.startswith("<"):
        matches = matches_ending_with(files, path)
        return [each for each in matches if "/" in path or posixpath.basename(each.root) == "include"]
    folder = posixpath.dirname(importer)
    beside = first_existing(files, join(folder, path))
    return [ModuleMatch(folder, beside)] if beside else matches_ending_with(files, path)
