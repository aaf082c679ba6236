"""Searching the code, and fetching lines of it."""

from typing import Annotated

from msgspec import Meta, Struct

from ...pipeline.budget import CHARS_PER_TOKEN
from ..operation import NOT_IN_TOOL, PATH, CliCommand, DependentDefault, Flag, McpTool, Operation, Positional
from ..wire import REPLY_CHARS

MAX_FETCH_IDS = 20
_MAX_LINES = 10_000
_TOOL_HITS = 5
_TOOL_TOKENS = 1_200
_TOOL_EXACT_TOKENS = 6_000


class SearchArguments(Struct):
    query: Annotated[str, Meta(description="Words, a name, or a whole report or trace.")]
    n_results: Annotated[int, Meta(ge=1, le=50, description="How many hits.")] = 10
    language: Annotated[str | None, Meta(description="Only this language, such as python.")] = None
    path: Annotated[
        list[Annotated[str, Meta(max_length=1_000)]],
        Meta(max_length=50, description="Only these paths or globs: src, *.py. !tests excludes."),
        PATH,
    ] = []
    exact: Annotated[bool, Meta(description="Every line that holds the query, like grep -F.")] = False
    offset: Annotated[int, Meta(ge=0, le=10**9, description="With exact: lines to skip.")] = 0
    max_tokens: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="The reply's budget."),
    ] = None
    explain: Annotated[bool, Meta(description="Show each score's signals.")] = False
    regex: Annotated[bool, Meta(description="Exact, as an RE2 pattern.")] = False
    whole_word: Annotated[bool, Meta(description="Exact, like grep -w.")] = False
    ignore_case: Annotated[bool, Meta(description="Exact, like grep -i.")] = False
    context: Annotated[int, Meta(ge=0, le=50, description="Exact, like grep -C.")] = 0
    max_lines: Annotated[int, Meta(ge=1, le=_MAX_LINES, description="With exact: lines to list."), NOT_IN_TOOL] = (
        _MAX_LINES
    )

    def __post_init__(self) -> None:
        self.exact = self.exact or self.regex or self.whole_word or self.ignore_case or self.context > 0


class Explanation(Struct):
    """The score is the sum of `signals`, times each of `factors`."""

    signals: dict[str, float]
    factors: dict[str, float]


class SearchResult(Struct):
    id: Annotated[str, PATH]
    file: Annotated[str, PATH]
    lines: str
    symbol: str | None
    symbol_start_line: int
    symbol_end_line: int
    language: str
    score: float
    # Always "dense", which programs written for Vectr 1.12 expect.
    score_source: str
    stale: bool
    content: str
    # The content is less than the id's lines.
    abridged: bool = False
    explanation: Explanation | None = None
    # Each line of the content begins with its number, since lines are left out between them.
    numbered: bool = False
    # The line that a frame of the query's trace, or the template of its message, is on.
    line: int | None = None
    # With `context`: the lines around an exact one.
    before: list[str] = []
    after: list[str] = []
    # Whether `symbol` is a definition, which trace knows. A document's heading or a notebook's cell is not.
    traceable: bool = False
    # With `exact` and `explain`: where each match starts and ends in the content, in characters.
    spans: list[tuple[int, int]] = []


class TraceFrame(Struct):
    file: Annotated[str, PATH]
    line: int
    symbol: str | None
    id: Annotated[str, PATH]
    # exact; moved, if the function is no longer at the trace's line; line_only; name_only; or file_only.
    match: str
    # What the trace itself says.
    trace_line: int | None
    trace_function: str | None


class ExactTotals(Struct):
    lines: int
    files: int
    offset: int
    next_offset: int | None = None
    # The files that were not searched because they are skipped, by the reason.
    skipped: dict[str, int] = {}
    regex: bool = False
    whole_word: bool = False
    ignore_case: bool = False


class SearchReply(Struct):
    query: str
    results: list[SearchResult]
    query_time_ms: int
    chunks_searched: int
    low_confidence: bool
    partial: bool
    notice: str | None
    # Hits that did not fit in the budget even as an id.
    omitted: int = 0
    exact: ExactTotals | None = None
    # Index lines of the notes that are anchored to the results.
    notes: list[str] = []
    # Those frames of a trace in the query that are in the workspace, innermost first.
    frames: list[TraceFrame] = []


def _tool_budget(arguments: SearchArguments) -> int:
    """The tool's default for max_tokens. It is larger for more hits, and for an exact search, which should be whole."""
    if arguments.exact:
        return _TOOL_EXACT_TOKENS
    scaled = _TOOL_TOKENS * max(_TOOL_HITS, arguments.n_results) // _TOOL_HITS
    return min(scaled, REPLY_CHARS // CHARS_PER_TOKEN)


SEARCH = Operation(
    name="search",
    description="Search this codebase by meaning and words. Returns whole functions, best first. Paste an issue, "
    "traceback or error to get the code behind it. With exact or regex it is a faster grep.",
    arguments=SearchArguments,
    reply=SearchReply,
    needs="index",
    route="POST /v1/search",
    tool=McpTool(
        "vectr_search",
        defaults={"n_results": _TOOL_HITS, "max_tokens": DependentDefault(_TOOL_TOKENS, _tool_budget)},
        is_always_loaded=True,
    ),
    command=CliCommand(
        "search",
        help="search the workspace",
        arguments={
            "query": Positional(
                words=True, help="plain words, an identifier, a message or a trace; - reads standard input"
            ),
            "n_results": Flag("-n --n", metavar="N"),
            "path": Flag(metavar="GLOB", help="only this folder, file or glob"),
            "exact": Flag("-F --exact", help="list every line that holds the query as written"),
            "regex": Flag("-E --regex", help="list every line that matches the query as an RE2 pattern"),
            "whole_word": Flag("-w --whole-word", help="list the lines that hold it as a whole word"),
            "ignore_case": Flag("-i --ignore-case", help="list the lines that hold it in any case"),
            "context": Flag("-C --context", metavar="N", help="list the lines that hold it, with N around each"),
            "max_tokens": Flag(help="shorten the hits that do not fit in this many tokens"),
        },
        hidden=("offset", "max_lines"),
    ),
)


class FetchArguments(Struct):
    ids: Annotated[
        list[str],
        Meta(min_length=1, description=f"Up to {MAX_FETCH_IDS}, each path:first-last, path::Symbol or a unique name."),
        PATH,
    ]


class ClassMember(Struct):
    symbol: str
    id: Annotated[str, PATH]
    lines: str
    # The line that holds its name, and that line's text.
    line: int
    signature: str


class FetchResult(Struct):
    id: Annotated[str, PATH]
    found: bool
    file_path: Annotated[str, PATH] = ""
    lines: str = ""
    symbol: str | None = None
    language: str = ""
    content: str = ""
    reason: str | None = None
    # Why nothing was found, in words.
    detail: str | None = None
    nearest_ids: list[str] = []
    # The rest of a range that was too long for one reply.
    next_id: Annotated[str | None, PATH] = None
    # Of a long class that was asked for by name. The tool and the command show these in place of its content.
    members: list[ClassMember] = []


class FetchReply(Struct):
    results: list[FetchResult]
    note: str | None
    # Index lines of the notes that are anchored to the results.
    notes: list[str] = []


FETCH = Operation(
    name="fetch",
    description="Get a symbol's code or a range of lines, without reading the whole file.",
    arguments=FetchArguments,
    reply=FetchReply,
    needs="index",
    route="POST /v1/fetch",
    tool=McpTool("vectr_fetch", is_always_loaded=True),
    command=CliCommand(
        "fetch",
        help="print symbols or lines of indexed files",
        arguments={
            "ids": Positional(metavar="ID", help="path:first-last, path::Symbol, or a name that is defined once")
        },
        has_failed=lambda _, reply: not all(result["found"] for result in reply["results"]),
    ),
)
