"""From a query's `@import.…` captures to imports."""

import re

from .facts import Import
from .syntax import Captures, text_of

_KEYWORDS = re.compile(
    r"^[ \t]*(import|use)\s+((function|const|static)\s+)?|;\s*$|//.*|(?s:/\*.*?(?:\*/|\Z))", re.MULTILINE
)
_TOKENS = re.compile(r"[{},]|[^{},]+")
_SEPARATOR = re.compile(r"::|[.\\]")
_RENAMED = re.compile(r"\sas\s|=>")
# Each name repeats the braces' prefixes, so their length multiplies a statement's cost.
_LONGEST_PREFIX = 500


def read_imports(captures: Captures, source: bytes) -> list[Import]:
    texts = {name.removeprefix("import."): text_of(nodes[0], source) for name, nodes in captures.items()}
    at = max(nodes[0].start_byte for name, nodes in captures.items() if name != "import.module" or len(texts) == 1)
    if "path" in texts:
        return [Import(module, name, texts.get("alias", alias), at) for module, name, alias in _expand(texts["path"])]
    if "all" in texts:
        return [Import(texts["all"].strip("\"'"), "*", "", at)]
    if "root" in texts:  # Python's `import a.b` binds `a`.
        root = texts["root"].partition(".")[0]
        return [Import(root, "", root, at), *([Import(texts["root"], "", "", at)] if root != texts["root"] else [])]
    module = texts.get("module", "").strip("\"'`")
    if "default" in texts:
        return [Import(module, "default", texts["default"], at)]
    name = texts.get("name", "")
    # A Go package is known by the last part of its path, less any version.
    own_name = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")
    return [Import(module, name, texts.get("alias") or name or own_name, at)]


def _expand(statement: str) -> list[tuple[str, str, str]]:
    """`a::{b, c as d}` and its relatives, as module, name and alias."""
    found = []
    prefixes, current = [""], ""
    for token in [*_TOKENS.findall(_KEYWORDS.sub("", statement)), ","]:
        if token == "{":
            prefixes.append((prefixes[-1] + current)[:_LONGEST_PREFIX])
        elif token in ",}":
            path, *alias = map(str.strip, _RENAMED.split(prefixes[-1] + current))
            parts = [part.strip() for part in _SEPARATOR.split(path) if part.strip()]
            if current and parts:
                *modules, name = parts[:-1] if parts[-1] == "self" and len(parts) > 1 else parts
                is_all = name in ("*", "_")
                found.append((".".join(modules), "*", "") if is_all else (".".join(modules), name, [name, *alias][-1]))
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        current = "" if token in "{}," else token.strip()
    return [(module or name, name if module else "", alias) for module, name, alias in found]
