from .changes import ChangeSet as ChangeSet
from .graph import Graph as Graph, Lookups as Lookups
from .impact import Reached as Reached
from .likely_tests import LikelyTest as LikelyTest
from .locator import Located as Located
from .observed_call import ObservedCall as ObservedCall, last_name as last_name
from .occurrences import (
    WHOLE_SEARCH_STEPS as WHOLE_SEARCH_STEPS,
    Mention as Mention,
    NameUses as NameUses,
    ReadBudget as ReadBudget,
)
from .references import SearchOptions as SearchOptions
from .routes import HttpRoute as HttpRoute
from .source import Source as Source, Symbol as Symbol
from .store import drop_cached_sources as drop_cached_sources
