"""One search from end to end, and the other ways to read the index's text: grep and fetch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ..index import TextCache, View
from .fetch import Excerpt, fetch
from .frames import Frame
from .grep import GrepPage, Occurrences, grep
from .grep_pattern import GrepPattern
from .leads import Leads, find_leads
from .query import SearchQuery, parse_query
from .ranking import LOW_CONFIDENCE, Confidence, leads_first, rank
from .reports import retrieve_for_report
from .retrieval import SemanticSearch, definitions_of_name, retrieve, retrieve_for_rare_name
from .scope import ALL_FILES, SearchScope, resolve_scope, skipped_in
from .signals import Candidate, compute_signals
from .snippets import SearchHit, abridge, make_hits
from .weights import WEIGHTS, WeightTable


class Searcher:
    """Answers from one view of the index."""

    def __init__(self, view: View) -> None:
        self._view = view

    def scope(self, language: str | None, globs: Sequence[str]) -> SearchScope:
        """The files of a language that match some globs. Raises `BadGlobError`."""
        return resolve_scope(self._view, language, globs)

    def search(
        self, text: str, limit: int, scope: SearchScope = ALL_FILES, weights: WeightTable = WEIGHTS
    ) -> "SearchResults":
        """The best `limit` hits for a name, a sentence, a message, a trace or a whole report."""
        view = self._view
        texts = TextCache(view.catalog.files)

        query = parse_query(text)
        definitions = definitions_of_name(view, query, scope)
        # The model runs while this thread looks for leads and searches the words.
        semantic = SemanticSearch(view, None if definitions else query.gist, scope)
        leads = find_leads(view, texts, query, scope)
        retrieved = retrieve_for_rare_name(view, query, scope, definitions, limit) if definitions else None
        if retrieved is None:
            retrieved = (retrieve_for_report if query.report else retrieve)(view, texts, query, scope, leads, semantic)
        candidates = compute_signals(view, texts, query, retrieved, leads)
        has_vectors = bool(retrieved.cosines)
        ranked = leads_first(rank(candidates, query, weights[query.kind, has_vectors]), candidates, query, leads)
        hits = list(islice(make_hits(view, texts, query, ranked), limit))

        confidence = Confidence(
            view, texts, query=query, scope=scope, retrieved=retrieved, candidates=candidates, ranked=ranked
        )
        estimate = confidence.estimate() if hits else 1
        is_low = estimate < LOW_CONFIDENCE
        if is_low:
            # Signals are scaled to the best hit, so without this the best of a bad lot would score well.
            for hit in hits:
                hit.ranked.factors["low_confidence"] = estimate
        return SearchResults(
            hits=hits,
            frames=[frame for frame, _ in leads.frames],
            low_confidence=is_low,
            needs_vectors=not definitions,
            query=query,
            candidates=candidates,
            _idf=retrieved.idf,
            _texts=texts,
            _confidence=confidence,
        )

    def leads(self, text: str) -> Leads:
        """The frames of the text's trace that are in the index, and the code that could have made its messages."""
        return find_leads(self._view, TextCache(self._view.catalog.files), parse_query(text), ALL_FILES)

    def grep(self, pattern: GrepPattern, scope: SearchScope, page: GrepPage) -> Occurrences:
        """Count the lines that match, and list a page of them."""
        return grep(self._view, pattern, scope, page)

    def skipped_in(self, scope: SearchScope) -> dict[str, int]:
        """How many files of a scope are skipped, by the reason."""
        return skipped_in(self._view, scope)

    def fetch(self, chunk_id: str) -> Excerpt:
        """The lines that `path:a-b`, `path:line` or a bare path names. Raises `NotFetchedError`."""
        return fetch(self._view, chunk_id)


@dataclass(frozen=True)
class SearchResults:
    """The hits of one search, best first. Its methods work while the view is open."""

    hits: list[SearchHit]
    # Those of the query's trace that are in the index, innermost first.
    frames: list[Frame]
    low_confidence: bool
    # False for a defined name, which is ranked without them.
    needs_vectors: bool
    query: SearchQuery
    # Every chunk that was ranked, with its signals. The benchmarks fit the weights to them.
    candidates: list[Candidate]
    _idf: dict[str, float]
    _texts: TextCache
    _confidence: Confidence

    def abridge(self, hit: SearchHit, chars: int) -> str:
        """A hit in at most so many characters: its signature and the lines that match best, each with its number."""
        return abridge(hit, self._texts, self.query, self._idf, chars)

    def evidence(self) -> dict[str, float]:
        """The measures from which confidence is estimated. The benchmarks fit its calibration to them."""
        return self._confidence.evidence()

    def has_exact_match(self) -> bool:
        """Whether a name in the query is defined, or its text occurs as typed."""
        return self._confidence.has_exact_match()
