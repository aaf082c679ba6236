"""The folders that a workspace serves, and the names of the files in them."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import VectrError
from . import jsonc
from .files import Files
from .state import StateFolder
from .text import decode


class Workspace:
    """An *index path* is relative to its root and, with several roots, begins with that root's name."""

    def __init__(self, roots: Iterable[Path | str]) -> None:
        self.roots = list(dict.fromkeys(Path(root) for root in roots))
        self.root = self.roots[0]
        self.state = StateFolder.of(self.root)
        self.files = Files(*self.roots)
        self.prefixes: dict[Path, str] = {}
        for root in self.roots:
            prefix, copies = f"{root.name}/", 1
            while prefix in self.prefixes.values():
                copies += 1
                prefix = f"{root.name}-{copies}/"
            self.prefixes[root] = prefix if len(self.roots) > 1 else ""

    def split(self, index_path: str) -> tuple[Path, str] | None:
        """The root of an index path, and the path within that root."""
        for root, prefix in self.prefixes.items():
            if index_path.startswith(prefix):
                return root, index_path[len(prefix) :]
        return None

    def absolute(self, index_path: str) -> str:
        root, relative = self.split(index_path) or (self.root, index_path)
        return os.path.join(root, relative.replace("/", os.sep))

    def index_path(self, absolute: str) -> str | None:
        """None for a path outside every root. Of nested roots, the innermost owns it."""
        for root in sorted(self.roots, key=lambda each: -len(str(each))):
            inside = os.path.join(root, "")
            if (absolute + os.sep).startswith(inside):
                return self.prefixes[root] + absolute[len(inside) :].replace(os.sep, "/")
        return None


def expand_roots(given: Iterable[Path]) -> list[Path]:
    """Resolve folders and .code-workspace files into the real folders that they name."""
    roots = []
    for path in given:
        path = Path(os.path.realpath(os.path.expanduser(path)))
        is_list = path.suffix == ".code-workspace" and path.is_file()
        for folder in _listed_folders(path) if is_list else [path]:
            if not folder.is_dir():
                problem = "is not a folder" if folder.exists() else "does not exist"
                raise VectrError(f"{folder} {problem}" + (f" (listed in {path})." if is_list else "."))
            roots.append(folder)
    return roots


def _listed_folders(file: Path) -> list[Path]:
    text = decode(Files().read(file))
    try:
        listed = [entry["path"] for entry in jsonc.loads(text)["folders"] if "path" in entry]
        folders = [Path(os.path.realpath(file.parent / os.path.expanduser(p.replace("\\", "/")))) for p in listed]
    except ValueError as error:
        raise VectrError(f"{file} does not parse: {error}") from None
    except (KeyError, TypeError, AttributeError):
        folders = []
    if not folders:
        raise VectrError(f'{file} lists no local folder. Expected {{"folders": [{{"path": "..."}}]}}.')
    return folders


def refuse_if_too_wide(roots: Iterable[Path]) -> None:
    home = Path.home().resolve()
    for root in roots:
        if home.is_relative_to(root) or root == root.parent:
            what = "is your home folder" if root == home else "holds your home folder"
            raise VectrError(f"{root} {what}. Run this in a project, or add --force to index all of it.")
