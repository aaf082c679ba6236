"""What the knowledge base holds, and how it is set up."""

from typing import TYPE_CHECKING

import msgspec

from ....memory.recall import vectors_are_allowed
from ....pipeline.workspace import counted
from ...service import Call
from ...version import product_version
from ..operation import NoArguments
from .common import documents, facts, readable_folders, tool, within_budget

if TYPE_CHECKING:
    from ....memory.knowledge import Shelf

_LIST_BUDGET = 8_000


class Storage(msgspec.Struct):
    path: str
    encrypted: bool
    # Both are None while there is no model.
    embed_model: str | None
    dimension: int | None


class Contents(msgspec.Struct):
    count: int
    vectors_owed: int
    # Chunks by source, or facts by category.
    groups: dict[str, int]


class Stats(msgspec.Struct):
    contents: Contents
    storage: Storage


class KnowledgeStatus(msgspec.Struct):
    version: str
    storage: Storage
    chunk_size: int
    chunk_overlap: int
    readable_folders: list[str]
    knowledge: Contents
    memory: Contents


def _storage(shelf: "Shelf") -> Storage:
    store, meaning = shelf.memory.store, shelf.memory.loader()
    with store.reading() as stored:
        is_encrypted = stored.seal.key_check is not None
    model = (meaning.model.name, len(meaning.document_centre)) if meaning else (None, None)
    return Storage(str(store.path), is_encrypted, *model)


def _contents(shelf: "Shelf") -> Contents:
    sizes = shelf.sizes()
    return Contents(sum(sizes.values()), shelf.vectors_owed(), sizes)


def _stats(shelf: "Shelf") -> Stats:
    return Stats(_contents(shelf), _storage(shelf))


def _status(call: Call, _: NoArguments) -> KnowledgeStatus:
    from ....memory.knowledge import chosen_sizes

    shelf, folders = documents(call), list(map(str, readable_folders(call)))
    contents = _contents(shelf), _contents(facts(call))
    return KnowledgeStatus(product_version(), _storage(shelf), *chosen_sizes(), folders, *contents)


def _storage_lines(storage: Storage) -> list[str]:
    model = "not ready, so words answer alone" if vectors_are_allowed() else "off, so words answer alone"
    if storage.embed_model:
        model = f"{storage.embed_model}, {storage.dimension} dimensions"
    return [f"Model: {model}", f"Store: {storage.path} ({'encrypted' if storage.encrypted else 'not encrypted'})"]


def _contents_lines(contents: Contents, call: Call, noun: str, grouping: str) -> list[str]:
    owed = f", {contents.vectors_owed:,} still without a vector" * bool(contents.vectors_owed)
    listed = [f"  {name}: {count:,}" for name, count in contents.groups.items()]
    head = f"{counted(contents.count, noun)}{owed}" + f". By {grouping}:" * bool(listed)
    return [head, *within_budget(call, listed, "stats", _LIST_BUDGET)]


def _render_stats(stats: Stats, call: Call, noun: str, grouping: str) -> str:
    return "\n".join([*_contents_lines(stats.contents, call, noun, grouping), *_storage_lines(stats.storage)])


def _render_status(status: KnowledgeStatus, call: Call) -> str:
    lines = [
        f"Vectr {status.version}",
        *_storage_lines(status.storage),
        f"Chunks: up to {status.chunk_size:,} characters, overlapping by up to {status.chunk_overlap:,}",
        *[f"Readable folders: {', '.join(status.readable_folders) or 'none'}"] * (call.surface != "cli"),
        *_contents_lines(status.knowledge, call, "chunk", "source"),
        *_contents_lines(status.memory, call, "fact", "category"),
    ]
    return "\n".join(lines)


KNOWLEDGE_STATS = tool(
    "knowledge_stats",
    description="The knowledge base's sources, their chunks, and how many vectors are still owed.",
    arguments=NoArguments,
    run=lambda call, _: _stats(documents(call)),
    render=lambda stats, call: _render_stats(stats, call, "chunk", "source"),
)
FACT_STATS = tool(
    "memory_stats",
    description="How many facts there are, by category.",
    arguments=NoArguments,
    run=lambda call, _: _stats(facts(call)),
    render=lambda stats, call: _render_stats(stats, call, "fact", "category"),
)
STATUS = tool(
    "zvec_status",
    description="The knowledge base's settings and model, with the counts of its chunks and facts.",
    arguments=NoArguments,
    run=_status,
    render=_render_status,
)
