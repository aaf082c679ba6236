"""A search from end to end: ranked chunks become hits that are whole symbols and never overlap."""

from dataclasses import dataclass

from ..index.replica import View
from ..parsing.terms import terms_of
from ..workspace.reading import signature_now
from ..workspace.text import clip_line
from .candidates import Candidate, gather
from .published import File, Published
from .query import Query, understand
from .ranking import rank

# A longer symbol is answered with the part that matched.
LONGEST_WHOLE_CHARS = 16_000


@dataclass(frozen=True)
class Hit:
    file: File
    first: int
    last: int
    symbol: str
    symbol_first: int
    symbol_last: int
    content: str
    score: float
    signals: dict[str, float]
    # The file on disk is no longer the one that was indexed.
    stale: bool

    @property
    def shares_words(self) -> bool:
        return any(strength for name, strength in self.signals.items() if name != "meaning")


def search(view: View, text: str, limit: int, language: str | None = None) -> list[Hit]:
    query = understand(text)
    published = Published(view.db)
    hits: list[Hit] = []
    for candidate in rank(gather(view, published, query, language), query, published):
        file, chunk = candidate.file, candidate.chunk
        taken = [(hit.first, hit.last) for hit in hits if hit.file.id == file.id]
        on_disk = signature_now(view.workspace.absolute(file.path))
        if stale := on_disk != file.signature:
            view.report_stale(file.id)
        span = _span(candidate, taken, query, published)
        if span is None or on_disk is None:
            continue
        content = "\n".join(map(clip_line, published.lines(file.id, *span)))
        symbol_span = (chunk.symbol_first, chunk.symbol_last) if chunk.symbol else span
        hits.append(Hit(file, *span, chunk.symbol, *symbol_span, content, candidate.score, candidate.signals, stale))
        if len(hits) == limit:
            break
    return hits


def _span(
    candidate: Candidate, taken: list[tuple[int, int]], query: Query, published: Published
) -> tuple[int, int] | None:
    """The whole symbol if it is free and not too long, else the chunk, less what better hits already show."""
    file, chunk = candidate.file.id, candidate.chunk
    first, last = chunk.first, chunk.last
    if chunk.symbol:
        whole = chunk.symbol_first, chunk.symbol_last
        is_free = all(end < whole[0] or start > whole[1] for start, end in taken)
        if is_free and len(published.text(file, *whole)) <= LONGEST_WHOLE_CHARS:
            return whole
        first, last = max(first, whole[0]), min(last, whole[1])
    untrimmed = first, last
    for start, end in sorted(taken):
        if start <= first <= end:
            first = end + 1
        elif first < start <= last:
            last = start - 1
    if (first, last) != untrimmed and set(terms_of(published.text(file, first, last)).split()).isdisjoint(query.terms):
        return None
    return (first, last) if first <= last else None
