"""What a language's `read_matches` takes and gives: a query's matches, as plain offsets."""

from collections.abc import Callable
from typing import NamedTuple


class Span(NamedTuple):
    """A captured run of bytes. The end is not included."""

    start: int
    end: int
    # For an `owner`: its name, where users do not write it as the source does.
    text: str = ""

    def of(self, source: bytes) -> bytes:
        return source[self.start : self.end]


# By the name of the capture. Of two definitions with one name's span, the earlier match wins.
Match = dict[str, Span]
# Parses a text as long as the file, and gives the matches of the language's queries in the order of their patterns.
RunQuery = Callable[[bytes], list[Match]]
