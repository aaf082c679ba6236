"""Follows routers through a file's variables, parameters and results, for frameworks that pass them around.

Such a query captures each `@function` (with its `@name` and `@result` type, if it has them), each `@parameter` and
`@field` with its `@type`, each `@call` (with `@verb`, `@arguments`, and `@router` if it has a receiver), each
`@variable` with its `@value`, and whatever is `@returned`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from .routes import MAX_NESTING, NAME_NODES, RouteFact, RouteMatch, RouteName, span_of, unnamed_router

if TYPE_CHECKING:
    from tree_sitter import Node

# Which of a function's routers a name means, besides a parameter's position: a new one that it returns, a group
# that it returns, or the one that it is called on.
_NEW_RESULT = "result"
_PLACED_RESULT = "group"
_RECEIVER = "receiver"
_WRAPPERS = (
    "unary_expression",
    "parenthesized_expression",
    "reference_expression",
    "await_expression",
    "try_expression",
)


class Held(NamedTuple):
    """What an expression holds, if it is a router."""

    name: RouteName
    # False for the result of a function that is not known, which may be anything.
    is_certain: bool = True
    # It already has its place, as a group or a parameter has. A new router gets one from whoever mounts it.
    is_placed: bool = False


@dataclass
class _Function:
    end: float
    name: RouteName
    returns_router: bool = False
    parameter_count: int = 0
    # None for one whose type shows that it is no router.
    variables: dict[str, Held | None] = field(default_factory=dict)


class RouterFlow(ABC):
    """Reads one file. A subclass says what its framework's calls do."""

    router_type: ClassVar[re.Pattern[str]]

    def __init__(self) -> None:
        self.facts: list[RouteFact] = []
        self._functions = [_Function(float("inf"), RouteName())]
        self._results: dict[int, Held] = {}
        # The function that gave each result of which nothing else is known.
        self._callees: dict[RouteName, RouteName] = {}
        self._router_fields: set[str] = set()

    @classmethod
    def read(cls, matches: list[RouteMatch]) -> Iterator[RouteFact]:
        flow = cls()
        flow._follow(matches)
        flow._link_results()
        return iter(flow.facts)

    @abstractmethod
    def result_of(self, call: RouteMatch) -> Held | None:
        """Record what one of the framework's calls declares, and return the router that it gives, if any."""

    # --- For subclasses

    def held_by(self, match: RouteMatch, node: "Node | None") -> Held | None:
        """The router that an expression may be. None if it is known to be something else."""
        while node is not None and node.type in _WRAPPERS and node.named_children:
            node = node.named_children[-1]
        if node is None or node.type not in NAME_NODES:
            return self._results.get(node.id) if node else None
        text = match.text(node)
        for function in reversed(self._functions[-MAX_NESTING:]):
            if text in function.variables:
                return function.variables[text]
        name = match.written(node)
        return Held(name, is_certain=name.last_word in self._router_fields, is_placed=True)

    def new_router(self, call: RouteMatch) -> Held:
        return Held(unnamed_router(call.captures["call"][0]))

    def group(self, call: RouteMatch, parent: Held, prefix: "Node | None") -> Held:
        """A new router under the parent."""
        child = self.new_router(call)._replace(is_placed=True)
        self.mount(call, parent, prefix, child.name)
        return child

    def mount(self, call: RouteMatch, parent: Held, prefix: "Node | None", child: RouteName) -> None:
        self.facts.append(
            RouteFact(parent.name, self.path(call, prefix), call.at, path_span=span_of(prefix), child=child)
        )

    def route(
        self, call: RouteMatch, router: Held, methods: list[str], path: "Node | None", handler: "Node | None"
    ) -> RouteFact:
        handlers = call.handler_names(handler)
        fact = RouteFact(
            router.name, self.path(call, path), call.at, methods, handlers, span_of(handler), span_of(path)
        )
        self.facts.append(fact)
        return fact

    def path(self, call: RouteMatch, node: "Node | None") -> str:
        return call.path(node)

    # --- Following the file

    def _follow(self, matches: list[RouteMatch]) -> None:
        typed_fields = (each for each in matches if each.node("field") and self._is_router_type(each, "type"))
        self._router_fields = {each.text(each.node("field")) for each in typed_fields}
        for (at, *_), match in sorted(((_order(each), each) for each in matches), key=lambda pair: pair[0]):
            while self._functions[-1].end < at:
                self._functions.pop()
            if function := match.node("function"):
                name = match.written(named) if (named := match.node("name")) else unnamed_router(function)
                self._functions.append(_Function(function.end_byte, name, self._is_router_type(match, "result")))
            elif parameter := match.node("parameter"):
                self._add_parameter(match, parameter)
            elif call := match.node("call"):
                self._results[call.id] = self.result_of(match) or self._pass_routers(match)
            elif variable := match.node("variable"):
                self._assign(match, variable)
            elif returned := match.node("returned"):
                self._return(match, returned)

    def _is_router_type(self, match: RouteMatch, capture: str) -> bool:
        return self.router_type.search(match.text(match.node(capture))) is not None

    def _add_parameter(self, match: RouteMatch, parameter: "Node") -> None:
        function = self._functions[-1]
        if match.node("receiver"):
            part = _RECEIVER
        else:
            part = str(function.parameter_count)
            function.parameter_count += 1
        is_router = self._is_router_type(match, "type")
        held = Held(function.name.with_member(part), is_certain=is_router, is_placed=True)
        function.variables[match.text(parameter)] = held if is_router or not match.node("type") else None

    def _pass_routers(self, call: RouteMatch) -> Held:
        """Put the parameters of a function of the project under the routers that it is given, and name its result."""
        callee = call.written(call.captures["verb"][0])
        for part, argument in [(_RECEIVER, call.node("router")), *enumerate(call.positional)]:
            if (held := self.held_by(call, argument)) and held.is_certain:
                self.mount(call, held, None, callee.with_member(str(part)))
        result = self.new_router(call)._replace(is_certain=False)
        self._callees[result.name] = callee
        return result

    def _link_results(self) -> None:
        """Tie each call whose result is used as a router to what its function returns."""
        mounted = {fact.child for fact in self.facts}
        used = mounted | {fact.router for fact in self.facts}
        for result, callee in self._callees.items():
            if result in used:
                self.facts.append(RouteFact(result, "", callee.end, child=callee.with_member(_NEW_RESULT)))
            if result in used and result not in mounted:
                self.facts.append(RouteFact(callee.with_member(_PLACED_RESULT), "", callee.end, child=result))

    def _assign(self, match: RouteMatch, variable: "Node") -> None:
        held = self.held_by(match, match.node("value"))
        is_local = variable.type == "identifier" and len(self._functions) > 1
        if held and held.is_certain and not is_local:
            # Other functions, and other files, know it by this name.
            self.facts.append(RouteFact(held.name, "", variable.start_byte, child=match.written(variable)))
        self._functions[-1].variables[match.text(variable)] = held

    def _return(self, match: RouteMatch, returned: "Node") -> None:
        function = self._functions[-1]
        held = self.held_by(match, returned)
        if held and (held.is_certain or function.returns_router):
            if held.is_placed:
                parent, child = held.name, function.name.with_member(_PLACED_RESULT)
            else:
                parent, child = function.name.with_member(_NEW_RESULT), held.name
            self.facts.append(RouteFact(parent, "", returned.start_byte, child=child))


def _order(match: RouteMatch) -> tuple[int, int, int]:
    """Sorts matches as the code runs: a function or a parameter at its start, and a value before what uses it."""
    if node := match.node("function") or match.node("parameter"):
        return node.start_byte + 1, -node.end_byte, 0
    if node := match.node("call"):
        return node.end_byte, 0, -node.start_byte
    node = match.node("value") or match.node("returned")
    return (node.end_byte if node else 0), 1, 0
