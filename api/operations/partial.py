"""What an answer says about the parts of the index that it could not use."""

from sqlite3 import Connection

from ...pipeline.index.notices import Topic, read_notices
from ...pipeline.index.progress import Progress, pending_files
from ...pipeline.workspace.text import CHARS_PER_TOKEN

# Characters in one MCP reply: 9,000 tokens, just under the size at which editors warn.
REPLY_BUDGET = 9_000 * CHARS_PER_TOKEN


def files_notice(db: Connection, progress: Progress) -> str | None:
    if not progress.scanned:
        return "The index is partial: the workspace is still being scanned. Ask again in a few seconds."
    if not progress.searchable:
        return f"The index is partial: {pending_files(db):,} files are still to be read. Ask again shortly."
    return None if progress.files else "There is nothing to index in this workspace."


def vectors_notice(db: Connection, progress: Progress, model_is_loaded: bool) -> str | None:
    if progress.vectors_done == progress.vectors_total and (model_is_loaded or not progress.vectors_total):
        return None
    if progress.vectors_done and not model_is_loaded:
        return "The index is partial: words are all searchable, but the model for meaning is still loading."
    cause = read_notices(db).get(Topic.MODEL_ERROR)
    share = f"{100 * progress.vectors_done // progress.vectors_total}% of chunks have vectors for meaning"
    return f"The index is partial: words are all searchable, but {share}" + (f" ({cause})." if cause else ".")
