# TEMPORARY: the whole module. These names have moved to loose modules of pipeline/.
# ruff: noqa: F401
from .. import jsonc, settings
from ..budget import CHARS_PER_TOKEN
from ..settings import (
    Setting,
    parse_fraction,
    parse_model,
    parse_path,
    parse_paths,
    parse_port,
    parse_queue,
    parse_route,
    parse_seconds,
    parse_switch,
    positive_number,
    whole_number,
)
from ..state import (
    MARKER,
    StateFolder,
    cache_root,
    data_root,
    draft_path,
    make_folder,
    private_folder,
    remove_folder,
    short_hash,
    write_atomically,
)
from ..text import CELL_MARK, cells_as_text, clip_line, counted, decode, printable, split_lines
