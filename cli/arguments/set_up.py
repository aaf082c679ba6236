"""init, and the flags that start shares with it."""

from argparse import ArgumentParser

from ..editors.known import EDITORS
from .common import FORCE, Commands, flag, port, workspace


def set_up_options(parser: ArgumentParser) -> None:
    workspace(parser)
    parser.add_argument("--port", type=port, help="the first port to try")
    parser.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help="add it to .vectrignore")
    parser.add_argument(
        "--editor",
        action="append",
        default=[],
        type=str.lower,
        choices=[editor.name for editor in EDITORS],
        help="configure this editor even if it is not found",
    )
    flag(parser, "--no-ide-config", "write no editor config, now or later")
    flag(parser, "--force", FORCE)
    flag(parser, "--json", "print JSON")


def add_commands(command: Commands) -> None:
    set_up_options(command("init", "set_up:init", "configure editors without starting the daemon"))
