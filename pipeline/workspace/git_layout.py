"""Finding git's folders by reading their files, since hooks and searches cannot wait for git to start."""

import os
from pathlib import Path

from .files import Files

_LARGEST_POINTER_BYTES = 8_192
_LARGEST_CONFIG_BYTES = 2**20


def find_git_folder(root: Path) -> Path | None:
    """The git folder that this folder's `.git` is, or points to."""
    entry = root / ".git"
    pointer = "" if os.path.isdir(entry) else first_line(entry).removeprefix("gitdir: ")
    found = _follow(root, pointer or ".git")
    return found if os.path.lexists(found / "HEAD") else None


def common_folder(git_folder: Path) -> Path:
    """The git folder that all worktrees of a repository share."""
    common = _follow(git_folder, first_line(git_folder / "commondir"))
    # A `commondir` counts only in a worktree's git folder, which lies inside the folder that it names.
    return common if git_folder.parent == common / "worktrees" else git_folder


def belongs_to(git_folder: Path, root: Path) -> bool:
    """Whether it is this checkout's own git folder. A `.git` file or link may name any other."""
    if git_folder.is_relative_to(root):
        return True
    common = common_folder(git_folder)
    if not (os.path.isdir(common / "objects") and os.path.isdir(common / "refs")):
        return False
    if common != git_folder:  # A worktree's folder names it in return, or the place from which it was moved.
        named = _follow(git_folder, first_line(git_folder / "gitdir"))
        return named == root / ".git" or not os.path.lexists(named)
    config = {}
    for line in _read_text(git_folder / "config", _LARGEST_CONFIG_BYTES).splitlines():
        name, _, value = line.partition("=")
        config[name.strip().lower()] = value.strip().strip('"')
    if worktree := config.get("worktree"):  # A submodule's does the same.
        return _follow(git_folder, worktree) == root
    # One that `--separate-git-dir` made names nobody.
    return git_folder.name != ".git" and config.get("bare") != "true"


def is_linked_worktree(folder: Path | str) -> bool:
    """Whether `git worktree add` made this folder. It counts while being made, and once its repository is gone."""
    pointer = first_line(Path(folder, ".git"))
    if not pointer.startswith("gitdir: "):
        return False
    git_folder = _follow(Path(folder), pointer.removeprefix("gitdir: "))
    # A submodule's git folder may lie in one with that name too, but has a config of its own.
    return git_folder.parent.name == "worktrees" and not os.path.lexists(git_folder / "config")


def enclosing_folders(folder: Path) -> list[Path]:
    """The folder and those above it whose workspace could hold it. They end at the top of a linked worktree."""
    found = []
    for each in (folder, *folder.parents):
        found.append(each)
        if is_linked_worktree(each):
            break
    return found


def checkout_around(folder: Path) -> tuple[Path, Path] | None:
    """The top of the checkout that holds the folder, and the git folder that it shares with its other worktrees."""
    for top in (folder, *folder.parents):
        if os.path.lexists(top / ".git"):
            git_folder = find_git_folder(top)
            return (top, common_folder(git_folder)) if git_folder and belongs_to(git_folder, top) else None
    return None


def linked_worktrees(common: Path) -> list[Path]:
    """The tops of the linked worktrees that a repository's shared git folder names, and that name it in return."""
    tops = [_follow(folder, first_line(folder / "gitdir")).parent for folder in sorted(common.glob("worktrees/*"))]
    return [top for top in tops if is_linked_worktree(top) and checkout_around(top) == (top, common)]


def first_line(path: Path) -> str:
    """The first line of a small file, such as HEAD or a marker. Empty if it cannot be read."""
    return _read_text(path, _LARGEST_POINTER_BYTES).partition("\n")[0].strip()


def _read_text(path: Path, limit: int) -> str:
    """A file's text. Empty for what is missing, and for a link, a pipe or a file that is too large."""
    try:
        with Files.open_unlinked(str(path), limit) as file:
            return os.fsdecode(file.read(limit))
    except (OSError, ValueError):
        return ""


def _follow(base: Path, pointer: str) -> Path:
    return Path(os.path.realpath(base / pointer.replace("\0", "")))
