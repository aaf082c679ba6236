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

# isort: split
# TEMPORARY
from .filters import ACTIVE as ACTIVE
from .record import Metadata as Metadata, content_hash as content_hash
from .temporary import (
    LONGEST_TEXT as LONGEST_TEXT,
    TIMES as TIMES,
    UNLABELLED as UNLABELLED,
    ArgumentError as ArgumentError,
    ConfigError as ConfigError,
    NotFoundError as NotFoundError,
    Ordering as Ordering,
    Saved as Saved,
    as_object as as_object,
    backfill as backfill,
    checked_metadata as checked_metadata,
    checked_text as checked_text,
    collection_sizes as collection_sizes,
    copy_collection as copy_collection,
    export_lines as export_lines,
    import_lines as import_lines,
    labelled as labelled,
    moment_of as moment_of,
    own_metadata as own_metadata,
    parse_id as parse_id,
    refuse_bad_key as refuse_bad_key,
    refuse_sensitive as refuse_sensitive,
    save as save,
    search as search,
    settings as settings,
    similar_groups as similar_groups,
    status_of as status_of,
    with_its_type as with_its_type,
)
