"""The routes of Rails. Each block of the routes file changes the scope in which the calls inside it are read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..inflection import plural, singular
from ..route_regexes import paths_with_optional_parts
from ..routes import (
    ANY_METHOD,
    HTTP_VERBS,
    MAX_NESTING,
    Lookup,
    RouteFact,
    RouteFile,
    RouteMatch,
    RouteName,
    RouteRules,
    join_paths,
    span_of,
)

_ROUTES_FILE = re.compile(r"(?:^|/)config/routes(?:\.rb$|/)")
_PLAIN_PATH = re.compile(r"[\w/-]+")
# Concerns that use each other could multiply without end.
_MAX_CALLS_READ = 20_000
# Each action's methods, and the path that follows the collection's or the member's.
_COLLECTION_ACTIONS = {"index": (["GET"], ""), "create": (["POST"], ""), "new": (["GET"], "new")}
_MEMBER_ACTIONS = {
    "edit": (["GET"], "edit"),
    "show": (["GET"], ""),
    "update": (["PATCH", "PUT"], ""),
    "destroy": (["DELETE"], ""),
}


class _Resource(NamedTuple):
    """The paths of a resource's routes, by the name that `on:` gives each."""

    collection: str
    member: str
    new: str


@dataclass(frozen=True)
class _Scope:
    path: str = ""
    # The folder of its controllers, and the controller of a route that names none.
    module: str = ""
    controller: str = ""
    action: str = ""
    resource: _Resource | None = None
    is_shallow: bool = False
    # The path without the resources that it is nested in.
    shallow_path: str = ""
    depth: int = 0

    def under(self, path: str) -> "_Scope":
        return replace(self, path=join_paths(self.path, path), shallow_path=join_paths(self.shallow_path, path))


def _may_be_in(file: RouteFile) -> bool:
    return _ROUTES_FILE.search(file.path) is not None or (b"draw" in file.called and file.holds(b"routes.draw"))


class _RoutesFile:
    def __init__(self, calls: list[RouteMatch]) -> None:
        # The calls directly inside each call's block, by the outer call's offset.
        self._inner: dict[int, list[RouteMatch]] = {-1: []}
        self._concerns: dict[str, RouteMatch] = {}
        self._calls_left = _MAX_CALLS_READ
        blocks: list[tuple[int, int]] = []
        for call in sorted(calls, key=lambda each: each.at):
            while blocks and blocks[-1][1] <= call.at:
                blocks.pop()
            self._inner[blocks[-1][0] if blocks else -1].append(call)
            if block := call.node("block"):
                blocks.append((call.at, block.end_byte))
                self._inner[call.at] = []

    def read(self, outer: int, scope: _Scope) -> Iterator[RouteFact]:
        """The routes of the calls in one block."""
        for call in self._inner.get(outer, ()) if scope.depth < MAX_NESTING else ():
            self._calls_left -= 1
            if self._calls_left < 0:
                return
            yield from self._read_call(call, replace(scope, depth=scope.depth + 1))

    def _read_call(self, call: RouteMatch, scope: _Scope) -> Iterator[RouteFact]:
        names = [name for each in call.positional for name in call.strings(each)]
        if call.verb in HTTP_VERBS or call.verb in ("match", "root"):
            yield from _routes(call, scope)
        elif call.verb in ("resources", "resource"):
            for name in names:
                yield from self._resource(call, name, scope)
        elif call.verb == "concern" and names:
            self._concerns[names[0]] = call
        elif call.verb == "concerns":
            yield from self._use_concerns(names, scope)
        elif call.verb == "draw" and names:
            yield RouteFact(RouteName(), scope.path, call.at, child=RouteName(Lookup.MODULE, f"routes/{names[0]}"))
        elif call.node("block"):
            yield from self.read(call.at, _inner_scope(call, scope))

    def _use_concerns(self, names: list[str], scope: _Scope) -> Iterator[RouteFact]:
        for name in names:
            if concern := self._concerns.get(name):
                yield from self.read(concern.at, scope)

    def _resource(self, call: RouteMatch, name: str, scope: _Scope) -> Iterator[RouteFact]:
        is_plural = call.verb == "resources"
        segment = _option(call, "path", name)
        parameter = _option(call, "param", "id")
        scope = replace(
            scope,
            module=join_paths(scope.module, _option(call, "module")),
            controller=_option(call, "controller", name if is_plural else plural(name)),
            is_shallow=_option(call, "shallow", "${true}" if scope.is_shallow else "") == "${true}",
        )
        collection = member = nested = join_paths(scope.path, segment)
        if is_plural:
            base = join_paths(scope.shallow_path, segment) if scope.is_shallow else collection
            member = join_paths(base, f":{parameter}")
            nested = join_paths(base, f":{singular(name)}_{parameter}")

        only = call.argument("only")
        for actions, base in ((_COLLECTION_ACTIONS, collection), (_MEMBER_ACTIONS, member)):
            for action, (methods, rest) in actions.items():
                is_left_out = action in call.strings(call.argument("except")) or (action == "index" and not is_plural)
                if not is_left_out and (only is None or action in call.strings(only)):
                    yield from _facts(call, join_paths(base, rest), methods, _handlers(scope, scope.controller, action))
        inner = replace(scope, path=nested, resource=_Resource(collection, member, join_paths(collection, "new")))
        yield from self.read(call.at, inner)
        yield from self._use_concerns(call.strings(call.argument("concerns")), inner)


def _option(call: RouteMatch, name: str, default: str = "") -> str:
    node = call.argument(name)
    if node is None:
        return default
    return "" if node.type == "nil" else call.path(node)


def _inner_scope(call: RouteMatch, scope: _Scope) -> _Scope:
    """The scope inside the block of any call but a resource's."""
    first = call.path(call.argument(position=0))
    if call.verb in _Resource._fields and scope.resource:
        return replace(scope, path=getattr(scope.resource, call.verb))
    if call.verb == "controller":
        return replace(scope, controller=first)
    if call.verb == "shallow":
        return replace(scope, is_shallow=True)
    if call.verb not in ("namespace", "scope", "with_options", "defaults"):
        return scope
    module = _option(call, "module", first if call.verb == "namespace" else "")
    return replace(
        scope.under(_option(call, "path", first)),
        module=join_paths(scope.module, module),
        controller=_option(call, "controller", scope.controller),
        action=_option(call, "action", scope.action),
        is_shallow=scope.is_shallow or _option(call, "shallow") == "${true}",
    )


def _routes(call: RouteMatch, scope: _Scope) -> Iterator[RouteFact]:
    """The routes of `get "a", to: "b#c"` and its relatives."""
    paths = [path for each in call.positional for path in call.paths(each)]
    target = _option(call, "to")
    if call.verb == "root":
        paths, target = [""], target or "".join(paths[:1])
    elif not paths and call.named_arguments:  # `get "a" => "b#c"`
        path, node = next(iter(call.named_arguments.items()))
        paths, target = [path], call.path(node)
    methods = [call.verb.upper()] if call.verb in HTTP_VERBS else call.methods(call.argument("via"))
    methods = ["GET"] if call.verb == "root" else methods or [ANY_METHOD]
    place = _option(call, "on")
    base = getattr(scope.resource, place) if scope.resource and place in _Resource._fields else scope.path

    for path in paths:
        controller, _, action = target.rpartition("#")
        controller = controller or _option(call, "controller", scope.controller)
        action = action or _option(call, "action", scope.action)
        words = path.partition("(")[0].strip("/").replace("-", "_")
        if not action and _PLAIN_PATH.fullmatch(words):  # The path names the action, and perhaps its controller.
            folders, _, action = words.rpartition("/")
            controller = controller or folders
        handlers = _handlers(scope, controller, action)
        yield from _facts(call, join_paths(base, _option(call, "path", path)), methods, handlers)


def _handlers(scope: _Scope, controller: str, action: str) -> list[RouteName]:
    if not controller or not action or "${" in controller + action:
        return []
    whole = controller if controller.startswith("/") else join_paths(scope.module, controller)
    name = ".".join(part.title().replace("_", "") for part in whole.strip("/").split("/"))
    return [RouteName(Lookup.GLOBAL, f"{name}Controller", member=action)]


def _facts(call: RouteMatch, path: str, methods: list[str], handlers: list[RouteName]) -> Iterator[RouteFact]:
    for each in paths_with_optional_parts(path.replace("(.:format)", "")):
        whole = re.sub("/{2,}", "/", each)
        yield RouteFact(RouteName(), whole, call.at, methods, handlers, path_span=span_of(call.node("arguments")))


RAILS_ROUTES = RouteRules(
    query="ruby/rails.scm",
    may_be_in=_may_be_in,
    read=lambda calls: _RoutesFile(calls).read(-1, _Scope()),
    has_format_suffixes=True,
)
