"""The routes of NestJS: decorated methods of controllers, under the application's prefix."""

from collections.abc import Iterator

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

_APPLICATION = RouteName(Lookup.APPLICATION)
_METHODS = {"All": ANY_METHOD, "Sse": "GET"}


def _may_be_in(file: RouteFile) -> bool:
    if b"Controller" in file.called or b"setGlobalPrefix" in file.called:
        return True
    return b"listen" in file.called and file.holds(b"NestFactory")


def _read_routes(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    yield from _application(matches)
    # The grammars hang a decorator in different places, but it always comes before what it decorates.
    matches.sort(key=lambda match: min(nodes[0].start_byte for nodes in match.captures.values()))
    controller = None
    prefixes: list[str] = []
    controller_end = 0
    decorators: list[RouteMatch] = []
    for match in matches:
        if match.verb == "Controller":
            controller = match
        elif match.node("decorator"):
            decorators.append(match)
        elif controller and (body := match.node("class")):
            prefixes, controller_end = _prefixes(controller), body.end_byte
            # It mounts nothing, but shows that this string is no request.
            declared = span_of(controller.argument(position=0))
            yield RouteFact(unnamed_router(body), "", controller.at, path_span=declared)
            controller = None
        elif name := match.node("handler"):
            for decorator in decorators if name.start_byte < controller_end else ():
                yield from _routes(decorator, prefixes, match.decorated)
            decorators = []


def _routes(decorator: RouteMatch, prefixes: list[str], handlers: list[RouteName]) -> Iterator[RouteFact]:
    argument = decorator.argument(position=0)
    methods = [_METHODS.get(decorator.verb, decorator.verb.upper())]
    for prefix in prefixes:
        for path in decorator.paths(argument):
            whole = join_paths(prefix, path)
            yield RouteFact(_APPLICATION, whole, decorator.at, methods, handlers, path_span=span_of(argument))


def _prefixes(controller: RouteMatch) -> list[str]:
    argument = controller.argument(position=0)
    if argument is None or argument.type != "object":
        return controller.paths(argument)
    options = controller.call(None, argument)
    paths = options.paths(options.argument("path"))
    # Whether the version is part of the URL is said in another file, so both forms are kept.
    versions = [f"v{each}" for each in options.strings(options.argument("version"))]
    return [join_paths(version, path) for version in (*versions, "") for path in paths][:MAX_PATHS]


def _application(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    """The prefixes that the file gives its application. One that only starts it gives an empty prefix."""
    calls = {match.verb: match for match in matches}
    call = calls.get("setGlobalPrefix") or calls.get("NestFactory")
    if call is None:
        return
    argument = call.argument(position=0)
    excluded = call.call(None, call.call(None, call.argument(position=1)).argument("exclude")).positional
    exceptions = [call.path(call.call(None, each).argument("path") or each) for each in excluded]
    versions = []
    if (versioning := calls.get("enableVersioning")) and "URI" in versioning.text(versioning.node("arguments")):
        options = versioning.call(None, versioning.argument(position=0))
        versions = [f"v{each}" for each in options.strings(options.argument("defaultVersion"))]
    for version in (*versions, ""):
        prefix = join_paths(call.path(argument), version)
        yield RouteFact(_APPLICATION, prefix, call.at, path_span=span_of(argument), exceptions=exceptions)


NEST_ROUTES = RouteRules(query="javascript/nest.scm", may_be_in=_may_be_in, read=_read_routes)
