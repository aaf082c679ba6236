"""Every command and flag."""

import argparse
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from .common import Commands

_FAMILIES = ("running", "set_up", "code", "notes", "cache", "checks", "knowledge", "records")


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from ...api.version import product_version

        print(f"vectr {product_version()}")
        parser.exit()


def build_parser(command: str = "") -> ArgumentParser:
    """Some families are slow to build, so it stops at the one that has the `command`."""
    about = "Search that understands a codebase, and working memory, for AI code editors."
    parser = ArgumentParser(prog="vectr", description=about)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = Commands(parser)
    for family in _FAMILIES:
        import_module(f".{family}", __package__).add_commands(commands)
        if command in commands.names:
            break
    return parser
