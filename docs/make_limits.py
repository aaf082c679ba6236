"""Prints docs/limits.md: limits.template.md, with its numbers read from the code. Run `make docs`.

The template refers to a number in one of these ways:

    {{api.mcp.protocol:_MAX_BATCH}}                     a constant, or an attribute of a class
    {{api.schemas.graph:TraceArguments.depth}}          the most that an argument's schema allows
    {{api.schemas.search:SearchArguments.path.item}}    the same, for each item of a list
    {{a.module:FIRST + another.module:SECOND}}          a sum
    {{api.wire:LARGEST_BODY_BYTES in MiB}}              any of those, in one of UNITS
"""

import re
import sys
from importlib import import_module
from pathlib import Path

from msgspec import Struct, inspect
from vectr.pipeline.budget import CHARS_PER_TOKEN

TEMPLATE = Path(__file__).with_name("limits.template.md")
REFERENCE = re.compile(r"\{\{(.*?)\}\}")
# What one of each unit is in the code, which counts bytes, seconds and characters.
UNITS = {"MiB": 2**20, "ms": 0.001, "s": 1, "minutes": 60, "days": 86_400, "tokens": CHARS_PER_TOKEN}


class BadReferenceError(Exception):
    """A reference in the template stands for no number."""


def main() -> None:
    page, problems = [], []
    for line_number, line in enumerate(TEMPLATE.read_text(encoding="utf-8").splitlines(), 1):
        try:
            page.append(fill(line))
        except BadReferenceError as error:
            problems.append(f"docs/{TEMPLATE.name}:{line_number}: {error}")
    if problems:
        sys.exit("\n".join(problems))
    print("\n".join(page))


def fill(line: str) -> str:
    filled = REFERENCE.sub(lambda match: render(match[1]), line)
    if "{{" in filled or "}}" in filled:
        raise BadReferenceError("a reference must open with {{ and close with }}")
    return filled


def render(reference: str) -> str:
    """The text for a reference, such as `10,000` or `4 MiB`."""
    names, _, unit = reference.partition(" in ")
    if unit and unit not in UNITS:
        raise BadReferenceError(f"{unit} is no unit; use one of {', '.join(UNITS)}")
    total = sum(resolve(name.strip()) for name in names.split("+"))
    return f"{total / UNITS[unit]:,.12g} {unit}" if unit else f"{total:,}"


def resolve(name: str) -> float:
    """The number that `module:attribute.attribute` stands for."""
    module, colon, attributes = name.partition(":")
    if not colon:
        raise BadReferenceError(f"{name}: expected module:NAME")
    try:
        found: object = import_module(f"vectr.{module}")
    except ImportError as error:
        raise BadReferenceError(f"{name}: {error}") from None
    for attribute in attributes.split("."):
        found = member(found, attribute)
        if found is None:
            raise BadReferenceError(f"{name}: {attribute} was not found; was it renamed or moved?")
    if isinstance(found, inspect.Type):
        found = upper_bound(found)
    if not isinstance(found, int | float):
        raise BadReferenceError(f"{name}: expected a number, or an argument with `le` or `max_length`")
    return found


def member(owner: object, name: str) -> object | None:
    """A schema's field, as its type, or else an attribute."""
    if isinstance(owner, type) and issubclass(owner, Struct):
        schema = inspect.type_info(owner)
        assert isinstance(schema, inspect.StructType)
        for field in schema.fields:
            if field.name == name:
                return bare(field.type)
    if isinstance(owner, inspect.ListType) and name == "item":
        return bare(owner.item_type)
    return getattr(owner, name, None)


def bare(kind: inspect.Type) -> inspect.Type:
    """The type without its description."""
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def upper_bound(kind: inspect.Type) -> float | None:
    """The largest value of a number, or the greatest length of a string or list."""
    return getattr(kind, "le", getattr(kind, "max_length", None))


if __name__ == "__main__":
    main()
