"""The routes of Laravel and Lumen. A chain of calls on the router declares routes, or a group of them."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..inflection import singular
from ..modules import ProjectFiles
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
    unnamed_router,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_ROUTER = re.compile(r"(?:^|\\)Route$|^\$(?:this->|app->)?router$")
_FILE_NAME = re.compile(r"""([\w/-]{1,200}\.php)['"]""")
_FUNCTIONS = ("anonymous_function", "arrow_function")
_METHODS = {verb: [verb.upper()] for verb in HTTP_VERBS} | {
    "any": [ANY_METHOD],
    "view": ["GET"],
    "inertia": ["GET"],
    "redirect": [ANY_METHOD],
    "permanentRedirect": [ANY_METHOD],
}
# Each action's methods, whether it is on one member, and the rest of its path.
_ACTIONS = {
    "index": (["GET"], False, ""),
    "create": (["GET"], False, "create"),
    "store": (["POST"], False, ""),
    "show": (["GET"], True, ""),
    "edit": (["GET"], True, "edit"),
    "update": (["PUT", "PATCH"], True, ""),
    "destroy": (["DELETE"], True, ""),
}
_API_ACTIONS = ("index", "store", "show", "update", "destroy")
_RESOURCE_ACTIONS = {
    "resource": tuple(_ACTIONS),
    "apiResource": _API_ACTIONS,
    "singleton": ("show", "edit", "update"),
    "apiSingleton": ("show", "update"),
}


class _Group(NamedTuple):
    end: float
    router: RouteName
    controller: RouteName | None = None
    namespace: str = ""


# The calls of one chain, by their names.
_Chain = dict[str, RouteMatch]


def _may_be_in(file: RouteFile) -> bool:
    return file.holds(b"Route::", b"router->")


def _read_routes(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    by_receiver = {node.id: each for each in matches if (node := each.node("router"))}
    starts = [each for each in matches if each.node("required") or _ROUTER.search(each.text(each.node("router")))]
    groups = [_Group(float("inf"), RouteName())]
    for start in sorted(starts, key=_offset):
        while groups[-1].end <= _offset(start):
            groups.pop()
        if required := start.node("required"):
            yield from _mounted_file(start, required, groups[-1].router)
            continue
        chain: _Chain = {}
        call: RouteMatch | None = start
        while call:
            chain.setdefault(call.verb, call)
            call = by_receiver.get(call.captures["call"][0].id)
        if "group" not in chain:
            yield from _routes(chain, groups[-1])
        elif chain["group"].positional and len(groups) < MAX_NESTING:
            facts, group = _group(chain, groups[-1])
            yield from facts
            groups.append(group)


def _offset(match: RouteMatch) -> int:
    return match.at or match.captures["required"][0].start_byte


def _setting(chain: _Chain, name: str, options: "Node | None" = None) -> "Node | None":
    """What the chain's call of this name is given, or else the entry of that name in an array of options."""
    if name in chain:
        return chain[name].argument(position=0)
    return next(iter(chain.values())).call(None, options).argument(name)


def _group(chain: _Chain, outer: _Group) -> tuple[list[RouteFact], _Group]:
    call = chain["group"]
    body = call.positional[-1]
    options = call.positional[0] if len(call.positional) > 1 else None
    prefix = _setting(chain, "prefix", options)
    controller = _setting(chain, "controller", options)
    group = _Group(
        end=body.end_byte,
        router=unnamed_router(body),
        controller=_class(call, controller, outer) if controller else outer.controller,
        namespace="\\".join([outer.namespace, *call.strings(_setting(chain, "namespace", options))]),
    )
    facts = [RouteFact(outer.router, call.path(prefix), call.at, path_span=span_of(prefix), child=group.router)]
    if body.type not in _FUNCTIONS:
        facts += _mounted_file(call, body, group.router)
    return facts, group


def _mounted_file(match: RouteMatch, path: "Node", router: RouteName) -> Iterator[RouteFact]:
    if name := _FILE_NAME.search(match.text(path)):
        yield RouteFact(router, "", path.start_byte, child=RouteName(Lookup.MODULE, name[1].lstrip("/")))


def _routes(chain: _Chain, group: _Group) -> Iterator[RouteFact]:
    call = next((each for verb, each in chain.items() if verb in _METHODS or verb == "match" or _actions(verb)), None)
    if call is None:
        return
    prefix = call.path(_setting(chain, "prefix"))
    if call.verb in _RESOURCE_ACTIONS:
        name, controller = call.argument("name", position=0), call.argument("controller", position=1)
        yield from _resource(chain, call, prefix, call.path(name), controller, group)
    elif _actions(call.verb):
        for name, controller in call.call(None, call.argument(position=0)).named_arguments.items():
            yield from _resource(chain, call, prefix, name, controller, group)
    else:
        first = 1 if call.verb == "match" else 0
        uri, action = call.argument("uri", position=first), call.argument("action", position=first + 1)
        if uri and (action or "uses" in chain):
            has_code = call.verb in HTTP_VERBS or call.verb in ("any", "match")
            yield RouteFact(
                group.router,
                join_paths(prefix, call.path(uri)),
                call.at,
                methods=_METHODS.get(call.verb) or call.methods(call.argument("methods", position=0)) or [ANY_METHOD],
                handlers=_handlers(call, _setting(chain, "uses", action) or action, group) if has_code else [],
                body=span_of(action),
                path_span=span_of(uri),
            )


def _actions(verb: str) -> tuple[str, ...]:
    return _RESOURCE_ACTIONS.get(verb.removesuffix("s"), ())


def _resource(
    chain: _Chain, call: RouteMatch, prefix: str, name: str, controller: "Node | None", group: _Group
) -> Iterator[RouteFact]:
    """A resource's routes. The name `photos.comments` nests one in another."""
    owner = _class(call, controller, group) if controller else None
    if owner is None:
        return
    folder, _, dotted = name.rpartition("/")
    *parents, own = dotted.split(".")
    base = join_paths(prefix, folder)
    collection = join_paths(base, "/".join([*map(_member_path, parents), own]))
    if "ingleton" in call.verb:
        member = collection
    else:
        member = join_paths(base, "/".join(map(_member_path, [own] if "shallow" in chain else [*parents, own])))

    def listed(setting: str) -> list[str]:
        options = call.call(None, call.argument("options", position=2))
        nodes = chain[setting].positional if setting in chain else [options.argument(setting)]
        return [each for node in nodes for each in call.strings(node)]

    for action in _actions(call.verb):
        methods, is_on_member, rest = _ACTIONS[action]
        if action in (listed("only") or _ACTIONS) and action not in listed("except"):
            path = join_paths(member if is_on_member else collection, rest)
            declared = span_of(call.argument(position=0))
            yield RouteFact(group.router, path, call.at, methods, [owner.with_member(action)], path_span=declared)


def _member_path(name: str) -> str:
    return name + "/{" + singular(name.replace("-", "_")) + "}"


def _class(call: RouteMatch, node: "Node", group: _Group) -> RouteName | None:
    """The controller that `Name::class` or a string names."""
    if node.type == "class_constant_access_expression":
        return call.written(node.named_children[0])
    return next((_named_class(each, group) for each in call.strings(node)), None)


def _named_class(name: str, group: _Group) -> RouteName:
    whole = name if name.startswith(("\\", "App\\")) else f"{group.namespace}\\{name}"
    return RouteName(Lookup.GLOBAL, ".".join(filter(None, whole.split("\\"))))


def _handlers(call: RouteMatch, action: "Node | None", group: _Group) -> list[RouteName]:
    """The method that an action names: `[Name::class, "show"]`, `"Name@show"`, `"show"` or `Name::class`."""
    if action is None or action.type in _FUNCTIONS:
        return []
    method = "__invoke"
    if action.type == "array_creation_expression":
        parts = call.call(None, action).positional
        owner = _class(call, parts[0], group) if parts else None
        method = call.path(parts[1]) if len(parts) > 1 else method
    elif "@" in (text := call.path(action)):
        name, _, method = text.partition("@")
        owner = _named_class(name, group)
    elif group.controller and call.strings(action):
        owner, method = group.controller, text
    else:
        owner = _class(call, action, group)
    return [owner.with_member(method)] if owner else []


def _prefixes_by_place(_: ProjectFiles, path: str) -> list[str] | None:
    # The framework puts this file under /api, unless it is told otherwise.
    return ["/api", ""] if f"/{path}".endswith("/routes/api.php") else None


LARAVEL_ROUTES = RouteRules(
    query="php/laravel.scm", may_be_in=_may_be_in, read=_read_routes, prefixes_by_place=_prefixes_by_place
)
