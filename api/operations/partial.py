"""What an answer says about the parts of the index that it could not use."""

from sqlite3 import Connection
from typing import TYPE_CHECKING

from ...pipeline.index import Progress, Topic, pending_files, pending_paths, read_notices, read_progress
from ...pipeline.workspace import CHARS_PER_TOKEN, clip_line, counted
from ...workers import OUTDATED, is_outdated

if TYPE_CHECKING:
    from ...pipeline.index import View

# Characters in one MCP reply: 9,000 tokens, just under the size at which editors warn.
REPLY_BUDGET = 9_000 * CHARS_PER_TOKEN
NOTHING_TO_INDEX = "There is nothing to index in this workspace."

_NAMED_FILES = 3


def index_notice(view: "View", needs_vectors: bool = False) -> str | None:
    """What an answer from this view may lack, and why. None if the index is whole and current."""
    progress = read_progress(view.db)
    faults = view.health.faults(view.db)
    if faults and is_outdated(view.workspace.state):
        faults.append(OUTDATED)
    gap = _files_gap(view, progress)
    if gap and not faults:
        return f"{gap} Ask again in a few seconds."
    if faults:
        return " ".join([gap or "The index may be partial, or behind the files on disk.", *faults])
    if not progress.files:
        return NOTHING_TO_INDEX
    model_is_loaded = view.vectors is not None and view.vectors.matches_catalog(view.db)
    return _vectors_gap(view.db, progress, model_is_loaded) if needs_vectors else None


def _files_gap(view: "View", progress: Progress) -> str | None:
    if view.damaged_shards:
        return "The index is partial: a part of it is damaged, and is being rebuilt."
    if not progress.scanned:
        return "The index is partial: the workspace is still being scanned."
    if not progress.searchable:
        return f"The index is partial: {pending_files(view.db):,} files are still to be read."
    if paths := pending_paths(view.db, _NAMED_FILES):
        named = ", ".join(clip_line(path, 120) for path in paths)
        count = pending_files(view.db)
        more = ", …" if count > len(paths) else ""
        return f"The index is behind: it has yet to read {counted(count, 'changed file')} ({named}{more})."
    return None


def _vectors_gap(db: Connection, progress: Progress, model_is_loaded: bool) -> str | None:
    if progress.vectors_done == progress.vectors_total and (model_is_loaded or not progress.vectors_total):
        return None
    if progress.vectors_done and not model_is_loaded:
        return "The index is partial: words are all searchable, but the model for meaning is still loading."
    cause = read_notices(db).get(Topic.MODEL_ERROR)
    share = f"{100 * progress.vectors_done // progress.vectors_total}% of chunks have vectors for meaning"
    return f"The index is partial: words are all searchable, but {share}" + (f" ({cause})." if cause else ".")
