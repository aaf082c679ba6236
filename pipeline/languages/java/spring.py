"""The routes of Spring. A mapping on a method is a route, and one on a class is the prefix of that class's routes."""

import re
from collections.abc import Iterator

from ..routes import ANY_METHOD, HTTP_VERBS, RouteFact, RouteFile, RouteMatch, RouteName, RouteRules, span_of

_MAPPING = re.compile(rb"@[\w.]+Mapping")


def may_have_mappings(file: RouteFile) -> bool:
    # A Feign client has the same annotations, for the requests that it makes.
    return _MAPPING.search(file.source) is not None and not file.holds(b"@FeignClient")


def facts_of_mapping(annotation: RouteMatch, controller: RouteName, is_on_method: bool) -> Iterator[RouteFact]:
    verb = annotation.verb.rpartition(".")[2].removesuffix("Mapping").lower()
    if verb not in HTTP_VERBS and verb != "request":
        return
    if not is_on_method:
        methods = []
    elif verb in HTTP_VERBS:
        methods = [verb.upper()]
    else:
        methods = annotation.methods(annotation.argument("method")) or [ANY_METHOD]
    named = annotation.argument("value", "path")
    for argument in [named] if named else annotation.positional or [None]:
        for path in annotation.paths(argument):
            handlers = annotation.decorated if is_on_method else []
            yield RouteFact(controller, path, annotation.at, methods, handlers, path_span=span_of(argument))


def _read_routes(annotations: list[RouteMatch]) -> Iterator[RouteFact]:
    for annotation in annotations:
        annotated = annotation.captures["handler"][0].parent
        is_on_method = annotated is not None and annotated.type == "method_declaration"
        controller = annotated.parent.parent if annotated and is_on_method and annotated.parent else annotated
        name = controller.child_by_field_name("name") if controller else None
        yield from facts_of_mapping(annotation, annotation.written(name) if name else RouteName(), is_on_method)


SPRING_ROUTES = RouteRules(
    query="java/spring.scm", may_be_in=may_have_mappings, read=_read_routes, inherits_prefixes=True
)
