"""Java, with Spring's routes."""

import re

from ..language import Language, Linking
from .spring import SPRING_ROUTES

LANGUAGE = Language(
    name="java",
    suffixes=("java",),
    queries=("java/java.scm",),
    reference_queries=("java/references.scm",),
    routes=(SPRING_ROUTES,),
    linking=Linking.NAMESPACES,
    namespaces_nest=False,
    separators=(".", "::"),
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.java$"),
)
