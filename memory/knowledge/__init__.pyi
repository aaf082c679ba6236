from .access import FileAccess as FileAccess
from .chunking import ChunkSizes as ChunkSizes
from .documents import Documents as Documents, Ingested as Ingested, Passage as Passage
from .facts import Fact as Fact, Facts as Facts
from .settings import KnowledgeSettings as KnowledgeSettings

# isort: split
# TEMPORARY
from .chunking import spans_of as spans_of
from .formats import html_sections as html_sections, markdown_sections as markdown_sections
from .settings import (
    LONGEST_TEXT as LONGEST_TEXT,
    allowed_folders as allowed_folders,
    knowledge_store as knowledge_store,
    parse_chunk_overlap as parse_chunk_overlap,
    parse_chunk_size as parse_chunk_size,
    zvec_data_dir as zvec_data_dir,
)
from .temporary import (
    Changes as Changes,
    Document as Document,
    Ingester as Ingester,
    Origin as Origin,
    Place as Place,
    Reach as Reach,
    Report as Report,
    Shelf as Shelf,
    Sizes as Sizes,
    chosen_sizes as chosen_sizes,
)
