"""From the graph's symbols and offsets to the plain places that answers hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .answers import MentionLine, NameCounts, Page, Site, Window
from .text import clip_line

if TYPE_CHECKING:
    from .graph import NameUses, Source, Symbol
    from .index import View

TOP_LEVEL = "(top level)"
_CODE_CHARS = 200
# How many more lines of a call are shown, where its brackets stay open.
_CONTINUED_LINES = 6
# A name after one of these is likely to be a reference, as in "shop.cart.total" or {{ cart.total }}.
_LEADS_A_REFERENCE = frozenset(b"\"'.:/@|{")


class Sites:
    """Makes the places of one request's answers, and remembers which files they show."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._shown_paths: set[str] = set()

    def stale_paths(self) -> list[str]:
        """The files that are shown and have changed on disk. Each is queued for indexing."""
        return [path for path in sorted(self._shown_paths) if self._view.is_stale(path)]

    def mark_shown(self, source: Source) -> None:
        if source.id >= 0:  # Any other is a former version of a file, from git.
            self._shown_paths.add(source.path)

    def of(self, source: Source, symbol: Symbol | None = None, line: int | None = None) -> Site:
        """The site of a symbol, of a line within it, or of a line outside any symbol."""
        self.mark_shown(source)
        if symbol is None:
            line = line or 0
            return Site(TOP_LEVEL, "file", source.path, line, first=line, last=line)
        definition = symbol.definition
        line = symbol.line if line is None else line
        return Site(definition.symbol, symbol.kind, source.path, line, definition.first, definition.last)

    def mentions(self, found: NameUses, window: Window) -> Page[MentionLine]:
        """The lines that mention a name. Those that look like references to it come first, then source before docs."""
        # Each line's first mention, by where the line starts. To number the lines of many files would be slow.
        firsts: dict[tuple[Source, int], int] = {}
        likely = set()
        for source, at in found.mentions:
            line = source, source.code.rfind(b"\n", 0, at)
            firsts.setdefault(line, at)
            if source.code[at - 1] in _LEADS_A_REFERENCE:
                likely.add(line)

        orders = {source: self._view.roles.order(source.path) for source in {source for source, _ in firsts}}

        def rank(line: tuple[Source, int]) -> tuple[object, ...]:
            source, start = line
            return source.language.headings is not None, line not in likely, orders[source], start

        def shown(line: tuple[Source, int]) -> MentionLine:
            source, at = line[0], firsts[line]
            self.mark_shown(source)
            return MentionLine(source.path, source.line_of(at), line_at(source, at))

        return window.of(sorted(firsts, key=rank)).map(shown)


def name_counts(name: str, found: NameUses) -> NameCounts:
    return NameCounts(
        name=name,
        definitions=found.as_definitions,
        edges=found.as_edges,
        other_symbols=found.as_other_symbols,
        unresolved=found.as_unresolved,
        mentions=len(found.mentions),
    )


def line_at(source: Source, offset: int) -> str:
    """The line that holds an offset, without its indentation. Of a very long line, the part near the offset."""
    code = source.code
    start = code.rfind(b"\n", max(0, offset - _CODE_CHARS), offset) + 1
    is_cut = start == 0 and offset > _CODE_CHARS
    start = offset - _CODE_CHARS // 2 if is_cut else start
    line = code[start : start + 4 * _CODE_CHARS].partition(b"\n")[0].decode(errors="ignore").strip()
    return ("…" if is_cut else "") + (line if len(line) <= _CODE_CHARS else f"{line[:_CODE_CHARS]}…")


def statement_at(source: Source, offset: int) -> str:
    """As `line_at`, with the next lines too while a call's brackets are open, so that its arguments show."""
    text = line_at(source, offset)
    rest, *following = source.code[offset : offset + 8 * _CODE_CHARS].decode(errors="ignore").split("\n")
    unclosed = rest.count("(") - rest.count(")")
    for line in following[:_CONTINUED_LINES]:
        if unclosed <= 0 or len(text) > _CODE_CHARS or text.endswith(("{", "…")):
            break
        text += ("" if text.endswith("(") or line.lstrip().startswith(")") else " ") + line.strip()
        unclosed += line.count("(") - line.count(")")
    return clip_line(text, 2 * _CODE_CHARS) + (" …" if unclosed > 0 and not text.endswith("…") else "")
