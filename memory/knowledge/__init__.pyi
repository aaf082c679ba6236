from .chunking import Sizes as Sizes, chosen_sizes as chosen_sizes, spans_of as spans_of
from .documents import (
    Changes as Changes,
    Document as Document,
    Documents as Documents,
    Origin as Origin,
    Place as Place,
)
from .facts import Facts as Facts
from .files import Reach as Reach
from .groups import Shelf as Shelf
from .ingesting import Ingested as Ingested, Ingester as Ingester, Report as Report
from .settings import (
    LONGEST_TEXT as LONGEST_TEXT,
    allowed_folders as allowed_folders,
    knowledge_store as knowledge_store,
    parse_chunk_overlap as parse_chunk_overlap,
    parse_chunk_size as parse_chunk_size,
    zvec_data_dir as zvec_data_dir,
)

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .formats import html_sections as html_sections, markdown_sections as markdown_sections
