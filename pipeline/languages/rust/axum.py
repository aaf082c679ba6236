"""The routes of axum, whose routers are built by chains of calls, and nested in each other."""

import re
from typing import TYPE_CHECKING

from ..route_flow import Held, RouterFlow
from ..routes import ANY_METHOD, HTTP_VERBS, MAX_PATHS, RouteFile, RouteMatch, RouteRules

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = frozenset({b"route", b"nest", b"merge", b"route_service"})
_KEEPS_ROUTER = ("layer", "route_layer", "with_state", "fallback", "fallback_service", "clone", "nest_service")
_FORMAT_FIELD = re.compile(r"\{\{|\}\}|\{(\w{0,80})\}")


def _may_be_in(file: RouteFile) -> bool:
    return file.calls(_CALLS) and file.holds(b"Router", b"axum")


class _AxumRoutes(RouterFlow):
    router_type = re.compile(r"Router\b")

    def result_of(self, call: RouteMatch) -> Held | None:
        first, second = call.argument(position=0), call.argument(position=1)
        if call.verb in ("new", "default") and self.router_type.search(call.text(call.node("owner"))):
            return self.new_router(call)
        if call.verb == "Ok":
            return self.held_by(call, first)
        router = self.held_by(call, call.node("router"))
        if router is None or call.verb in _KEEPS_ROUTER:
            return router
        if call.verb == "route" and second and self.path(call, first).startswith(("/", "${")):
            for methods, handler in _method_handlers(call, second):
                self.route(call, router, methods, first, handler)
        elif call.verb == "route_service" and second:
            self.route(call, router, [ANY_METHOD], first, second)
        elif call.verb == "nest" and (child := self.held_by(call, second)):
            self.mount(call, router, first, child.name)
        elif call.verb == "merge" and (child := self.held_by(call, first)):
            self.mount(call, router, None, child.name)
        else:
            return None
        return router._replace(is_certain=router.is_certain or call.verb != "merge")

    def path(self, call: RouteMatch, node: "Node | None") -> str:
        """A literal, a constant, or `&format!(…)`."""
        if node and node.type == "reference_expression":
            node = node.named_children[-1]
        if node is None or node.type != "macro_invocation":
            return call.path(node)
        tokens = node.named_children[-1].named_children
        values = (call.text(each) for each in tokens[1:])

        def filled(field: re.Match[str]) -> str:
            return field[0][0] if field[1] is None else "${" + (field[1] or next(values, "")) + "}"

        return _FORMAT_FIELD.sub(filled, call.path(tokens[0])) if tokens else ""


def _method_handlers(call: RouteMatch, chain: "Node") -> "list[tuple[list[str], Node]]":
    """The methods and handlers of `get(show).put(update)`."""
    found = []
    link: Node | None = chain
    while link is not None and link.type == "call_expression" and len(found) < MAX_PATHS:
        function = link.named_children[0]
        name = function.child_by_field_name("field") or function.child_by_field_name("name") or function
        step = call.call(name, link.child_by_field_name("arguments"))
        verb = step.verb.removesuffix("_service")
        if step.positional and (verb in HTTP_VERBS or verb == "any"):
            found.append(([verb.upper()], step.positional[-1]))
        elif step.positional and verb == "on":
            found.append((step.methods(step.positional[0]) or [ANY_METHOD], step.positional[-1]))
        link = function.child_by_field_name("value")
    return found[::-1]


AXUM_ROUTES = RouteRules(query="rust/axum.scm", may_be_in=_may_be_in, read=_AxumRoutes.read)
