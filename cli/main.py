"""The entry point. It loads only what the command needs, since hooks and searches are run all the time."""

import gc
import os
import sys

from .hook_client import run_hook


def main() -> None:
    _open_closed_streams()
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        run_hook("".join(sys.argv[2:3]), sys.argv[3:])
    gc.set_threshold(20_000)  # Imports make many objects, and no garbage.
    from . import shortcut  # Not at the top: even a lazily loaded package would slow each hook.

    if "".join(sys.argv[1:2]) in shortcut.COMMANDS.split():
        shortcut.run_in_daemon(sys.argv[1:])
    from .dispatch import dispatch

    dispatch()


def _open_closed_streams() -> None:
    """Python has None for a stream that the caller has closed, as by `>&-`. In this order, each gets its own number."""
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
