"""completion."""

import argparse
from argparse import ArgumentParser, Namespace
from pathlib import Path

import shtab

from ..arguments import build_parser


def completion(arguments: Namespace) -> int:
    """The script is static, so a press of Tab starts no Python."""
    parser = build_parser()
    _mark_paths(parser)
    print(shtab.complete(parser, arguments.shell))
    return 0


def _mark_paths(parser: ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _mark_paths(command)
        elif action.type is Path:
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
