from .files import (
    Files as Files,
    RefusedFileError as RefusedFileError,
    signature as signature,
    signature_now as signature_now,
)
from .git import Git as Git, GitError as GitError
from .ignore import GITIGNORE as GITIGNORE, VECTRIGNORE as VECTRIGNORE
from .listing import (
    Exclusion as Exclusion,
    Listed as Listed,
    Listing as Listing,
    Verdict as Verdict,
    listed_name as listed_name,
)
from .reading import (
    Reading as Reading,
    check_not_withheld as check_not_withheld,
    read_file as read_file,
    read_unless_withheld as read_unless_withheld,
)
from .roots import Workspace as Workspace, expand_roots as expand_roots, refuse_if_too_wide as refuse_if_too_wide
from .skips import (
    MAX_FILE_BYTES as MAX_FILE_BYTES,
    MEMORY_EXPORT_MARK as MEMORY_EXPORT_MARK,
    Skip as Skip,
    is_data as is_data,
    skip_by_name as skip_by_name,
)

# isort: split
# TEMPORARY: everything below.
from .moved import StateFolder as StateFolder, data_root as data_root, settings as settings
