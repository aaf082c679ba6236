"""Whose code a frame's path is: a standard library's, an installed package's, or that of a package of the workspace."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..index import View

# What follows these is the path within an installed package. Most name the package in a folder of its own.
_INSTALLED = re.compile(
    r"(?<![^/])(?:(?:site|dist)-packages/(?:[^/]{1,200}\.egg/)?"
    r"|(?:node_modules/(?:@[^/]{1,200}/)?|gems/|registry/src/[^/]{1,200}/|vendor/[^/]{1,200}/)(?P<package>[^/]{1,200})/"
    r"|git/checkouts/(?P<checkout>[^/]{1,200})-\w{1,20}/\w{1,40}/"
    r"|(?P<module>[^/@]{1,200})(?:/v\d{1,3})?@v\d[^/]{0,200}/)"
)
_STANDARD_LIBRARY = re.compile(
    r"(?<![^/])(?:lib(?:64)?/python[\d.]{1,8}|python[\d.-]{0,8}/lib|lib/ruby/[\d.]{1,8}|rustc/\w{1,64}"
    r"|(?:local|lib)/go[a-z\d.-]{0,9}/src|libexec/src)/|^node:",
    re.IGNORECASE,
)
_VERSION = re.compile(r"-\d[\w.]{0,40}$")
_MANIFESTS = ("package.json", "Cargo.toml", "composer.json")
_DECLARED_NAME = re.compile(r'\bname"?[ \t]{0,20}[:=][ \t]{0,20}"([^"\n]{1,200})"')
_GO_MODULE = re.compile(r'^module[ \t]{1,20}"?([^\s"]{1,300})', re.MULTILINE)
_GO_MAJOR_VERSION = re.compile(r"[/.]v\d{1,3}(?![^/])")


class LibraryPath(NamedTuple):
    """A path in a library."""

    # Empty where the path within it begins with its name, as in Python, and for a standard library.
    package: str
    inner: str
    is_standard: bool


def library_path(path: str) -> LibraryPath | None:
    """None if nothing shows that the path is a library's."""
    if installed := [*_INSTALLED.finditer(path)]:
        innermost = installed[-1]
        package = innermost["package"] or innermost["checkout"] or innermost["module"] or ""
        return LibraryPath(_VERSION.sub("", package), path[innermost.end() :], is_standard=False)
    if standard := _STANDARD_LIBRARY.search(path):
        return LibraryPath("", path[standard.end() :], is_standard=True)
    return None


def is_in_package(view: View, path: str, package: str) -> bool | None:
    """Whether an indexed file belongs to the package of this name. None if no manifest says what it belongs to."""
    if re.search(rf"(?<![a-z0-9]){re.escape(package)}(?![a-z0-9])", view.workspace.absolute(path), re.IGNORECASE):
        return True
    names = [name[1] for _, text in _manifests(view, path, _MANIFESTS) if (name := _DECLARED_NAME.search(text))]
    return package in [name.rpartition("/")[2] for name in names] if names else None


def is_in_go_package(view: View, path: str, import_path: str) -> bool | None:
    """Whether an indexed file is in the Go package with this path, in any major version. None if it has no go.mod."""
    for folder, text in _manifests(view, path, ("go.mod",)):
        if module := _GO_MODULE.search(text):
            own = posixpath.dirname(f"{module[1]}/{path.removeprefix(folder)}")
            return _GO_MAJOR_VERSION.sub("", own) == _GO_MAJOR_VERSION.sub("", import_path.removesuffix("_test"))
    return None


def _manifests(view: View, path: str, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The folder and text of each such file beside the path or above it, nearest first."""
    folders = path.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        folder = "".join(f"{each}/" for each in folders[:depth])
        for name in names:
            if (record := view.catalog.files.at(folder + name)) and record.language:
                yield folder, view.catalog.files.text(record.id)
