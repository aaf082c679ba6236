"""The commands that start, stop and watch the daemon."""

import argparse
from argparse import ArgumentParser

from ...pipeline.workspace import parse_queue, parse_seconds
from .common import FORCE, Commands, checked, daemon, flag, port, url, workspace
from .set_up import set_up_options


def _serving(parser: ArgumentParser) -> None:
    flag(parser, "--memory-only", "index no code")
    flag(parser, "--search-only", "keep no memory")
    parser.add_argument("--toolsets", metavar="NAMES", help="more MCP tools to list: knowledge,records")


def _host(parser: ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on; any but loopback needs VECTR_API_KEY")


def _queue(parser: ArgumentParser) -> None:
    parser.add_argument("--queue", type=checked(parse_queue), metavar="URL", help="Redis, to share embedding jobs")


def _starting(parser: ArgumentParser) -> None:
    set_up_options(parser)
    _host(parser)
    flag(parser, "--strict-port", "fail if the port is taken, instead of using the next")
    flag(parser, "--foreground-fast", "index at normal CPU priority")
    parser.add_argument("--warm-from", metavar="FILE|URL", help="import this archive of vectors first")
    _queue(parser)
    _serving(parser)


def add_commands(command: Commands) -> None:
    _starting(command("start", "lifecycle:start", "start the daemon and configure editors"))
    restart = command("restart", "lifecycle:start", "stop the daemon and start it again, with the same roots and mode")
    _starting(restart)
    flag(restart, "--full", "serve both search and memory again")

    stop = command("stop", "lifecycle:stop", "stop the daemon")
    daemon(stop)
    flag(stop, "--all", "stop every workspace's daemon")

    status = command("status", "status:status", "show how far the index has come")
    daemon(status)
    flag(status, "--all", "show every running daemon")
    flag(status, "--skipped", "list the skipped files, with reasons")

    ui = command("ui", "ui:ui", "open the dashboard in a browser")
    daemon(ui)
    flag(ui, "--no-browser", "only print its address")
    flag(ui, "--pass-key", "hand the API key to the browser, on its command line, so that the page need not ask")

    index = command("index", "indexing:index", "index to completion and exit; needs no daemon")
    daemon(index)
    _queue(index)
    index.add_argument("--time-limit", type=checked(parse_seconds), metavar="TIME", help="stop after, say, 600 or 10m")
    flag(index, "--force", f"parse every file again, and {FORCE}")

    watch = command("watch", "indexing:watch", "keep the index up to date in the foreground")
    stdio = command("mcp-stdio", "stdio:mcp_stdio", "serve MCP on standard input and output")
    for foreground in (watch, stdio):
        workspace(foreground)
        flag(foreground, "--force", FORCE)
    _serving(stdio)

    proxy = command("proxy", "proxy:proxy", "relay Anthropic's API, adding the notes that apply")
    workspace(proxy, positional=False)
    proxy.add_argument("--host", help="a loopback address")
    proxy.add_argument("--port", type=port, help="the proxy's port (default 8785)")
    proxy.add_argument("--upstream", type=url, metavar="URL", help="the model API")
    proxy.add_argument("--daemon-port", type=port, metavar="PORT", help="the daemon's port, if the path leads to none")
    flag(proxy, "--no-inject", "add no new notes")

    run = command("run", "serving:run", "run one role in the foreground, as the Procfile does")
    run.add_argument(
        "role",
        choices=["api", "watcher", "worker", "all", "supervisor", "model", "memory-model"],
        metavar="api|watcher|worker|all",
        help="the role",
    )
    workspace(run, positional=False)
    run.add_argument("--port", type=port, help="the first port to try")
    _host(run)
    _queue(run)
    flag(run, "--force", FORCE)
    run.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)
