"""The entry point. An editor runs a hook at every tool call, so that one command loads nothing else."""

import gc
import sys

from .hook_client import run_hook


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        run_hook("".join(sys.argv[2:3]), sys.argv[3:])
    gc.set_threshold(20_000)  # Imports make many objects, and no garbage.
    from .dispatch import dispatch  # Not at the top: even a lazily loaded package would slow each hook.

    dispatch()
