from .access import FileAccess as FileAccess
from .chunking import ChunkSizes as ChunkSizes
from .documents import Documents as Documents, Ingested as Ingested
from .facts import Facts as Facts
from .settings import KnowledgeSettings as KnowledgeSettings
