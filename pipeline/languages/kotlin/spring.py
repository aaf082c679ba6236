"""Spring's routes, as Kotlin's grammar shows them."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..java.spring import facts_of_mapping, may_have_mappings
from ..routes import Lookup, RouteFact, RouteMatch, RouteName, RouteRules

if TYPE_CHECKING:
    from tree_sitter import Node

_CLASS_NAME = re.compile(rb"(?<![:\w])(?:class|interface|object) +(\w+)")
_MAX_BYTES_TO_CLASS = 2_000


def _read_routes(annotations: list[RouteMatch]) -> Iterator[RouteFact]:
    last_controller = RouteName()
    for annotation in sorted(annotations, key=lambda each: each.at):
        node = annotation.captures["annotation"][0]
        annotated = node.parent.parent if node.parent else None
        if annotated and annotated.type == "function_declaration":
            name = _child(annotated, "simple_identifier")
            annotation.captures["handler"] = [name] if name else []
            body = annotated.parent
            owner = (
                _child(body.parent, "type_identifier") if body and body.parent and body.type == "class_body" else None
            )
            controller = annotation.written(owner) if owner else last_controller
            yield from facts_of_mapping(annotation, controller, is_on_method=True)
        elif found := _CLASS_NAME.search(annotation.source, node.end_byte, node.end_byte + _MAX_BYTES_TO_CLASS):
            # The grammar may read a class's annotation as an expression, with its argument in brackets after it.
            after = node.next_named_sibling
            while after and after.type != "parenthesized_expression" and after.start_byte == node.end_byte:
                after = after.named_children[0] if after.named_children else None
            if after and after.start_byte == node.end_byte:
                annotation.add_arguments(after)
            last_controller = RouteName(Lookup.WRITTEN, found[1].decode(), found.end())
            yield from facts_of_mapping(annotation, last_controller, is_on_method=False)


def _child(node: "Node", kind: str) -> "Node | None":
    return next((each for each in node.named_children if each.type == kind), None)


SPRING_ROUTES = RouteRules(
    query="kotlin/spring.scm", may_be_in=may_have_mappings, read=_read_routes, inherits_prefixes=True
)
