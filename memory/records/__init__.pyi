from .filters import compile_filter as compile_filter
from .record import (
    Record as Record,
    RecordArgumentError as RecordArgumentError,
    RecordConfigError as RecordConfigError,
    RecordNotFoundError as RecordNotFoundError,
    parse_object as parse_object,
)
from .records import Records as Records, SaveResult as SaveResult
from .vector_memory import VectorMemory as VectorMemory
