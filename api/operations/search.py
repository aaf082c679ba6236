"""Search."""

import time
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...pipeline.index.progress import language_tallies, read_progress
from ...pipeline.parsing.languages import language_named
from .operation import ArgumentError, Operation
from .partial import REPLY_BUDGET, files_notice, vectors_notice

if TYPE_CHECKING:
    from ...pipeline.index.replica import Replica

STALE_WARNING = "(the file has just changed on disk; fetch this id for its current text)"
_ECHOED_CHARS = 80
_HEADING_CHARS = 300


class SearchArguments(msgspec.Struct):
    query: Annotated[str, Meta(description="What the code does, in plain words, or an identifier or message.")]
    n_results: Annotated[int, Meta(ge=1, le=50, description="How many hits to return.")] = 10
    language: Annotated[str | None, Meta(description="Only files in this language, such as python.")] = None


class SearchResult(msgspec.Struct):
    id: str
    file: str
    lines: str
    symbol: str | None
    symbol_start_line: int
    symbol_end_line: int
    language: str
    score: float
    score_source: str
    stale: bool
    content: str


class SearchReply(msgspec.Struct):
    query: str
    results: list[SearchResult]
    query_time_ms: int
    chunks_searched: int
    low_confidence: bool
    partial: bool
    notice: str | None


def _search(replica: "Replica", arguments: SearchArguments) -> SearchReply:
    from ...pipeline.search.hits import search

    started = time.perf_counter()
    if not arguments.query.strip():
        raise ArgumentError("query", "must not be empty")
    with replica.view() as view:
        language = None
        if arguments.language and arguments.language.strip():
            if (named := language_named(arguments.language)) is None:
                indexed = ", ".join(name for name, _, _ in language_tallies(view.db)) or "none yet"
                raise ArgumentError("language", f"{arguments.language[:40]!r} is not known. Indexed: {indexed}")
            language = named.name
        hits = search(view, arguments.query, arguments.n_results, language)
        progress = read_progress(view.db)
        notice = files_notice(view.db, progress) or vectors_notice(view.db, progress, view.vectors is not None)

    results = []
    for hit in hits:
        file, lines = replica.workspace.absolute(hit.file.path), f"{hit.first}-{hit.last}"
        results.append(
            SearchResult(
                id=f"{file}:{lines}",
                file=file,
                lines=lines,
                symbol=hit.symbol or None,
                symbol_start_line=hit.symbol_first,
                symbol_end_line=hit.symbol_last,
                language=hit.file.language,
                score=round(hit.score, 4),
                score_source="dense",
                stale=hit.stale,
                content=hit.content,
            )
        )
    echoed = " ".join(arguments.query[: 10 * _ECHOED_CHARS].split())
    return SearchReply(
        query=echoed if len(echoed) <= _ECHOED_CHARS else echoed[:_ECHOED_CHARS] + "…",
        results=results,
        query_time_ms=round((time.perf_counter() - started) * 1000),
        chunks_searched=progress.chunks,
        low_confidence=bool(hits) and not any(hit.shares_words for hit in hits),
        partial=notice is not None and (progress.files > 0 or not progress.searchable),
        notice=notice,
    )


def _render(reply: SearchReply, replica: "Replica") -> str:
    workspace = replica.workspace
    lines = [f"No results found for: {reply.query}"]
    if reply.results:
        cost = f"{reply.query_time_ms}ms, {reply.chunks_searched} chunks searched"
        lines = [f"Found {len(reply.results)} results for '{reply.query}' ({cost})"]
        lines.append(f"workspace: {', '.join(map(str, workspace.roots))}")
    if reply.notice:
        lines.append(reply.notice)
    if reply.low_confidence:
        lines.append("─── Low confidence ─── No word of the query occurs in these; they are the nearest in meaning.")

    room = REPLY_BUDGET - _HEADING_CHARS * len(reply.results)
    for rank, hit in enumerate(reply.results, 1):
        lines += ["", f"[{rank}] {workspace.index_path(hit.file)}:{hit.lines}  score {hit.score:.3f}"]
        symbol = f"symbol: {hit.symbol}  [lines {hit.symbol_start_line}–{hit.symbol_end_line}]  " if hit.symbol else ""
        lines.append(f"{symbol}language: {hit.language}")
        if hit.stale:
            lines.append(STALE_WARNING)
        if len(hit.content) <= room:
            lines.append(hit.content)
            room -= len(hit.content)
        else:
            lines.append("(left out to keep this reply short; vectr_fetch this id)")
    return "\n".join(lines)


SEARCH = Operation(
    "search",
    "POST",
    "Search this codebase by meaning and by words. Returns whole functions, classes and passages, best first, "
    "each with an id (path:first-last). Use it before grep or reading files when you do not know where code is.",
    SearchArguments,
    _search,
    _render,
    tool_defaults={"n_results": 5},
)
