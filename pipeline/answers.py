"""What locate, trace, impact and map answer with. It is plain data, which outlives the view that it came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .graph import ChangeSet
    from .search import Frame


class Site(NamedTuple):
    """A line of code, with the name, kind and lines of the definition that is there or holds it."""

    name: str
    kind: str
    # An index path. One of kind "external" or "ambiguous" is not in the index, and has no span.
    path: str = ""
    line: int = 0
    first: int = 0
    last: int = 0


class Snippet(NamedTuple):
    """A few lines of a site, and the number of the first."""

    first: int
    lines: list[str]


class Locations(NamedTuple):
    """The answer to `locate`."""

    # How the name was matched.
    strategy: str
    # False if these are only guesses.
    is_exact: bool
    # Each site, with its first lines.
    found: list[tuple[Site, Snippet]]
    # For a path: the file, and the line that was asked for.
    path: str | None
    line: int | None
    sites_left_out: int
    unread_files: int
    is_caller_unknown: bool = False
    # For a trace: the frame of each site.
    frames: Sequence[Frame] = ()
    # For a trace or a message: the line within each site that it points at.
    pointed_lines: Sequence[int] = ()


@dataclass
class CallEdge:
    """The calls or uses between a traced symbol and one other site."""

    other: Site
    # The traced symbol.
    of: str
    # The index path and the lines of the calls or uses.
    path: str
    lines: list[int]
    depth: int
    resolved: bool
    use: str = "call"
    # It was seen at run time.
    dynamic: bool = False


@dataclass
class CallTrace:
    """The answer to `trace`. Its lists are whole, and may be longer than the limit."""

    definitions: list[Site]
    has_more_definitions: bool
    callers: list[CallEdge]
    uses: list[CallEdge]
    callees: list[CallEdge]
    unread_files: int


class Affected(NamedTuple):
    """A site that a change reaches."""

    site: Site
    # The symbol that it uses, `depth` steps from a change.
    through: str
    depth: int
    resolved: bool
    dynamic: bool = False


@dataclass
class ChangeImpact:
    """The answer to `impact`. Its lists are whole, and may be longer than the limit."""

    changes: ChangeSet
    # Each changed symbol, and how it changed.
    symbols: list[tuple[Site, str]]
    callers: list[Affected]
    subclasses: list[Affected]
    routes: list[Affected]
    tests: list[Affected]
    unread_files: int


@dataclass
class CodeMap:
    """The answer to `map`."""

    # What is mapped: an index path that ends with a slash, or an empty one for the whole workspace.
    folder: str
    # Each language with its number of files, the commonest first.
    languages: list[tuple[str, int]]
    about: str
    # Each folder's path, number of files and main language, the most important first.
    folders: list[tuple[str, int, str]]
    entry_points: list[str]
    route_count: int
    routes: list[Site] = field(default_factory=list)
    # Each symbol, with about how many files use it.
    most_used: list[tuple[Site, int]] = field(default_factory=list)
