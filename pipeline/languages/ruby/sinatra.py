"""The routes of Sinatra: a method's name, a path and a block."""

import re
from collections.abc import Iterator

from ..routes import (
    HTTP_VERBS,
    MAX_NESTING,
    RouteFact,
    RouteFile,
    RouteMatch,
    RouteName,
    RouteRules,
    join_paths,
    span_of,
)

_VERBS = frozenset(verb.encode() for verb in HTTP_VERBS)
_ROUTE_LINE = re.compile(rb"""(?:get|post|put|patch|delete|head|options)[ (]{1,2}['"\[][^\n]{0,200}?(?: do\b|\) ?\{)""")
_OPTIONAL_SLASH = "/?"


def _may_be_in(file: RouteFile) -> bool:
    return file.calls(_VERBS) and b"draw" not in file.called and _ROUTE_LINE.search(file.source) is not None


def _read_routes(calls: list[RouteMatch]) -> Iterator[RouteFact]:
    # Each namespace that is open: where it ends, and its whole prefix.
    namespaces: list[tuple[int, str]] = []
    for call in sorted(calls, key=lambda each: each.at):
        while namespaces and namespaces[-1][0] <= call.at:
            namespaces.pop()
        prefix = namespaces[-1][1] if namespaces else ""
        argument = call.argument(position=0)
        block = call.captures["block"][0]
        for path in call.paths(argument) if argument else ():
            if not (path.startswith(("/", "*")) or (prefix and path[:1] in ("", "."))):
                continue
            whole = prefix + path if path[:1] == "." else join_paths(prefix, path.removesuffix(_OPTIONAL_SLASH))
            if call.verb != "namespace":
                yield RouteFact(
                    RouteName(), whole, call.at, [call.verb.upper()], body=span_of(block), path_span=span_of(argument)
                )
            elif len(namespaces) < MAX_NESTING:
                namespaces.append((block.end_byte, whole))


SINATRA_ROUTES = RouteRules(query="ruby/sinatra.scm", may_be_in=_may_be_in, read=_read_routes)
