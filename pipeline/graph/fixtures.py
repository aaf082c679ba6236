"""pytest hands a test its arguments by name, from fixtures in its own file or in a conftest.py above it."""

import posixpath
import re

from .source import Symbol
from .store import Store

_FIXTURE = re.compile(rb"@[\w.]*\bfixture\b")


def is_fixture(function: Symbol) -> bool:
    return _FIXTURE.search(function.preamble) is not None


def fixture_named(store: Store, function: Symbol, name: str) -> Symbol | None:
    """The fixture that fills this parameter of a test or of another fixture."""
    source = function.source
    if source.language.name != "python" or not (function.definition.name.startswith("test") or is_fixture(function)):
        return None
    if b"parametrize" in function.preamble and name.encode() in function.preamble:
        return None
    above = [
        row for row in store.of_module("conftest") if f"/{source.path}".startswith(posixpath.dirname(f"/{row.path}"))
    ]
    for file in (source, *map(store.load, sorted(above, key=lambda row: -len(row.path)))):
        for each in file.named(name):
            if each != function and each.parent in (None, function.parent) and is_fixture(each):
                return each
    return None
