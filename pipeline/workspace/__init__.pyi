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
from .moved import (
    CELL_MARK as CELL_MARK,
    CHARS_PER_TOKEN as CHARS_PER_TOKEN,
    MARKER as MARKER,
    Setting as Setting,
    StateFolder as StateFolder,
    cache_root as cache_root,
    cells_as_text as cells_as_text,
    clip_line as clip_line,
    counted as counted,
    data_root as data_root,
    decode as decode,
    draft_path as draft_path,
    jsonc as jsonc,
    make_folder as make_folder,
    parse_fraction as parse_fraction,
    parse_model as parse_model,
    parse_path as parse_path,
    parse_paths as parse_paths,
    parse_port as parse_port,
    parse_queue as parse_queue,
    parse_route as parse_route,
    parse_seconds as parse_seconds,
    parse_switch as parse_switch,
    positive_number as positive_number,
    printable as printable,
    private_folder as private_folder,
    remove_folder as remove_folder,
    settings as settings,
    short_hash as short_hash,
    split_lines as split_lines,
    whole_number as whole_number,
    write_atomically as write_atomically,
)
from .replaced import (
    CAN_BE_VOUCHED_FOR as CAN_BE_VOUCHED_FOR,
    EXPLANATIONS as EXPLANATIONS,
    Undecided as Undecided,
    commit_named as commit_named,
    exclusion_of as exclusion_of,
    git_folders as git_folders,
    git_lookup as git_lookup,
    git_output as git_output,
    is_tracked as is_tracked,
    open_unlinked as open_unlinked,
    top_folder as top_folder,
)
from .roles import (
    VectorOrder as VectorOrder,
    is_docs as is_docs,
    is_example as is_example,
    is_own_code as is_own_code,
    is_test as is_test,
    needs_vectors as needs_vectors,
    usefulness as usefulness,
)
from .style import STYLES as STYLES, guidance_style as guidance_style, style_file as style_file
