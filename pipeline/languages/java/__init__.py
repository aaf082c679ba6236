"""Java, with Spring's routes."""

import re

from ..inflection import singular
from ..language import Language, Linking, SymbolText
from ..runners import jvm_runner
from .spring import SPRING_ROUTES


def accessors_of(field: str) -> list[str]:
    """The names that Java's conventions give to the methods of a field. That of `isOpen` is set by `setOpen`."""
    stem = field[2:] if re.match(r"is[A-Z]", field) else field[0].upper() + field[1:]
    return [name for prefix in ("get", "is", "set", "with") if (name := prefix + stem) != field]


def _property_name(method: SymbolText) -> str:
    """`title`, for `getTitle` or `setTitle`."""
    is_accessor = not method.is_data and re.match(r"[gs]et[A-Z]", method.name)
    return method.name[3].lower() + method.name[4:] if is_accessor else ""


def _accessors(member: SymbolText) -> list[str]:
    """Those that Lombok generates for a field."""
    if not member.is_data or b"lombok" not in member.file_text:
        return []
    name = member.name
    adders = {singular(name), f"clear{name[0].upper()}{name[1:]}"} - {name} if b"Singular" in member.preamble else ()
    return [*accessors_of(name), *sorted(adders)]


LANGUAGE = Language(
    name="java",
    suffixes=("java",),
    queries=("java/java.scm",),
    reference_queries=("java/references.scm",),
    routes=(SPRING_ROUTES,),
    linking=Linking.NAMESPACES,
    namespaces_nest=False,
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.java$"),
    keeps_methods_apart=True,
    has_overloads=True,
    other_names_of=_accessors,
    test_runner=jvm_runner,
    property_name_of=_property_name,
)
