"""Status, health and the skipped files, and bringing the index up to date."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import UNSET

from ...memory import lessons
from ...memory.delivery import DeliverySettings
from ...memory.recall import count_pending_vectors
from ...pipeline.errors import VectrError
from ...pipeline.index import Catalog, Replica, Topic
from ...pipeline.languages import language_named
from ...pipeline.search import WEIGHTS, QueryKind
from ...pipeline.wording import tool_or_command
from ...pipeline.workspace import Skip, Workspace
from ...workers import OUTDATED, is_outdated
from ..editors import guidance_style
from ..errors import ArgumentError, RefusedError
from ..renderers.sharing import problem_lines
from ..schemas.status import HealthReply, IndexArguments, IndexReply, LanguageCount, SkippedFile, SkippedFiles, Status
from ..service import Call
from ..version import product_version

# Calls of `index` that may wait at once. They must never take the last request threads.
MAX_INDEX_WAITERS = 8

_WARNING_TOPICS = (Topic.POLLING, Topic.IGNORE_RULES, Topic.QUEUE_ERROR, Topic.REPAIRED)
_NAMED_FALLBACKS = 10
_STALE_TASK_DAYS = 7
_MANY_STALE_TASKS = 3
# How long `index` waits while indexing is stalled. A full disk does not pass by itself, but a scan that finds no
# change still ends.
_FAILING_SECONDS = 15
_FULL_DISK_SECONDS = 2

_index_waiters = threading.Semaphore(MAX_INDEX_WAITERS)


@dataclass
class MemoryCounts:
    """What status and the start of a session say of memory."""

    notes: int = 0
    episodes: int = 0
    pending_arcs: int = 0
    stale_tasks: int = 0
    oldest_stale_task: int | None = None
    pending_vectors: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def stale_tasks_text(self) -> str:
        """A reminder to retire old tasks. Empty while there are few."""
        if self.stale_tasks < _MANY_STALE_TASKS:
            return ""
        return (
            f"{self.stale_tasks} tasks are older than {_STALE_TASK_DAYS} days (oldest: #{self.oldest_stale_task}). "
            f"{tool_or_command('vectr_done', 'vectr done')} closes one that is finished."
        )


def status(call: Call) -> Status:
    service = call.service
    counts = memory_counts(call)
    reply = _index_status(_replica_in_any_mode(call), call.mode)
    if service.mode == "memory-only":
        reply.searchable = reply.source_searchable = False
        reply.reindex_in_progress = False
        reply.symbol_graph_rebuild_in_progress = False
        reply.model_error = reply.memory_model_error or reply.model_error
        reply.embedder_ready = service.loader.loaded is not None
        reply.fully_ready = reply.embedder_ready and not counts.pending_vectors

    reply.artifact_cache = service.results.figures()
    reply.tool_style = guidance_style(call.workspace.root, call.mode)
    reply.notes_count = counts.notes
    reply.memory_vectors_owed = counts.pending_vectors
    reply.episodes_count = counts.episodes
    reply.arcs_pending_distill = counts.pending_arcs
    reply.stale_task_count = counts.stale_tasks
    reply.stale_task_oldest_id = counts.oldest_stale_task
    reply.proactive_enabled = call.mode != "search-only" and DeliverySettings.proactive()
    reply.hook_injection_counts = dict(service.usage.hook_injections)
    reply.proactive_injection_counts = dict(service.usage.proactive_injections)
    reply.warnings += counts.warnings
    if counts.stale_tasks_text:
        reply.warnings.append(counts.stale_tasks_text)
    return reply


def _index_status(replica: Replica, mode: str) -> Status:
    with replica.catalog() as catalog:
        progress = catalog.progress()
        pending = catalog.pending.count()
        notices = catalog.notices()
        counters = catalog.run_counters()
        fallbacks = catalog.files.fallbacks()
        stalls = replica.health.stalls(catalog)

        warnings = replica.health.faults(catalog)
        if is_outdated(replica.workspace.state, is_polled=True):
            warnings.append(OUTDATED)
        warnings += [notices[topic] for topic in _WARNING_TOPICS if topic in notices]
        warnings += [f"{path} is indexed by lines: {why}." for path, why in fallbacks[:_NAMED_FALLBACKS]]

        is_loaded = not progress.vectors_total or (progress.searchable and replica.has_copied_vectors(catalog))
        has_pending_work = (
            pending or progress.vectors_done < progress.vectors_total or catalog.vectors.shards_needing_a_base()
        )
        has_vectors = replica.loader.is_ready and progress.vectors_done > 0
        return Status(
            workspace_root=str(replica.workspace.root),
            extra_roots=[str(root) for root in replica.workspace.roots[1:]],
            missing_roots=[str(root) for root in replica.health.missing_roots()],
            mode=mode,
            version_stamp=product_version(),
            searchable=progress.searchable,
            source_searchable=progress.scanned and not catalog.pending.has_source_backlog(),
            fully_ready=progress.searchable and is_loaded and not has_pending_work,
            indexed_files=progress.files,
            total_chunks=progress.chunks,
            symbol_count=progress.symbols,
            languages=[_language_count(*row) for row in catalog.language_counts()],
            skipped=catalog.skip_counts(),
            last_indexed=_last_indexed(catalog),
            files_parsed=counters.files_parsed,
            symbol_graph_complete=progress.searchable,
            symbol_graph_stale=pending > 0,
            symbol_graph_rebuild_in_progress=not progress.searchable,
            symbol_graph_failed_files=len(fallbacks),
            references_pending=catalog.graph.count_without_references(),
            watcher_pending_files=pending,
            reindex_in_progress=not progress.searchable,
            embed_model=replica.index.model.name,
            recommended_embed_model=replica.index.model.name,
            embedder_ready=replica.loader.is_ready,
            vectors_done=progress.vectors_done,
            vectors_total=progress.vectors_total,
            vectors_computed=counters.vectors_computed,
            model_progress=notices.get(Topic.MODEL_PROGRESS),
            model_error=notices.get(Topic.MODEL_ERROR),
            memory_model_error=notices.get(Topic.MEMORY_MODEL_ERROR),
            remote_workers=int(notices.get(Topic.REMOTE_WORKERS, 0)),
            indexing_error=stalls[0] if stalls else None,
            warnings=warnings,
            ranking_weights={kind: WEIGHTS[kind, has_vectors] for kind in QueryKind},
        )


def _language_count(name: str, files: int, chunks: int) -> LanguageCount:
    language = language_named(name)
    return LanguageCount(name, files, chunks, symbols=language is not None and language.is_parsed)


def _last_indexed(catalog: Catalog) -> str:
    at = catalog.run_counters().last_indexed
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)) if at else "never"


def _replica_in_any_mode(call: Call) -> Replica:
    """A daemon has a catalog even with --memory-only, since its workers post their notices there."""
    return call.service.replica or call.replica


def memory_counts(call: Call) -> MemoryCounts:
    """Count what the repository's memory holds. If it cannot be read, the reason is a warning."""
    try:
        return _count_memory(call) if call.has_memory else MemoryCounts()
    except VectrError as error:
        return MemoryCounts(warnings=[str(error)])


def _count_memory(call: Call) -> MemoryCounts:
    model = call.service.loader.loaded
    notes = call.notes.counts(_STALE_TASK_DAYS)
    with call.memory.store.reading() as stored:
        episodes, pending_arcs = lessons.lesson_counts(stored)
        pending_vectors = count_pending_vectors(stored.db, model.fingerprint) if model else 0

    warnings = problem_lines(call.notes.problems())
    if call.service.mirror_warning:
        warnings.append(call.service.mirror_warning)
    if notes.flagged:
        noun = "note" if len(notes.flagged) == 1 else "notes"
        ids = ", ".join(f"#{note_id}" for note_id in notes.flagged)
        warnings.append(
            f"An agent has flagged the user's own {noun} {ids}, for the user to decide: "
            "`vectr recall --id N` says why, and `vectr reinstate N` keeps it."
        )
    return MemoryCounts(
        notes=notes.notes,
        episodes=episodes,
        pending_arcs=pending_arcs,
        stale_tasks=notes.stale_tasks,
        oldest_stale_task=notes.oldest_stale_task,
        pending_vectors=pending_vectors,
        warnings=warnings,
    )


def health(call: Call) -> HealthReply:
    replica = _replica_in_any_mode(call)
    with replica.catalog() as catalog:
        return HealthReply("ok", embed_model=replica.index.model.name, last_indexed=_last_indexed(catalog))


def skipped(replica: Replica) -> SkippedFiles:
    with replica.catalog() as catalog:
        files = catalog.files.skipped()
    return SkippedFiles([SkippedFile(path, reason, Skip(reason).explanation) for path, reason in files])


def index(arguments: IndexArguments, replica: Replica, audit: Callable[..., None]) -> IndexReply:
    """Ask for a scan. This is the one operation that waits for the indexers."""
    only_file = _named_file(replica.workspace, arguments.path)
    audit("index", path=arguments.path, force=arguments.force)
    if not _index_waiters.acquire(blocking=False):
        raise RefusedError(429, "busy", f"{MAX_INDEX_WAITERS} calls are already waiting for the index.")
    try:
        with replica.index.open_catalog() as catalog:
            catalog.pending.request_scan()
            if arguments.force:
                catalog.pending.request_reparse(only_file)
        return _reply_once_published(replica, arguments.wait)
    finally:
        _index_waiters.release()


def _named_file(workspace: Workspace, path: str) -> str | None:
    """The index path of the file that was named. None for a folder."""
    if "\0" in path:
        raise ArgumentError("path", "is not a valid path")
    absolute = os.path.realpath(path if os.path.isabs(path) else workspace.absolute(path))
    index_path = workspace.index_path(absolute)
    if index_path is None:
        raise ArgumentError("path", "is outside the workspace")
    return index_path if os.path.isfile(absolute) else None


def _reply_once_published(replica: Replica, wait: bool) -> IndexReply:
    """Wait until no file is pending, however long that takes, unless indexing stalls."""
    last_healthy = time.monotonic()
    while True:
        with replica.catalog() as catalog:
            progress = catalog.progress()
            if not wait or (progress.scanned and not catalog.pending.has_files()):
                notice = " ".join(replica.health.faults(catalog))
                return IndexReply(indexed_files=progress.files, total_chunks=progress.chunks, notice=notice or UNSET)
            stalls = replica.health.stalls(catalog)
        stalled_seconds = time.monotonic() - last_healthy
        if not stalls:
            last_healthy = time.monotonic()
        elif stalled_seconds > _FULL_DISK_SECONDS and (full_disk := replica.health.full_disk()):
            raise RefusedError(503, "disk_full", full_disk)
        elif stalled_seconds > _FAILING_SECONDS:
            if is_outdated(replica.workspace.state):
                raise RefusedError(503, "restart_needed", OUTDATED)
            raise RefusedError(503, "index_failed", " ".join(stalls))
        time.sleep(0.05)
