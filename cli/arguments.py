"""The command line's parser, and the flags that many commands share."""

import argparse
import difflib
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ..api.version import product_version
from ..pipeline.settings import parse_port
from ..pipeline.web import parse_url
from . import shortcut
from .caller import require_own_process

# The modules of commands/, in the order of `vectr --help`, each with the commands that it adds. The names only let
# a command start without loading the other modules: one that is not listed here works too.
COMMAND_MODULES = {
    "daemon": "start restart stop",
    "status": "status ui",
    "indexing": "index watch",
    "serving": "mcp-stdio proxy",
    "roles": "run",
    "setup": "init key connect",
    "code": shortcut.COMMANDS,
    "notes": "remember recall resume snapshot snapshot-list forget pin anchor unanchor promote revoke reinstate "
    "supersede done share unshare",
    "memory": "memory",
    "hooks": "hook triggers",
    "cache": "cache",
    "diagnosis": "doctor why",
    "user_memory": "knowledge records",
    "packaging": "completion bundle",
    # It adds every declared command that the modules above have not.
    "operations": "",
}
FORCE_HELP = "allow the home folder or / as the workspace"
_MOST_SUGGESTIONS = 3
# A word that is this like a command differs from it by about one letter.
_SLIP_SIMILARITY = 0.8

# It runs a command, and returns the exit code.
Handler = Callable[[Namespace], int]
T = TypeVar("T")


class _Parser(ArgumentParser):
    """A parser that answers a mistyped command with the nearest. Its subcommands' parsers are of this class too."""

    def _print_message(self, message: str, file: Any = None) -> None:
        require_own_process()  # Help and usage are laid out for the caller's terminal.
        super()._print_message(message, file)

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if isinstance(action, argparse._SubParsersAction) and value not in action.choices:
            nearest = " or ".join(f"`{self.prog} {each}`" for each in _nearest_commands(value, action))
            hint = f"Did you mean {nearest}?" if nearest else f"`{self.prog} --help` lists them."
            self.error(f"{value[:80]!r} is not a command. {hint}")
        is_refused_word = not action.option_strings and action.choices and value not in action.choices
        if is_refused_word and (close := difflib.get_close_matches(str(value)[:80], list(action.choices or ()), n=1)):
            self.error(f"invalid choice: {value!r}. Did you mean `{self.prog} {close[0]}`?")
        super()._check_value(action, value)


def _nearest_commands(typed: str, commands: argparse._SubParsersAction) -> list[str]:
    """The commands that may be meant: by a slip, by their first letters, by a tool's name, or without their group."""
    word = typed[:80].lower().replace("_", "-").removeprefix("vectr-")
    names = list(commands.choices)
    grouped = [
        (group, name)
        for group, parser in commands.choices.items()
        for action in parser._actions
        if isinstance(action, argparse._SubParsersAction)
        for name in action.choices
    ]
    plainly_meant = [
        *(name for name in names if sorted(name) == sorted(word)),
        *difflib.get_close_matches(word, names, n=1, cutoff=_SLIP_SIMILARITY),
        *(f"{group} {name}" for group, name in grouped if word in (name, f"{group}-{name}")),
    ]
    begun = [name for name in names if word and name.startswith(word)]
    nearest = list(dict.fromkeys(plainly_meant)) or begun or difflib.get_close_matches(word, names, n=1)
    return nearest[:_MOST_SUGGESTIONS]


class Commands:
    """The subcommands of a parser."""

    def __init__(self, parser: ArgumentParser, destination: str = "command_name") -> None:
        self.parser = parser
        self._subparsers = parser.add_subparsers(dest=destination, required=True, metavar="COMMAND")
        self._groups: dict[str, Commands] = {}

    def add(self, name: str, handler: Handler | None, summary: str) -> ArgumentParser:
        """Add a command, and return its parser. The summary starts in lower case, and has no full stop."""
        # An abbreviation that works today would break when a flag is added.
        parser = self._subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )
        parser.set_defaults(handler=handler)
        return parser

    def group(self, name: str, summary: str) -> "Commands":
        """The subcommands of a command such as `memory`. It is added if it is not there yet."""
        if name not in self._groups:
            self._groups[name] = Commands(self.add(name, None, summary), "subcommand_name")
        return self._groups[name]

    def has(self, words: Sequence[str]) -> bool:
        """Whether the words begin with a command that has been added."""
        if not words:
            return False
        if words[0] in self._groups:
            return self._groups[words[0]].has(words[1:])
        return words[0] in self._subparsers.choices


def build_parser(words: Sequence[str] = ()) -> ArgumentParser:
    """The parser for every command. Given a command line's words, it may hold only their module's commands."""
    for module, names in COMMAND_MODULES.items():
        if words and words[0] in names.split():
            commands = _load([module])
            if commands.has(words):
                return commands.parser
    return _load(list(COMMAND_MODULES)).parser


def _load(modules: list[str]) -> Commands:
    about = "Search that understands a codebase, and working memory, for AI code editors."
    parser = _Parser(prog="vectr", description=about)
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    commands = Commands(parser)
    for module in modules:
        import_module(f".commands.{module}", __package__).add_commands(commands)
    return commands


class _PrintVersion(argparse.Action):
    """Unlike argparse's own action, it looks the version up only when asked."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        require_own_process()
        print(f"vectr {product_version()}")
        parser.exit()


def argument_type(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Wrap a parsing function for argparse, which would otherwise hide the message of its ValueError."""

    def parse_or_refuse(typed: str) -> T:
        try:
            return parse(typed)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_or_refuse


port_type = argument_type(parse_port)
url_type = argument_type(parse_url)


def add_switch(parser: ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument(name, action="store_true", help=meaning)


def add_json(parser: ArgumentParser) -> None:
    add_switch(parser, "--json", "print JSON")


def add_workspace(parser: ArgumentParser, positional: bool = True) -> None:
    """Add the ways to name a workspace, which `Target.of` reads."""
    if positional:
        parser.add_argument("workspace", nargs="?", type=Path, help="a folder or a .code-workspace file")
    parser.add_argument(
        "--path",
        dest="roots",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="the workspace; repeat for more roots",
    )


def add_daemon_port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=port_type, help="the daemon's port, if the path leads to none")


def add_client_flags(parser: ArgumentParser, positional: bool = True) -> None:
    """Add the flags of a command that talks to a daemon: --path, --port and --json."""
    add_workspace(parser, positional)
    add_daemon_port(parser)
    add_json(parser)
