"""Questions about the code's structure (locate, trace, impact, map), and what a user adds to the graph."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..legacy import SYMBOL_ALIASES
from ..operation import PATH, CliCommand, Flag, McpTool, Operation, Positional, Text


# A line of code, named after the symbol that is defined there or that holds it.
class CodePlace(Struct):
    name: str
    kind: str
    file_path: Annotated[str, PATH]
    line: int
    # For fetch.
    id: Annotated[str, PATH]


# A line that has the name where it is no edge: in a string, a comment, a template, a config, or another language.
class MentionPlace(Struct):
    file_path: Annotated[str, PATH]
    line: int
    text: str


# What all the whole-word occurrences of the name in the indexed files are. The other fields add up to `total`.
class OccurrenceCounts(Struct):
    total: int
    definitions: int
    edges: int
    other_symbols: int
    # locate counts those in code, and does not resolve them.
    unresolved: int
    mentions: int


_Offset = Annotated[int, Meta(ge=0, le=10**9, description="Entries to skip.")]
_Globs = Annotated[
    list[Annotated[str, Meta(max_length=1_000)]],
    Meta(max_length=50, description="Only these paths or globs."),
    PATH,
]
_ONLY = Flag("--only", metavar="GLOB", help="list only what is in this folder, file or glob")


class LocateArguments(Struct):
    name: Annotated[
        str,
        Meta(description="A symbol (Class.method), a route (GET /users), a path, path:line, or a whole stack trace."),
        PATH,
    ]
    limit: Annotated[int, Meta(ge=1, le=50, description="How many places to return.")] = 10
    caller_file: Annotated[str | None, Meta(description="Resolve the name as this file would."), PATH] = None
    offset: _Offset = 0


class LocateResult(Struct):
    name: str
    kind: str
    file_path: Annotated[str, PATH]
    start_line: int
    end_line: int
    snippet: str
    id: Annotated[str, PATH]
    # The line that a frame of a trace, or the template of a message, is on.
    line: int | None = None
    # For a frame of a trace: how it agrees with the code, as in search's `frames`.
    match: str | None = None


class LocateReply(Struct):
    results: list[LocateResult]
    strategy: str
    exact: bool
    formatted: Text
    mentions: list[MentionPlace] = []
    # The length of each whole list, and where the next page of them starts.
    totals: dict[str, int] = {}
    next_offset: int | None = None
    occurrences: OccurrenceCounts | None = None


LOCATE = Operation(
    name="locate",
    description="Find where a symbol or HTTP route is defined. A path gives that file's outline, and path:line the "
    "symbol there. A trace gives its frames, and an error message the code that makes it.",
    arguments=LocateArguments,
    reply=LocateReply,
    needs="index",
    route="POST /v1/locate",
    tool=McpTool("vectr_locate"),
    command=CliCommand(
        "locate",
        help="find where a symbol or a route is defined",
        arguments={
            "name": Positional(
                help="a symbol, a route such as 'GET /users', a path, a trace or a message; - reads standard input"
            ),
            "caller_file": Flag(metavar="FILE"),
        },
        has_failed=lambda _, reply: not reply["exact"],
    ),
    aliases=SYMBOL_ALIASES,
)


class TraceArguments(Struct):
    name: Annotated[str, Meta(description="A function, Class.method or any symbol."), PATH]
    direction: Annotated[Literal["both", "callers", "callees"], Meta(description="Which edges.")] = "both"
    depth: Annotated[int, Meta(ge=1, le=5, description="How many calls away.")] = 1
    limit: Annotated[int, Meta(ge=1, le=100, description="Edges in each list.")] = 20
    include_builtins: Annotated[bool, Meta(description="Library calls too.")] = False
    path: _Globs = []
    offset: _Offset = 0


class TraceEdge(Struct):
    # The caller or user, or the callee. A library's function has no file.
    other: CodePlace
    # The traced symbol at this edge's near end.
    of: str
    use: str
    resolved: bool
    depth: int
    # The file and the lines of the calls or uses.
    file_path: Annotated[str, PATH]
    lines: list[int]
    # It was seen at run time.
    dynamic: bool = False
    # The code on each of `lines`.
    code: list[str] = []


class RouteClient(Struct):
    place: CodePlace
    route: str
    # False if it fits only under a base URL that is not known.
    resolved: bool
    code: str


class TraceReply(Struct):
    definitions: list[CodePlace]
    callers: list[TraceEdge]
    callees: list[TraceEdge]
    uses: list[TraceEdge]
    # False when `limit` cut a list of edges, files were left unread, or the index is partial or behind.
    complete: bool
    formatted: Text
    # Subtypes of a type, or overrides of a member.
    implementations: list[CodePlace] = []
    # What the member itself overrides.
    overrides: list[CodePlace] = []
    # The code that requests a route's path.
    clients: list[RouteClient] = []
    mentions: list[MentionPlace] = []
    # The length of each whole list, and where the next page of them starts.
    totals: dict[str, int] = {}
    next_offset: int | None = None
    occurrences: OccurrenceCounts | None = None
    # The routes that it handles.
    routes: list[CodePlace] = []
    # The language may call it without its name, as it does an operator.
    called_implicitly: bool = False
    # What the answer may lack, because of the index or of files that were not read.
    notice: str | None = None


TRACE = Operation(
    name="trace",
    description="All of a symbol's callers, callees, implementations and other uses, with their code, or a route's "
    "clients.",
    arguments=TraceArguments,
    reply=TraceReply,
    needs="index",
    route="POST /v1/trace",
    tool=McpTool("vectr_trace", is_always_loaded=True),
    command=CliCommand(
        "trace",
        help="list a symbol's callers, callees and other uses",
        arguments={"name": Positional(), "path": _ONLY},
        has_failed=lambda _, reply: not reply["definitions"],
    ),
    aliases=SYMBOL_ALIASES,
)


class ImpactArguments(Struct):
    name: Annotated[str | None, Meta(description="A symbol or a file. Without it: the uncommitted changes."), PATH] = (
        None
    )
    base: Annotated[str | None, Meta(description="A branch or commit: all changes since leaving it.")] = None
    limit: Annotated[int, Meta(ge=1, le=100, description="How many entries in each list.")] = 20
    path: _Globs = []
    offset: _Offset = 0


class ChangedSymbol(Struct):
    symbol: CodePlace
    # changed, added or deleted; or named, when it was asked for.
    change: str


class AffectedPlace(Struct):
    place: CodePlace
    # The symbol that it uses, `depth` steps from a change.
    through: str
    depth: int
    resolved: bool
    # It was seen at run time.
    dynamic: bool = False
    # It uses a name that the change deleted.
    error: bool = False
    code: str = ""


class FileOfTests(Struct):
    file_path: str
    # Why it may run the change.
    reason: str


class ImpactReply(Struct):
    symbols: list[ChangedSymbol]
    callers: list[AffectedPlace]
    subclasses: list[AffectedPlace]
    routes: list[AffectedPlace]
    tests: list[AffectedPlace]
    # Changed files with changes outside any symbol.
    other_files: list[str]
    complete: bool
    formatted: Text
    # The uses of deleted names. They are in the lists above too.
    errors: list[AffectedPlace] = []
    # A best guess at the test files that run the change, best first.
    test_files: list[FileOfTests] = []
    # A POSIX shell command that runs them from the workspace's root. Empty if no runner is known.
    test_command: str = ""
    mentions: list[MentionPlace] = []
    # The length of each whole list, and where the next page of them starts.
    totals: dict[str, int] = {}
    next_offset: int | None = None
    occurrences: OccurrenceCounts | None = None
    # Changed files whose symbols are not known, each with the cause.
    unknown_files: dict[str, str] = {}
    # What the answer may lack, because of the index or of files that were not read.
    notice: str | None = None


IMPACT = Operation(
    name="impact",
    description="What a change touches: the symbols concerned, their callers and subclasses, the routes affected and "
    "the test files to run. For one symbol, the uncommitted changes, or the diff against a base.",
    arguments=ImpactArguments,
    reply=ImpactReply,
    needs="index",
    route="POST /v1/impact",
    tool=McpTool("vectr_impact"),
    command=CliCommand(
        "impact",
        help="show what a change touches",
        arguments={
            "name": Positional(help="a symbol or a file (default: the uncommitted changes)"),
            "base": Flag(metavar="REF", help="all changes since leaving this branch or commit"),
            "path": _ONLY,
        },
        has_failed=lambda given, reply: bool(given.get("name")) and not reply["symbols"],
    ),
)


class MapArguments(Struct):
    max_tokens: Annotated[int, Meta(ge=100, le=8000, description="How long the map may be.")] = 1000
    path: Annotated[str, Meta(max_length=4_096, description="Map only this folder."), PATH] = ""


class MapReply(Struct):
    map: Text


def _tokens_or_default(typed: str) -> int | None:
    """`--max-tokens 0` means the default."""
    if not typed.isdecimal():
        raise ValueError(f"expected a number, got {typed!r}")
    return int(typed) or None


MAP = Operation(
    name="map_codebase",
    description="An overview of an unfamiliar codebase: its main folders, entry points, routes and most depended-on "
    "symbols.",
    arguments=MapArguments,
    reply=MapReply,
    needs="index",
    route="GET /v1/map",
    tool=McpTool("vectr_map"),
    command=CliCommand(
        "map",
        help="give an overview of the codebase",
        arguments={"max_tokens": Flag(parse=_tokens_or_default), "path": Flag("--only", metavar="FOLDER")},
    ),
)


class MapSaveArguments(Struct):
    summary: str
    overwrite: bool = False


class MapSaveReply(Struct):
    message: Text
    saved: bool


MAP_SAVE = Operation(
    name="map_save",
    description="Save your summary of this codebase for vectr_map.",
    arguments=MapSaveArguments,
    reply=MapSaveReply,
    needs="index",
    effect="adds",
    route="POST /v1/map",
    tool=McpTool("vectr_map_save"),
)


class TracesArguments(Struct):
    events: Annotated[list[dict], Meta(description="Each has caller, callee, and perhaps caller_file, caller_line.")]


class TracesReply(Struct):
    ingested: int
    skipped: int
    unresolved: list[str]
    message: Text


INGEST_TRACES = Operation(
    name="ingest_traces",
    description="Add calls seen at run time to the graph.",
    arguments=TracesArguments,
    reply=TracesReply,
    needs="index",
    effect="adds",
    route="POST /v1/ingest_traces",
    tool=McpTool("vectr_ingest_traces"),
)
