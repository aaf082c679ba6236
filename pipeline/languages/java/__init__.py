"""Java, with Spring's routes."""

import re
from collections.abc import Iterator

from ..language import Language, Linking
from ..routes import ANY_METHOD, HTTP_VERBS, RouteFact, RouteMatch, RouteRules


def _read_routes(annotations: list[RouteMatch]) -> Iterator[RouteFact]:
    """A mapping on a method is a route. One on a class is the prefix of that class's routes."""
    for annotation in annotations:
        verb = annotation.verb.rpartition(".")[2].removesuffix("Mapping").lower()
        annotated = annotation.captures["handler"][0].parent
        if annotated is None or (verb not in HTTP_VERBS and verb != "request"):
            continue
        is_method = annotated.type == "method_declaration"
        controller = annotated.parent.parent if is_method and annotated.parent else annotated
        name = controller.child_by_field_name("name") if controller else None
        router = annotation.text(name) if name else ""
        if not is_method:
            methods = []
        elif verb in HTTP_VERBS:
            methods = [verb.upper()]
        else:
            methods = annotation.methods("method") or [ANY_METHOD]
        for path in annotation.paths(annotation.argument("value", "path", position=0)):
            yield RouteFact(router, path, annotation.at, methods=methods, handler_at=annotation.handler_at)


LANGUAGE = Language(
    name="java",
    suffixes=("java",),
    queries=("java/java.scm",),
    reference_queries=("java/references.scm",),
    routes=RouteRules(query="java/routes.scm", read=_read_routes, decorator=re.compile(rb"@[\w.]+Mapping")),
    linking=Linking.NAMESPACES,
    namespaces_nest=False,
    separators=(".", "::"),
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.java$"),
)
