"""The routes of Flask and FastAPI."""

import re
from collections.abc import Iterator

from ..routes import HTTP_VERBS, RouteFact, RouteFile, RouteMatch, RouteRules, span_of

_DECORATOR = re.compile(
    rb"@[\w.]+\.(?:(?:route|get|post|put|delete|head|options|api_route|websocket)\(|patch\(\s*['\"][/'\"])"
)
_CALLS = frozenset(b"Blueprint register_blueprint APIRouter include_router FastAPI add_url_rule add_api_route".split())
_VERBS = HTTP_VERBS | {"route", "api_route", "websocket", "add_url_rule", "add_api_route"}


def _may_be_in(file: RouteFile) -> bool:
    return file.calls(_CALLS) or _DECORATOR.search(file.source) is not None


def _read_routes(calls: list[RouteMatch]) -> Iterator[RouteFact]:
    for call in calls:
        router = call.in_scope(call.node("router"))
        prefix = call.argument("url_prefix", "prefix")
        child = None
        if call.verb in ("Blueprint", "APIRouter"):
            yield RouteFact(router, call.path(prefix), call.at, path_span=span_of(prefix))
        elif call.verb in ("register_blueprint", "include_router"):
            child = call.argument("blueprint", "router", position=0)
        elif call.verb == "mount":
            prefix = call.argument("path", position=0)
            child = call.argument("app", position=1)
        elif call.verb in _VERBS and (route := _route(call)):
            yield route
        if child:
            yield RouteFact(
                router,
                call.path(prefix),
                call.at,
                path_span=span_of(prefix),
                child=call.in_scope(child),
                replaces_prefix=prefix is not None and call.verb == "register_blueprint",
            )


def _route(call: RouteMatch) -> RouteFact | None:
    argument = call.argument("rule", "path", position=0)
    if argument is None:
        return None
    path = call.path(argument)
    # `@mock.patch(target)` has the shape of a route, so `patch` needs a literal path.
    if path and not path.startswith("/" if call.verb == "patch" else ("/", "${")):
        return None

    if call.verb == "add_url_rule":
        handler = call.argument("view_func", position=2)
    else:
        handler = call.argument("endpoint", position=1)
    if call.verb in HTTP_VERBS or call.verb == "websocket":
        methods = [call.verb.upper()]
    else:
        methods = call.methods(call.argument("methods")) or ["GET"]
    return RouteFact(
        call.in_scope(call.node("router")),
        path,
        call.at,
        methods=methods,
        handlers=call.decorated or call.handler_names(handler),
        body=span_of(handler),
        path_span=span_of(argument),
    )


FLASK_ROUTES = RouteRules(query="python/flask.scm", may_be_in=_may_be_in, read=_read_routes)
