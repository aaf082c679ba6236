from .centrality import importers as importers
from .changes import Changes as Changes, changes_since as changes_since
from .impact import Reached as Reached, reach as reach
from .locating import Located as Located, find_file as find_file, locate as locate
from .lookups import Lookups as Lookups
from .mentions import has_symbol as has_symbol
from .observed import ObservedGraph as ObservedGraph
from .observed_call import ObservedCall as ObservedCall, last_name as last_name
from .resolver import Resolver as Resolver
from .routes import all_routes as all_routes
from .source import Source as Source, Symbol as Symbol
from .store import Store as Store
from .trace import Effort as Effort, Use as Use, calls_within as calls_within, references as references
