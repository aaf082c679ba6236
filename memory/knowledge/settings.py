"""The knowledge base's environment variables and limits, with those that are kept for zvec-mcp's users."""

import os
from pathlib import Path

from ...pipeline.settings import Setting, parse_path, parse_paths, whole_number
from ..location import user_store

_MAX_TEXT_CHARS = 20_000
_parse_chunk_size = whole_number(20, _MAX_TEXT_CHARS)
_parse_chunk_overlap = whole_number(0, _MAX_TEXT_CHARS)


def _parse_folders(typed: str) -> list[Path]:
    if typed.startswith("["):
        return parse_paths(typed)
    return [parse_path(each.strip()) for each in typed.split(os.pathsep) if each.strip()]


_allowed_folders = Setting[list[Path]](
    "VECTR_KNOWLEDGE_FOLDERS",
    _parse_folders,
    [],
    "Folders that `knowledge_ingest_file` may read besides the workspace: a JSON list, or separated as in `PATH`.",
)
_chunk_size = Setting[int | None](
    "VECTR_KNOWLEDGE_CHUNK_SIZE", _parse_chunk_size, None, "The most characters in a document's chunk. Default: 512."
)
_chunk_overlap = Setting[int | None](
    "VECTR_KNOWLEDGE_CHUNK_OVERLAP",
    _parse_chunk_overlap,
    None,
    "The most characters that a chunk repeats from the one before. Default: 64.",
)

# zvec-mcp's variables. No other module of memory knows that product.
_zvec_chunk_size = Setting[int | None](
    "ZVEC_MCP_CHUNK_SIZE", _parse_chunk_size, None, "Used where `VECTR_KNOWLEDGE_CHUNK_SIZE` is not set."
)
_zvec_chunk_overlap = Setting[int | None](
    "ZVEC_MCP_CHUNK_OVERLAP", _parse_chunk_overlap, None, "Used where `VECTR_KNOWLEDGE_CHUNK_OVERLAP` is not set."
)
_zvec_data_dir = Setting[Path | None](
    "ZVEC_MCP_DATA_DIR",
    lambda typed: parse_path(os.path.expandvars(typed)),  # Not every host fills in the usual `${HOME}`.
    None,
    "As `VECTR_DB_DIR`, but for the knowledge base alone.",
)


class KnowledgeSettings:
    """How the knowledge base is set up."""

    # Of a fact, or of a chunk.
    MAX_TEXT_CHARS = _MAX_TEXT_CHARS
    allowed_folders = _allowed_folders
    # For the flags that override the variables.
    parse_chunk_size = staticmethod(_parse_chunk_size)
    parse_chunk_overlap = staticmethod(_parse_chunk_overlap)

    @staticmethod
    def chunk_size() -> int | None:
        """The chunk size that the environment sets, if any."""
        return _chunk_size() or _zvec_chunk_size()

    @staticmethod
    def chunk_overlap() -> int | None:
        """The overlap that the environment sets, if any."""
        ours = _chunk_overlap()
        fallback = _zvec_chunk_overlap()
        return fallback if ours is None else ours

    @staticmethod
    def separate_folder() -> Path | None:
        """The folder that the user has named for the knowledge base alone, if any."""
        return _zvec_data_dir()

    @staticmethod
    def store_folder() -> Path:
        """The folder of the store that holds the knowledge base: by default, the user's store."""
        separate = _zvec_data_dir()
        return separate / "vectr-daemon" / "user" if separate else user_store()
