"""The knowledge tools' replies as text."""

from collections import defaultdict

from ...memory.recall import vectors_are_allowed
from ...pipeline.budget import Budget
from ...pipeline.text import counted
from ..schemas.knowledge import (
    ContentCounts,
    DeletedFacts,
    DeletedSources,
    FactReply,
    FactsReply,
    IngestReply,
    KnowledgeStatus,
    PassagesReply,
    StatsReply,
    StorageInfo,
)
from ..wire import REPLY_CHARS

# The rest of a reply is for the lines around its list.
_RESULTS_CHARS = REPLY_CHARS - 2_000
_GROUPS_CHARS = 6_000
_NAMED_SKIPS = 5


def knowledge_ingest(reply: IngestReply) -> str:
    counts = counted(reply.added + reply.kept, "chunk")
    if reply.files is not None:
        counts = f"{counted(reply.files, 'file')}, {counts}"
    if reply.kept or reply.removed:
        counts += f" ({reply.added:,} new, {reply.kept:,} unchanged, {reply.removed:,} removed)"
    lines = [f"Ingested {reply.source}: {counts}."]

    by_reason = defaultdict(list)
    for name, reason in reply.skipped.items():
        by_reason[reason].append(name[-200:])
    for reason, names in list(by_reason.items())[:20]:
        more = f" and {len(names) - _NAMED_SKIPS:,} more" if len(names) > _NAMED_SKIPS else ""
        lines.append(f"Skipped ({reason}): {', '.join(names[:_NAMED_SKIPS])}{more}")
    if reply.files_left:
        lines.append(f"Time ran out with {counted(reply.files_left, 'file')} left. The same call goes on from there.")
    return "\n".join([*lines, *_vector_notices(reply.vectors_owed, "chunk")])


knowledge_ingest_file = knowledge_ingest


def knowledge_search(reply: PassagesReply, surface: str) -> str:
    passages = []
    for rank, hit in enumerate(reply.results, 1):
        lines = [f"[{rank}] {hit.source}, {hit.position} (chunk {hit.chunk} of {hit.chunks}, score {hit.score:.2f})"]
        if hit.heading:
            lines.append(f"Section: {hit.heading}")
        passages.append("\n".join([*lines, hit.text]))
    shown = _fit(passages, _RESULTS_CHARS, surface, "search") or ["Nothing in the knowledge base matches."]
    return "\n\n".join([*shown, *_vector_notices(reply.vectors_owed, "chunk", reply.by_words_alone)])


def knowledge_delete_source(reply: DeletedSources) -> str:
    what = reply.sources[0] if len(reply.sources) == 1 else counted(len(reply.sources), "source")
    return f"Deleted {counted(reply.chunks, 'chunk')} of {what}."


def knowledge_stats(reply: StatsReply, surface: str) -> str:
    return "\n".join([*_contents_lines(reply.contents, "chunk", "source", surface), *_storage_lines(reply.storage)])


def memory_remember(reply: FactReply) -> str:
    verb = "Remembered" if reply.is_new else "Already remembered"
    saved = f"{verb} as {reply.memory_id}, in {reply.category}."
    return "\n".join([saved, *_vector_notices(reply.vectors_owed, "fact")])


def memory_recall(reply: FactsReply, surface: str) -> str:
    facts = [
        f"[{fact.memory_id}] {fact.category}, {fact.created} (score {fact.score:.2f})\n{fact.text}"
        for fact in reply.results
    ]
    shown = _fit(facts, _RESULTS_CHARS, surface, "recall") or ["No fact matches."]
    return "\n\n".join([*shown, *_vector_notices(reply.vectors_owed, "fact", reply.by_words_alone)])


def memory_forget(reply: DeletedFacts) -> str:
    return f"Forgot {counted(reply.facts, 'fact')}."


memory_forget_category = memory_forget


def memory_stats(reply: StatsReply, surface: str) -> str:
    return "\n".join([*_contents_lines(reply.contents, "fact", "category", surface), *_storage_lines(reply.storage)])


def knowledge_status(reply: KnowledgeStatus, surface: str) -> str:
    lines = [
        f"Vectr {reply.version}",
        *_storage_lines(reply.storage),
        f"Chunks: up to {reply.chunk_size:,} characters, overlapping by up to {reply.chunk_overlap:,}",
    ]
    if surface != "cli":  # The user's own commands may read any folder.
        lines.append(f"Readable folders: {', '.join(reply.readable_folders) or 'none'}")
    lines += _contents_lines(reply.knowledge, "chunk", "source", surface)
    lines += _contents_lines(reply.memory, "fact", "category", surface)
    return "\n".join(lines)


def _vector_notices(pending: int, noun: str, is_lexical_only: bool = False) -> list[str]:
    if pending:
        return [f"Vectors are pending for {counted(pending, noun)}, found by words alone until then."]
    if is_lexical_only:
        return ["Only words were compared, since the model is not ready."]
    return []


def _contents_lines(contents: ContentCounts, noun: str, grouping: str, surface: str) -> list[str]:
    heading = counted(contents.count, noun)
    if contents.vectors_owed:
        heading += f", {contents.vectors_owed:,} still without a vector"
    if contents.groups:
        heading += f". By {grouping}:"
    groups = [f"  {name}: {count:,}" for name, count in contents.groups.items()]
    return [heading, *_fit(groups, _GROUPS_CHARS, surface, "stats")]


def _storage_lines(storage: StorageInfo) -> list[str]:
    if storage.embed_model:
        model = f"{storage.embed_model}, {storage.dimension} dimensions"
    elif vectors_are_allowed():
        model = "not ready, so words answer alone"
    else:
        model = "off, so words answer alone"
    return [f"Model: {model}", f"Store: {storage.path} ({'encrypted' if storage.encrypted else 'not encrypted'})"]


def _fit(parts: list[str], max_chars: int, surface: str, command: str) -> list[str]:
    """The first parts that fit, and the command that gives the rest. The user's own commands print everything."""
    if surface == "cli":
        return parts
    kept = Budget(max_chars).take(parts, separator=2)
    if rest := len(parts) - len(kept):
        kept.append(f"{rest:,} more did not fit. `vectr knowledge {command}` has all.")
    return kept
