"""The `knowledge` toolset: documents and facts in the per-user store.

Compatibility with zvec-mcp is all here: the tools have the names and arguments that its users know.
"""

from typing import Annotated

from msgspec import Meta, Struct

from ...memory.knowledge import KnowledgeSettings
from ...pipeline.settings import whole_number
from ...pipeline.workspace import MAX_FILE_BYTES
from ..operation import CliCommand, Flag, McpTool, NoArguments, Operation, Positional

DEFAULT_CATEGORY = "general"

_Query = Annotated[str, Meta(description="A question, or words to look for.")]
_TopK = Annotated[int, Meta(ge=1, le=100, description="How many results.")]
_Category = Annotated[str, Meta(max_length=100, description="Such as preference, project, person or decision.")]
_QUERY_ARGUMENTS = {"query": Positional(), "topk": Flag(metavar="N", parse=whole_number(1, 100))}


class IngestTextArguments(Struct):
    text: Annotated[str, Meta(max_length=MAX_FILE_BYTES)]
    source: Annotated[str, Meta(max_length=500, description="A label that hits cite. Default: a new one.")] = ""


class IngestFileArguments(Struct):
    path: Annotated[str, Meta(max_length=4096, description="A file or a folder.")]


class IngestReply(Struct):
    # Chunks.
    added: int
    kept: int
    removed: int
    source: str
    # Of a folder: how many files were ingested, those skipped with the reason, and how many there was no time for.
    files: int | None
    skipped: dict[str, str]
    files_left: int
    vectors_owed: int


INGEST = Operation(
    name="knowledge_ingest",
    description="Add text to the user's knowledge base. It replaces whatever the same source held.",
    arguments=IngestTextArguments,
    reply=IngestReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("knowledge_ingest", toolset="knowledge"),
)

INGEST_FILE = Operation(
    name="knowledge_ingest_file",
    description="Add a text, Markdown, HTML or PDF file, or a folder of them, to the knowledge base, or refresh it. "
    "It must lie in the workspace or in a folder that the user has allowed.",
    arguments=IngestFileArguments,
    reply=IngestReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("knowledge_ingest_file", toolset="knowledge"),
    aliases={"file_path": "path"},
)


class PassageArguments(Struct):
    query: _Query
    topk: _TopK = 5


class PassageResult(Struct):
    source: str
    position: str
    # Its number within the source, from 1, and how many the source has.
    chunk: int
    chunks: int
    heading: str
    score: float
    text: str


class PassagesReply(Struct):
    results: list[PassageResult]
    vectors_owed: int
    by_words_alone: bool


SEARCH = Operation(
    name="knowledge_search",
    description="Find passages in ingested documents by meaning and by words. Each cites its source and position.",
    arguments=PassageArguments,
    reply=PassagesReply,
    needs="user_memory",
    tool=McpTool("knowledge_search", toolset="knowledge"),
    command=CliCommand("knowledge search", help="find passages in what was ingested", arguments=_QUERY_ARGUMENTS),
    aliases={"top_k": "topk"},
)


class SourceArguments(Struct):
    source: Annotated[str, Meta(max_length=4096, description="A label, or the path of a file or folder.")]


class DeletedSources(Struct):
    sources: list[str]
    chunks: int


DELETE_SOURCE = Operation(
    name="knowledge_delete_source",
    description="Erase every chunk of one source from the knowledge base. No file is touched.",
    arguments=SourceArguments,
    reply=DeletedSources,
    needs="user_memory",
    effect="destroys",
    tool=McpTool("knowledge_delete_source", toolset="knowledge"),
    command=CliCommand("knowledge delete", help="erase a source's chunks", arguments={"source": Positional()}),
)


class StorageInfo(Struct):
    path: str
    encrypted: bool
    # Both are None while there is no model.
    embed_model: str | None
    dimension: int | None


class ContentCounts(Struct):
    count: int
    vectors_owed: int
    # Chunks by source, or facts by category.
    groups: dict[str, int]


class StatsReply(Struct):
    contents: ContentCounts
    storage: StorageInfo


KNOWLEDGE_STATS = Operation(
    name="knowledge_stats",
    description="The knowledge base's sources, their chunks, and how many vectors are pending.",
    arguments=NoArguments,
    reply=StatsReply,
    needs="user_memory",
    tool=McpTool("knowledge_stats", toolset="knowledge"),
)


class FactArguments(Struct):
    text: Annotated[str, Meta(max_length=KnowledgeSettings.MAX_TEXT_CHARS)]
    category: _Category = DEFAULT_CATEGORY
    allow_sensitive: Annotated[bool, Meta(description="Save it even though it looks like a secret.")] = False


class FactReply(Struct):
    memory_id: str
    category: str
    is_new: bool
    vectors_owed: int


REMEMBER = Operation(
    name="memory_remember",
    description="Keep a fact, preference or observation for every later conversation. The same text is kept once.",
    arguments=FactArguments,
    reply=FactReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("memory_remember", toolset="knowledge"),
    command=CliCommand(
        "knowledge remember",
        help="keep a fact",
        arguments={"text": Positional(help="the fact"), "category": Flag(help="its category")},
    ),
)


class FactSearchArguments(Struct):
    query: _Query
    topk: _TopK = 5
    category: Annotated[str, Meta(max_length=100, description="Only facts in this category.")] = ""


class FactResult(Struct):
    memory_id: str
    category: str
    created: str
    score: float
    text: str


class FactsReply(Struct):
    results: list[FactResult]
    vectors_owed: int
    by_words_alone: bool


RECALL = Operation(
    name="memory_recall",
    description="Find facts that memory_remember kept, by meaning and by words.",
    arguments=FactSearchArguments,
    reply=FactsReply,
    needs="user_memory",
    tool=McpTool("memory_recall", toolset="knowledge"),
    command=CliCommand("knowledge recall", help="find facts", arguments=_QUERY_ARGUMENTS),
    aliases={"top_k": "topk"},
)


class FactIdArguments(Struct):
    memory_id: Annotated[str, Meta(max_length=100, description="As memory_recall shows it.")]


class CategoryArguments(Struct):
    category: _Category


class DeletedFacts(Struct):
    facts: int


FORGET = Operation(
    name="memory_forget",
    description="Erase one fact.",
    arguments=FactIdArguments,
    reply=DeletedFacts,
    needs="user_memory",
    effect="destroys",
    tool=McpTool("memory_forget", toolset="knowledge"),
)

FORGET_CATEGORY = Operation(
    name="memory_forget_category",
    description="Erase every fact in a category.",
    arguments=CategoryArguments,
    reply=DeletedFacts,
    needs="user_memory",
    effect="destroys",
    tool=McpTool("memory_forget_category", toolset="knowledge"),
)

FACT_STATS = Operation(
    name="memory_stats",
    description="How many facts there are, by category.",
    arguments=NoArguments,
    reply=StatsReply,
    needs="user_memory",
    tool=McpTool("memory_stats", toolset="knowledge"),
)


class KnowledgeStatus(Struct):
    version: str
    storage: StorageInfo
    chunk_size: int
    chunk_overlap: int
    readable_folders: list[str]
    knowledge: ContentCounts
    memory: ContentCounts


STATUS = Operation(
    name="knowledge_status",
    description="The knowledge base's settings and model, with the counts of its chunks and facts.",
    arguments=NoArguments,
    reply=KnowledgeStatus,
    needs="user_memory",
    tool=McpTool("zvec_status", toolset="knowledge"),
    command=CliCommand("knowledge stats", help="show the sources, the categories, the model and the settings"),
)
