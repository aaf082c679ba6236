"""The pieces that commands share."""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...pipeline.web import parse_url
from ...pipeline.workspace import parse_port

FORCE = "allow the home folder or / as the workspace"
T = TypeVar("T")


class Commands:
    """The commands of a parser. A handler is `module:function` in cli/commands, imported only when it runs."""

    def __init__(self, parser: ArgumentParser, destination: str = "command") -> None:
        self.parser = parser
        self.names: list[str] = []
        self._commands = parser.add_subparsers(dest=destination, required=True, metavar="COMMAND")

    def __call__(self, name: str, handler: str, meaning: str) -> ArgumentParser:
        # An abbreviation that works today would break when a flag is added.
        added = self._commands.add_parser(
            name, help=meaning, description=f"{meaning[0].upper()}{meaning[1:]}.", allow_abbrev=False
        )
        self.names.append(name)
        added.set_defaults(handler=handler)
        return added

    def group(self, name: str, meaning: str) -> "Commands":
        return Commands(self(name, "", meaning), "subcommand")


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Argparse hides the message of a ValueError."""

    def parse_or_refuse(typed: str) -> T:
        try:
            return parse(typed)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_or_refuse


port, url = checked(parse_port), checked(parse_url)


def flag(parser: ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument(name, action="store_true", help=meaning)


def workspace(parser: ArgumentParser, positional: bool = True) -> None:
    if positional:
        parser.add_argument("workspace", nargs="?", type=Path, help="a folder or a .code-workspace file")
    parser.add_argument(
        "--path",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="the workspace; repeat for more roots",
    )


def daemon(parser: ArgumentParser, positional: bool = True) -> None:
    workspace(parser, positional)
    port_and_json(parser)


def port_and_json(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=port, help="the daemon's port, if the path leads to none")
    flag(parser, "--json", "print JSON")
