"""Status as text, for people and models."""

from ...pipeline.search import Kind, meaning_share
from .status_reply import Status

_CACHE_ROW = "{hit_rate:.0%} hits; about {est_tokens_saved:,.0f} tokens served from it"


def _state(status: Status) -> str:
    if status.mode == "memory-only":
        return (
            "fully ready"
            if status.fully_ready
            else f"recalling by words ({status.model_error or 'vectors are to come'})"
        )
    if status.missing_roots:
        return "waiting for a missing root"
    if status.indexing_error:
        return "behind; searches answer from what is done"
    if not status.searchable:
        waiting = f"{status.watcher_pending_files:,} files to go" if status.watcher_pending_files else "scanning"
        return f"indexing ({waiting}); searches answer from what is done"
    if not status.indexed_files:
        return "nothing to index"
    if status.fully_ready:
        return "fully ready"
    return "searchable by words" if status.model_error else "searchable; vectors are being added"


def _vectors(status: Status) -> str:
    counted = f"{status.vectors_done:,} of {status.vectors_total:,}"
    if status.model_error:
        return f"{counted}; the rest are missing: {status.model_error}"
    return f"{counted}; {status.model_progress}" if status.model_progress else counted


def _retrieval() -> str:
    return "; ".join(f"{kind}: meaning {meaning_share(kind):.0%}, words {1 - meaning_share(kind):.0%}" for kind in Kind)


def status_rows(status: Status) -> list[tuple[str, str]]:
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in status.skipped.items())
    return [
        ("Mode", status.mode),
        ("State", _state(status)),
        ("Indexed files", str(status.indexed_files)),
        ("Total chunks", str(status.total_chunks)),
        ("Symbols indexed", str(status.symbol_count)),
        ("Vectors", _vectors(status)),
        ("Skipped", skipped or "none"),
        ("Prior notes", str(status.notes_count)),
        ("Episodes", str(status.episodes_count)),
        ("Pending arcs", str(status.arcs_pending_distill)),
        ("Last indexed", status.last_indexed),
        ("Embed model", status.embed_model),
        ("Workspace", ", ".join([status.workspace_root, *status.extra_roots])),
        (
            "Languages",
            ", ".join(f"{each.language} ({each.files:,})" for each in status.languages[:10]) or "none",
        ),
        ("Retrieval", _retrieval()),
        ("Tool style", status.tool_style),
        *([("Remote workers", str(status.remote_workers))] * bool(status.remote_workers)),
        *([("Result cache", _CACHE_ROW.format(**status.artifact_cache))] if status.artifact_cache else []),
        *(
            [("Warning", f"Memory's vectors are delayed: {status.memory_model_error}")]
            * bool(status.memory_model_error)
        ),
        *(("Warning", warning) for warning in status.warnings),
    ]


def status_text(status: Status) -> str:
    return "\n".join(["Vectr status", *(f"{label:<15} : {value}" for label, value in status_rows(status))])
