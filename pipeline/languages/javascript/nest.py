"""The routes of NestJS: decorated methods of controllers, under the application's prefix."""

from collections.abc import Iterator
from itertools import islice, product
from typing import TYPE_CHECKING

from ..routes import (
    ANY_METHOD,
    MAX_PATHS,
    Lookup,
    RouteFact,
    RouteFile,
    RouteMatch,
    RouteName,
    RouteRules,
    join_paths,
    span_of,
    unnamed_router,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_APPLICATION = RouteName(Lookup.APPLICATION)
# Where the version stands in the prefix of an application that has versions in its URLs.
_VERSION = "[version]"
_METHODS = {"All": ANY_METHOD, "Sse": "GET"}


def _may_be_in(file: RouteFile) -> bool:
    if b"Controller" in file.called or b"setGlobalPrefix" in file.called:
        return True
    return b"listen" in file.called and file.holds(b"NestFactory")


def _read_routes(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    yield from _application(matches)
    # The grammars hang a decorator in different places, but it always comes before what it decorates.
    matches.sort(key=lambda match: min(nodes[0].start_byte for nodes in match.captures.values()))
    pending: list[RouteMatch] = []
    controller, controller_end = None, 0
    for match in matches:
        if match.node("decorator"):
            pending.append(match)
        elif body := match.node("class"):
            if found := next((each for each in pending if each.verb == "Controller"), None):
                controller, controller_end = found, body.end_byte
                # It mounts nothing, but shows that this string is no request.
                yield RouteFact(unnamed_router(body), "", found.at, path_span=span_of(found.node("arguments")))
            pending = []
        elif name := match.node("handler"):
            if controller and name.start_byte < controller_end:
                yield from _routes(controller, pending, match.decorated)
            pending = []


def _routes(controller: RouteMatch, decorators: list[RouteMatch], handlers: list[RouteName]) -> Iterator[RouteFact]:
    """The routes of one method."""
    prefix, version = controller.argument(position=0), None
    if prefix and prefix.type == "object":
        options = controller.call(None, prefix)
        prefix, version = options.argument("path"), options.argument("version")
    version = next((each.argument(position=0) for each in decorators if each.verb == "Version"), version)
    for decorator in decorators:
        if decorator.verb in ("Version", "Controller"):
            continue
        argument = decorator.argument(position=0)
        methods = [_METHODS.get(decorator.verb, decorator.verb.upper())]
        versions = _version_tokens(controller, version) if version else [{}]
        for outer, own, tokens in islice(
            product(controller.paths(prefix), decorator.paths(argument), versions), MAX_PATHS
        ):
            path = join_paths(outer, own)
            yield RouteFact(
                _APPLICATION, path, decorator.at, methods, handlers, path_span=span_of(argument), tokens=tokens
            )


def _version_tokens(match: RouteMatch, version: "Node | None") -> list[dict[str, str]]:
    return [{_VERSION: f"v{each}" if each and "VERSION_NEUTRAL" not in each else ""} for each in match.paths(version)]


def _application(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    """The prefixes that the file gives its application. One that only starts it gives an empty prefix."""
    calls = {match.verb: match for match in matches}
    call = calls.get("setGlobalPrefix") or calls.get("NestFactory")
    if call is None:
        return
    argument = call.argument(position=0)
    excluded = call.call(None, call.call(None, call.argument(position=1)).argument("exclude")).positional
    exceptions = [call.path(call.call(None, each).argument("path") or each) for each in excluded]
    prefix = call.path(argument)
    versions: list[dict[str, str]] = [{}]
    if versioning := calls.get("enableVersioning"):
        options = versioning.call(None, versioning.argument(position=0))
        if not options.argument("type") or options.text(options.argument("type")).endswith("URI"):
            prefix = join_paths(prefix, _VERSION)
            versions = _version_tokens(options, options.argument("defaultVersion"))
    for tokens in versions:
        yield RouteFact(
            _APPLICATION, prefix, call.at, path_span=span_of(argument), tokens=tokens, exceptions=exceptions
        )


NEST_ROUTES = RouteRules(query="javascript/nest.scm", may_be_in=_may_be_in, read=_read_routes)
