"""Something that is happening in an editor's session."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ..notes import Event


@dataclass
class Moment:
    events: set[Event] = field(default_factory=set)
    # Real, absolute paths of the files that it touches.
    files: list[str] = field(default_factory=list)
    # Every spelling of the shell commands that it runs.
    verbs: list[str] = field(default_factory=list)
    prompt: str = ""
    # Signatures of the errors that a command has just printed.
    errors: list[str] = field(default_factory=list)
    # Whether the files define or use a symbol. None with no graph to ask.
    has_symbol: Callable[[str], bool] | None = None
    # Every id under which this session is known.
    sessions: tuple[str, ...] = ()
    now: float = field(default_factory=time.time)
