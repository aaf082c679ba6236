"""The entry point. An editor runs a hook at every tool call, so that one command loads nothing else."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from .hook_client import run_hook

        run_hook("".join(sys.argv[2:3]))
    from .dispatch import dispatch

    dispatch()
