from .fetch import (
    Excerpt as Excerpt,
    Member as Member,
    NoSuchFileError as NoSuchFileError,
    NotFetchedError as NotFetchedError,
)
from .frames import Frame as Frame
from .globs import BadGlobError as BadGlobError
from .grep import (
    GrepPage as GrepPage,
    GrepTimeoutError as GrepTimeoutError,
    Occurrence as Occurrence,
    Occurrences as Occurrences,
)
from .grep_pattern import BadPatternError as BadPatternError, GrepPattern as GrepPattern
from .query import SearchQuery as SearchQuery, parse_query as parse_query
from .ranking import (
    LOW_CONFIDENCE as LOW_CONFIDENCE,
    likelihood as likelihood,
    rank as rank,
    role_factors as role_factors,
)
from .retrieval import NEAREST_PASSAGES as NEAREST_PASSAGES
from .scope import SearchScope as SearchScope
from .searcher import Searcher as Searcher, SearchResults as SearchResults
from .signals import Candidate as Candidate
from .snippets import SearchHit as SearchHit
from .suspects import Suspect as Suspect, Suspicion as Suspicion, find_suspects as find_suspects
from .weights import (
    SEMANTIC_SIGNALS as SEMANTIC_SIGNALS,
    SUSPECT_CALIBRATION as SUSPECT_CALIBRATION,
    WEIGHTS as WEIGHTS,
    QueryKind as QueryKind,
    semantic_share as semantic_share,
)
