"""When each editor last ran a hook in a workspace. That shows that the editor really uses them."""

import contextlib

from ...pipeline.state import StateFolder


def record_firing(state: StateFolder, editor: str) -> None:
    """The time is that of an empty file, so that doctor can read it with no daemon."""
    with contextlib.suppress(OSError):  # A workspace that was never started has no folder.
        (state.path / f"hook-fired-{editor}").touch()


def last_firing(state: StateFolder, editor: str) -> float | None:
    """The time of the editor's latest hook. None if there has been none."""
    try:
        return (state.path / f"hook-fired-{editor}").stat().st_mtime
    except OSError:
        return None
