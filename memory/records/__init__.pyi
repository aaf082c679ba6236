from .errors import (
    ArgumentError as ArgumentError,
    ConfigError as ConfigError,
    NotFoundError as NotFoundError,
    with_its_type as with_its_type,
)
from .filtering import ACTIVE as ACTIVE, compile_filter as compile_filter, moment_of as moment_of
from .record import (
    LONGEST_TEXT as LONGEST_TEXT,
    TIMES as TIMES,
    UNLABELLED as UNLABELLED,
    Metadata as Metadata,
    as_object as as_object,
    checked_metadata as checked_metadata,
    checked_text as checked_text,
    content_hash as content_hash,
    own_metadata as own_metadata,
    parse_id as parse_id,
    refuse_bad_key as refuse_bad_key,
    refuse_sensitive as refuse_sensitive,
    status_of as status_of,
)
from .records import Records as Records, collection_sizes as collection_sizes
from .saving import Saved as Saved, save as save
from .searching import Ordering as Ordering, search as search, similar_groups as similar_groups
from .transfer import (
    backfill as backfill,
    copy_collection as copy_collection,
    export_lines as export_lines,
    import_lines as import_lines,
)

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .record import labelled as labelled
