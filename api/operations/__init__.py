"""Each thing that a caller can ask for.

These modules import the index only when an operation runs, so that the CLI and the stdio server
can read the declarations and still start quickly.
"""

from . import conversations, dashboard, delivery, knowledge, lessons, notes, records
from .additions import INGEST_TRACES, MAP_SAVE
from .fetch import FETCH
from .impact import IMPACT
from .index import INDEX
from .locate import LOCATE
from .operation import Operation
from .overview import MAP
from .search import SEARCH
from .status import HEALTH, SKIPPED, STATUS
from .trace import TRACE

OPERATIONS: tuple[Operation, ...] = (
    *(SEARCH, FETCH, LOCATE, TRACE, IMPACT, MAP, MAP_SAVE, INGEST_TRACES, STATUS, HEALTH, SKIPPED, INDEX),
    *notes.OPERATIONS,
    *delivery.OPERATIONS,
    *lessons.OPERATIONS,
    *conversations.OPERATIONS,
    *knowledge.OPERATIONS,
    *records.OPERATIONS,
    *dashboard.OPERATIONS,
)
TOOLS = {operation.tool_name: operation for operation in OPERATIONS if operation.render}
