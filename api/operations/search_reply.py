"""The shape of a search's reply."""

import msgspec


class Explanation(msgspec.Struct):
    """The score is the sum of `signals`, times each of `factors`."""

    signals: dict[str, float]
    factors: dict[str, float]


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
    # The content is less than the id's lines.
    abridged: bool = False
    explanation: Explanation | None = None


class ExactTotals(msgspec.Struct):
    lines: int
    files: int
    offset: int
    next_offset: int | None = None


class SearchReply(msgspec.Struct):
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
