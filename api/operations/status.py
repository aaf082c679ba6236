"""Health, status, and the list of skipped files."""

import time
from sqlite3 import Connection
from typing import TYPE_CHECKING

import msgspec

from ...memory.delivery import proactive
from ...pipeline.index import Topic, backlog, progress, read_notices
from ...pipeline.parsing import LANGUAGES
from ...pipeline.search import WEIGHTS, Kind
from ...pipeline.workspace import EXPLANATIONS, Skip, guidance_style
from ...workers import OUTDATED, is_outdated
from ..service import Call
from ..version import product_version
from .memory_status import memory_counts
from .operation import NoArguments, Operation
from .status_reply import LanguageCount, Status
from .status_text import status_text

if TYPE_CHECKING:
    from ...pipeline.index import Replica

_PARSED = {language.name for language in LANGUAGES if language.queries}
_WARNINGS = (Topic.POLLING, Topic.IGNORE_RULES, Topic.QUEUE_ERROR, Topic.REPAIRED)
_NAMED_FALLBACKS = 10


class Health(msgspec.Struct):
    status: str
    embed_model: str
    last_indexed: str


class SkippedFile(msgspec.Struct):
    path: str
    reason: str
    explanation: str


class SkippedFiles(msgspec.Struct):
    files: list[SkippedFile]


def _last_indexed(db: Connection) -> str:
    moment = progress.run_counters(db)[2]
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment)) if moment else "never"


def _replica_in_any_mode(call: Call) -> "Replica":
    return call.service.replica or call.replica


def _health(call: Call, _: NoArguments) -> Health:
    replica = _replica_in_any_mode(call)
    with replica.catalog() as db:
        return Health("ok", replica.index.model.name, _last_indexed(db))


def _status(call: Call, _: NoArguments) -> Status:
    status, counts, attention = _index_status(call), memory_counts(call), call.service.attention
    if call.service.mode == "memory-only":
        status.searchable = status.reindex_in_progress = status.symbol_graph_rebuild_in_progress = False
        status.model_error = status.memory_model_error or status.model_error
        status.embedder_ready = call.service.loader.loaded is not None
        status.fully_ready = status.embedder_ready and not counts.vectors_owed
    return msgspec.structs.replace(
        status,
        artifact_cache=call.service.results.figures(),
        tool_style=guidance_style(call.workspace.root, call.mode),
        notes_count=counts.notes,
        memory_vectors_owed=counts.vectors_owed,
        episodes_count=counts.episodes,
        arcs_pending_distill=counts.pending_arcs,
        stale_task_count=counts.stale_tasks,
        stale_task_oldest_id=counts.oldest_stale_task,
        proactive_enabled=call.mode != "search-only" and proactive(),
        hook_injection_counts=dict(attention.hook_injections),
        proactive_injection_counts=dict(attention.proactive_injections),
        warnings=[*status.warnings, *counts.warnings, *filter(None, [counts.stale_tasks_text])],
    )


def _index_status(call: Call) -> Status:
    replica = _replica_in_any_mode(call)
    with replica.catalog() as db:
        done = progress.read_progress(db)
        pending = progress.pending_files(db)
        notices = read_notices(db)
        files_parsed, vectors_computed, _moment = progress.run_counters(db)
        stalls = replica.health.stalls(db)
        warnings = replica.health.faults(db)
        warnings += [OUTDATED] if is_outdated(replica.workspace.state) else []
        warnings += [notices[topic] for topic in _WARNINGS if topic in notices]
        by_lines = progress.files_cut_by_lines(db)
        warnings += [f"{path} is indexed by lines: {why}." for path, why in by_lines[:_NAMED_FALLBACKS]]
        is_loaded = not done.vectors_total or (done.searchable and replica.holds_every_vector(db))
        is_owed = pending or done.vectors_done < done.vectors_total or backlog.shards_needing_a_base(db)
        has_vectors = replica.vectors is not None and replica.vectors.is_usable(db)
        return Status(
            workspace_root=str(replica.workspace.root),
            extra_roots=[str(root) for root in replica.workspace.roots[1:]],
            missing_roots=[str(root) for root in replica.health.missing_roots()],
            mode=call.mode,
            version_stamp=product_version(),
            searchable=done.searchable,
            fully_ready=done.searchable and is_loaded and not is_owed,
            indexed_files=done.files,
            total_chunks=done.chunks,
            symbol_count=done.symbols,
            languages=[LanguageCount(*row, symbols=row[0] in _PARSED) for row in progress.language_tallies(db)],
            skipped=progress.skip_tallies(db),
            last_indexed=_last_indexed(db),
            files_parsed=files_parsed,
            symbol_graph_complete=done.searchable,
            symbol_graph_stale=pending > 0,
            symbol_graph_rebuild_in_progress=not done.searchable,
            symbol_graph_failed_files=len(by_lines),
            watcher_pending_files=pending,
            reindex_in_progress=not done.searchable,
            embed_model=replica.index.model.name,
            recommended_embed_model=replica.index.model.name,
            embedder_ready=replica.vectors is not None,
            vectors_done=done.vectors_done,
            vectors_total=done.vectors_total,
            vectors_computed=vectors_computed,
            model_progress=notices.get(Topic.MODEL_PROGRESS),
            model_error=notices.get(Topic.MODEL_ERROR),
            memory_model_error=notices.get(Topic.MEMORY_MODEL_ERROR),
            remote_workers=int(notices.get(Topic.REMOTE_WORKERS, 0)),
            indexing_error=stalls[0] if stalls else None,
            warnings=warnings,
            ranking_weights={kind: WEIGHTS[kind, has_vectors] for kind in Kind},
        )


def _skipped(call: Call, _: NoArguments) -> SkippedFiles:
    with call.replica.catalog() as db:
        rows = progress.skipped_files(db)
    return SkippedFiles([SkippedFile(path, reason, EXPLANATIONS[Skip(reason)]) for path, reason in rows])


HEALTH = Operation("health", "GET", "Whether the API is alive.", NoArguments, _health)
STATUS = Operation(
    "status",
    "GET",
    "How far the index has come, what it holds, and what it skipped.",
    NoArguments,
    _status,
    lambda status, _: status_text(status),
)
SKIPPED = Operation("skipped", "GET", "Each skipped file, with the reason.", NoArguments, _skipped)
