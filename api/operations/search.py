"""Search."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...pipeline.index import language_tallies, read_progress
from ...pipeline.parsing import language_named
from ...pipeline.workspace import signature_now
from ..delivering import anchored_lines, count_retrieved, notes_section
from ..errors import ArgumentError
from ..service import Call
from .operation import DependentDefault, Operation
from .partial import CHARS_PER_TOKEN, NOTHING_TO_INDEX, REPLY_BUDGET, index_notice
from .search_budget import fit_hits, fit_occurrences
from .search_reply import ExactTotals, Explanation, SearchReply, SearchResult
from .search_text import render

if TYPE_CHECKING:
    from ...pipeline.index import View
    from ...pipeline.search import Hit, Occurrence, Scope

_ECHOED_CHARS = 80
_TOOL_HITS = 5
_TOOL_TOKENS = 1_200
_TOOL_EXACT_TOKENS = 6_000
_MOST_OCCURRENCES = 10_000


class SearchArguments(msgspec.Struct):
    query: Annotated[str, Meta(description="What the code does, in plain words, or an identifier or message.")]
    n_results: Annotated[int, Meta(ge=1, le=50, description="How many hits to return.")] = 10
    language: Annotated[str | None, Meta(description="Only files in this language, such as python.")] = None
    path: Annotated[
        list[Annotated[str, Meta(max_length=1_000)]],
        Meta(max_length=50, description="Only these folders, files or globs: src, *.py, src/**/x.ts. !tests excludes."),
    ] = []
    exact: Annotated[
        bool,
        Meta(description="List every line that holds the query as written, like grep -F, with its symbol and a total."),
    ] = False
    offset: Annotated[int, Meta(ge=0, le=10**9, description="With exact: how many lines to pass over.")] = 0
    max_tokens: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="The reply's budget. Hits that do not fit come as a signature and the lines that matched."),
    ] = None
    explain: Annotated[bool, Meta(description="Show each signal's share of a score.")] = False


def _tool_budget(arguments: SearchArguments) -> int:
    """A list for a rename is of little use in part, and more hits need more room."""
    if arguments.exact:
        return _TOOL_EXACT_TOKENS
    return min(_TOOL_TOKENS * max(_TOOL_HITS, arguments.n_results) // _TOOL_HITS, REPLY_BUDGET // CHARS_PER_TOKEN)


def _search(call: Call, arguments: SearchArguments) -> SearchReply:
    started = time.perf_counter()
    if not arguments.query.strip():
        raise ArgumentError("query", "must not be empty")
    if arguments.offset and not arguments.exact:
        raise ArgumentError("offset", "only an exact search has pages; raise n_results instead")
    with call.replica.view() as view:
        incomplete = index_notice(view, needs_vectors=not arguments.exact)
        find = partial(_found, view, arguments, incomplete, started)
        reply = _through_the_cache(call, view, arguments, incomplete, find) if call.service.results.is_on else find()
    reply.notes = anchored_lines(call, (hit.id for hit in reply.results[: 1 if reply.low_confidence else None]))
    count_retrieved(call, ((hit.id, hit.content) for hit in reply.results if not arguments.exact))
    call.audit("search", query=arguments.query, results=len(reply.results))
    return reply


def _found(view: "View", arguments: SearchArguments, incomplete: str | None, started: float) -> SearchReply:
    scope = _scope(view, arguments)
    reply = SearchReply(
        query=_echoed(arguments.query),
        results=[],
        query_time_ms=0,
        chunks_searched=read_progress(view.db).chunks,
        low_confidence=False,
        partial=incomplete not in (None, NOTHING_TO_INDEX),
        notice=" ".join(filter(None, [_scope_notice(scope), incomplete])) or None,
    )
    (_add_occurrences if arguments.exact else _add_hits)(reply, view, arguments, scope, started)
    return reply


def _through_the_cache(
    call: Call, view: "View", arguments: SearchArguments, incomplete: str | None, find: Callable[[], SearchReply]
) -> SearchReply:
    """A hit's file may have changed on the disk before the index knows of it."""
    shards = tuple(view.db.execute("SELECT generation, vector_generation FROM shards"))
    loaded = view.vectors and tuple(shard.generation for shard in view.vectors.shards.values())

    def is_current(reply: SearchReply) -> bool:
        query = "SELECT 1 FROM files WHERE path = ? AND signature = ?"
        files = {(view.workspace.index_path(hit.file), signature_now(hit.file)) for hit in reply.results}
        is_sound = not reply.partial or (view.vectors is None and read_progress(view.db).searchable)
        return (
            is_sound
            and not any(hit.stale for hit in reply.results)
            and all(view.db.execute(query, each).fetchone() for each in files)
        )

    key = msgspec.json.encode(arguments), shards, loaded, incomplete
    cached = call.service.results.cached(
        key, find, lambda reply: sum(len(hit.content) for hit in reply.results), is_current
    )
    return msgspec.structs.replace(cached)


def _add_hits(reply: SearchReply, view: "View", arguments: SearchArguments, scope: "Scope", started: float) -> None:
    from ...pipeline.search import abridge, search

    answer = search(view, arguments.query, arguments.n_results, scope)
    reply.results = [_hit_result(view, hit, arguments.explain) for hit in answer.hits]
    reply.low_confidence = answer.low_confidence
    reply.query_time_ms = _milliseconds_since(started)
    if arguments.max_tokens:
        fit_hits(reply, arguments.max_tokens, view.workspace, lambda at, room: abridge(answer.hits[at], answer, room))


def _add_occurrences(
    reply: SearchReply, view: "View", arguments: SearchArguments, scope: "Scope", started: float
) -> None:
    from ...pipeline.search import find_exactly

    # No line takes less than a token.
    limit = min(_MOST_OCCURRENCES, arguments.max_tokens or _MOST_OCCURRENCES)
    found = find_exactly(view, arguments.query, scope, arguments.offset, limit)
    reply.results = [_occurrence_result(view, each) for each in found.listed]
    reached = arguments.offset + len(found.listed)
    reply.exact = ExactTotals(found.lines, found.files, arguments.offset, reached if reached < found.lines else None)
    reply.query_time_ms = _milliseconds_since(started)
    if arguments.max_tokens:
        fit_occurrences(reply, arguments.max_tokens, view.workspace)


def _scope(view: "View", arguments: SearchArguments) -> "Scope":
    from ...pipeline.search import BadGlobError, scope_of

    language = None
    if arguments.language and arguments.language.strip():
        if (named := language_named(arguments.language)) is None:
            indexed = ", ".join(name for name, _, _ in language_tallies(view.db)) or "none yet"
            raise ArgumentError("language", f"{arguments.language[:40]!r} is not known. Indexed: {indexed}")
        language = named.name
    try:
        return scope_of(view.db, view.workspace, language, list(filter(None, map(str.strip, arguments.path))))
    except BadGlobError as error:
        raise ArgumentError("path", str(error)) from None


def _scope_notice(scope: "Scope") -> str | None:
    if scope.unmatched:
        return f"No indexed file matches the path {', '.join(repr(_echoed(glob)) for glob in scope.unmatched[:3])}."
    if scope.files is not None and not scope.files:
        return f"No indexed {f'{scope.language} ' if scope.language else ''}file matches the path."
    return None


def _hit_result(view: "View", hit: "Hit", explain: bool) -> SearchResult:
    file, lines = view.workspace.absolute(hit.file.path), f"{hit.first}-{hit.last}"
    result = SearchResult(
        id=f"{file}:{lines}",
        file=file,
        lines=lines,
        symbol=hit.symbol or None,
        symbol_start_line=hit.symbol_first,
        symbol_end_line=hit.symbol_last,
        language=hit.file.language,
        score=round(hit.ranked.score, 4),
        score_source="dense",
        stale=hit.stale,
        content=hit.content,
    )
    if explain:
        shares = sorted(hit.ranked.shares.items(), key=lambda share: -share[1])
        result.explanation = Explanation({name: share for name, share in shares if share}, hit.ranked.factors)
    return result


def _occurrence_result(view: "View", found: "Occurrence") -> SearchResult:
    file, lines, chunk = view.workspace.absolute(found.file.path), f"{found.first}-{found.last}", found.chunk
    return SearchResult(
        id=f"{file}:{lines}",
        file=file,
        lines=lines,
        symbol=chunk.symbol if chunk else None,
        symbol_start_line=chunk.symbol_first if chunk else found.first,
        symbol_end_line=chunk.symbol_last if chunk else found.last,
        language=found.file.language,
        score=1,
        score_source="dense",
        stale=found.stale,
        content=found.text,
    )


def _echoed(text: str) -> str:
    echoed = " ".join(text[: 10 * _ECHOED_CHARS].split())
    return echoed if len(echoed) <= _ECHOED_CHARS else echoed[:_ECHOED_CHARS] + "…"


def _milliseconds_since(started: float) -> int:
    return round((time.perf_counter() - started) * 1000)


SEARCH = Operation(
    "search",
    "POST",
    "Search this codebase by meaning and by words. Returns whole functions, classes and passages, best first, "
    "each with an id (path:first-last). Use it before grep or reading files when you do not know where code is. "
    "With exact, it lists every line that holds the query, as for a rename.",
    SearchArguments,
    _search,
    lambda reply, call: "\n".join([render(reply, call.workspace), *notes_section(reply.notes)]),
    tool_defaults={"n_results": _TOOL_HITS, "max_tokens": DependentDefault(_TOOL_TOKENS, _tool_budget)},
)
