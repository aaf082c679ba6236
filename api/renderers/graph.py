"""The graph's answers as lines of text. `finish` joins them into a reply."""

from ...pipeline.answers import Affected, CallEdge, CallTrace, ChangeImpact, CodeMap, Locations, Site, Snippet
from ...pipeline.budget import Budget
from ...pipeline.text import CUT_MARK, clip_line, counted, numbered
from ..wire import REPLY_CHARS
from .search import FRAMES_HEADING, frame_remark

_BY_NAME = "by name only"
_OBSERVED = "(dynamic) seen at run time"
_RESULTS_WITH_SNIPPETS = 3
_FOLDERS = "Main folders"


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


def locate_lines(name: str, locations: Locations) -> list[str]:
    name = clip_line(name.partition("\n")[0], 120)
    strategy = locations.strategy.replace("_", " ")
    if locations.strategy == "trace":
        return _frame_lines(locations)
    if locations.is_exact:
        lines = [f"Symbol locations for '{name}' ({strategy})"]
    elif locations.found or locations.path:
        lines = [f"No exact match for '{name}'. These are guesses ({strategy}):"]
    else:
        return [f"No exact match for '{name}', and nothing like it is defined here. Try vectr_search."]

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
        return ["No exact match: none of the frames of this trace is in an indexed file. Try vectr_search with it."]
    lines = [FRAMES_HEADING]
    for rank, (site, snippet) in enumerate(locations.found):
        lines += ["", *_located_heading(locations, rank)]
        if rank < _RESULTS_WITH_SNIPPETS:
            lines += _snippet_lines(site, snippet)
    if locations.sites_left_out:
        lines += ["", f"Not shown: {counted(locations.sites_left_out, 'outer frame')}. Raise limit."]
    return lines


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


def trace_lines(name: str, trace: CallTrace, direction: str, limit: int) -> list[str]:
    has_several_names = len({site.name for site in trace.definitions}) > 1

    def section(title: str, edges: list[CallEdge], is_outward: bool = False) -> list[str]:
        return _section(title, [_edge_line(edge, is_outward, has_several_names) for edge in edges], limit)

    lines = [f"Call graph trace for '{clip_line(name, 120)}':", *map(_heading, trace.definitions)]
    if trace.has_more_definitions:
        lines.append("More symbols have this name. Give Class.name or path::name to trace one of them.")
    if direction != "callees":
        lines += section("Called by", trace.callers)
    if trace.uses:
        lines += section("Other uses", trace.uses)
    if direction != "callers":
        lines += section("Calls", trace.callees, is_outward=True)
    if trace.unread_files:
        unread = counted(trace.unread_files, "less likely file")
        lines += ["", f"Not read: {unread} with this word. Raise limit to read more."]
    return lines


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


def impact_lines(subject: str, impact: ChangeImpact, limit: int) -> list[str]:
    changes = impact.changes
    lines = [f"Impact of {subject}:"]
    if impact.symbols:
        changed = [f"  {change}: {site.name}  {_where(site)}" for site, change in impact.symbols]
        lines += _section("Symbols", changed, limit)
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
            lines += ["", title, *_first([f"  {entry}" for entry in entries], limit)]

    if impact.symbols:
        lines += _section("Callers", list(map(_affected_line, impact.callers)), limit)
        lines += _section("Subclasses", list(map(_affected_line, impact.subclasses)), limit)
        lines += _section("Routes", list(map(_affected_line, impact.routes)), limit)
        lines += _section("Tests", list(map(_affected_line, impact.tests)), limit)
    if impact.unread_files:
        unread = counted(impact.unread_files, "file")
        lines += ["", f"Not read: {unread} that may hold more. Raise limit, or ask about one symbol."]
    return lines


def _affected_line(affected: Affected) -> str:
    steps = f", {affected.depth} steps away" if affected.depth > 1 else ""
    if affected.dynamic:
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


def _section(title: str, entries: list[str], limit: int) -> list[str]:
    if not entries:
        return ["", f"{title}: none found"]
    return ["", f"{title} ({len(entries)}):", *_first(entries, limit)]


def _first(entries: list[str], limit: int) -> list[str]:
    if len(entries) <= limit:
        return entries
    return [*entries[:limit], f"  … and {len(entries) - limit} more; raise limit"]


def _heading(site: Site) -> str:
    return f"[{site.kind}] {site.name}  {_where(site)}  [fetch: {site.path}:{site.first}-{site.last}]"


def _where(site: Site) -> str:
    return f"{site.path}:{site.line}"
