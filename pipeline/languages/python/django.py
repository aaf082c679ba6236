"""The routes of Django, and of its REST framework. A list of patterns is a router, which `include` mounts."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..route_regexes import paths_of_regex
from ..routes import (
    ANY_METHOD,
    MAX_NESTING,
    NAME_NODES,
    STRING_NODES,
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

_PATTERN_CALLS = ("path", "re_path", "url")
_CALLS = frozenset(name.encode() for name in _PATTERN_CALLS)
_HOLDS_PATTERNS = re.compile(r"(?i)urls$|patterns$|routes$")
_CATCH_ALL = re.compile(r"<path:\w+>/?")
_COLLECTIONS = ("list", "tuple", "binary_operator", "list_splat", "argument_list", "parenthesized_expression")
_MAX_WRAPPERS = 4

# A view set's actions, each with its method and its path.
_ACTIONS = {
    "list": ("GET", ""),
    "create": ("POST", ""),
    "retrieve": ("GET", "<pk>/"),
    "update": ("PUT", "<pk>/"),
    "partial_update": ("PATCH", "<pk>/"),
    "destroy": ("DELETE", "<pk>/"),
}
_PROVIDED_ACTIONS = {
    "ModelViewSet": tuple(_ACTIONS),
    "ReadOnlyModelViewSet": ("list", "retrieve"),
    "ListModelMixin": ("list",),
    "CreateModelMixin": ("create",),
    "RetrieveModelMixin": ("retrieve",),
    "UpdateModelMixin": ("update", "partial_update"),
    "DestroyModelMixin": ("destroy",),
}


def _may_be_in(file: RouteFile) -> bool:
    if file.holds(b"urlpatterns") or (file.calls(_CALLS) and file.holds(b"django.urls", b"django.conf.urls")):
        return True
    if b"register" in file.called and file.holds(b"rest_framework", b"router.register("):
        return True
    return b"action" in file.called and file.holds(b"detail=")


def _read_routes(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    for match in matches:
        if patterns := match.node("patterns"):
            router = match.in_scope(match.node("router")) if match.node("router") else _function_around(match, patterns)
            yield from _patterns(match, patterns, router, is_certain=_HOLDS_PATTERNS.search(router.text) is not None)
        elif match.verb == "register":
            yield from _view_set(match)
        elif match.verb == "action":
            yield from _extra_action(match)
        elif len(match.positional) > 1:  # A nested router.
            lookup = match.path(match.argument("lookup")) or "parent"
            prefix = join_paths(match.path(match.positional[1]), f"<{lookup}_pk>")
            yield RouteFact(
                match.in_scope(match.positional[0]), prefix, match.at, child=match.in_scope(match.node("router"))
            )


def _function_around(match: RouteMatch, node: "Node") -> RouteName:
    outer = node.parent
    for _ in range(MAX_NESTING):
        if outer is None:
            break
        if outer.type == "function_definition" and (name := outer.child_by_field_name("name")):
            return match.written(name)
        outer = outer.parent
    return unnamed_router(node)


def _as_call(match: RouteMatch, node: "Node | None") -> RouteMatch:
    """The call that the node is. Its `verb` is empty if it is none."""
    if node is None or node.type != "call":
        return match.call(None, None)
    function = node.child_by_field_name("function")
    name = function and (function.child_by_field_name("attribute") or function)
    return match.call(name, node.child_by_field_name("arguments"))


def _patterns(
    match: RouteMatch, value: "Node", router: RouteName, is_certain: bool, depth: int = 0
) -> Iterator[RouteFact]:
    """The routes that a value puts on a router. If it `is_certain` to hold patterns, a name in it is another list."""
    pending = [value] if depth < MAX_NESTING else []
    while pending:
        node = pending.pop()
        call = _as_call(match, node)
        if node.type in _COLLECTIONS:
            pending += reversed(node.named_children)
        elif call.verb in _PATTERN_CALLS:
            yield from _pattern(call, node, router, depth)
        elif call.verb.endswith("patterns"):  # Such as `i18n_patterns`.
            pending += reversed(call.positional)
        elif is_certain and (node.type in NAME_NODES or call.verb):
            name = match.text(node.child_by_field_name("function") or node).removesuffix(".urls")
            yield RouteFact(router, "", node.start_byte, child=RouteName(Lookup.IN_SCOPE, name))


def _pattern(call: RouteMatch, node: "Node", router: RouteName, depth: int) -> Iterator[RouteFact]:
    """The facts of one `path(route, view)`."""
    route = call.argument("route", "regex", position=0)
    view = call.argument("view", position=1)
    if route is None or view is None or view.type in (*STRING_NODES, "none"):
        return
    # The route may be marked for translation.
    translated = _as_call(call, route)
    written = call.path(translated.positional[0] if translated.verb == "_" and translated.positional else route)
    paths = [written] if call.verb == "path" else paths_of_regex(written)

    included = _included(call, view)
    if included is None:
        for path in paths:
            place = RouteFact(router, path, call.at, body=span_of(view), path_span=span_of(route))
            # What a function puts together is meant to go under a prefix. With none, this would take every request.
            place.needs_mount = _CATCH_ALL.fullmatch(path) is not None and _function_around(call, node).end >= 0
            yield from _view(call, view, place)
        return
    if included.type in STRING_NODES:
        child = RouteName(Lookup.MODULE, call.path(included), member="urlpatterns")
    else:
        child = unnamed_router(node)
        yield from _patterns(call, included, child, is_certain=True, depth=depth + 1)
        if included.type in NAME_NODES:  # It may be a module.
            yield RouteFact(child, "", call.at, child=RouteName(Lookup.IN_SCOPE, f"{call.text(included)}.urlpatterns"))
    for path in paths:
        yield RouteFact(router, path, call.at, path_span=span_of(route), child=child)


def _included(call: RouteMatch, view: "Node") -> "Node | None":
    """The module or the patterns that stand in the place of a view, if any."""
    include = _as_call(call, view)
    if include.verb == "include":
        view = include.argument("arg", position=0) or view
    elif view.type != "tuple" and not call.text(view).endswith(".urls"):
        return None
    # A tuple also gives the application's name.
    return view.named_children[0] if view.type == "tuple" and view.named_children else view


def _view(call: RouteMatch, view: "Node", place: RouteFact) -> Iterator[RouteFact]:
    """The routes to a function, or to a class's `as_view()`, either of which may be inside decorators."""
    inner: Node | None = view
    for _ in range(_MAX_WRAPPERS):
        wrapper = _as_call(call, inner)
        function = inner.child_by_field_name("function") if inner else None
        view_class = function.child_by_field_name("object") if function else None
        if view_class and wrapper.verb in ("as_view", "as_asgi"):
            name = call.written(view_class)
            actions = call.call(None, wrapper.argument("actions", position=0)).named_arguments
            for method, action in actions.items():
                yield replace(place, methods=[method.upper()], handlers=[name.with_member(call.path(action))])
            if not actions:
                yield replace(place, methods=[ANY_METHOD], handlers=[name], dispatches_by_method=True)
            return
        inner = wrapper.argument(position=0)
    yield replace(place, methods=[ANY_METHOD], handlers=call.handler_names(view))


def _view_set(call: RouteMatch) -> Iterator[RouteFact]:
    """The facts of `router.register("users", UserViewSet)`."""
    prefix = call.argument("prefix", position=0)
    view_set = call.argument("viewset", position=1)
    if prefix is None or view_set is None or prefix.type not in STRING_NODES or view_set.type not in NAME_NODES:
        return
    name = call.written(view_set)
    router = call.in_scope(call.node("router"))
    if "router" not in router.text.lower() and not name.text.lower().endswith("viewset"):
        return
    for path in paths_of_regex(call.path(prefix)):
        yield RouteFact(router, path, call.at, path_span=span_of(prefix), child=name, mounts_bases=True)
        for action, (method, rest) in _ACTIONS.items():
            yield RouteFact(
                router,
                f"{path.rstrip('/')}/{rest}",
                call.at,
                methods=[method],
                handlers=[name.with_member(action)],
                needs_member=True,
            )


def _extra_action(call: RouteMatch) -> Iterator[RouteFact]:
    """The routes of a view set's method that is marked `@action`."""
    detail = call.argument("detail")
    if detail is None:
        return
    for name in paths_of_regex(call.path(call.argument("url_path")) or call.text(call.node("handler"))):
        yield RouteFact(
            call.written(call.captures["class"][0]),
            f"<pk>/{name}/" if detail.type == "true" else f"{name}/",
            call.at,
            methods=call.methods(call.argument("methods", position=0)) or ["GET"],
            handlers=call.decorated,
            needs_mount=True,
        )


DJANGO_ROUTES = RouteRules(
    query="python/django.scm", may_be_in=_may_be_in, read=_read_routes, provided_members=_PROVIDED_ACTIONS
)
