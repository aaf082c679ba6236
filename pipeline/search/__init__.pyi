from .fetching import Excerpt as Excerpt, NotFetchedError as NotFetchedError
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

# isort: split
# TEMPORARY
from .fetching import fetch as fetch
from .temporary import (
    LOW as LOW,
    Hit as Hit,
    Published as Published,
    Query as Query,
    Scope as Scope,
    abridge as abridge,
    evidence as evidence,
    find_exactly as find_exactly,
    gather as gather,
    is_really_there as is_really_there,
    scope_of as scope_of,
    search as search,
    understand as understand,
)
from .weights import Kind as Kind, meaning_share as meaning_share
