"""The folders that a workspace serves, and the names of the files in them."""

import os
from collections.abc import Iterable
from pathlib import Path

from .. import jsonc
from ..errors import VectrError
from ..state import StateFolder
from ..text import decode
from .files import Files


class Workspace:
    """One or more root folders that are indexed together.

    A file is named by its *index path*: its path from its root, with forward slashes. With several roots, the index
    path begins with that root's prefix.
    """

    def __init__(self, roots: Iterable[Path | str]) -> None:
        self.roots = list(dict.fromkeys(Path(root) for root in roots))
        self.root = self.roots[0]
        self.prefixes = _prefixes(self.roots)
        self.state = StateFolder.of(self.root)
        self.files = Files(*self.roots)

    def split(self, index_path: str) -> tuple[Path, str] | None:
        """The root of an index path, and the path within that root. None if it has no root's prefix."""
        for root, prefix in self.prefixes.items():
            if index_path.startswith(prefix):
                return root, index_path[len(prefix) :]
        return None

    def absolute(self, index_path: str) -> str:
        """The absolute path for an index path."""
        root, relative = self.split(index_path) or (self.root, index_path)
        return os.path.join(root, relative.replace("/", os.sep))

    def index_path(self, absolute: str) -> str | None:
        """The index path for an absolute path, or None outside every root. Of nested roots, the innermost owns it."""
        for root in sorted(self.roots, key=lambda each: len(str(each)), reverse=True):
            inside = os.path.join(root, "")
            if (absolute + os.sep).startswith(inside):
                return self.prefixes[root] + absolute[len(inside) :].replace(os.sep, "/")
        return None


def _prefixes(roots: list[Path]) -> dict[Path, str]:
    """What each root's index paths begin with: its name, numbered if it is taken. A lone root has no prefix."""
    if len(roots) == 1:
        return {roots[0]: ""}
    prefixes: dict[Path, str] = {}
    for root in roots:
        prefix = f"{root.name}/"
        number = 1
        while prefix in prefixes.values():
            number += 1
            prefix = f"{root.name}-{number}/"
        prefixes[root] = prefix
    return prefixes


def expand_roots(given: Iterable[Path]) -> list[Path]:
    """Resolve folders and .code-workspace files into the real folders that they name."""
    roots = []
    for each in given:
        path = Path(os.path.realpath(os.path.expanduser(each)))
        if path.suffix == ".code-workspace" and path.is_file():
            roots += [_existing_folder(folder, f" (listed in {path})") for folder in _listed_folders(path)]
        else:
            roots.append(_existing_folder(path))
    return roots


def _existing_folder(folder: Path, origin: str = "") -> Path:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise VectrError(f"{folder} {problem}{origin}.")
    return folder


def _listed_folders(file: Path) -> list[Path]:
    """The local folders of a .code-workspace file."""
    text = decode(Files().read(file))
    try:
        paths = [entry["path"].replace("\\", "/") for entry in jsonc.loads(text)["folders"] if "path" in entry]
        folders = [Path(os.path.realpath(file.parent / os.path.expanduser(path))) for path in paths]
    except ValueError as error:
        raise VectrError(f"{file} does not parse: {error}") from None
    except (KeyError, TypeError, AttributeError):
        folders = []
    if not folders:
        raise VectrError(f'{file} lists no local folder. Expected {{"folders": [{{"path": "..."}}]}}.')
    return folders


def refuse_if_too_wide(roots: Iterable[Path]) -> None:
    """Raise VectrError if a root is the home folder, a folder above it, or a whole drive."""
    home = Path.home().resolve()
    for root in roots:
        if home.is_relative_to(root) or root == root.parent:
            what = "is your home folder" if root == home else "holds your home folder"
            raise VectrError(f"{root} {what}. Run this in a project, or add --force to index all of it.")
