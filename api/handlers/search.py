"""Searching the code, and fetching lines of it."""

import time
from functools import cache, partial

import msgspec

from ...pipeline.languages import language_named
from ...pipeline.search import (
    BadGlobError,
    BadPatternError,
    Excerpt,
    Frame,
    GrepPage,
    GrepPattern,
    GrepTimeoutError,
    NotFetchedError,
    Occurrence,
    SearchHit,
    SearchScope,
)
from ...pipeline.snapshot import IndexSnapshot, UnknownLanguageError
from ...pipeline.text import clip_line
from ...pipeline.workspace import Workspace
from ..delivery import anchored_lines, count_retrieved
from ..errors import ArgumentError, RefusedError
from ..renderers.index_notice import index_notice, is_partial
from ..renderers.occurrences import fit_occurrences
from ..renderers.search import fit_excerpt, fit_hits, header_text
from ..result_cache import ResultCache
from ..schemas.search import (
    MAX_FETCH_IDS,
    ClassMember,
    ExactTotals,
    Explanation,
    FetchArguments,
    FetchReply,
    FetchResult,
    SearchArguments,
    SearchReply,
    SearchResult,
    TraceFrame,
)
from ..service import Call

_ECHOED_CHARS = 80
_MAX_ID_CHARS = 4_096
_MAX_LINE_CHARS = 20_000
_MAX_CHARS_PER_ID = 200_000


def search(arguments: SearchArguments, call: Call) -> SearchReply:
    """Rank chunks, or with `exact` list lines, and add the notes that are anchored to them."""
    started = time.perf_counter()
    if not arguments.query.strip("\r\n" if arguments.exact else None):
        raise ArgumentError("query", "must not be empty")
    if arguments.offset and not arguments.exact:
        raise ArgumentError("offset", "only an exact search has pages; raise n_results instead")

    call.replica.wake_model()
    with call.snapshot() as snapshot:
        notice = index_notice(snapshot.view, needs_vectors=not arguments.exact)
        if call.service.results.is_on:
            reply = _cached_search(call.service.results, snapshot, arguments, notice, started)
        else:
            reply = _search(snapshot, arguments, notice, started)

    trusted = reply.results[:1] if reply.low_confidence else reply.results
    reply.notes = anchored_lines(call, [hit.id for hit in trusted])
    count_retrieved(call, [] if arguments.exact else [(hit.id, hit.content) for hit in reply.results])
    call.audit("search", query=arguments.query, results=len(reply.results))
    return reply


def _search(snapshot: IndexSnapshot, arguments: SearchArguments, notice: str | None, started: float) -> SearchReply:
    workspace = snapshot.view.workspace
    scope = search_scope(snapshot, arguments.path, arguments.language)
    ranked = None if arguments.exact else snapshot.search(arguments.query, arguments.n_results, scope)
    if notice and ranked and not ranked.needs_vectors:
        notice = index_notice(snapshot.view)
    notices = [each for each in (scope_notice(scope), notice) if each]
    reply = SearchReply(
        query=_echo(arguments.query),
        results=[],
        query_time_ms=0,
        chunks_searched=snapshot.view.catalog.progress().chunks,
        low_confidence=False,
        partial=is_partial(notice),
        notice=" ".join(notices) or None,
    )
    if ranked is None:
        _add_occurrences(reply, snapshot, arguments, scope)
        reply.query_time_ms = _milliseconds_since(started)
        if arguments.max_tokens:
            fit_occurrences(reply, arguments.max_tokens, header_text(reply, workspace), workspace)
    else:
        reply.results = [_hit_result(workspace, hit, arguments.explain) for hit in ranked.hits]
        reply.frames = [_frame_result(workspace, frame) for frame in ranked.frames]
        reply.low_confidence = ranked.low_confidence
        reply.query_time_ms = _milliseconds_since(started)
        if arguments.max_tokens:
            fit_hits(reply, arguments.max_tokens, workspace, lambda at, chars: ranked.abridge(ranked.hits[at], chars))
    return reply


def _add_occurrences(
    reply: SearchReply, snapshot: IndexSnapshot, arguments: SearchArguments, scope: SearchScope
) -> None:
    pattern = GrepPattern(arguments.query, arguments.regex, arguments.whole_word, arguments.ignore_case)
    limit = min(arguments.max_lines, arguments.max_tokens or arguments.max_lines)  # No line takes less than a token.
    try:
        found = snapshot.grep(pattern, scope, GrepPage(arguments.offset, limit, arguments.context))
    except (BadPatternError, GrepTimeoutError) as error:
        raise ArgumentError("query", str(error)) from None
    absolute = cache(snapshot.view.workspace.absolute)
    reply.results = [_occurrence_result(absolute(each.file.path), each) for each in found.listed]
    if arguments.explain:
        for result in reply.results:
            result.spans = pattern.spans(result.content)
    reached = arguments.offset + len(found.listed)
    reply.exact = ExactTotals(
        lines=found.lines,
        files=found.files,
        offset=arguments.offset,
        next_offset=reached if reached < found.lines else None,
        skipped=snapshot.skipped_in(scope),
        regex=arguments.regex,
        whole_word=arguments.whole_word,
        ignore_case=arguments.ignore_case,
    )


def _cached_search(
    results: ResultCache, snapshot: IndexSnapshot, arguments: SearchArguments, notice: str | None, started: float
) -> SearchReply:
    view = snapshot.view

    def is_valid(reply: SearchReply) -> bool:
        # A partial reply may be used again only if all that it lacks is the model.
        if reply.partial and not (view.vectors is None and view.catalog.progress().searchable):
            return False
        # A hit's file may have changed on disk before the index knows of it.
        paths = {view.workspace.index_path(hit.file) or "" for hit in reply.results}
        return not any(hit.stale for hit in reply.results) and not any(map(view.is_stale, paths))

    cached = results.get(
        (msgspec.json.encode(arguments), view.version(), notice),
        partial(_search, snapshot, arguments, notice, started),
        chars=lambda reply: sum(len(hit.content) for hit in reply.results),
        is_valid=is_valid,
    )
    return msgspec.structs.replace(cached)  # A copy, since each caller gets notes of its own.


def search_scope(snapshot: IndexSnapshot, path: list[str], language: str | None = None) -> SearchScope:
    globs = [glob.strip() for glob in path if glob.strip()]
    try:
        return snapshot.scope(language or "", globs)
    except UnknownLanguageError as error:
        raise ArgumentError("language", str(error)) from None
    except BadGlobError as error:
        raise ArgumentError("path", str(error)) from None


def scope_notice(scope: SearchScope) -> str | None:
    if scope.unmatched:
        return f"No indexed file matches the path {', '.join(repr(_echo(glob)) for glob in scope.unmatched[:3])}."
    if scope.files is not None and not scope.files:
        kind = f"{scope.language} file" if scope.language else "file"
        return f"No indexed {kind} matches the path."
    return None


def _hit_result(workspace: Workspace, hit: SearchHit, explain: bool) -> SearchResult:
    file = workspace.absolute(hit.file.path)
    lines = f"{hit.first}-{hit.last}"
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
        line=hit.line,
        traceable=_is_definition(hit.symbol, hit.file.language),
    )
    if explain:
        shares = sorted(hit.ranked.shares.items(), key=lambda share: -share[1])
        result.explanation = Explanation({name: share for name, share in shares if share}, hit.ranked.factors)
    return result


def _is_definition(symbol: str, language_name: str) -> bool:
    language = language_named(language_name)
    return bool(symbol and language and language.is_parsed and not language.headings)


def _frame_result(workspace: Workspace, frame: Frame) -> TraceFrame:
    file = workspace.absolute(frame.file.path)
    first, last = frame.span
    return TraceFrame(
        file=file,
        line=frame.line,
        symbol=frame.definition.symbol if frame.definition else None,
        id=f"{file}:{first}-{last}",
        match=frame.match.value,
        trace_line=frame.written.line or None,
        trace_function=frame.written.function or None,
    )


def _occurrence_result(file: str, found: Occurrence) -> SearchResult:
    lines = f"{found.first}-{found.last}"
    chunk = found.chunk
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
        before=found.before,
        after=found.after,
        traceable=chunk is not None and _is_definition(chunk.symbol, found.file.language),
    )


def _echo(text: str) -> str:
    """The caller's own text, short enough to repeat in a reply."""
    line = " ".join(text[: 10 * _ECHOED_CHARS].split())
    return line if len(line) <= _ECHOED_CHARS else line[:_ECHOED_CHARS] + "…"


def _milliseconds_since(started: float) -> int:
    return round((time.perf_counter() - started) * 1000)


def fetch(arguments: FetchArguments, call: Call) -> FetchReply:
    """Get each id's lines, and the notes that are anchored to them."""
    if len(arguments.ids) > MAX_FETCH_IDS:
        raise RefusedError(422, "too_many_ids", f"ids: at most {MAX_FETCH_IDS} in one call, got {len(arguments.ids)}")
    if any(len(chunk_id) > _MAX_ID_CHARS for chunk_id in arguments.ids):
        raise ArgumentError("ids", f"an id has at most {_MAX_ID_CHARS} characters")

    with call.snapshot() as snapshot:
        results = [result for chunk_id in arguments.ids for result in _fetch_one(snapshot, chunk_id)]
        notice = None if all(result.found for result in results) else index_notice(snapshot.view)

    contents = {f"{result.file_path}:{result.lines}": result.content for result in results if result.found}
    count_retrieved(call, contents.items())
    return FetchReply(results, note=notice, notes=anchored_lines(call, contents))


def _fetch_one(snapshot: IndexSnapshot, chunk_id: str) -> list[FetchResult]:
    """One result, or one for each overload of a symbol."""
    try:
        excerpts = snapshot.fetch(chunk_id)
    except NotFetchedError as error:
        return [FetchResult(chunk_id, found=False, detail=str(error), nearest_ids=error.nearest_ids)]
    return [_fetch_result(snapshot.view.workspace, chunk_id, excerpt) for excerpt in excerpts]


def _fetch_result(workspace: Workspace, chunk_id: str, excerpt: Excerpt) -> FetchResult:
    file = workspace.absolute(excerpt.file.path)
    result = FetchResult(
        chunk_id,
        found=True,
        file_path=file,
        lines=f"{excerpt.first}-{excerpt.first + len(excerpt.lines) - 1}",
        symbol=excerpt.symbol or None,
        language=excerpt.file.language,
        content="\n".join(clip_line(line, _MAX_LINE_CHARS) for line in excerpt.lines),
        reason="file_changed" if excerpt.file_changed else None,
    )
    for member in excerpt.members:
        lines = f"{member.first}-{member.last}"
        result.members.append(ClassMember(member.symbol, f"{file}:{lines}", lines, member.line, member.signature))
    return fit_excerpt(result, _MAX_CHARS_PER_ID)
