from .changes import ChangeSet as ChangeSet
from .graph import Graph as Graph, Lookups as Lookups
from .impact import Reached as Reached
from .locator import Located as Located
from .observed_call import ObservedCall as ObservedCall, last_name as last_name
from .source import Source as Source, Symbol as Symbol
from .trace import ReadBudget as ReadBudget, Use as Use
