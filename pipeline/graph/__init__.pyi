from .changes import ChangeSet as ChangeSet
from .graph import Graph as Graph, Lookups as Lookups
from .impact import Reached as Reached
from .locator import Located as Located
from .observed_call import ObservedCall as ObservedCall, last_name as last_name
from .source import Source as Source, Symbol as Symbol
from .trace import ReadBudget as ReadBudget, Use as Use

# isort: split
# TEMPORARY: use Graph's methods.
from .moved import (
    Changes as Changes,
    Effort as Effort,
    ObservedGraph as ObservedGraph,
    Resolver as Resolver,
    Store as Store,
    all_routes as all_routes,
    calls_within as calls_within,
    changes_since as changes_since,
    find_file as find_file,
    has_symbol as has_symbol,
    locate as locate,
    reach as reach,
    references as references,
)
