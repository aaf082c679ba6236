"""Kotlin."""

import re

from ..java import accessors_of
from ..language import Language, Linking, SymbolText, has_title
from ..runners import jvm_runner
from .spring import SPRING_ROUTES


def _accessors(member: SymbolText) -> list[str]:
    """Those by which Java reaches a property."""
    return accessors_of(member.name) if member.is_data else []


LANGUAGE = Language(
    name="kotlin",
    suffixes=("kt", "kts"),
    queries=("kotlin/kotlin.scm",),
    reference_queries=("kotlin/references.scm",),
    routes=(SPRING_ROUTES,),
    linking=Linking.NAMESPACES,
    family_of="java",
    namespaces_nest=False,
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.kt$"),
    is_test_case=has_title,
    has_overloads=True,
    has_extensions=True,
    other_names_of=_accessors,
    test_runner=jvm_runner,
    reads_getters_as_properties=True,
)
