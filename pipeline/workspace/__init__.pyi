from .exclusion import Exclusion as Exclusion, exclusion_of as exclusion_of
from .files import Files as Files, RefusedFileError as RefusedFileError, open_unlinked as open_unlinked
from .git import (
    GitError as GitError,
    commit_named as commit_named,
    git_folders as git_folders,
    git_lookup as git_lookup,
    git_output as git_output,
    is_tracked as is_tracked,
    top_folder as top_folder,
)
from .ignore import GITIGNORE as GITIGNORE, VECTRIGNORE as VECTRIGNORE, Undecided as Undecided
from .listing import Listed as Listed, Listing as Listing, Verdict as Verdict, listed_name as listed_name
from .notebooks import CELL_MARK as CELL_MARK, cells_as_text as cells_as_text
from .reading import Reading as Reading, read_file as read_file, signature as signature, signature_now as signature_now
from .roles import (
    VectorOrder as VectorOrder,
    is_data as is_data,
    is_docs as is_docs,
    is_example as is_example,
    is_own_code as is_own_code,
    is_test as is_test,
    needs_vectors as needs_vectors,
    usefulness as usefulness,
)
from .roots import Workspace as Workspace, expand_roots as expand_roots, refuse_if_too_wide as refuse_if_too_wide
from .settings import (
    Setting as Setting,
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
    whole_number as whole_number,
)
from .skips import (
    CAN_BE_VOUCHED_FOR as CAN_BE_VOUCHED_FOR,
    EXPLANATIONS as EXPLANATIONS,
    MAX_FILE_BYTES as MAX_FILE_BYTES,
    MEMORY_EXPORT_MARK as MEMORY_EXPORT_MARK,
    Skip as Skip,
    skip_by_name as skip_by_name,
)
from .state import (
    MARKER as MARKER,
    StateFolder as StateFolder,
    cache_root as cache_root,
    data_root as data_root,
    draft_path as draft_path,
    make_folder as make_folder,
    private_folder as private_folder,
    remove_folder as remove_folder,
    short_hash as short_hash,
    write_atomically as write_atomically,
)
from .style import STYLES as STYLES, guidance_style as guidance_style, style_file as style_file
from .text import (
    CHARS_PER_TOKEN as CHARS_PER_TOKEN,
    clip_line as clip_line,
    counted as counted,
    decode as decode,
    printable as printable,
    split_lines as split_lines,
)
from .withholding import check_not_withheld as check_not_withheld, read_unless_withheld as read_unless_withheld
