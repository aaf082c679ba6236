"""Which export, if any, follows a workspace's notes."""

import os
from pathlib import Path

from ...pipeline.workspace.state import write_atomically


def _setting(root: Path) -> Path:
    return root / ".vectr" / "memory_export_path"


def mirror_path(root: Path) -> Path | None:
    try:
        named = os.fsdecode(_setting(root).read_bytes()).strip()
    except OSError:
        return None
    return root / named if named else None


def start_mirroring(root: Path, target: Path) -> None:
    _setting(root).parent.mkdir(exist_ok=True)
    write_atomically(
        _setting(root), os.fsencode(target.relative_to(root) if target.is_relative_to(root) else target) + b"\n"
    )


def stop_mirroring(root: Path) -> Path | None:
    former = mirror_path(root)
    _setting(root).unlink(missing_ok=True)
    return former
