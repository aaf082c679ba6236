from .fetch import Excerpt as Excerpt, NotFetchedError as NotFetchedError
from .grep import Occurrence as Occurrence, Occurrences as Occurrences
from .query import SearchQuery as SearchQuery
from .ranking import (
    LOW_CONFIDENCE as LOW_CONFIDENCE,
    likelihood as likelihood,
    path_factor as path_factor,
    rank as rank,
)
from .scope import BadGlobError as BadGlobError, SearchScope as SearchScope
from .searcher import Searcher as Searcher, SearchResults as SearchResults
from .signals import Candidate as Candidate
from .snippets import SearchHit as SearchHit
from .weights import WEIGHTS as WEIGHTS, QueryKind as QueryKind, semantic_share as semantic_share
