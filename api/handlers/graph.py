"""Locate, trace, impact and map, and what a user adds to the graph: a summary, and calls seen at run time."""

import contextlib
import time
from itertools import zip_longest
from typing import TypedDict

import msgspec

from ...memory.graph_additions import drift, save_calls, save_summary, saved_summary
from ...memory.notes import date
from ...memory.secrets import refuse_secrets
from ...pipeline.answers import Affected, CallEdge, Locations, MentionLine, NameCounts, Page, Site, Window
from ...pipeline.budget import Budget
from ...pipeline.errors import VectrError
from ...pipeline.graph import ObservedCall
from ...pipeline.index import Catalog, Replica
from ...pipeline.search import SearchScope
from ...pipeline.snapshot import IndexSnapshot, UnknownFolderError
from ...pipeline.text import clip_line, counted
from ...pipeline.workspace import Workspace
from ..delivery import anchored_lines
from ..errors import ArgumentError, RefusedError
from ..renderers.graph import finish, impact_lines, locate_lines, map_header, map_sections, trace_lines
from ..renderers.index_notice import index_notice, is_partial
from ..renderers.search import notes_section
from ..schemas.graph import (
    AffectedPlace,
    ChangedSymbol,
    CodePlace,
    FileOfTests,
    ImpactArguments,
    ImpactReply,
    LocateArguments,
    LocateReply,
    LocateResult,
    MapArguments,
    MapReply,
    MapSaveArguments,
    MapSaveReply,
    MentionPlace,
    OccurrenceCounts,
    RouteClient,
    TraceArguments,
    TraceEdge,
    TraceReply,
    TracesArguments,
    TracesReply,
)
from ..service import Call, Service
from .search import scope_notice, search_scope

_MAX_NAME_CHARS = 1_000
_TOKENS_PER_MAP_ENTRY = 45
_MAX_SUMMARY_CHARS = 24_000
_SCAN_WAIT_SECONDS = 5
_MAX_EVENTS = 10_000
_MAX_CHECKED_NAMES = 200


def locate(arguments: LocateArguments, snapshot: IndexSnapshot, call: Call) -> LocateReply:
    name = arguments.name.strip()
    if not name:
        raise ArgumentError("name", "must not be empty")
    notice = index_notice(snapshot.view)
    window = Window(arguments.offset, arguments.limit)
    locations = snapshot.locate(name, window, arguments.caller_file)

    results = []
    for (site, snippet), line, frame in zip_longest(locations.found, locations.pointed_lines, locations.frames):
        place = _place(call.workspace, site)
        results.append(
            LocateResult(
                name=site.name,
                kind=site.kind,
                file_path=place.file_path,
                start_line=site.line,
                end_line=site.last,
                snippet="\n".join(snippet.lines),
                id=place.id,
                line=line,
                match=frame.match.value if frame else None,
            )
        )
    lines = locate_lines(name, locations, window)
    if locations.is_caller_unknown:
        lines.append("caller_file was ignored: no such file is indexed.")
    if locations.is_exact:
        lines += notes_section(anchored_lines(call, [result.id for result in results]))
    text = finish(lines, notice, snapshot.stale_paths())
    places = Page(results, window.offset + len(results) + locations.sites_left_out)
    return LocateReply(
        results,
        strategy=locations.strategy,
        exact=locations.is_exact,
        formatted=text,
        **_accounting(call.workspace, window, locations.counts, locations.mentions, results=places),
    )


def trace(arguments: TraceArguments, snapshot: IndexSnapshot, workspace: Workspace) -> TraceReply:
    name = _checked_name(arguments.name)
    window = Window(arguments.offset, arguments.limit)
    scope = search_scope(snapshot, arguments.path)
    notice = index_notice(snapshot.view)
    found = snapshot.trace(
        name,
        window,
        scope,
        direction=arguments.direction,
        depth=arguments.depth,
        include_builtins=arguments.include_builtins,
    )
    if isinstance(found, Locations):
        lines = ["Nothing was traced, since that names no one symbol of this repository."]
        return TraceReply(
            definitions=[],
            callers=[],
            callees=[],
            uses=[],
            complete=not (is_partial(notice) or found.uncounted_files),
            formatted=finish(lines + locate_lines(name, found, window), notice, snapshot.stale_paths()),
            notice=_gaps(notice, found.uncounted_files),
            **_accounting(workspace, window, found.counts, found.mentions),
        )

    pages: dict[str, Page] = {
        "callers": found.callers,
        "callees": found.callees,
        "uses": found.uses,
        "implementations": found.implementations,
        "clients": found.clients,
    }
    is_cut = any(page.total > len(page.items) for page in pages.values())
    lines = trace_lines(name, found, arguments.direction, window) + _scope_lines(scope, arguments.path)
    return TraceReply(
        definitions=[_place(workspace, site) for site in found.definitions or found.routes],
        callers=[_trace_edge(workspace, edge) for edge in found.callers.items],
        callees=[_trace_edge(workspace, edge, is_outward=True) for edge in found.callees.items],
        uses=[_trace_edge(workspace, edge) for edge in found.uses.items],
        implementations=[_place(workspace, site) for site in found.implementations.items],
        overrides=[_place(workspace, site) for site in found.overridden],
        clients=[RouteClient(_place(workspace, each.site), *each[1:]) for each in found.clients.items],
        complete=not (is_partial(notice) or found.unread_files or found.has_more_definitions or is_cut),
        formatted=finish(lines, notice, snapshot.stale_paths()),
        routes=[_place(workspace, site) for site in found.routes],
        called_implicitly=found.is_called_implicitly,
        notice=_gaps(notice, found.unread_files),
        **_accounting(workspace, window, found.counts, found.mentions, **pages),
    )


def impact(arguments: ImpactArguments, snapshot: IndexSnapshot, call: Call) -> ImpactReply:
    name = (arguments.name or "").strip()
    base = (arguments.base or "").strip()
    if name and base:
        raise ArgumentError("base", "give a name or a base, not both")
    if "\0" in base:
        raise ArgumentError("base", "expected a branch or a commit")
    window = Window(arguments.offset, arguments.limit)
    scope = search_scope(snapshot, arguments.path)
    notice = index_notice(snapshot.view)
    workspace = call.workspace

    if name:
        subject = f"'{clip_line(name, 120)}'"
        changes = snapshot.as_changes(_checked_name(name), window)
    else:
        subject = f"the changes since {base[:80]}" if base else "the uncommitted changes"
        try:
            changes = snapshot.changes_since(base or None)
        except VectrError as error:
            raise RefusedError(422, "no_diff", str(error)) from None
    if isinstance(changes, Locations):
        lines = ["No impact was worked out, since that names no symbol of this repository."]
        text = finish(lines + locate_lines(name, changes, window), notice, snapshot.stale_paths())
        accounting = _accounting(workspace, window, changes.counts, changes.mentions)
        is_complete = not (is_partial(notice) or changes.uncounted_files)
        gaps = _gaps(notice, changes.uncounted_files)
        return ImpactReply([], [], [], [], [], [], complete=is_complete, formatted=text, notice=gaps, **accounting)

    found = snapshot.impact(changes, window, scope)
    pages: dict[str, Page] = {
        "symbols": found.symbols,
        "errors": found.errors,
        "callers": found.callers,
        "subclasses": found.subclasses,
        "routes": found.routes,
        "tests": found.tests,
        "test_files": found.test_files,
    }
    is_cut = any(page.total > len(page.items) for page in pages.values())
    has_unread = found.unread_files or found.further_unread_files or changes.unknown_files
    reply = ImpactReply(
        symbols=[ChangedSymbol(_place(workspace, site), change) for site, change in found.symbols.items],
        errors=_affected_places(workspace, found.errors),
        callers=_affected_places(workspace, found.callers),
        subclasses=_affected_places(workspace, found.subclasses),
        routes=_affected_places(workspace, found.routes),
        tests=_affected_places(workspace, found.tests),
        test_files=[FileOfTests(workspace.absolute(path), reason) for path, reason in found.test_files.items],
        test_command=found.test_command,
        other_files=[workspace.absolute(path) for path in changes.other_files],
        complete=not (is_partial(notice) or has_unread or is_cut),
        formatted="",
        unknown_files=changes.unknown_files | dict.fromkeys(changes.unindexed_files, "it is not in the index"),
        notice=_gaps(notice, found.unread_files + found.further_unread_files),
        **_accounting(workspace, window, found.counts, found.mentions, **pages),
    )
    shown_ids = [
        *(each.symbol.id for each in reply.symbols),
        *(each.place.id for each in [*reply.callers, *reply.subclasses, *reply.routes, *reply.tests]),
        *(f"{file}:1-1" for file in reply.other_files),
    ]
    lines = impact_lines(subject, found, window) + _scope_lines(scope, arguments.path)
    reply.formatted = finish(lines + notes_section(anchored_lines(call, shown_ids)), notice, snapshot.stale_paths())
    return reply


class _Accounting(TypedDict):
    mentions: list[MentionPlace]
    totals: dict[str, int]
    next_offset: int | None
    occurrences: OccurrenceCounts | None


def _accounting(
    workspace: Workspace, window: Window, counts: NameCounts | None, mentions: Page[MentionLine], **pages: Page
) -> _Accounting:
    """The fields by which a reply accounts for what it does not list."""
    return _Accounting(
        mentions=[MentionPlace(workspace.absolute(path), line, text) for path, line, text in mentions.items],
        totals={name: page.total for name, page in (pages | {"mentions": mentions}).items()},
        next_offset=window.next_offset(mentions, *pages.values()),
        occurrences=OccurrenceCounts(counts.total, *counts[1:]) if counts else None,
    )


def _gaps(notice: str | None, unread_files: int) -> str | None:
    """The index's notice, and how many files were left unread."""
    unread = f"Not read: {counted(unread_files, 'file')} that may hold more." if unread_files else None
    return " ".join(filter(None, (notice, unread))) or None


def _scope_lines(scope: SearchScope, globs: list[str]) -> list[str]:
    if scope.admits is None:
        return []
    return ["", scope_notice(scope) or f"Listed only for the path {clip_line(', '.join(globs), 200)}."]


def _checked_name(typed: str) -> str:
    name = typed.strip()
    if not name:
        raise ArgumentError("name", "must not be empty")
    if len(name) > _MAX_NAME_CHARS:
        expected = f"expected a name, a path or one line of a trace, within {_MAX_NAME_CHARS} characters"
        raise ArgumentError("name", expected)
    return name


def _place(workspace: Workspace, site: Site) -> CodePlace:
    if site.kind in ("external", "ambiguous"):
        return CodePlace(site.name, site.kind, file_path=site.path, line=site.line, id="")
    file = workspace.absolute(site.path)
    return CodePlace(site.name, site.kind, file_path=file, line=site.line, id=f"{file}:{site.first}-{site.last}")


def _trace_edge(workspace: Workspace, edge: CallEdge, is_outward: bool = False) -> TraceEdge:
    other = _place(workspace, edge.other)
    return TraceEdge(
        other=other,
        of=edge.of,
        use=edge.use,
        resolved=edge.resolved,
        depth=edge.depth,
        file_path=workspace.absolute(edge.path) if is_outward else other.file_path,
        lines=edge.lines,
        dynamic=edge.dynamic,
        code=edge.code,
    )


def _affected_places(workspace: Workspace, affected: Page[Affected]) -> list[AffectedPlace]:
    return [AffectedPlace(_place(workspace, each.site), *each[1:]) for each in affected.items]


def map_codebase(arguments: MapArguments, snapshot: IndexSnapshot, call: Call) -> MapReply:
    notice = index_notice(snapshot.view)
    try:
        overview = snapshot.map(max(3, arguments.max_tokens // _TOKENS_PER_MAP_ENTRY), arguments.path)
    except UnknownFolderError as error:
        raise ArgumentError("path", f"{error}. {notice}" if notice else str(error)) from None
    header = map_header(call.workspace.root.name, overview)
    if not overview.folder:
        header += _summary_lines(call.service, snapshot.view.catalog)
    budget = Budget.of_tokens(arguments.max_tokens)
    budget.spend(len(finish(header, notice, [])))
    return MapReply(finish(header + map_sections(overview, budget), notice, []))


def _summary_lines(service: Service, catalog: Catalog) -> list[str]:
    """The saved summary, after a warning if the files have drifted from it."""
    summary = None
    with contextlib.suppress(VectrError):  # Trouble with memory must not fail the map.
        if service.has_memory():
            with service.memory().store.reading() as stored:
                summary = saved_summary(stored)
    if summary is None:
        return []
    paths = _scanned_paths(catalog)
    if paths and (changes := drift(summary, paths)):
        warning = (
            f"Warning: this summary of {date(summary.updated)} may be stale: {'; '.join(changes)}. Save a new one."
        )
        return ["", warning, "", summary.text]
    return ["", summary.text]


def map_save(arguments: MapSaveArguments, call: Call) -> MapSaveReply:
    """Save the summary with an outline of the files, from which its drift can be told later."""
    summary = arguments.summary.strip()
    if not 0 < len(summary) <= _MAX_SUMMARY_CHARS:
        raise ArgumentError("summary", f"expected 1 to {_MAX_SUMMARY_CHARS:,} characters")
    refuse_secrets(summary, override=None)
    paths = _wait_for_scan(call.replica)
    with call.service.memory().store.writing() as stored:
        existing = None if arguments.overwrite else saved_summary(stored)
        if existing:
            message = f"A passport exists, and was kept; overwrite=true replaces it.\n\n{existing.text}"
            return MapSaveReply(message, saved=False)
        save_summary(stored, summary, paths)
    return MapSaveReply(f"Passport saved ({len(summary)} chars).", saved=True)


def _wait_for_scan(replica: Replica) -> list[str]:
    """The workspace's files, once it has been scanned."""
    deadline = time.monotonic() + _SCAN_WAIT_SECONDS
    while True:
        with replica.catalog() as catalog:
            paths = _scanned_paths(catalog)
        if paths is not None:
            return paths
        if time.monotonic() > deadline:
            raise RefusedError(503, "still_initialising", "Not saved: the workspace is still being scanned. Try again.")
        time.sleep(0.05)


def _scanned_paths(catalog: Catalog) -> list[str] | None:
    """The workspace's files. None until it has been scanned."""
    return catalog.files.readable_paths() if catalog.progress().scanned else None


def ingest_traces(arguments: TracesArguments, call: Call) -> TracesReply:
    if len(arguments.events) > _MAX_EVENTS:
        raise ArgumentError("events", f"expected at most {_MAX_EVENTS:,} in one call")
    parsed = (_observed_call(call.workspace, event) for event in arguments.events)
    calls = [each for each in parsed if each]
    names = list(dict.fromkeys(name for each in calls for name in (each.caller, each.callee)))
    with call.snapshot() as snapshot:
        unresolved = [name for name in names[:_MAX_CHECKED_NAMES] if not snapshot.knows_traced_name(name)][:10]
    with call.service.memory().store.writing() as stored:
        save_calls(stored, dict.fromkeys(calls))

    skipped = len(arguments.events) - len(calls)
    lines = [f"Ingested {len(calls)} dynamic call edges."]
    if skipped:
        lines.append(f"Skipped {skipped} without a caller's or a callee's name, or with a field of the wrong type.")
    if unresolved:
        lines.append(f"Not in the index (kept all the same): {', '.join(unresolved)}")
    return TracesReply(ingested=len(calls), skipped=skipped, unresolved=unresolved, message="\n".join(lines))


def _observed_call(workspace: Workspace, event: dict) -> ObservedCall | None:
    """The call that an event describes. None if it is not valid."""
    fields = {key: value for key, value in event.items() if value is not None}
    try:
        given = msgspec.convert(fields, ObservedCall, strict=False)
    except msgspec.ValidationError:
        return None
    caller, callee, file = (" ".join(each.split())[:300] for each in (given.caller, given.callee, given.caller_file))
    if not (caller and callee):
        return None
    line = min(max(0, given.caller_line), 10**9)
    return ObservedCall(caller, callee, caller_file=workspace.index_path(file) or file, caller_line=line)
