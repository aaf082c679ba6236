from .adoption import ImportBatch as ImportBatch, ImportResult as ImportResult, adopt as adopt
from .export import (
    LARGEST_EXPORT_BYTES as LARGEST_EXPORT_BYTES,
    check_in as check_in,
    check_out as check_out,
    export_notes as export_notes,
    refresh_mirror as refresh_mirror,
)
from .importer import DEFAULT_FILES as DEFAULT_FILES, files_at as files_at, read_markdown as read_markdown
from .legacy import LegacyDatabase as LegacyDatabase
from .legacy_places import (
    find_database as find_database,
    mark_as_imported as mark_as_imported,
    was_imported as was_imported,
)
from .mirror import (
    MirrorError as MirrorError,
    has_mirror_setting as has_mirror_setting,
    start_mirroring as start_mirroring,
    stop_mirroring as stop_mirroring,
)
