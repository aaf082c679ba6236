"""The `records` toolset, under the names and arguments that vector-memory's users have."""

from . import reading, writing

OPERATIONS = (*writing.TOOLS, *reading.TOOLS)
