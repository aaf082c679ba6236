"""The knowledge base: ingesting and searching documents, and keeping facts."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from ...memory.knowledge import ChunkSizes, Documents, Facts, FileAccess, Ingested, KnowledgeSettings
from ...memory.memory import Memory
from ...memory.secrets import refuse_secrets
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Workspace, refuse_if_too_wide
from ...workers import is_our_folder
from ..errors import ArgumentError
from ..schemas.knowledge import (
    DEFAULT_CATEGORY,
    CategoryArguments,
    ContentCounts,
    DeletedFacts,
    DeletedSources,
    FactArguments,
    FactIdArguments,
    FactReply,
    FactResult,
    FactSearchArguments,
    FactsReply,
    IngestFileArguments,
    IngestReply,
    IngestTextArguments,
    KnowledgeStatus,
    PassageArguments,
    PassageResult,
    PassagesReply,
    SourceArguments,
    StatsReply,
    StorageInfo,
)
from ..service import Audit, Call
from ..version import product_version

# Editors give up on a tool after a minute.
_FOLDER_SECONDS = 30


def knowledge_ingest(arguments: IngestTextArguments, call: Call, sizes: ChunkSizes | None = None) -> IngestReply:
    text = _not_blank("text", arguments.text)
    sizes = sizes or ChunkSizes.configured()
    return _ingest_reply(call, Documents(call.knowledge_memory).ingest_text(text, arguments.source.strip(), sizes))


def knowledge_ingest_file(
    arguments: IngestFileArguments,
    call: Call,
    sizes: ChunkSizes | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> IngestReply:
    """Ingest a file or a folder. The command passes sizes of its own, and shows the progress."""
    access = _file_access(call)
    sizes = sizes or ChunkSizes.configured()
    path = access.find(_not_blank("path", arguments.path))
    if not os.path.isdir(path):
        return _ingest_reply(call, Documents(call.knowledge_memory).ingest_file(path, access, sizes))
    try:
        refuse_if_too_wide([path])
    except VectrError:
        raise VectrError(f"{path} is or holds the home folder. Name the folders that have the documents.") from None
    seconds = math.inf if call.surface == "cli" else _FOLDER_SECONDS
    ingested = Documents(call.knowledge_memory).ingest_folder(path, access, sizes, seconds, on_progress)
    return _ingest_reply(call, ingested)


def _ingest_reply(call: Call, done: Ingested) -> IngestReply:
    call.audit("knowledge_ingest", files=done.files, added=done.added, kept=done.kept, removed=done.removed)
    return msgspec.convert(done, IngestReply, from_attributes=True)


def _file_access(call: Call) -> FileAccess:
    """The user's own commands may read anywhere, and a model only in the readable folders."""
    return FileAccess(None if call.surface == "cli" else _readable_folders(call.workspace))


def _readable_folders(workspace: Workspace) -> list[Path]:
    roots = [root for root in workspace.roots if not is_our_folder(root)]
    return [*roots, *KnowledgeSettings.allowed_folders()]


def knowledge_search(arguments: PassageArguments, knowledge_memory: Memory, audit: Audit) -> PassagesReply:
    documents = Documents(knowledge_memory)
    found = documents.search(_not_blank("query", arguments.query), arguments.topk)
    audit("knowledge_search", results=len(found.hits))
    return PassagesReply(
        results=msgspec.convert(found.hits, list[PassageResult], from_attributes=True),
        vectors_owed=documents.pending_vectors(),
        by_words_alone=found.is_lexical_only,
    )


def knowledge_delete_source(arguments: SourceArguments, knowledge_memory: Memory, call: Call) -> DeletedSources:
    typed = _not_blank("source", arguments.source)
    names = [typed, typed.strip(), *map(str, _file_access(call).candidates(typed))]
    sources, chunks = Documents(knowledge_memory).delete(names)
    if not sources:
        raise VectrError(f"There is no source {typed[:300]!r}. The knowledge base's stats list them.")
    call.audit("knowledge_delete", sources=len(sources), chunks=chunks)
    return DeletedSources(sources, chunks)


def memory_remember(arguments: FactArguments, call: Call) -> FactReply:
    text = _not_blank("text", arguments.text).strip()
    facts = Facts(call.knowledge_memory)
    if not arguments.allow_sensitive:
        refuse_secrets(text, override="--allow-sensitive" if call.surface == "cli" else "allow_sensitive")
    saved = facts.remember(text, _category(arguments.category) or DEFAULT_CATEGORY)
    call.audit("fact_remember", id=saved.id, new=saved.is_new)
    return FactReply(saved.id, saved.category, is_new=saved.is_new, vectors_owed=facts.pending_vectors())


def memory_recall(arguments: FactSearchArguments, knowledge_memory: Memory, audit: Audit) -> FactsReply:
    facts = Facts(knowledge_memory)
    found = facts.recall(_not_blank("query", arguments.query), arguments.topk, _category(arguments.category) or None)
    audit("fact_recall", results=len(found.hits))
    return FactsReply(
        results=msgspec.convert(found.hits, list[FactResult], from_attributes=True),
        vectors_owed=facts.pending_vectors(),
        by_words_alone=found.is_lexical_only,
    )


def memory_forget(arguments: FactIdArguments, knowledge_memory: Memory, audit: Audit) -> DeletedFacts:
    fact_id = _not_blank("memory_id", arguments.memory_id).strip(" []")
    if not Facts(knowledge_memory).forget(fact_id):
        raise VectrError(f"There is no fact {fact_id!r}. Recall shows each one's id.")
    audit("fact_forget", id=fact_id)
    return DeletedFacts(1)


def memory_forget_category(arguments: CategoryArguments, knowledge_memory: Memory, audit: Audit) -> DeletedFacts:
    category = _category(_not_blank("category", arguments.category))
    count = Facts(knowledge_memory).forget_category(category)
    if not count:
        raise VectrError(f"There is no category {category!r}. The stats list them.")
    audit("fact_forget", facts=count)
    return DeletedFacts(count)


def knowledge_stats(knowledge_memory: Memory) -> StatsReply:
    return StatsReply(_content_counts(Documents(knowledge_memory)), _storage_info(knowledge_memory))


def memory_stats(knowledge_memory: Memory) -> StatsReply:
    return StatsReply(_content_counts(Facts(knowledge_memory)), _storage_info(knowledge_memory))


def knowledge_status(knowledge_memory: Memory, workspace: Workspace) -> KnowledgeStatus:
    sizes = ChunkSizes.configured()
    return KnowledgeStatus(
        version=product_version(),
        knowledge=_content_counts(Documents(knowledge_memory)),
        memory=_content_counts(Facts(knowledge_memory)),
        storage=_storage_info(knowledge_memory),
        chunk_size=sizes.size,
        chunk_overlap=sizes.overlap,
        readable_folders=[str(folder) for folder in _readable_folders(workspace)],
    )


def _content_counts(contents: Documents | Facts) -> ContentCounts:
    groups = contents.counts()
    return ContentCounts(count=sum(groups.values()), vectors_owed=contents.pending_vectors(), groups=groups)


def _storage_info(memory: Memory) -> StorageInfo:
    embedder = memory.loader()
    with memory.store.reading() as stored:
        is_encrypted = stored.cipher.key_check is not None
    return StorageInfo(
        path=str(memory.store.path),
        encrypted=is_encrypted,
        embed_model=embedder.backend.name if embedder else None,
        dimension=len(embedder.document_centre) if embedder else None,
    )


def _not_blank(argument: str, text: str) -> str:
    if not text.replace("\ufeff", "").strip():
        raise ArgumentError(argument, "must not be empty")
    return text


def _category(typed: str) -> str:
    return " ".join(typed.lower().split())
