"""Health, status, and the list of skipped files."""

import contextlib
import shutil
import time
from functools import cache
from sqlite3 import Connection
from typing import TYPE_CHECKING

import msgspec

from ...memory.delivery.settings import proactive
from ...pipeline.index import backlog, progress
from ...pipeline.index.notices import Topic, read_notices
from ...pipeline.parsing.languages import LANGUAGES
from ...pipeline.search.kinds import Kind
from ...pipeline.search.weights import WEIGHTS, meaning_share
from ...pipeline.workspace.skips import EXPLANATIONS, Skip
from ...pipeline.workspace.style import guidance_style
from ..service import Call
from .memory_status import memory_counts
from .operation import NoArguments, Operation

if TYPE_CHECKING:
    from ...pipeline.index.replica import Replica

_PARSED = {language.name for language in LANGUAGES if language.queries}
_WARNINGS = (Topic.JOB_ERROR, Topic.POLLING, Topic.IGNORE_RULES, Topic.QUEUE_ERROR, Topic.REPAIRED)
_NAMED_FALLBACKS = 10
_LEAST_FREE_BYTES = 2**20
_CACHE_ROW = "{hit_rate:.0%} hits; about {est_tokens_saved:,.0f} tokens served from it"
_RATIONALE = (
    f"Meaning is {meaning_share(Kind.PROSE):.0%} of the weight for prose and {meaning_share(Kind.NAME):.0%} for a "
    "name. Until there are vectors, words, names and paths rank alone."
)


class Health(msgspec.Struct):
    status: str
    embed_model: str
    last_indexed: str


class LanguageCount(msgspec.Struct):
    language: str
    files: int
    chunks: int
    symbols: bool


class Status(msgspec.Struct, kw_only=True):
    workspace_root: str
    extra_roots: list[str]
    mode: str
    version_stamp: str
    searchable: bool
    fully_ready: bool
    indexed_files: int
    total_chunks: int
    symbol_count: int
    symbol_graph_complete: bool
    symbol_graph_stale: bool
    symbol_graph_rebuild_in_progress: bool
    symbol_graph_failed_files: int
    languages: list[LanguageCount]
    skipped: dict[str, int]
    last_indexed: str
    files_parsed: int
    watcher_pending_files: int
    reindex_in_progress: bool
    embed_model: str
    embedder_ready: bool
    vectors_done: int
    vectors_total: int
    vectors_computed: int
    model_progress: str | None
    model_error: str | None
    indexing_error: str | None
    warnings: list[str]
    semantic_weight: float = round(meaning_share(Kind.PROSE), 2)
    bm25_weight: float = round(1 - meaning_share(Kind.PROSE), 2)
    strategy_rationale: str = _RATIONALE
    # Each signal's weight now, by the kind of query.
    ranking_weights: dict[str, dict[str, float]] = {}
    recommended_embed_model: str

    artifact_cache: dict[str, float] | None = None
    remote_workers: int = 0
    tool_style: str = ""
    notes_count: int = 0
    memory_vectors_owed: int = 0
    memory_model_error: str | None = None
    episodes_count: int = 0
    arcs_pending_distill: int = 0
    stale_task_count: int = 0
    stale_task_oldest_id: int | None = None
    proactive_enabled: bool = False
    hook_injection_counts: dict[str, int] = {}
    proactive_injection_counts: dict[str, int] = {}

    # Programs written for Vectr 1.12 read these. They describe parts that this product does not have.
    notes_embed_model_mismatch: str | None = None
    graph_first: bool = False
    watcher_last_batch_duration_ms: int = 0
    watcher_burst_mode: bool = False
    watcher_batch_running: bool = False
    total_purpose_chunks: int = 0
    purpose_backfill_pending_files: int = 0
    purpose_vectors_pending: bool = False


class SkippedFile(msgspec.Struct):
    path: str
    reason: str
    explanation: str


class SkippedFiles(msgspec.Struct):
    files: list[SkippedFile]


@cache
def product_version() -> str:
    from importlib.metadata import version

    return version("vectr-daemon")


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


def _full_disk(replica: "Replica") -> str | None:
    """Measured here, since no worker could write such a notice."""
    with contextlib.suppress(OSError):
        disk = shutil.disk_usage(replica.index.path)
        if disk.free < _LEAST_FREE_BYTES < disk.total:
            return f"The disk that holds {replica.index.path} is full. Indexing goes on once there is room."
    return None


def _index_status(call: Call) -> Status:
    replica = _replica_in_any_mode(call)
    with replica.catalog() as db:
        done = progress.read_progress(db)
        pending = progress.pending_files(db)
        notices = read_notices(db)
        files_parsed, vectors_computed, _moment = progress.run_counters(db)
        warnings = [notices[topic] for topic in _WARNINGS if topic in notices]
        warnings += [full_disk] if (full_disk := _full_disk(replica)) else []
        by_lines = progress.files_cut_by_lines(db)
        warnings += [f"{path} is indexed by lines: {why}." for path, why in by_lines[:_NAMED_FALLBACKS]]
        is_loaded = not done.vectors_total or (done.searchable and replica.holds_every_vector(db))
        is_owed = pending or done.vectors_done < done.vectors_total or backlog.shards_needing_a_base(db)
        has_vectors = replica.vectors is not None and replica.vectors.is_usable(db)
        return Status(
            workspace_root=str(replica.workspace.root),
            extra_roots=[str(root) for root in replica.workspace.roots[1:]],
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
            indexing_error=full_disk or notices.get(Topic.JOB_ERROR),
            warnings=warnings,
            ranking_weights={kind: WEIGHTS[kind, has_vectors] for kind in Kind},
        )


def _skipped(call: Call, _: NoArguments) -> SkippedFiles:
    with call.replica.catalog() as db:
        rows = progress.skipped_files(db)
    return SkippedFiles([SkippedFile(path, reason, EXPLANATIONS[Skip(reason)]) for path, reason in rows])


def _state(status: Status) -> str:
    if status.mode == "memory-only":
        return (
            "fully ready"
            if status.fully_ready
            else f"recalling by words ({status.model_error or 'vectors are to come'})"
        )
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


def _render(status: Status, _: Call) -> str:
    return "\n".join(["Vectr status", *(f"{label:<15} : {value}" for label, value in status_rows(status))])


HEALTH = Operation("health", "GET", "Whether the API is alive.", NoArguments, _health)
STATUS = Operation(
    "status",
    "GET",
    "How far the index has come, what it holds, and what it skipped.",
    NoArguments,
    _status,
    _render,
)
SKIPPED = Operation("skipped", "GET", "Each skipped file, with the reason.", NoArguments, _skipped)
