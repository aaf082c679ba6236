"""The graph's answers as lines of text. `finish` joins them into a reply."""

from collections.abc import Callable
from typing import TypeVar

from ...pipeline.answers import (
    Affected,
    CallEdge,
    CallTrace,
    ChangeImpact,
    CodeMap,
    Locations,
    MentionLine,
    NameCounts,
    Page,
    RouteRequest,
    Site,
    Snippet,
    Window,
)
from ...pipeline.budget import Budget
from ...pipeline.text import CUT_MARK, clip_line, counted, numbered
from ...pipeline.wording import tool_or_command
from ..wire import REPLY_CHARS
from .search import FRAMES_HEADING, frame_remark

_BY_NAME = "by name only"
_OBSERVED = "(dynamic) seen at run time"
_TRACE_WITH_PATH = "A trace with a path reads that part."
_RESULTS_WITH_SNIPPETS = 3
_FOLDERS = "Main folders"
_LINES_PER_EDGE = 8
# Mentions are mostly prose, so the first page shows only a few, unless more than the usual limit is asked for.
_FIRST_MENTIONS = 5
_USUAL_LIMIT = 20

T = TypeVar("T")


def finish(lines: list[str], notice: str | None, stale_paths: list[str]) -> str:
    """Join the lines within a reply's budget, and add what the reader must know about the index."""
    text = "\n".join(lines)
    if len(text) > REPLY_CHARS:
        kept = Budget(REPLY_CHARS).take(text.split("\n"), separator=1)
        text = "\n".join(kept) + "\n(cut to keep this reply short; ask for less at once)"
    paragraphs = [text]
    if notice:
        paragraphs.append(notice)
    if stale_paths:
        paragraphs.append(f"Changed on disk a moment ago, so lines may have moved: {', '.join(stale_paths[:5])}")
    return "\n\n".join(paragraphs)


def locate_lines(name: str, locations: Locations, window: Window) -> list[str]:
    lines = _location_lines(name, locations) + _mention_lines(locations.mentions, window)
    return lines + _count_lines(locations.counts) + _unread_lines(locations.uncounted_files, _TRACE_WITH_PATH)


def _location_lines(name: str, locations: Locations) -> list[str]:
    name = clip_line(name.partition("\n")[0], 120)
    strategy = locations.strategy.replace("_", " ")
    if locations.strategy == "trace":
        return _frame_lines(locations)
    if locations.is_exact:
        lines = [f"Symbol locations for '{name}' ({strategy})"]
    elif locations.found or locations.path:
        lines = [f"No exact match for '{name}'. These are guesses ({strategy}):"]
    elif locations.mentions.total:
        return [f"No exact match for '{name}': no definition was recognized, but the name occurs."]
    else:
        return [f"No exact match for '{name}', and nothing like it is defined here. Try {_search()}."]

    if locations.path and locations.line is None:
        lines.append(f"Outline of {locations.path}" + ("" if locations.found else ": it defines no symbol"))
        lines += [f"{site.line}-{site.last}  [{site.kind}] {site.name}" for site, _ in locations.found]
    elif locations.path and not locations.found:
        lines.append(f"{locations.path} has no line {locations.line}.")
    else:
        for rank, (site, snippet) in enumerate(locations.found):
            if site.kind == "import":
                lines.append(f"[import] {site.name}  {_where(site)}")
                continue
            has_snippet = locations.is_exact and rank < _RESULTS_WITH_SNIPPETS
            lines += ["", *_located_heading(locations, rank)]
            lines += _snippet_lines(site, snippet if has_snippet else snippet._replace(lines=snippet.lines[:1]))

    left_out = []
    if locations.sites_left_out:
        left_out.append(counted(locations.sites_left_out, "more place"))
    if locations.unread_files:
        left_out.append(f"{counted(locations.unread_files, 'more file')} with such a name")
    if left_out:
        lines += ["", f"Not shown: {', and '.join(left_out)}. Qualify the name, or raise limit."]
    return lines


def _frame_lines(locations: Locations) -> list[str]:
    if not locations.found:
        return [f"No exact match: none of the frames of this trace is in an indexed file. Try {_search()} with it."]
    lines = [FRAMES_HEADING]
    for rank, (site, snippet) in enumerate(locations.found):
        lines += ["", *_located_heading(locations, rank)]
        if rank < _RESULTS_WITH_SNIPPETS:
            lines += _snippet_lines(site, snippet)
    if locations.sites_left_out:
        lines += ["", f"Not shown: {counted(locations.sites_left_out, 'outer frame')}. Raise limit."]
    return lines


def _search() -> str:
    return tool_or_command("vectr_search", "vectr search")


def _snippet_lines(site: Site, snippet: Snippet) -> list[str]:
    """The lines with their numbers, and a mark for each part of the site that is left out."""
    before = [CUT_MARK] if snippet.first > site.line else []
    after = [CUT_MARK] if snippet.first + len(snippet.lines) <= site.last else []
    return [*before, *(numbered(*each) for each in enumerate(snippet.lines, snippet.first)), *after]


def _located_heading(locations: Locations, rank: int) -> list[str]:
    """A site's heading, with the line that is pointed at, and a remark if a trace disagrees with the code."""
    site, _ = locations.found[rank]
    if locations.pointed_lines:
        site = site._replace(line=locations.pointed_lines[rank])
    if not locations.frames:
        return [_heading(site)]
    frame = locations.frames[rank]
    remark = frame_remark(frame.match, frame.written.line, frame.written.function)
    return [_heading(site), remark] if remark else [_heading(site)]


def trace_lines(name: str, trace: CallTrace, direction: str, window: Window) -> list[str]:
    has_several_names = len({site.name for site in trace.definitions}) > 1

    def section(title: str, edges: Page[CallEdge], is_outward: bool = False) -> list[str]:
        def entry(edge: CallEdge) -> list[str]:
            return [_edge_line(edge, is_outward, has_several_names), *_code_lines(edge)]

        return _section(title, edges, entry, window)

    lines = [f"Call graph trace for '{clip_line(name, 120)}':", *map(_heading, trace.definitions)]
    lines += [f"[route] {site.name}  {_where(site)}" for site in trace.routes]
    lines += [f"Overrides {site.name}  {_where(site)}" for site in trace.overridden]
    if trace.has_more_definitions:
        lines.append("More symbols have this name. Give Class.name or path::name to trace one of them.")
    if direction != "callees":
        if trace.routes:
            lines += _section("Requested by", trace.clients, _client_lines, window) or _none("Requested by")
        lines += section("Called by", trace.callers) or (["", _no_callers(trace)] if trace.definitions else [])
        lines += _section("Implementations", trace.implementations, lambda site: [f"  {_heading(site)}"], window)
        lines += section("Other uses", trace.uses_besides_implementations)
    if direction != "callers" and trace.definitions:
        lines += section("Calls", trace.callees, is_outward=True) or _none("Calls")
    lines += _mention_lines(trace.mentions, window) + _count_lines(trace.counts)
    return lines + _unread_lines(trace.unread_files)


def _no_callers(trace: CallTrace) -> str:
    """Only a symbol that nothing points to is said to have none."""
    reasons = {
        "it handles a route": trace.routes,
        "it overrides a base's member": trace.overridden,
        "the language may call it without its name": trace.is_called_implicitly,
        "it has other uses": trace.uses.total,
        "it has implementations": trace.implementations.total,
        "it is mentioned": trace.mentions.total,
        "some files were not read": trace.unread_files,
    }
    given = [reason for reason, holds in reasons.items() if holds]
    return f"Called by: no direct call, but {', and '.join(given)}" if given else "Called by: none found"


def _client_lines(client: RouteRequest) -> list[str]:
    certainty = "(resolved)" if client.resolved else "(if its base URL is this server's)"
    heading = f"  {client.site.name}  in {_where(client.site)}  → {client.route}  {certainty}"
    return [heading, f"    {numbered(client.site.line, client.code)}"]


def _code_lines(edge: CallEdge) -> list[str]:
    shown = sorted({line: code for line, code in zip(edge.lines, edge.code, strict=True) if code}.items())
    lines = [numbered(*each) for each in shown[:_LINES_PER_EDGE]]
    if len(shown) > _LINES_PER_EDGE:
        lines.append(f"… and at lines {clip_line(', '.join(str(line) for line, _ in shown[_LINES_PER_EDGE:]), 200)}")
    return ["  " * (edge.depth + 1) + each for each in lines]


def _mention_lines(mentions: Page[MentionLine], window: Window) -> list[str]:
    if not window.offset and window.limit <= _USUAL_LIMIT:
        mentions = Page(mentions.items[:_FIRST_MENTIONS], mentions.total)
    return _section("Mentions", mentions, lambda each: [f"  {each.path}:{each.line}: {each.text}"], window)


def _count_lines(counts: NameCounts | None) -> list[str]:
    if counts is None or counts.total == counts.definitions:
        return []
    parts = {
        counted(counts.definitions, "definition"): counts.definitions,
        f"{counts.edges:,} as edges": counts.edges,
        f"{counts.other_symbols:,} of other symbols": counts.other_symbols,
        f"{counts.unresolved:,} in code (trace lists its uses)": counts.unresolved,
        counted(counts.mentions, "mention"): counts.mentions,
    }
    subject = f"'{clip_line(counts.name, 120)}' occurs" if counts.name else "These names occur"
    return ["", f"{subject} {counted(counts.total, 'time')}: {', '.join(text for text, n in parts.items() if n)}."]


def _unread_lines(files: int, advice: str = "Narrow it with path.") -> list[str]:
    if not files:
        return []
    return ["", f"Not read: {counted(files, 'less likely file')} that may hold more. {advice}"]


def _edge_line(edge: CallEdge, is_outward: bool, has_several_names: bool) -> str:
    other = edge.other
    numbers = ", ".join(map(str, sorted(set(edge.lines))[:8]))
    if is_outward:
        parts = [other.name]
        if other.path:
            parts.append(f"in {_where(other)}")
        parts.append(f"at line {numbers}")
    else:
        parts = [other.name if edge.use == "call" else f"{edge.use}: {other.name}"]
        if edge.path:
            parts.append(f"in {edge.path}:{numbers}")
    if len(edge.lines) > 1:
        parts.append(f"×{len(edge.lines)}")
    if has_several_names or edge.depth > 1:
        parts.append(f"from {edge.of}" if is_outward else f"→ {edge.of}")
    parts.append(_edge_certainty(edge))
    return "  " * edge.depth + "  ".join(parts)


def _edge_certainty(edge: CallEdge) -> str:
    if edge.dynamic:
        return _OBSERVED
    if edge.other.kind == "external":
        return "(not in this repository)"
    if edge.other.kind == "ambiguous":
        return f"({_BY_NAME}: several definitions)"
    return "(resolved)" if edge.resolved else f"({_BY_NAME})"


def impact_lines(subject: str, impact: ChangeImpact, window: Window) -> list[str]:
    changes = impact.changes
    lines = [f"Impact of {subject}:"]
    lines += _section("Errors: uses of deleted names", impact.errors, _affected_with_code, window)
    if impact.symbols.total:
        lines += _section("Symbols", impact.symbols, lambda e: [f"  {e[1]}: {e[0].name}  {_where(e[0])}"], window)
    elif impact.unread_files or changes.unknown_files:
        lines += ["", "No symbol is known to have changed."]
    else:
        lines += ["", "No symbol has changed."]

    files = {
        "Changed, with symbols that are unknown:": [f"{path}: {why}" for path, why in changes.unknown_files.items()],
        "Changed, and not in the index:": changes.unindexed_files,
        "Also changed, outside any symbol:": changes.other_files,
    }
    for title, entries in files.items():
        if entries:
            page = window.of(entries)
            lines += ["", title, *(f"  {entry}" for entry in page.items), *_more(page, window)]

    if impact.symbols.total:
        sections = {"Callers": impact.callers, "Subclasses": impact.subclasses}
        sections |= {"Routes": impact.routes, "Tests": impact.tests}
        for title, page in sections.items():
            lines += _section(title, page, _affected_lines, window) or _nothing_affected(title, impact)
        lines += _mention_lines(impact.mentions, window) + _count_lines(impact.counts)
    title = "Test files to run, a best guess"
    lines += _section(title, impact.test_files, lambda each: [f"  {each.path}  {each.reason}"], window)
    if impact.test_command:
        lines += ["", f"Run: {impact.test_command}"]
    if impact.unread_files:
        advice = _TRACE_WITH_PATH if impact.symbols.total == 1 else "Ask about one symbol."
        lines += ["", f"Not read: {counted(impact.unread_files, 'file')} that may hold more. {advice}"]
    elif impact.further_unread_files:
        lines += ["", "Every direct use is counted. Further steps were followed only in part, the nearest first."]
    return lines


def _nothing_affected(title: str, impact: ChangeImpact) -> list[str]:
    if title == "Callers" and impact.mentions.total:
        return ["", "Callers: no direct use, but the name is mentioned"]
    is_partial = impact.unread_files or (impact.further_unread_files and title != "Callers")
    return ["", f"{title}: none in what was read"] if is_partial else _none(title)


def _affected_lines(affected: Affected) -> list[str]:
    """Only a direct use shows its code, since a further one needs no change. An error has been shown already."""
    return (
        _affected_with_code(affected) if affected.depth == 1 and not affected.is_error else [_affected_line(affected)]
    )


def _affected_with_code(affected: Affected) -> list[str]:
    code = [f"    {numbered(affected.site.line, affected.code)}"] if affected.code else []
    return [_affected_line(affected), *code]


def _affected_line(affected: Affected) -> str:
    steps = f", {affected.depth} steps away" if affected.depth > 1 else ""
    if affected.is_error:
        certainty = "(error: deleted)"
    elif affected.dynamic:
        certainty = f"{_OBSERVED}{steps}"
    else:
        certainty = f"({'resolved' if affected.resolved else _BY_NAME}{steps})"
    return f"  {affected.site.name}  in {_where(affected.site)}  → {affected.through}  {certainty}"


def map_header(workspace_name: str, overview: CodeMap) -> list[str]:
    languages = ", ".join(f"{name} ({files:,})" for name, files in overview.languages[:6])
    title = f"{workspace_name}, {overview.folder}" if overview.folder else workspace_name
    return [f"# Codebase Passport — {title}", f"Files: {languages or 'none'}"]


def map_sections(overview: CodeMap, budget: Budget) -> list[str]:
    """The map's sections. The longest gives up its least important line until all fit."""
    sections = {
        "About": [overview.about] if overview.about else [],
        _FOLDERS: [f"{path}/  {counted(files, 'file')}, {language}" for path, files, language in overview.folders],
        "Entry points": list(overview.entry_points),
        f"Routes ({overview.route_count})": [f"{site.name}  {_where(site)}" for site in overview.routes],
        "Most depended on (about how many files use each)": [
            f"{site.name}  {_where(site)}  {files}" for site, files in overview.most_used
        ],
    }
    footer = []
    while True:
        lines = []
        for title, entries in sections.items():
            if entries:
                in_order = sorted(entries, key=lambda line: line.split("/")) if title == _FOLDERS else entries
                lines += ["", f"## {title}", *in_order]
        if not lines or budget.fits(sum(len(line) + 1 for line in lines + footer)):
            return lines + footer
        longest = max(sections.values(), key=lambda entries: sum(map(len, entries)))
        longest.pop()
        footer = ["(raise max_tokens for more)"]


def _section(title: str, page: Page[T], entry: Callable[[T], list[str]], window: Window) -> list[str]:
    """Nothing, for an empty list."""
    if not page.total:
        return []
    return [
        "",
        f"{title} ({page.total:,}):",
        *(line for each in page.items for line in entry(each)),
        *_more(page, window),
    ]


def _more(page: Page, window: Window) -> list[str]:
    reached = window.offset + len(page.items)
    if not page.items:
        return ["  … all on earlier pages"]
    return [f"  … and {page.total - reached:,} more; offset={reached} goes on"] if page.total > reached else []


def _none(title: str) -> list[str]:
    return ["", f"{title}: none found"]


def _heading(site: Site) -> str:
    return f"[{site.kind}] {site.name}  {_where(site)}  [fetch: {site.path}:{site.first}-{site.last}]"


def _where(site: Site) -> str:
    return f"{site.path}:{site.line}"
