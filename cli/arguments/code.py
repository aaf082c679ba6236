"""The commands that ask about code."""

from .common import Commands, daemon, flag, port_and_json


def add_commands(command: Commands) -> None:
    search = command("search", "querying:search", "search the workspace")
    search.add_argument("query", nargs="+", help="plain words, an identifier or a message")
    search.add_argument("-n", "--n", type=int, default=10, help="how many hits (default 10)")
    search.add_argument("--language", help="only files in this language")
    search.add_argument("--max-tokens", type=int, help="shorten the hits that do not fit in this many tokens")
    flag(search, "--exact", "list every line that holds the query as written")
    flag(search, "--explain", "show each signal's share of a score")
    search.add_argument("--path", action="append", default=[], metavar="GLOB", help="only this folder, file or glob")
    port_and_json(search)

    fetch = command("fetch", "querying:fetch", "print lines of indexed files")
    fetch.add_argument("ids", nargs="+", metavar="ID", help="path:first-last")
    daemon(fetch, positional=False)

    _graph_commands(command)


def _graph_commands(command: Commands) -> None:
    locate = command("locate", "graph:locate", "find where a symbol or a route is defined")
    locate.add_argument("name", help="a symbol, a route such as 'GET /users', a path, or path:line")
    locate.add_argument("--caller-file", metavar="FILE", help="resolve the name as this file would")

    trace = command("trace", "graph:trace", "list a symbol's callers, callees and other uses")
    trace.add_argument("name", help="a function, Class.method, class, constant or attribute")
    trace.add_argument("--direction", choices=["both", "callers", "callees"], help="which edges to follow")
    trace.add_argument("--depth", type=int, help="how many calls away to go (default 1)")
    flag(trace, "--include-builtins", "list calls into libraries too")

    impact = command("impact", "graph:impact", "show what a change touches")
    impact.add_argument("name", nargs="?", help="a symbol or a file (default: the uncommitted changes)")
    impact.add_argument("--base", metavar="REF", help="all changes since leaving this branch or commit")

    overview = command("map", "graph:show_map", "give an overview of the codebase")
    overview.add_argument("--max-tokens", type=int, help="how long it may be (default 1000)")

    for each in (locate, trace, impact):
        each.add_argument("--limit", type=int, help="how many entries in each list")
    for each in (locate, trace, impact, overview):
        daemon(each, positional=False)
