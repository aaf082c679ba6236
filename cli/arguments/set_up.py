"""init and connect, and the flags that start shares with them."""

from argparse import ArgumentParser

from ...pipeline.workspace import STYLES
from ..editors.known import EDITORS
from .common import FORCE, Commands, flag, port, url, workspace


def _editor_options(parser: ArgumentParser) -> None:
    workspace(parser)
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


def set_up_options(parser: ArgumentParser) -> None:
    _editor_options(parser)
    parser.add_argument("--port", type=port, help="the first port to try")
    parser.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help="add it to .vectrignore")


def add_commands(command: Commands) -> None:
    init = command("init", "set_up:init", "configure editors without starting the daemon")
    set_up_options(init)
    flag(init, "--hooks", "add the hooks of Codex, Cursor, Gemini CLI and git too")
    flag(init, "--reset-config", "remove Vectr's entries, guidance and hooks")
    init.add_argument("--style", choices=STYLES, help="how strongly the guidance steers the agent; it is remembered")

    command("key", "team:key", "print a new API key")
    connect = command("connect", "team:connect", "use a team's shared instance for this checkout")
    _editor_options(connect)
    connect.add_argument("--url", type=url, required=True, help="where it is, such as http://host:8765")
    connect.add_argument("--api-key", metavar="KEY", help="its key (default: VECTR_API_KEY)")
    connect.add_argument("--label", metavar="NAME", help="your name on notes and audit lines")
