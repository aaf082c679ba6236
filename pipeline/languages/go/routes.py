"""The routes of net/http and Gin, and of the routers that are much like them: Echo, chi, Fiber and gorilla/mux."""

import re
from typing import TYPE_CHECKING

from ..route_flow import Held, RouterFlow
from ..routes import (
    ANY_METHOD,
    CALL_NODES,
    HTTP_VERBS,
    NAME_NODES,
    RouteFact,
    RouteFile,
    RouteMatch,
    RouteRules,
    unnamed_router,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_PACKAGES = (b"gin-gonic/gin", b"labstack/echo", b"go-chi/chi", b"gofiber/fiber", b"gorilla/mux", b"/httprouter")
_CONSTRUCTORS = frozenset(
    """gin.New gin.Default echo.New chi.NewRouter chi.NewMux fiber.New mux.NewRouter httprouter.New
    http.NewServeMux""".split()
)
# Calls that few things but routers have, and those that a file needs one of the packages for.
_ROUTER_CALLS = frozenset(b"HandleFunc Handle NewServeMux GET POST PUT PATCH DELETE Group".split())
_COMMON_CALLS = frozenset(b"New Default NewRouter Get Post Put Patch Delete Any Route Mount PathPrefix Method".split())
_ROUTER_NAME = re.compile(r"(?i)(?:router|mux|engine|routes)$")
_PATTERN = re.compile(r"(?:([A-Z]{3,7})[ \t]+)?(?:[\w-]+\.[\w.-]+(?=/))?((?:/|\$\{).*)", re.DOTALL)
_HANDLERS = NAME_NODES | CALL_NODES | {"func_literal", "unary_expression", "composite_literal"}
# How much of a file is searched for its imports.
_IMPORTS_BYTES = 4_000


def _may_be_in(file: RouteFile) -> bool:
    if file.calls(_ROUTER_CALLS) and file.holds(b'"/', b" /", b"`/"):
        return True
    return file.calls(_COMMON_CALLS) and file.holds(*_PACKAGES)


class _GoRoutes(RouterFlow):
    router_type = re.compile(
        r"\b(?:gin\.(?:Engine|RouterGroup|IRouter|IRoutes)|echo\.(?:Echo|Group)|chi\.(?:Router|Mux)"
        r"|fiber\.(?:App|Router)|(?:mux|httprouter)\.Router|http\.ServeMux)\b"
    )

    def __init__(self) -> None:
        super().__init__()
        # The route that each call declared, by the call's node, since a call on its result may limit its methods.
        self._declared: dict[int, RouteFact] = {}

    def result_of(self, call: RouteMatch) -> Held | None:
        receiver = call.node("router")
        if receiver is None:
            return None
        if f"{call.text(receiver)}.{call.verb}" in _CONSTRUCTORS:
            return self.new_router(call)
        if call.verb == "Methods" and (fact := self._declared.get(receiver.id)):
            fact.methods = call.methods(call.node("arguments")) or fact.methods
            return None
        router = self.held_by(call, receiver)
        # A router of the project's own type is told only by calls that nothing else has.
        if router is None and call.verb in ("HandleFunc", "Handle", "Group", *map(str.upper, HTTP_VERBS)):
            router = Held(call.in_scope(receiver), is_certain=False)
        if router is None:
            return None
        if _ROUTER_NAME.search(call.text(receiver)) and call.path(call.argument(position=0)).startswith("/"):
            router = router._replace(is_certain=True)
        self._add_route(call, router)
        return self._inner_router(call, router)

    def _inner_router(self, call: RouteMatch, router: Held) -> Held | None:
        """The router that a call on a router gives, if any."""
        first, last = call.argument(position=0), call.positional[-1] if call.positional else None
        has_path = first is not None and call.path(first).startswith("/")
        if call.verb in ("Group", "Route", "PathPrefix", "Path") and (router.is_certain or has_path):
            group = self.group(call, router, None if first and first.type == "func_literal" else first)
            if last and last.type == "func_literal":
                self.mount(call, group, None, unnamed_router(last).with_member("0"))
            elif last and call.verb == "Route" and last.type in NAME_NODES:
                self.mount(call, group, None, call.written(last).with_member("0"))
            return group
        if call.verb == "Mount" and has_path and (child := self.held_by(call, last)):
            self.mount(call, router, first, child.name)
        is_same_router = call.verb in ("Use", "With", "Subrouter", "StrictSlash") or call.verb.lower() in HTTP_VERBS
        return router if router.is_certain and is_same_router else None

    def _add_route(self, call: RouteMatch, router: Held) -> None:
        arguments = call.positional
        if len(arguments) < 2 or arguments[-1].type not in _HANDLERS:
            return
        if call.verb in ("Handle", "HandleFunc") and len(arguments) == 2:
            self._add_pattern(call, router)
            return
        if call.verb in ("Handle", "HandlerFunc", "Method", "MethodFunc", "Add", "Match") and len(arguments) > 2:
            methods, arguments = call.methods(arguments[0]), arguments[1:]
        elif call.verb in ("Any", "All"):
            methods = [ANY_METHOD]
        else:
            methods = [call.verb.upper()] if call.verb.lower() in HTTP_VERBS else []
        path = call.path(arguments[0])
        is_plain = call.verb.isupper() and (path == "" or path.startswith("/")) and _is_statement(call)
        # A client is given `&result` where a router is given its handler.
        if methods and (router.is_certain or (is_plain and arguments[-1].type != "unary_expression")):
            # Echo takes its middleware after the handler, and the others before.
            handler = arguments[1] if b"labstack/echo" in call.source[:_IMPORTS_BYTES] else arguments[-1]
            self.route(call, router, methods, arguments[0], handler)

    def _add_pattern(self, call: RouteMatch, router: Held) -> None:
        """Record `Handle("GET /a/{id}", handler)`, where the handler may be another router."""
        written, handler = call.positional
        pattern = _PATTERN.fullmatch(call.path(written))
        if pattern is None or not (router.is_certain or "/" in pattern[2]):
            return
        stripped = _stripped_prefix(call, handler)
        child = self.held_by(call, stripped[1] if stripped else handler)
        is_subtree = pattern[2].endswith("/")
        if child and (child.is_certain or is_subtree):
            self.mount(call, router, stripped[0] if stripped else None, child.name)
        if child and child.is_certain:
            return
        fact = self.route(call, router, [pattern[1] or ANY_METHOD], written, handler)
        fact.path = pattern[2].removesuffix("{$}")
        # Only net/http gives a last slash this meaning. At the root it would answer every question.
        if is_subtree and fact.path != "/" and not any(each in call.source[:_IMPORTS_BYTES] for each in _PACKAGES):
            fact.path += "*"
        self._declared[call.captures["call"][0].id] = fact


def _stripped_prefix(call: RouteMatch, handler: "Node") -> "list[Node] | None":
    """The arguments of `http.StripPrefix(prefix, handler)`, if the handler is that."""
    if call.text(handler.child_by_field_name("function")) != "http.StripPrefix":
        return None
    arguments = call.call(None, handler.child_by_field_name("arguments")).positional
    return arguments if len(arguments) == 2 else None


def _is_statement(call: RouteMatch) -> bool:
    """Whether the call's result is dropped, as a client's would not be."""
    parent = call.captures["call"][0].parent
    return parent is not None and parent.type == "expression_statement"


GO_ROUTES = RouteRules(query="go/routes.scm", may_be_in=_may_be_in, read=_GoRoutes.read)
