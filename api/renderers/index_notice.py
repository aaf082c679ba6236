"""What an answer says about the parts of the index that it could not use."""

from ...pipeline.index import IndexProgress, Topic, View
from ...pipeline.text import clip_line, counted
from ...workers import OUTDATED, is_outdated

_NOTHING_TO_INDEX = "There is nothing to index in this workspace."
_NAMED_FILES = 3


def index_notice(view: View, needs_vectors: bool = False) -> str | None:
    """What an answer from this view may lack, and why. None if the index is whole and current."""
    progress = view.catalog.progress()
    gap = _files_gap(view, progress)
    if faults := view.faults():
        if is_outdated(view.workspace.state):
            faults.append(OUTDATED)
        return " ".join([gap or "The index may be partial, or behind the files on disk.", *faults])
    if gap:
        return f"{gap} Ask again in a few seconds."
    if not progress.files:
        return _NOTHING_TO_INDEX
    return _vectors_gap(view, progress) if needs_vectors else None


def is_partial(notice: str | None) -> bool:
    """Whether a notice means that the answer may lack something."""
    return notice not in (None, _NOTHING_TO_INDEX)


def _files_gap(view: View, progress: IndexProgress) -> str | None:
    pending = view.catalog.pending
    if view.damaged_shards:
        return "The index is partial: a part of it is damaged, and is being rebuilt."
    if not progress.scanned:
        return "The index is partial: the workspace is still being scanned."
    if not progress.searchable:
        return f"The index is partial: {pending.count():,} files are still to be read."
    if paths := pending.paths(_NAMED_FILES):
        named = ", ".join(clip_line(path, 120) for path in paths)
        count = pending.count()
        more = ", …" if count > len(paths) else ""
        return f"The index is behind: it has yet to read {counted(count, 'changed file')} ({named}{more})."
    return None


def _vectors_gap(view: View, progress: IndexProgress) -> str | None:
    is_model_loaded = view.is_model_loaded()
    if progress.vectors_done == progress.vectors_total and (is_model_loaded or not progress.vectors_total):
        return None
    if progress.vectors_done and not is_model_loaded:
        return "The index is partial: words are all searchable, but the model for meaning is still loading."
    percent = 100 * progress.vectors_done // progress.vectors_total
    gap = f"The index is partial: words are all searchable, but {percent}% of passages have vectors for meaning"
    cause = view.catalog.notices().get(Topic.MODEL_ERROR)
    return f"{gap} ({cause})." if cause else f"{gap}."
