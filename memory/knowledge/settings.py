"""The knowledge base's environment variables."""

import os
from pathlib import Path

from ...pipeline.workspace import Setting, parse_path, parse_paths, whole_number
from ..location import user_store

LONGEST_TEXT = 20_000
parse_chunk_size = whole_number(20, LONGEST_TEXT)
parse_chunk_overlap = whole_number(0, LONGEST_TEXT)


def _folders(typed: str) -> list[Path]:
    if typed.startswith("["):
        return parse_paths(typed)
    return [parse_path(each.strip()) for each in typed.split(os.pathsep) if each.strip()]


allowed_folders = Setting[list[Path]](
    "VECTR_KNOWLEDGE_FOLDERS",
    _folders,
    [],
    "Folders that `knowledge_ingest_file` may read besides the workspace: a JSON list, or separated as in `PATH`.",
)
chunk_size = Setting[int | None](
    "VECTR_KNOWLEDGE_CHUNK_SIZE", parse_chunk_size, None, "The most characters in a document's chunk. Default: 512."
)
chunk_overlap = Setting[int | None](
    "VECTR_KNOWLEDGE_CHUNK_OVERLAP",
    parse_chunk_overlap,
    None,
    "The most characters that a chunk repeats from the one before. Default: 64.",
)
zvec_chunk_size = Setting[int | None](
    "ZVEC_MCP_CHUNK_SIZE", parse_chunk_size, None, "Used where `VECTR_KNOWLEDGE_CHUNK_SIZE` is not set."
)
zvec_chunk_overlap = Setting[int | None](
    "ZVEC_MCP_CHUNK_OVERLAP", parse_chunk_overlap, None, "Used where `VECTR_KNOWLEDGE_CHUNK_OVERLAP` is not set."
)
zvec_data_dir = Setting[Path | None](
    "ZVEC_MCP_DATA_DIR",
    lambda typed: parse_path(os.path.expandvars(typed)),  # Not every host fills in the usual `${HOME}`.
    None,
    "As `VECTR_DB_DIR`, but for the knowledge base alone.",
)


def knowledge_store() -> Path:
    chosen = zvec_data_dir()
    return chosen / "vectr-daemon" / "user" if chosen else user_store()
