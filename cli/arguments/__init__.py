"""Every command and flag."""

import argparse
from argparse import ArgumentParser
from typing import Any

from . import code, notes, running, set_up
from .common import Commands

_FAMILIES = (running, set_up, code, notes)


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from ...api.operations.status import product_version

        print(f"vectr {product_version()}")
        parser.exit()


def build_parser() -> ArgumentParser:
    about = "Search that understands a codebase, and working memory, for AI code editors."
    parser = ArgumentParser(prog="vectr", description=about)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = Commands(parser)
    for family in _FAMILIES:
        family.add_commands(commands)
    return parser
