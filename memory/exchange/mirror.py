"""The mirror setting: which export, if any, is kept in step with a workspace's notes.

Every request that changes a note asks here, so this module imports nothing of the notes.
"""

import os
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, Git, GitError

_SETTING = ".vectr/memory_export_path"
_LONGEST_PATH_BYTES = 4_096


class MirrorError(VectrError):
    """The setting is there, but is not obeyed."""


def has_mirror_setting(root: Path) -> bool:
    """Whether the setting's file exists. It is a quick test for whether `mirror_path` is worth asking."""
    return os.path.lexists(root / _SETTING)


def mirror_path(root: Path) -> Path | None:
    """The export that follows the notes. Raises MirrorError for a setting that is not the user's, or is unreadable."""
    if not has_mirror_setting(root):
        return None
    _refuse_if_untrusted(root)
    try:
        named = os.fsdecode(Files(root).read(root / _SETTING, _LONGEST_PATH_BYTES)).strip()
    except OSError as error:
        raise _unusable(root, error) from None
    return root / named if named and "\0" not in named else None


def start_mirroring(root: Path, target: Path) -> None:
    """Make `target` follow the notes from now on."""
    _refuse_if_untrusted(root)
    named = target.relative_to(root) if target.is_relative_to(root) else target
    try:
        Files(root).write_own(root / _SETTING, os.fsencode(named) + b"\n")
    except OSError as error:
        raise _unusable(root, error) from None


def stop_mirroring(root: Path) -> Path | None:
    """Remove the setting. Returns the export that had followed the notes."""
    former = mirror_path(root)
    if has_mirror_setting(root):
        Files(root).remove(root / _SETTING)
    return former


def _unusable(root: Path, error: OSError) -> MirrorError:
    return MirrorError(f"No export follows the notes, since {root / _SETTING} is unusable: {error.strerror}.")


def _refuse_if_untrusted(root: Path) -> None:
    """Raise MirrorError if the setting may have come with the repository."""
    setting = root / _SETTING
    # Through a link, an untracked name could stand for a tracked file.
    is_linked = os.path.realpath(setting) != str(setting)
    try:
        is_in_git = has_mirror_setting(root) and Git(root).is_tracked(_SETTING)
    except GitError as error:
        raise MirrorError(f"No export follows the notes for now, since {error}") from None
    if is_linked:
        link = setting if setting.is_symlink() else setting.parent
        raise MirrorError(f"No export follows the notes, since {link} is a link.")
    if is_in_git:
        raise MirrorError(
            f"No export follows the notes, since git tracks {_SETTING}, so it may be someone else's choice. "
            f"`git rm --cached {_SETTING}` makes it yours."
        )
