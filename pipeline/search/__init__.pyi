from .abridging import abridge as abridge
from .exact import Occurrence as Occurrence, find_exactly as find_exactly
from .fetching import NotFetchedError as NotFetchedError, fetch as fetch
from .hits import Hit as Hit, search as search
from .kinds import Kind as Kind
from .scope import BadGlobError as BadGlobError, Scope as Scope, scope_of as scope_of
from .weights import WEIGHTS as WEIGHTS, meaning_share as meaning_share

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .candidates import Candidate as Candidate, gather as gather
from .confidence import LOW as LOW, evidence as evidence, is_really_there as is_really_there, likelihood as likelihood
from .published import Published as Published
from .query import Query as Query, understand as understand
from .ranking import path_factor as path_factor, rank as rank
