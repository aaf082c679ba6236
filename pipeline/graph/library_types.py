"""What can be had from a library's container, by its type arguments and the usual names of its methods."""

from collections.abc import Callable

from ..parsing import SEQUENCE, TUPLE, Part
from . import containers
from .values import LibraryMember, LibraryObject, Value, common_value


def part_of(container: LibraryObject, part: Part) -> Value:
    """An element or a key of a container, or what it resolves to."""
    arguments = container.type_arguments
    is_map = containers.is_map(container.type_name)
    if part is Part.AWAITED and container.type_name not in containers.AWAITABLES:
        return container
    if not arguments:
        return None
    if container.type_name == TUPLE:
        return common_value(arguments)
    if is_map and part is Part.ITERATED:  # Languages differ: it may give keys, values or pairs.
        return LibraryObject(TUPLE, arguments) if container.type_name in containers.ITERATE_PAIRS else None
    if part is Part.KEY:
        return arguments[0] if is_map else None
    return arguments[-1] if is_map else arguments[0]


def result_of(method: LibraryMember, callback_result: Callable[[], Value]) -> Value:
    """What a call of a container's method gives."""
    container, name = method.receiver, method.name
    if name in containers.RESULT_TYPES:
        return LibraryObject(containers.RESULT_TYPES[name])
    if container.type_name in ("string", "String") and name in containers.GIVE_A_STRING:
        return container
    if name in containers.TRANSFORM:
        return LibraryObject(container.type_name, (callback_result(),))
    if not container.type_arguments:
        return None
    if name in containers.GIVE_AN_ELEMENT:
        is_pair = container.type_name == TUPLE and name == "getValue"
        return container.type_arguments[-1] if is_pair else part_of(container, Part.ELEMENT)
    if name in containers.GIVE_THE_SAME:
        return container
    if name in containers.GIVE_A_KEY:
        return container.type_arguments[0]
    if name in containers.GIVE_THE_VALUES | containers.GIVE_THE_KEYS:
        part = Part.KEY if name in containers.GIVE_THE_KEYS else Part.ELEMENT
        return LibraryObject(SEQUENCE, (part_of(container, part),))
    if name in containers.GIVE_THE_ENTRIES:
        pair = part_of(container, Part.KEY), part_of(container, Part.ELEMENT)
        return LibraryObject(SEQUENCE, (LibraryObject(TUPLE, pair),))
    return None


def expected_by(method: LibraryMember) -> Value:
    """What a container's method takes: a callback for each element, or an element."""
    container = method.receiver
    if method.name in containers.VISIT and not containers.is_map(container.type_name):
        element = part_of(container, Part.ELEMENT)
        return LibraryObject("Consumer", (element, element) if method.name == "sort" else (element,))
    return part_of(container, Part.ELEMENT) if method.name in containers.TAKE_AN_ELEMENT else None
