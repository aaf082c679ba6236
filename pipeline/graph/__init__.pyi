from .changes import ChangeSet as ChangeSet
from .graph import Graph as Graph
from .impact import Reached as Reached
from .locating import Located as Located
from .lookups import Lookups as Lookups
from .observed_call import ObservedCall as ObservedCall, last_name as last_name
from .source import Source as Source, Symbol as Symbol
from .trace import ReadBudget as ReadBudget, Use as Use

# isort: split
# TEMPORARY: use Graph's methods.
from .centrality import importers as importers
from .changes import Changes as Changes, changes_since as changes_since
from .impact import reach as reach
from .locating import find_file as find_file, locate as locate
from .mentions import has_symbol as has_symbol
from .observed import ObservedGraph as ObservedGraph
from .resolver import Resolver as Resolver
from .routes import all_routes as all_routes
from .store import Store as Store
from .trace import Effort as Effort, calls_within as calls_within, references as references
