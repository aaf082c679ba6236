"""The routes of Express, and of the frameworks that copy its calls."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..routes import ANY_METHOD, STRING_NODES, Lookup, RouteFact, RouteMatch, RouteName, RouteRules, span_of

if TYPE_CHECKING:
    from tree_sitter import Node

_ROUTER_NAME = re.compile(r"(?i)(app|router|routes?|server)$|Router\(\)$")
_ROUTER_ASSIGNMENT = re.compile(
    rb"(?<![\w$.])([\w$.]++)\s*+(?::[^=\n]{1,200}+)?=\s*+(?:new\s++)?(?:express\(|[\w.()'\"]*Router\()"
)
_PATH_CONSTANT = re.compile(r"(?i)(prefix|path|url|base)$")
_REQUIRE = re.compile(r"""require\(\s*['"]([^'"]+)['"]\s*\)(?:\.(\w+))?""")
_HANDLERS = ("identifier", "member_expression", "arrow_function", "function_expression", "call_expression")
_CALLS = frozenset(b"get post put patch delete head options all use".split())


class _ChainStart(NamedTuple):
    """In `app.route("/a").get(f).post(g)`, each call's router and path are at the start of the chain."""

    router: "Node"
    path: "Node | None"


def _read_routes(calls: list[RouteMatch]) -> Iterator[RouteFact]:
    chain_starts: dict[int, _ChainStart] = {}
    for call in calls:
        start = _chain_start(call, chain_starts)
        router = call.text(start.router)
        if _ROUTER_NAME.search(router) or router.encode() in _assigned_routers(call.source):
            yield from _routes_of(call, call.in_scope(start.router), start.path)


def _routes_of(call: RouteMatch, router: RouteName, path_node: "Node | None") -> Iterator[RouteFact]:
    handlers = call.positional
    if path_node is None and handlers and (call.verb != "use" or _starts_with_path(call)):
        path_node, *handlers = handlers
    for path in call.paths(path_node):
        if call.verb == "use":
            for child in handlers:
                yield RouteFact(router, path, call.at, path_span=span_of(path_node), child=_child(call, child))
        elif handlers and handlers[-1].type in _HANDLERS and path.startswith(("/", "*", "${")):
            yield RouteFact(
                router,
                path,
                call.at,
                methods=[ANY_METHOD if call.verb == "all" else call.verb.upper()],
                handlers=call.handler_names(handlers[-1]),
                body=span_of(handlers[-1]),
                path_span=span_of(path_node),
            )


def _child(call: RouteMatch, node: "Node") -> RouteName:
    required = _REQUIRE.fullmatch(call.text(node))
    return RouteName(Lookup.MODULE, required[1], member=required[2] or "") if required else call.in_scope(node)


def _chain_start(call: RouteMatch, known: dict[int, _ChainStart]) -> _ChainStart:
    """Walk back along a chain of calls. `known`, by node id, saves walking a long chain again for each link."""
    node = call.captures["router"][0]
    links = []
    while node.id not in known:
        member = node.named_children[0] if node.type == "call_expression" else None
        if member is None or member.type != "member_expression" or call.text(member.named_children[-1]) == "Router":
            known[node.id] = _ChainStart(node, None)
        else:
            links.append((node, call.text(member.named_children[-1])))
            node = member.named_children[0]
    start = known[node.id]
    for link, method in reversed(links):
        if start.path is None and method == "route":
            arguments = link.named_children[-1].named_children
            start = _ChainStart(start.router, arguments[0] if arguments else None)
        known[link.id] = start
    return start


@lru_cache(maxsize=1)
def _assigned_routers(source: bytes) -> set[bytes]:
    """The names that are assigned an app or a router, with and without their receivers."""
    if b"express(" not in source and b"Router(" not in source:
        return set()
    names = _ROUTER_ASSIGNMENT.findall(source)
    return {*names, *(name.rpartition(b".")[2] for name in names)}


def _starts_with_path(call: RouteMatch) -> bool:
    """Whether the first argument of `use` is a path, and not middleware."""
    first = call.positional[0]
    if first.type in (*STRING_NODES, "array", "binary_expression"):
        return True
    return len(call.positional) > 1 and _PATH_CONSTANT.search(call.text(first)) is not None


EXPRESS_ROUTES = RouteRules(
    query="javascript/express.scm", may_be_in=lambda file: file.calls(_CALLS), read=_read_routes
)
