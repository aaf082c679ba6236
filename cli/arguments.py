"""Every command and flag. A command's module is imported only when it runs."""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..pipeline.workspace.settings import parse_port
from .editors.known import EDITORS


def _port(typed: str) -> int:
    try:
        return parse_port(typed)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from ..api.operations.status import product_version

        print(f"vectr {product_version()}")
        parser.exit()


def _flag(parser: ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument(name, action="store_true", help=meaning)


def _workspace(parser: ArgumentParser, positional: bool = True) -> None:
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


def _daemon(parser: ArgumentParser, positional: bool = True) -> None:
    _workspace(parser, positional)
    _port_and_json(parser)


def _port_and_json(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, help="the daemon's port, if the path leads to none")
    _flag(parser, "--json", "print JSON")


def _set_up(parser: ArgumentParser) -> None:
    _workspace(parser)
    parser.add_argument("--port", type=_port, help="the first port to try")
    parser.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help="add it to .vectrignore")
    parser.add_argument(
        "--editor",
        action="append",
        default=[],
        type=str.lower,
        choices=[editor.name for editor in EDITORS],
        help="configure this editor even if it is not found",
    )
    _flag(parser, "--no-ide-config", "write no editor config, now or later")
    _flag(parser, "--force", _FORCE)
    _flag(parser, "--json", "print JSON")


def _starting(parser: ArgumentParser) -> None:
    _set_up(parser)
    parser.add_argument("--host", default="127.0.0.1", help="127.0.0.1 or localhost")
    _flag(parser, "--strict-port", "fail if the port is taken, instead of using the next")
    _flag(parser, "--foreground-fast", "index at normal CPU priority")


def _graph_commands(command: Callable[[str, str, str], ArgumentParser]) -> None:
    locate = command("locate", "graph:locate", "find where a symbol or a route is defined")
    locate.add_argument("name", help="a symbol, a route such as 'GET /users', a path, or path:line")
    locate.add_argument("--caller-file", metavar="FILE", help="resolve the name as this file would")

    trace = command("trace", "graph:trace", "list a symbol's callers, callees and other uses")
    trace.add_argument("name", help="a function, Class.method, class, constant or attribute")
    trace.add_argument("--direction", choices=["both", "callers", "callees"], help="which edges to follow")
    trace.add_argument("--depth", type=int, help="how many calls away to go (default 1)")
    _flag(trace, "--include-builtins", "list calls into libraries too")

    impact = command("impact", "graph:impact", "show what a change touches")
    impact.add_argument("name", nargs="?", help="a symbol or a file (default: the uncommitted changes)")
    impact.add_argument("--base", metavar="REF", help="all changes since leaving this branch or commit")

    overview = command("map", "graph:show_map", "give an overview of the codebase")
    overview.add_argument("--max-tokens", type=int, help="how long it may be (default 1000)")

    for each in (locate, trace, impact):
        each.add_argument("--limit", type=int, help="how many entries in each list")
    for each in (locate, trace, impact, overview):
        _daemon(each, positional=False)


_FORCE = "allow the home folder or / as the workspace"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="vectr", description="Search that understands a codebase, for AI code editors.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, handler: str, meaning: str) -> ArgumentParser:
        # An abbreviation that works today would break when a flag is added.
        added = commands.add_parser(
            name, help=meaning, description=f"{meaning[0].upper()}{meaning[1:]}.", allow_abbrev=False
        )
        added.set_defaults(handler=handler)
        return added

    _starting(command("start", "lifecycle:start", "start the daemon and configure editors"))
    _starting(command("restart", "lifecycle:start", "stop the daemon and start it again, with the same roots"))

    stop = command("stop", "lifecycle:stop", "stop the daemon")
    _daemon(stop)
    _flag(stop, "--all", "stop every workspace's daemon")

    status = command("status", "status:status", "show how far the index has come")
    _daemon(status)
    _flag(status, "--all", "show every running daemon")
    _flag(status, "--skipped", "list the skipped files, with reasons")

    search = command("search", "querying:search", "search the workspace")
    search.add_argument("query", nargs="+", help="plain words, an identifier or a message")
    search.add_argument("-n", "--n", type=int, default=10, help="how many hits (default 10)")
    search.add_argument("--language", help="only files in this language")
    search.add_argument("--max-tokens", type=int, help="shorten the hits that do not fit in this many tokens")
    _flag(search, "--exact", "list every line that holds the query as written")
    _flag(search, "--explain", "show each signal's share of a score")
    search.add_argument("--path", action="append", default=[], metavar="GLOB", help="only this folder, file or glob")
    _port_and_json(search)

    fetch = command("fetch", "querying:fetch", "print lines of indexed files")
    fetch.add_argument("ids", nargs="+", metavar="ID", help="path:first-last")
    _daemon(fetch, positional=False)

    _graph_commands(command)

    index = command("index", "indexing:index", "index to completion and exit; needs no daemon")
    _daemon(index)
    _flag(index, "--force", f"parse every file again, and {_FORCE}")

    for name, handler, meaning in (
        ("watch", "indexing:watch", "keep the index up to date in the foreground"),
        ("mcp-stdio", "serving:mcp_stdio", "serve MCP on standard input and output"),
    ):
        foreground = command(name, handler, meaning)
        _workspace(foreground)
        _flag(foreground, "--force", _FORCE)

    _set_up(command("init", "set_up:init", "configure editors without starting the daemon"))

    run = command("run", "serving:run", "run one role in the foreground, as the Procfile does")
    run.add_argument(
        "role",
        choices=["api", "watcher", "worker", "supervisor", "model"],
        metavar="api|watcher|worker",
        help="the role",
    )
    _workspace(run, positional=False)
    run.add_argument("--port", type=_port, help="the first port to try")
    _flag(run, "--force", _FORCE)
    run.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)
    return parser
