"""What locate, trace, impact and map answer with. It is plain data, which outlives the view that it came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from .graph import ChangeSet, LikelyTest
    from .search import Frame

T = TypeVar("T")
U = TypeVar("U")


@dataclass
class Page(Generic[T]):
    """The part of a list that was asked for, and the length of the whole."""

    items: list[T] = field(default_factory=list)
    total: int = 0

    def map(self, convert: Callable[[T], U]) -> Page[U]:
        return Page(list(map(convert, self.items)), self.total)


class Window(NamedTuple):
    """Which part of each list is asked for."""

    offset: int
    limit: int

    def of(self, items: Sequence[T]) -> Page[T]:
        return Page(list(items[self.offset : self.offset + self.limit]), len(items))

    def next_offset(self, *pages: Page) -> int | None:
        """Where the next page starts, if any of these lists goes on."""
        end = self.offset + self.limit
        return end if any(page.total > end for page in pages) else None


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


class MentionLine(NamedTuple):
    """A line that has a name where it is no edge: in a string, a comment, a template or a config."""

    path: str
    line: int
    text: str


class NameCounts(NamedTuple):
    """What all the whole-word occurrences of a name are."""

    name: str
    definitions: int
    edges: int
    other_symbols: int
    # Those in code that `locate` counts, and does not resolve.
    unresolved: int
    mentions: int

    @property
    def total(self) -> int:
        return self.definitions + self.edges + self.other_symbols + self.unresolved + self.mentions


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
    # For a name: where else it occurs, and how many files that may hold it were not read.
    mentions: Page[MentionLine] = Page()
    counts: NameCounts | None = None
    uncounted_files: int = 0


@dataclass
class CallEdge:
    """The calls or uses between a traced symbol and one other site."""

    other: Site
    # The traced symbol.
    of: str
    # The index path and the lines of the calls or uses.
    path: str
    lines: list[int]
    # The code on each of those lines.
    code: list[str]
    depth: int
    resolved: bool
    use: str = "call"
    # It was seen at run time.
    dynamic: bool = False


class RouteRequest(NamedTuple):
    """A place that requests a route."""

    site: Site
    route: str
    # False if it fits only under a base URL that is not known.
    resolved: bool
    code: str


@dataclass
class CallTrace:
    """The answer to `trace`."""

    definitions: list[Site]
    # The routes that were asked about, or that the symbols handle.
    routes: list[Site]
    # The members of ancestors that the first definition overrides.
    overridden: list[Site]
    callers: Page[CallEdge]
    uses: Page[CallEdge]
    uses_besides_implementations: Page[CallEdge]
    callees: Page[CallEdge]
    implementations: Page[Site]
    clients: Page[RouteRequest]
    mentions: Page[MentionLine]
    # None if only callees were asked for.
    counts: NameCounts | None
    unread_files: int
    # The language or a library may call it without its name.
    is_called_implicitly: bool
    has_more_definitions: bool = False


class Affected(NamedTuple):
    """A site that a change reaches."""

    site: Site
    # The symbol that it uses, `depth` steps from a change.
    through: str
    depth: int
    resolved: bool
    dynamic: bool = False
    # It uses a name that the change deleted.
    is_error: bool = False
    code: str = ""


@dataclass
class ChangeImpact:
    """The answer to `impact`."""

    changes: ChangeSet
    # Each changed symbol, and how it changed.
    symbols: Page[tuple[Site, str]]
    # The uses of deleted names. They are in the lists below too.
    errors: Page[Affected]
    callers: Page[Affected]
    subclasses: Page[Affected]
    routes: Page[Affected]
    tests: Page[Affected]
    # A best guess, and a command that runs those on the page.
    test_files: Page[LikelyTest]
    test_command: str
    mentions: Page[MentionLine]
    counts: NameCounts
    # Files that may hold direct uses, and others that may lead further.
    unread_files: int
    further_unread_files: int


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
