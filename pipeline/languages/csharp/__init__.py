"""C#."""

import re

from ..c.conditionals import flatten_conditionals
from ..language import Language, Linking, SymbolText
from ..rewriting import Rewrite, without_literals
from ..runners import dotnet_runner
from .aspnet import ASPNET_ROUTES

_LITERALS = re.compile(
    rb"""/(?:/.*+|\*(?s:.*?)(?:\*/|\Z))"""
    rb"""|"{3}(?s:.*?)(?:"{3,}|\Z)|@\$?"(?:[^"]|"")*+"?|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.\w{0,8})'"""
)


def _parsed_text(source: bytes) -> bytes:
    """The grammar skips whatever follows an `#else`, so every arm is made plain code."""
    if b"#if" not in source:
        return source
    rewrite = Rewrite(source, without_literals(source, _LITERALS))
    flatten_conditionals(rewrite, keep_whole=False)
    return bytes(rewrite.text)


def _attribute_name(symbol: SymbolText) -> list[str]:
    """`[Audit]` means `AuditAttribute`."""
    short = symbol.name.removesuffix("Attribute")
    return [short] if short not in ("", symbol.name) and b"class " in symbol.head and not symbol.is_data else []


LANGUAGE = Language(
    name="csharp",
    suffixes=("cs", "csx", "cake"),
    other_names=("c#",),
    queries=("csharp/csharp.scm",),
    reference_queries=("csharp/references.scm",),
    routes=ASPNET_ROUTES,
    parsed_text=_parsed_text,
    linking=Linking.NAMESPACES,
    capitalizes_functions=True,
    super_words=("base",),
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.cs$"),
    entry_files=("Program",),
    has_overloads=True,
    converts_implicitly=True,
    has_extensions=True,
    extends_by_parameter=True,
    test_runner=dotnet_runner,
    other_names_of=_attribute_name,
)
