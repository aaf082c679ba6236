"""Completes the facts of a file that is only partly code, such as a single-file component."""

from array import array
from bisect import bisect_left
from itertools import chain

from ..languages import Component, Language
from .facts import Definition, FileFacts, Import


def add_surroundings(facts: FileFacts, language: Language, path: str, source: bytes) -> None:
    """Add what the file says outside the code that its grammar was given."""
    if language.text_spans:
        _add_text(facts, language.text_spans(source))
    if language.component and source:
        component = language.component(path, source)
        _add_component(facts, component, source)
        _add_tags(facts, component)


def _add_text(facts: FileFacts, spans: list[tuple[int, int]]) -> None:
    """Text marks stay in order and apart, as a look-up needs them."""
    known = facts.offsets("text")
    merged: list[list[int]] = []
    for start, end in sorted(chain(spans, zip(known[::2], known[1::2], strict=True))):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    facts.marks["text"] = array("I", chain.from_iterable(merged)).tobytes()


def _add_component(facts: FileFacts, component: Component, source: bytes) -> None:
    """Define the component, in place of whatever its template's expressions seem to define, and export it."""
    name, start, end, _ = component
    definitions = facts.definitions
    position, after = (bisect_left(definitions, at, key=lambda each: each.start) for at in (start, end))
    for each in definitions:
        if each.parent >= after:
            each.parent += position + 1 - after
        elif each.parent >= position:
            each.parent = -1
        if each.owner == "default":
            each.owner = name
    first = source.count(b"\n", 0, start) + 1
    last = first + source.count(b"\n", start, end)
    definitions[position:after] = [Definition("function", name, "", first, last, start=start, end=end, name_at=start)]
    facts.marks["exported"] = array("I", [start, start]).tobytes() + facts.marks.get("exported", b"")


def _add_tags(facts: FileFacts, component: Component) -> None:
    """Make a tag such as `<tip-jar>` one more name for `TipJar`."""
    imports = {each.alias: each for each in facts.imports}
    for tag, (name, at) in component.tags.items():
        imported = imports.get(name) or Import(module="", name=name, alias=name, at=at)
        facts.imports.append(Import(module=imported.module, name=imported.name, alias=tag, at=at))
