"""The state of the daemon and its index, and bringing the index up to date."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from ...pipeline.search import QueryKind, semantic_share
from ..legacy import LegacyStatus
from ..operation import PATH, McpTool, NoArguments, Operation

_PROSE_SHARE = semantic_share(QueryKind.PROSE)
_NAME_SHARE = semantic_share(QueryKind.NAME)
_RATIONALE = (
    f"Meaning is {_PROSE_SHARE:.0%} of the weight for prose and {_NAME_SHARE:.0%} for a "
    "name. Until there are vectors, words, names and paths rank alone."
)


class LanguageCount(Struct):
    language: str
    files: int
    chunks: int
    symbols: bool


class Status(LegacyStatus):
    workspace_root: str
    extra_roots: list[str]
    mode: str
    version_stamp: str
    searchable: bool
    source_searchable: Annotated[bool, Meta(description="Only tests, docs and data may still be unread.")]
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
    semantic_weight: float = round(_PROSE_SHARE, 2)
    bm25_weight: float = round(1 - _PROSE_SHARE, 2)
    strategy_rationale: str = _RATIONALE
    # Each signal's weight now, by the kind of query.
    ranking_weights: dict[str, dict[str, float]] = {}

    missing_roots: list[str] = []
    # Files whose references are not stored yet. A question about one of them is slower meanwhile.
    references_pending: int = 0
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


STATUS = Operation(
    name="status",
    description="How far the index has come, what it holds, and what it skipped.",
    arguments=NoArguments,
    reply=Status,
    needs="daemon",
    route="GET /v1/status",
    tool=McpTool("vectr_status"),
)


class HealthReply(Struct):
    status: str
    embed_model: str
    last_indexed: str


HEALTH = Operation(
    name="health",
    description="Whether the API is alive.",
    arguments=NoArguments,
    reply=HealthReply,
    needs="daemon",
    route="GET /v1/health",
)


class SkippedFile(Struct):
    path: str
    reason: str
    explanation: str


class SkippedFiles(Struct):
    files: list[SkippedFile]


SKIPPED = Operation(
    name="skipped",
    description="Each skipped file, with the reason.",
    arguments=NoArguments,
    reply=SkippedFiles,
    needs="index",
    route="GET /v1/skipped",
)


class IndexArguments(Struct):
    path: Annotated[str, Meta(description="With `force`, the one file to parse again."), PATH] = "."
    force: Annotated[bool, Meta(description="Parse files again even if they have not changed.")] = False
    wait: Annotated[bool, Meta(description="Answer only once every file is searchable.")] = True


class IndexReply(Struct):
    indexed_files: int
    total_chunks: int
    # Only where something keeps the index from following the disk.
    notice: str | UnsetType = UNSET


INDEX = Operation(
    name="index",
    description="Scan the workspace now, and answer once it is searchable.",
    arguments=IndexArguments,
    reply=IndexReply,
    needs="index",
    route="POST /v1/index",
)
