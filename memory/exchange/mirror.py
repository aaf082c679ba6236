"""Which export, if any, follows a workspace's notes."""

import os
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, GitError, is_tracked

_SETTING = ".vectr/memory_export_path"
_LONGEST_PATH_BYTES = 4_096


class MirrorError(VectrError):
    """The setting is there, but is not obeyed."""


def has_mirror_setting(root: Path) -> bool:
    """It is quick, and says only that `followed_export` is worth asking."""
    return os.path.lexists(root / _SETTING)


def followed_export(root: Path) -> Path | None:
    """Raises MirrorError for a setting that came with the repository, or cannot be read."""
    if not has_mirror_setting(root):
        return None
    _refuse_if_tracked(root)
    try:
        named = os.fsdecode(Files(root).read(root / _SETTING, _LONGEST_PATH_BYTES)).strip()
    except OSError as error:
        raise MirrorError(
            f"No export follows the notes, since {root / _SETTING} is unusable: {error.strerror}."
        ) from None
    return root / named if named and "\0" not in named else None


def start_mirroring(root: Path, target: Path) -> None:
    _refuse_if_tracked(root)
    named = target.relative_to(root) if target.is_relative_to(root) else target
    try:
        Files(root).write_own(root / _SETTING, os.fsencode(named) + b"\n")
    except OSError as error:
        raise MirrorError(
            f"No export follows the notes, since {root / _SETTING} is unusable: {error.strerror}."
        ) from None


def stop_mirroring(root: Path) -> Path | None:
    former = followed_export(root)
    if has_mirror_setting(root):
        Files(root).remove(root / _SETTING)
    return former


def _refuse_if_tracked(root: Path) -> None:
    try:
        # Through a link, an untracked name could stand for a tracked file.
        is_linked = os.path.realpath(root / _SETTING) != str(root / _SETTING)
        is_the_repositorys = has_mirror_setting(root) and is_tracked(root, _SETTING)
    except GitError as error:
        raise MirrorError(f"No export follows the notes for now, since {error}") from None
    if is_linked:
        link = root / _SETTING if (root / _SETTING).is_symlink() else (root / _SETTING).parent
        raise MirrorError(f"No export follows the notes, since {link} is a link.")
    if is_the_repositorys:
        raise MirrorError(
            f"No export follows the notes, since git tracks {_SETTING}, so it may be someone else's choice. "
            f"`git rm --cached {_SETTING}` makes it yours."
        )
