"""Turns what a language's query captures of an import statement into the names that it imports."""

import re

from ..languages import Language
from .facts import Import
from .syntax import Captures, text_of

_IMPORT_NOISE = re.compile(
    r"^[ \t]*(import|use)\s+((function|const|static)\s+)?|;\s*$|//.*|(?s:/\*.*?(?:\*/|\Z))", re.MULTILINE
)
_IMPORT_TOKENS = re.compile(r"[{},]|[^{},]+")
_PATH_SEPARATOR = re.compile(r"::|[.\\]")
_RENAMING = re.compile(r"\sas\s|=>")
# Each name repeats the braces' prefixes, so their length multiplies a statement's cost.
_MAX_PREFIX_CHARS = 500


def read_imports(language: Language, captures: Captures, source: bytes) -> list[Import]:
    """The imports of one match, which captures one of these:

    - `@import.module`: the module itself, or with `@import.name` one name from it. `@import.alias` renames either.
    - `@import.module` with `@import.default`: the module's default export, under that name.
    - `@import.all`: everything in the module.
    - `@import.path`: names by their whole paths, as in `a::{b, c as d}`. It may be the whole statement.
    - `@import.unbound`: a module that is used where it is loaded, and gets no name.
    - `@import.root`: a dotted module, of which only the first part is bound.
    """
    texts = {name.removeprefix("import."): text_of(nodes[0], source) for name, nodes in captures.items()}
    # An import is placed at the name that it binds, if it states one.
    placed = captures.get("import.alias") or captures.get("import.default") or captures.get("import.name")
    at = placed[0].start_byte if placed else max(nodes[0].start_byte for nodes in captures.values())
    if "path" in texts:
        return [_import_of_path(path, texts.get("alias", alias), at) for path, alias in _expand_paths(texts["path"])]
    if "all" in texts:
        return [Import(module=texts["all"].strip("\"'"), name="*", alias="", at=at)]
    if "unbound" in texts:
        return [Import(module=texts["unbound"].strip("\"'"), name="default", alias="", at=at)]
    if "root" in texts:
        root, dot, _ = texts["root"].partition(".")
        imports = [Import(module=root, name="", alias=root, at=at)]
        if dot:
            imports.append(Import(module=texts["root"], name="", alias="", at=at))
        return imports
    module = texts.get("module", "").strip("\"'`")
    if "default" in texts:
        return [Import(module=module, name="default", alias=texts["default"], at=at)]
    name = texts.get("name", "")
    alias = texts.get("alias") or name or language.default_alias(module)
    return [Import(module=module, name=name, alias=alias, at=at)]


def _import_of_path(path: list[str], alias: str, at: int) -> Import:
    *modules, name = path
    if not modules:
        return Import(module=name, name="", alias=alias, at=at)
    return Import(module=".".join(modules), name=name, alias=alias, at=at)


def _expand_paths(statement: str) -> list[tuple[list[str], str]]:
    """Each path of `a::{b, c as d}` and its relatives, with the name that it binds."""
    paths = []
    prefixes = [""]
    current = ""
    for token in [*_IMPORT_TOKENS.findall(_IMPORT_NOISE.sub("", statement)), ","]:
        if token not in ("{", "}", ","):
            current = token.strip()
            continue
        if token == "{":
            prefixes.append((prefixes[-1] + current)[:_MAX_PREFIX_CHARS])
        elif current and (path := _split_path(prefixes[-1] + current)):
            paths.append(path)
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        current = ""
    return paths


def _split_path(written: str) -> tuple[list[str], str] | None:
    """The parts of `a::b as c`, and the name that it binds. A wildcard ends in `*`, and binds none."""
    path, *aliases = _RENAMING.split(written)
    parts = [part.strip() for part in _PATH_SEPARATOR.split(path) if part.strip()]
    if not parts:
        return None
    if len(parts) > 1 and parts[-1] == "self":
        parts.pop()
    if parts[-1] in ("*", "_"):
        return [*parts[:-1], "*"], ""
    return parts, aliases[-1].strip() if aliases else parts[-1]
