"""Status as text, for people and models."""

from ...pipeline.search import QueryKind, semantic_share
from ..schemas.status import Status


def status(reply: Status) -> str:
    return "\n".join(["Vectr status", *(f"{label:<15} : {value}" for label, value in status_rows(reply))])


def status_rows(reply: Status) -> list[tuple[str, str]]:
    """Each label with its value."""
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in reply.skipped.items())
    languages = ", ".join(f"{each.language} ({each.files:,})" for each in reply.languages[:10])
    retrieval = "; ".join(
        f"{kind}: meaning {semantic_share(kind):.0%}, words {1 - semantic_share(kind):.0%}" for kind in QueryKind
    )
    rows = [
        ("Mode", reply.mode),
        ("State", _state(reply)),
        ("Indexed files", str(reply.indexed_files)),
        ("Total chunks", str(reply.total_chunks)),
        ("Symbols indexed", str(reply.symbol_count)),
        ("Vectors", _vectors(reply)),
        ("Skipped", skipped or "none"),
        ("Prior notes", str(reply.notes_count)),
        ("Episodes", str(reply.episodes_count)),
        ("Pending arcs", str(reply.arcs_pending_distill)),
        ("Last indexed", reply.last_indexed),
        ("Embed model", reply.embed_model),
        ("Workspace", ", ".join([reply.workspace_root, *reply.extra_roots])),
        ("Languages", languages or "none"),
        ("Retrieval", retrieval),
        ("Tool style", reply.tool_style),
    ]
    if reply.remote_workers:
        rows.append(("Remote workers", str(reply.remote_workers)))
    if cache := reply.artifact_cache:
        saved = f"about {cache['est_tokens_saved']:,.0f} tokens served from it"
        rows.append(("Result cache", f"{cache['hit_rate']:.0%} hits; {saved}"))
    if reply.memory_model_error:
        rows.append(("Warning", f"Memory's vectors are delayed: {reply.memory_model_error}"))
    return rows + [("Warning", warning) for warning in reply.warnings]


def _state(reply: Status) -> str:
    if reply.mode == "memory-only":
        if reply.fully_ready:
            return "fully ready"
        return f"recalling by words ({reply.model_error or 'vectors are to come'})"
    if reply.missing_roots:
        return "waiting for a missing root"
    if reply.indexing_error:
        return "behind; searches answer from what is done"
    if not reply.searchable:
        waiting = f"{reply.watcher_pending_files:,} files to go" if reply.watcher_pending_files else "scanning"
        done = "the source is searchable" if reply.source_searchable else "searches answer from what is done"
        return f"indexing ({waiting}); {done}"
    if not reply.indexed_files:
        return "nothing to index"
    if reply.fully_ready:
        return "fully ready"
    return "searchable by words" if reply.model_error else "searchable; vectors are being added"


def _vectors(reply: Status) -> str:
    done = f"{reply.vectors_done:,} of {reply.vectors_total:,}"
    if reply.model_error:
        return f"{done}; the rest are missing: {reply.model_error}"
    return f"{done}; {reply.model_progress}" if reply.model_progress else done
