from .files import (
    Files as Files,
    RefusedFileError as RefusedFileError,
    current_signature as current_signature,
    modified_at as modified_at,
    stat_signature as stat_signature,
)
from .git import Git as Git, GitError as GitError
from .git_layout import (
    belongs_to as belongs_to,
    checkout_around as checkout_around,
    common_folder as common_folder,
    enclosing_folders as enclosing_folders,
    find_git_folder as find_git_folder,
    first_line as first_line,
    is_linked_worktree as is_linked_worktree,
    linked_worktrees as linked_worktrees,
)
from .ignore import GITIGNORE as GITIGNORE, VECTRIGNORE as VECTRIGNORE
from .listing import (
    Exclusion as Exclusion,
    Listing as Listing,
    ListingEntry as ListingEntry,
    Verdict as Verdict,
    find_top_folders as find_top_folders,
    listed_name as listed_name,
)
from .reading import (
    FileContent as FileContent,
    check_not_withheld as check_not_withheld,
    read_file as read_file,
    read_unless_withheld as read_unless_withheld,
)
from .roots import Workspace as Workspace, expand_roots as expand_roots, refuse_if_too_wide as refuse_if_too_wide
from .skips import (
    MAX_FILE_BYTES as MAX_FILE_BYTES,
    MEMORY_EXPORT_MARK as MEMORY_EXPORT_MARK,
    Skip as Skip,
    holds_private_key as holds_private_key,
    is_data as is_data,
    skip_by_name as skip_by_name,
)
