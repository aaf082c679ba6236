"""Keeping an instance's log short."""

import contextlib
import os
import shutil

from ..pipeline.workspace import StateFolder

LARGEST_LOG_BYTES = 5 * 2**20


def rotate_log(state: StateFolder) -> None:
    """Every process appends to the one open file, so it is copied and emptied, not renamed."""
    with contextlib.suppress(OSError):
        if state.log.stat().st_size > LARGEST_LOG_BYTES:
            try:
                shutil.copyfile(state.log, state.log.with_suffix(".log.1"))
            finally:
                os.truncate(state.log, 0)
