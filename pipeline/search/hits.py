"""A search from end to end: ranked chunks become hits that are whole symbols and never overlap."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..index import View
from ..parsing import terms_of
from ..workspace import clip_line, signature_now
from .candidates import Candidate, gather
from .confidence import LOW, confidence
from .published import File, Published
from .query import Query, understand
from .ranking import Ranked, rank
from .scope import Scope
from .weights import WEIGHTS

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
    ranked: Ranked
    # The file on disk is no longer the one that was indexed.
    stale: bool


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    low_confidence: bool
    query: Query
    rarities: dict[str, float]
    published: Published


def search(view: View, text: str, limit: int, scope: Scope) -> Answer:
    query = understand(text)
    published = Published(view.db)
    gathered = gather(view, published, query, scope)
    ranked = rank(gathered.candidates, query, WEIGHTS[query.kind, gathered.has_vectors])
    hits = list(islice(_hits(view, published, query, ranked), limit))
    sureness = confidence(view, published, query, scope, gathered, ranked) if hits else 1
    if sureness < LOW:
        # Signals are scaled to the best hit, so without this the best of a bad lot would score well.
        for hit in hits:
            hit.ranked.factors["low_confidence"] = sureness
    return Answer(hits, sureness < LOW, query, gathered.rarities, published)


def _hits(view: View, published: Published, query: Query, ranked: list[Ranked]) -> Iterator[Hit]:
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for each in ranked:
        file, chunk = each.candidate.file, each.candidate.chunk
        on_disk = signature_now(view.workspace.absolute(file.path))
        if stale := on_disk != file.signature:
            view.report_stale(file.id)
        span = _span(each.candidate, taken[file.id], query, published)
        if span is None or on_disk is None:
            continue
        taken[file.id].append(span)
        content = "\n".join(map(clip_line, published.lines(file.id, *span)))
        symbol_span = (chunk.symbol_first, chunk.symbol_last) if chunk.symbol else span
        yield Hit(file, *span, chunk.symbol, *symbol_span, content, each, stale)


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
