"""The ways in which an operation says no, and the checks of arguments that a schema cannot express."""

from typing import TypeVar

from ..pipeline.errors import VectrError

T = TypeVar("T")

MAX_LINE_CHARS = 500


class ArgumentError(VectrError):
    """An argument is missing or not valid. REST answers 422, and names the argument."""

    def __init__(self, argument: str, problem: str) -> None:
        super().__init__(f"{argument}: {problem}")
        self.argument = argument


class RefusedError(VectrError):
    """A valid request that cannot be served, with the status and code that REST gives it."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class ModeError(RefusedError):
    """The mode has turned this off. Over MCP it is a notice and no error, so that the model does not try again."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(503, code, f"{message} `vectr restart --full` turns it on.")


def one_line(argument: str, text: str, max_chars: int = MAX_LINE_CHARS) -> str:
    """The text on one line. Raises ArgumentError if that is too long."""
    line = " ".join(text.split())
    if len(line) > max_chars:
        raise ArgumentError(argument, f"expected at most {max_chars} characters")
    return line


def at_most(argument: str, items: list[T], count: int) -> list[T]:
    """The items as they are. Raises ArgumentError if there are too many."""
    if len(items) > count:
        raise ArgumentError(argument, f"expected at most {count}")
    return items
