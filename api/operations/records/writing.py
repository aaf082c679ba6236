"""Saving and changing records."""

import uuid
from typing import Annotated, Any, Literal

from msgspec import Meta

from ....memory.records import (
    LONGEST_TEXT,
    ArgumentError,
    Metadata,
    NotFoundError,
    Saved,
    checked_metadata,
    checked_text,
    content_hash,
    parse_id,
    refuse_bad_key,
    refuse_sensitive,
    save,
)
from .common import (
    Ids,
    InCollection,
    JsonObject,
    Reply,
    Request,
    as_data,
    brief_text,
    ids_of,
    operation,
    some_ids,
    split_commas,
)

_LONGEST_CHUNKED = 2_000_000
_CAUTION = "Similar is not the same: check numbers, versions and negations. Nothing was merged."
_UNCHECKED = "on_similar could not be applied to every record, since vectors are missing."
_INLINE_SECONDS = 1


class Writing(InCollection, kw_only=True):
    allow_sensitive: Annotated[bool, Meta(description="accept text that looks like a secret")] = False


class Saving(Writing, kw_only=True):
    metadata: JsonObject = None
    project: str = ""
    type: str = ""
    tags: list[str] = []
    source: str = ""
    supersedes: Annotated[list[str], Meta(description="ids of the records that this replaces")] = []
    allow_duplicate: Annotated[bool, Meta(description="add it even if the same text is there")] = False
    on_similar: Annotated[Literal["warn", "skip", "error"], Meta(description="if a near duplicate exists")] = "warn"


class SaveOne(Saving, kw_only=True):
    text: str


class SaveMany(Saving, kw_only=True):
    texts: Annotated[list[str], Meta(min_length=1, max_length=10_000)]


class SaveChunked(SaveOne, kw_only=True):
    chunk_size: Annotated[int, Meta(ge=20, le=LONGEST_TEXT, description="in characters")] = 1_500
    overlap: Annotated[int, Meta(ge=0, description="in characters")] = 100


class Update(Writing, kw_only=True):
    point_id: str
    text: str | None = None
    metadata: JsonObject = None
    merge_metadata: Annotated[bool, Meta(description="merge it, instead of replacing the metadata")] = False


class Patch(Writing, kw_only=True):
    point_id: str
    set: JsonObject = None
    unset: Annotated[list[str], Meta(description="keys to remove")] = []


class Several(InCollection, kw_only=True):
    ids: Ids


class One(InCollection, kw_only=True):
    point_id: str


def _metadata(request: Request, given: Saving, texts: list[str]) -> Metadata:
    named = {"project": given.project, "type": given.type, "source": given.source, "tags": split_commas(given.tags)}
    metadata = request.json_object("metadata", given.metadata, checked_metadata) or {}
    metadata = checked_metadata(metadata | {key: value for key, value in named.items() if value})
    if not given.allow_sensitive:
        refuse_sensitive(texts, metadata)
    return metadata


def _saved(request: Request, given: Saving, texts: list[tuple[str, Metadata]], lead: str = "") -> Reply:
    outdated = ids_of(given.supersedes)
    outcomes = save(request.records, texts, outdated, given.allow_duplicate, given.on_similar)
    request.audit("save", records=len(outcomes))
    lines = [*filter(None, [lead]), *(line for each in outcomes for line in _saved_lines(each, request.records.name))]
    lines += [f"superseded {each}" for each in outdated if outcomes[0].outcome != "skipped"]
    data = [
        {"id": each.id, "outcome": each.outcome, "similar": [one.record.key for one in each.similar]}
        for each in outcomes
    ]
    if given.on_similar != "warn" and any(each.outcome == "saved" and not each.was_compared for each in outcomes):
        request.warnings.append(f"Warning: {_UNCHECKED}")
    return request.reply(lines, data, _CAUTION * any(each.similar for each in outcomes))


def _saved_lines(saved: Saved, collection: str) -> list[str]:
    said = "skipped, as too like" if saved.outcome == "skipped" else saved.outcome
    similar = [f"similar {each.record.key} {each.cosine:.3f} {brief_text(each.record)}" for each in saved.similar]
    return [f"{said} {saved.id} in {collection}", *similar]


def _save_many(request: Request, given: Any) -> Reply:
    texts = list(map(checked_text, given.texts if isinstance(given, SaveMany) else [given.text]))
    metadata = _metadata(request, given, texts)
    return _saved(request, given, [(text, metadata) for text in texts])


def _save_superseding(request: Request, given: SaveOne) -> Reply:
    if not given.supersedes:
        raise ArgumentError("supersedes must name the records that this replaces")
    return _save_many(request, given)


def _save_chunked(request: Request, given: SaveChunked) -> Reply:
    from ....memory.knowledge import Sizes, spans_of

    text = checked_text(given.text, _LONGEST_CHUNKED)
    metadata, group = _metadata(request, given, [text]), str(uuid.uuid4())
    chunks = [text[a:b] for a, b in spans_of(text, Sizes(given.chunk_size, min(given.overlap, given.chunk_size // 2)))]
    chunks = list({content_hash(chunk): chunk for chunk in chunks}.values())
    metadata |= {"_group_id": group, "_chunk_count": len(chunks)}
    numbered = [(chunk, metadata | {"_chunk_index": index}) for index, chunk in enumerate(chunks)]
    return _saved(request, given, numbered, f"{len(chunks)} chunks in group {group}")


def _update(request: Request, given: Update) -> Reply:
    metadata = request.json_object("metadata", given.metadata, checked_metadata)
    text = checked_text(given.text) if given.text else None
    if text is None and metadata is None:
        raise ArgumentError("give text, metadata or both")
    if not given.allow_sensitive:
        refuse_sensitive([text or ""], metadata or {})
    record = request.records.update(parse_id(given.point_id), text, metadata, given.merge_metadata)
    request.audit("update", id=record.key)
    if text:
        request.records.memory.catch_up(request.records.stored_name, _INLINE_SECONDS)
    return request.reply([f"updated {record.key}"], as_data(record))


def _patch(request: Request, given: Patch) -> Reply:
    setting, unset = request.json_object("set", given.set, checked_metadata) or {}, split_commas(given.unset)
    for key in unset:
        refuse_bad_key(key)
    if not setting and not unset:
        raise ArgumentError("give set, unset or both")
    if not given.allow_sensitive:
        refuse_sensitive([], setting)
    record = request.records.patch(parse_id(given.point_id), setting, unset)
    request.audit("patch", id=record.key)
    return request.reply([f"patched {record.key}"], as_data(record))


def _set_status(request: Request, given: Several, status: str, verb: str) -> Reply:
    changed = [each.key for each in request.records.set_status(some_ids(given.ids), status)]
    request.audit(verb, records=len(changed))
    return request.reply([f"{verb}d {each}" for each in changed], changed)


def _delete(request: Request, given: One | Several) -> Reply:
    ids = [parse_id(given.point_id)] if isinstance(given, One) else some_ids(given.ids)
    if not (deleted := request.records.delete(ids)):
        raise NotFoundError(f"no record {', '.join(ids[:20])} in {request.records.name}")
    request.audit("delete", records=len(deleted))
    lines = [f"{'deleted' if each in deleted else 'missing'} {each}" for each in ids]
    return request.reply(lines, {"deleted": deleted, "missing": [each for each in ids if each not in deleted]})


_ONE_ID = {"id": "point_id"}
SEVERAL_IDS = {"point_ids": "ids", "point_id": "ids", "id": "ids"}
SAVE = operation("save_memory", "Save a record. The same text is kept once.", SaveOne, _save_many, effect="adds")
SAVE_MANY = operation(
    "save_memories", "Save several records with the same metadata.", SaveMany, _save_many, effect="adds"
)
SAVE_CHUNKED = operation(
    "save_chunked",
    "Save a long text as a group of records.",
    SaveChunked,
    _save_chunked,
    effect="adds",
    aliases={"chunk_chars": "chunk_size", "max_chars": "chunk_size", "chunk_overlap": "overlap"},
)
UPDATE = operation(
    "update_memory", "Change a record's text or metadata.", Update, _update, effect="destroys", aliases=_ONE_ID
)
PATCH = operation("patch_metadata", "Set or remove metadata keys.", Patch, _patch, effect="destroys", aliases=_ONE_ID)
ARCHIVE, UNARCHIVE = (
    operation(
        verb,
        description,
        Several,
        lambda request, given, verb=verb, status=status: _set_status(request, given, status, verb),
        effect="adds",
        aliases=SEVERAL_IDS,
    )
    for verb, status, description in (
        ("archive", "archived", "Hide records from search."),
        ("unarchive", "active", "Bring archived or superseded records back."),
    )
)
DELETE_MANY = operation("delete_many", "Erase records.", Several, _delete, effect="destroys")
TOOLS = (
    SAVE,
    operation("save_superseding", "Save a record that replaces others.", SaveOne, _save_superseding, effect="adds"),
    *(SAVE_CHUNKED, SAVE_MANY, UPDATE, PATCH, ARCHIVE, UNARCHIVE),
    operation("delete_memory", "Erase one record.", One, _delete, effect="destroys", aliases=_ONE_ID),
)
