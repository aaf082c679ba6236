"""The words by which the graph finds the few files that a question concerns."""

import posixpath
import re

from ..parsing import Facts, Import, Language

HAS_ROUTES = "routes"
_FOLDER_MODULES = ("__init__", "index", "mod", "init")


def fold(name: str) -> str:
    """One spelling for `parse_header` and `parseHeader`."""
    return "".join(name.lower().replace("_", "").split()) or "_"


def kin_tag(language: Language) -> str:
    return f"kin:{language.kin}"


def module_name(path: str) -> str:
    """What an import calls the file."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in _FOLDER_MODULES else stem


def imported_words(each: Import) -> list[str]:
    """The last part of its module's path, and the name that it takes."""
    path = re.sub(r"\.(h|hh|hpp|[cm]?[jt]sx?|zig|sh|rb)>?$", "", each.module)
    return [*re.findall(r"[\w-]+", path)[-1:], *([each.name] if each.name not in ("", "*", "default") else [])]


def graph_fields(language: Language, facts: Facts, called: set[bytes], source: bytes) -> dict[str, str]:
    # Extending a class counts as a call of it.
    called = called | {word for base in facts.marked("base", source) for word in re.findall(rb"\w+", base)[-1:]}
    imported = {word for each in facts.imports for word in imported_words(each)}
    return {
        "tags": f"{kin_tag(language)} {HAS_ROUTES if facts.routes else ''}",
        "defines": " ".join(map(fold, {each.name for each in facts.definitions})),
        "calls": b" ".join(called).decode(errors="replace"),
        "imports": " ".join(imported | {each.alias for each in facts.imports}),
    }
