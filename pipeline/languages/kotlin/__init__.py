"""Kotlin."""

import re

from ..language import Language, Linking, has_title
from .spring import SPRING_ROUTES

LANGUAGE = Language(
    name="kotlin",
    suffixes=("kt", "kts"),
    queries=("kotlin/kotlin.scm",),
    reference_queries=("kotlin/references.scm",),
    routes=(SPRING_ROUTES,),
    linking=Linking.NAMESPACES,
    family_of="java",
    namespaces_nest=False,
    separators=(".", "?.", "!.", "!!."),
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.kt$"),
    is_test_case=has_title,
)
