"""What status answers."""

import msgspec

from ...pipeline.search import Kind, meaning_share

_RATIONALE = (
    f"Meaning is {meaning_share(Kind.PROSE):.0%} of the weight for prose and {meaning_share(Kind.NAME):.0%} for a "
    "name. Until there are vectors, words, names and paths rank alone."
)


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

    missing_roots: list[str] = []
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
