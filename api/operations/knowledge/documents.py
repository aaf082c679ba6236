"""Ingesting, searching and deleting documents."""

import math
import os
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ....pipeline.errors import VectrError
from ....pipeline.workspace import MAX_FILE_BYTES, counted, refuse_if_too_wide
from ...service import Call
from .common import Query, TopK, documents, filled, owed_lines, readable_folders, search_notices, tool, within_budget

if TYPE_CHECKING:
    from ....memory.knowledge import Ingested, Reach, Report, Sizes

# Editors give up on a tool after a minute.
_FOLDER_SECONDS = 30
_NAMED_SKIPS = 5


class IngestArguments(msgspec.Struct):
    text: Annotated[str, Meta(max_length=MAX_FILE_BYTES)]
    source: Annotated[str, Meta(max_length=500, description="A label that hits cite. Default: a new one.")] = ""


class FileArguments(msgspec.Struct):
    path: Annotated[str, Meta(max_length=4096, description="A file or a folder.")]


class SearchArguments(msgspec.Struct):
    query: Query
    topk: TopK = 5


class SourceArguments(msgspec.Struct):
    source: Annotated[str, Meta(max_length=4096, description="A label, or the path of a file or folder.")]


class Passage(msgspec.Struct):
    source: str
    position: str
    # Its number within the source, from 1, and how many the source has.
    chunk: int
    chunks: int
    heading: str
    score: float
    text: str


class Passages(msgspec.Struct):
    results: list[Passage]
    vectors_owed: int
    by_words_alone: bool


class Deleted(msgspec.Struct):
    sources: list[str]
    chunks: int


def _reach(call: Call) -> "Reach":
    from ....memory.knowledge import Reach

    return Reach(None if call.surface == "cli" else readable_folders(call))


def ingest_text(call: Call, given: IngestArguments, sizes: "Sizes | None" = None) -> "Ingested":
    from ....memory.knowledge import Ingester, chosen_sizes

    text, sizes = filled("text", given.text), sizes or chosen_sizes()
    return _audited(call, Ingester(documents(call), sizes).text(text, given.source.strip()))


def ingest_path(
    call: Call, given: FileArguments, sizes: "Sizes | None" = None, report: "Report" = lambda done, total: None
) -> "Ingested":
    from ....memory.knowledge import Ingester, chosen_sizes

    reach, sizes = _reach(call), sizes or chosen_sizes()
    path = reach.find(filled("path", given.path))
    if not os.path.isdir(path):
        return _audited(call, Ingester(documents(call), sizes).file(path, reach))
    try:
        refuse_if_too_wide([path])
    except VectrError:
        raise VectrError(f"{path} is or holds the home folder. Name the folders that have the documents.") from None
    seconds = math.inf if call.surface == "cli" else _FOLDER_SECONDS
    return _audited(call, Ingester(documents(call), sizes).folder(path, reach, seconds, report))


def _audited(call: Call, done: "Ingested") -> "Ingested":
    call.audit("knowledge_ingest", files=done.files, added=done.added, kept=done.kept, removed=done.removed)
    return done


def _render_ingested(done: "Ingested", _: Call) -> str:
    files = "" if done.files is None else f"{counted(done.files, 'file')}, "
    again = f" ({done.added:,} new, {done.kept:,} unchanged, {done.removed:,} removed)" * bool(done.kept + done.removed)
    lines = [f"Ingested {done.source}: {files}{counted(done.added + done.kept, 'chunk')}{again}."]
    by_reason = defaultdict(list)
    for name, reason in done.skipped.items():
        by_reason[reason].append(name[-200:])
    for reason, names in list(by_reason.items())[:20]:
        more = f" and {len(names) - _NAMED_SKIPS:,} more" * (len(names) > _NAMED_SKIPS)
        lines.append(f"Skipped ({reason}): {', '.join(names[:_NAMED_SKIPS])}{more}")
    if done.files_left:
        lines.append(f"Time ran out with {counted(done.files_left, 'file')} left. The same call goes on from there.")
    return "\n".join([*lines, *owed_lines(done.vectors_owed, "chunk")])


def _search(call: Call, given: SearchArguments) -> Passages:
    from ....memory.knowledge import Origin, Place

    shelf, results = documents(call), []
    query = shelf.query(filled("query", given.query))
    for chunk, source, score in shelf.search(query, given.topk):
        place, count = msgspec.convert(chunk.details, Place), msgspec.convert(source.details, Origin).chunks
        results.append(
            Passage(source.text, place.position, place.number, count, chunk.heading, round(score, 3), chunk.text)
        )
    call.audit("knowledge_search", results=len(results))
    return Passages(results, shelf.vectors_owed(), query.vector is None)


def _render_passages(found: Passages, call: Call) -> str:
    parts = [
        f"[{rank}] {hit.source}, {hit.position} (chunk {hit.chunk} of {hit.chunks}, score {hit.score:.2f})\n"
        + f"Section: {hit.heading}\n" * bool(hit.heading)
        + hit.text
        for rank, hit in enumerate(found.results, 1)
    ]
    shown = within_budget(call, parts, "search") or ["Nothing in the knowledge base matches."]
    return "\n\n".join([*shown, *search_notices(found.by_words_alone, found.vectors_owed, "chunk")])


def _delete(call: Call, given: SourceArguments) -> Deleted:
    from ....memory.knowledge import Changes, Document

    shelf, typed, changes = documents(call), filled("source", given.source), Changes()
    sources = shelf.sources_meant([typed, typed.strip(), *map(str, _reach(call).meanings(typed))])
    if not sources:
        raise VectrError(f"There is no source {typed[:300]!r}. The knowledge base's stats list them.")
    shelf.replace([Document(source, []) for source in sources], changes)
    call.audit("knowledge_delete", sources=len(sources), chunks=changes.removed)
    return Deleted(sources, changes.removed)


def _render_deleted(done: Deleted, _: Call) -> str:
    what = done.sources[0] if len(done.sources) == 1 else counted(len(done.sources), "source")
    return f"Deleted {counted(done.chunks, 'chunk')} of {what}."


INGEST = tool(
    "knowledge_ingest",
    description="Add text to the user's knowledge base. It replaces whatever the same source held.",
    arguments=IngestArguments,
    run=ingest_text,
    render=_render_ingested,
    effect="adds",
)
INGEST_FILE = tool(
    "knowledge_ingest_file",
    description="Add a text, Markdown, HTML or PDF file, or a folder of them, to the knowledge base, or refresh it. "
    "It must lie in the workspace or in a folder that the user has allowed.",
    arguments=FileArguments,
    run=ingest_path,
    render=_render_ingested,
    aliases={"file_path": "path"},
    effect="adds",
)
SEARCH = tool(
    "knowledge_search",
    description="Find passages in ingested documents by meaning and by words. Each cites its source and position.",
    arguments=SearchArguments,
    run=_search,
    render=_render_passages,
    aliases={"top_k": "topk"},
)
DELETE_SOURCE = tool(
    "knowledge_delete_source",
    description="Erase every chunk of one source from the knowledge base. No file is touched.",
    arguments=SourceArguments,
    run=_delete,
    render=_render_deleted,
    effect="destroys",
)
