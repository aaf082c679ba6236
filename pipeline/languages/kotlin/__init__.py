"""Kotlin."""

import re

from ..java import accessors_of
from ..language import Language, Linking, SymbolText, has_title
from ..runners import jvm_runner
from .spring import SPRING_ROUTES

_OPENS_A_TYPE = re.compile(rb"\b(?:class|object|interface)\b")
_SPACE_BEFORE_BRACE = re.compile(rb"(?<=[^\s{;,>]) (?=\})")


def _with_semicolons(source: bytes) -> bytes:
    """End the members of types that are nested on one line, as in `class A { object B { val c = 1 } }`."""
    if b"} }" not in source:
        return source
    lines = source.split(b"\n")
    return b"\n".join(
        _SPACE_BEFORE_BRACE.sub(b";", line) if b"} }" in line and _OPENS_A_TYPE.search(line) else line for line in lines
    )


def _accessors(member: SymbolText) -> list[str]:
    """Those by which Java reaches a property."""
    return accessors_of(member.name) if member.is_data else []


LANGUAGE = Language(
    name="kotlin",
    suffixes=("kt", "kts"),
    queries=("kotlin/kotlin.scm",),
    reference_queries=("kotlin/references.scm",),
    parsed_text=_with_semicolons,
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
