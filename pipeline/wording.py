"""How a message names something that Vectr can do: as a tool for an agent, and as a command on the command line.

The choice is made where the message is written. Rewriting a finished reply would change users' own text too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_for_command_line = ContextVar("for_command_line", default=False)


@contextmanager
def for_command_line(is_so: bool = True) -> Iterator[None]:
    """Say whether the messages that are written in this block will be printed by a command."""
    token = _for_command_line.set(is_so)
    try:
        yield
    finally:
        _for_command_line.reset(token)


def is_for_command_line() -> bool:
    return _for_command_line.get()


def tool_or_command(tool: str, command: str) -> str:
    """Whichever of the two the reader can use."""
    return f"`{command}`" if is_for_command_line() else tool
