"""The routes of ASP.NET: the attributes of controllers, and minimal APIs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..route_flow import Held, RouterFlow
from ..routes import ANY_METHOD, HTTP_VERBS, RouteFact, RouteFile, RouteMatch, RouteName, RouteRules, span_of

if TYPE_CHECKING:
    from tree_sitter import Node

_ATTRIBUTE = re.compile(rb"[\[,.] ?(?:Http(?:Get|Post|Put|Patch|Delete|Head|Options)|Route|RoutePrefix|AcceptVerbs)\b")
_MAP_CALLS = frozenset(b"MapGet MapPost MapPut MapPatch MapDelete MapMethods MapGroup".split())
_CONVENTIONAL_PATH = "[controller]/[action]/{id?}"
_CONTROLLER_BASE = re.compile(rb"Controller(?:\([^()]{0,500}\))?\s{0,20}:\s{0,20}\w{0,60}Controller\b")
# Calls that add to what a group's routes have in common, and give the same group back.
_CONVENTIONS = ("With", "Require", "Add", "Allow", "Has", "Produces", "Disable", "Exclude", "Cache", "MapToApi")


def _name(attribute: RouteMatch) -> str:
    return attribute.verb.rpartition(".")[2].removesuffix("Attribute")


def _template(attribute: RouteMatch) -> "Node | None":
    return (
        attribute.argument("Route") if _name(attribute) == "AcceptVerbs" else attribute.argument("template", position=0)
    )


def _read_controllers(matches: list[RouteMatch]) -> Iterator[RouteFact]:
    by_declaration: dict[Node, list[RouteMatch]] = defaultdict(list)
    for attribute in (each for each in matches if "verb" in each.captures):
        outer = attribute.captures["verb"][0].parent
        if outer and outer.parent and (declaration := outer.parent.parent):
            by_declaration[declaration].append(attribute)
    for declaration, attributes in by_declaration.items():
        name = declaration.child_by_field_name("name")
        if name and declaration.type == "class_declaration":
            for each in attributes:
                if _name(each) in ("Route", "RoutePrefix"):
                    template = _template(each)
                    yield RouteFact(
                        each.written(name), each.path(template).lstrip("~"), each.at, path_span=span_of(template)
                    )
            if any("[action]" in each.path(_template(each)).lower() for each in attributes):
                yield from _plain_actions(attributes[0], declaration, name, attributes, by_declaration)
        elif name and declaration.type == "method_declaration" and declaration.parent:
            controller = declaration.parent.parent
            if controller and (class_name := controller.child_by_field_name("name")):
                tokens = _tokens(attributes[0], class_name, name, [*by_declaration.get(controller, ()), *attributes])
                yield from _action_routes(attributes, class_name, name, tokens)
    for match in (each for each in matches if "controller" in each.captures):
        name = match.captures["controller"][0]
        attributes = by_declaration.get(name.parent, []) if name.parent else []
        if name.parent and not any(_name(each) in ("Route", "RoutePrefix") for each in attributes):
            yield from _plain_actions(match, name.parent, name, attributes, by_declaration)


def _plain_actions(
    file: RouteMatch,
    controller: "Node",
    name: "Node",
    attributes: list[RouteMatch],
    by_declaration: "dict[Node, list[RouteMatch]]",
) -> Iterator[RouteFact]:
    """Where a controller's template names the action, or it has none, its public methods need no attribute."""
    body = controller.child_by_field_name("body")
    for method in body.named_children if body else ():
        action = method.child_by_field_name("name")
        own = by_declaration.get(method, [])
        is_routed = any(_methods(each) or _name(each) == "Route" for each in own)
        if action and method.type == "method_declaration" and not is_routed:
            words = set(re.findall(rb"\w+", file.source[method.start_byte : action.start_byte]))
            if b"public" in words and words.isdisjoint((b"static", b"override", b"NonAction")):
                yield RouteFact(
                    file.written(name),
                    "",
                    action.start_byte,
                    methods=[ANY_METHOD],
                    handlers=[file.written(action)],
                    tokens=_tokens(file, name, action, [*attributes, *own]),
                    unprefixed_path=_CONVENTIONAL_PATH,
                )


def _tokens(file: RouteMatch, controller: "Node", action: "Node", attributes: list[RouteMatch]) -> dict[str, str]:
    stated = {_name(each): each.path(each.argument(position=0)) for each in attributes}
    tokens = {
        "controller": file.text(controller).removesuffix("Controller"),
        "action": stated.get("ActionName") or file.text(action).removesuffix("Async"),
        "area": stated.get("Area", "{area}"),
    }
    return {f"[{spelling}]": text for name, text in tokens.items() for spelling in (name, name.title())}


def _methods(attribute: RouteMatch) -> list[str]:
    if _name(attribute) == "AcceptVerbs":
        return [method for each in attribute.positional for method in attribute.methods(each)]
    verb = _name(attribute).removeprefix("Http")
    return [verb.upper()] if verb.lower() in HTTP_VERBS else []


def _action_routes(
    attributes: list[RouteMatch], controller: "Node", action: "Node", tokens: dict[str, str]
) -> Iterator[RouteFact]:
    """An attribute with no template gives its method to the action's `[Route]`s, if there are any."""
    routes = [each for each in attributes if _name(each) == "Route"]
    shared = [method for each in attributes if not _template(each) for method in _methods(each)]
    declared = [(each, _methods(each)) for each in attributes if _methods(each) and (_template(each) or not routes)]
    for attribute, methods in [*declared, *((each, shared or [ANY_METHOD]) for each in routes)]:
        template = _template(attribute)
        path = attribute.path(template)
        yield RouteFact(
            RouteName() if path.startswith(("/", "~/")) else attribute.written(controller),
            path.lstrip("~"),
            attribute.at,
            methods=methods,
            handlers=[attribute.written(action)],
            path_span=span_of(template),
            tokens=tokens,
            # With no template at all, the action is reached by convention.
            unprefixed_path=None if template else _CONVENTIONAL_PATH,
        )


class _MinimalApi(RouterFlow):
    router_type = re.compile(r"\b(?:WebApplication|IEndpointRouteBuilder|RouteGroupBuilder)\b")

    def result_of(self, call: RouteMatch) -> Held | None:
        receiver = call.node("router")
        if receiver is None:
            return None
        router = self.held_by(call, receiver) or Held(call.in_scope(receiver), is_certain=False)
        pattern = call.argument("pattern", "prefix", position=0)
        if call.verb == "MapGroup":
            return self.group(call, router, pattern)
        if call.verb.encode() in _MAP_CALLS and len(call.positional) + len(call.named_arguments) > 1:
            verb = call.verb.removeprefix("Map").upper()
            methods = call.methods(call.argument(position=1)) or [ANY_METHOD] if verb == "METHODS" else [verb]
            handler = call.argument("handler") or (call.positional[-1] if call.positional else None)
            self.route(call, router, methods, pattern, handler)
        return router if router.is_certain and call.verb.startswith(_CONVENTIONS) else None


def _has_controllers(file: RouteFile) -> bool:
    return file.holds(b"Controller") and any(each.search(file.source) for each in (_ATTRIBUTE, _CONTROLLER_BASE))


ASPNET_ROUTES = (
    RouteRules(
        query="csharp/controllers.scm",
        may_be_in=_has_controllers,
        read=_read_controllers,
        inherits_prefixes=True,
        ignores_case=True,
    ),
    RouteRules(
        query="csharp/minimal.scm",
        may_be_in=lambda file: file.calls(_MAP_CALLS),
        read=_MinimalApi.read,
        ignores_case=True,
    ),
)
