"""The entry point. An editor runs a hook at every tool call, so that one command loads nothing else."""

import sys

from .hook_client import run_hook


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        run_hook("".join(sys.argv[2:3]), sys.argv[3:])
    from .dispatch import dispatch  # Not at the top: even a lazily loaded package would slow each hook.

    dispatch()
