"""What the operations on notes share."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta

from ....memory.anchors import Inspection
from ....memory.notes import Actor, NoteText
from ...errors import ArgumentError
from ...service import Call

NoteId = int
LONGEST_LINE = 500
Session = Annotated[str, Meta(description="The editor's session.")]
ClaimedActor = Annotated[
    Literal["agent", "human"] | None, Meta(description="A person, unless a program that acts for an agent says so.")
]


def actor_of(call: Call, claimed: Actor | None = None) -> Actor:
    """MCP is the agent, whatever it claims. The command line and REST are the person."""
    return "agent" if call.surface == "mcp" else claimed or "human"


def note_text(call: Call, for_cli: bool = False) -> NoteText:
    # A shell takes # for a comment.
    return NoteText(Inspection(call.notebook.checkout), "" if for_cli else "#", shows_flags=for_cli)


def one_line(argument: str, text: str, longest: int = LONGEST_LINE) -> str:
    if len(line := " ".join(text.split())) > longest:
        raise ArgumentError(argument, f"expected at most {longest} characters")
    return line


def at_most(argument: str, items: list[Any], count: int) -> list[Any]:
    if len(items) > count:
        raise ArgumentError(argument, f"expected at most {count}")
    return items


def field_as_text(name: str) -> Callable[[Any, Call], str]:
    return lambda reply, _: getattr(reply, name)
