"""Each thing that a caller can ask for.

These modules import the index only when an operation runs, so that the CLI and the stdio server
can read the declarations and still start quickly.
"""

from .fetch import FETCH
from .impact import IMPACT
from .index import INDEX
from .locate import LOCATE
from .operation import Operation
from .overview import MAP
from .search import SEARCH
from .status import HEALTH, SKIPPED, STATUS
from .trace import TRACE

OPERATIONS: tuple[Operation, ...] = (*(SEARCH, FETCH, LOCATE, TRACE, IMPACT, MAP, STATUS, HEALTH, SKIPPED, INDEX),)
TOOLS = {operation.tool_name: operation for operation in OPERATIONS if operation.render}
