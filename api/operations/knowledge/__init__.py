"""The `knowledge` toolset, under the names and arguments that zvec-mcp's users have."""

from .documents import DELETE_SOURCE, INGEST, INGEST_FILE, SEARCH
from .facts import FORGET, FORGET_CATEGORY, RECALL, REMEMBER
from .statistics import FACT_STATS, KNOWLEDGE_STATS, STATUS

OPERATIONS = (
    *(INGEST, INGEST_FILE, SEARCH, DELETE_SOURCE, KNOWLEDGE_STATS),
    *(REMEMBER, RECALL, FORGET, FORGET_CATEGORY, FACT_STATS),
    STATUS,
)
