"""Searching and browsing records."""

import json
from typing import Annotated, Literal

from msgspec import Meta

from ....memory.records import TIMES, UNLABELLED, ArgumentError, NotFoundError, collection_sizes
from ....memory.store import Order
from .common import (
    Filtered,
    InCollection,
    Reply,
    Request,
    as_data,
    brief_text,
    heading,
    operation,
    some_ids,
    whole_text,
)
from .writing import SEVERAL_IDS, Several

_ORDERS: dict[str, Order] = {"created": "newest", "updated": "updated", "id": "key"}
Share = Annotated[float, Meta(ge=0, le=1)]


class Search(Filtered, kw_only=True):
    query: str
    limit: Annotated[int, Meta(ge=1, le=1_000, description="how many")] = 3
    min_score: Annotated[Share, Meta(description="0 is unrelated, and 0.5 a good match")] = 0
    recency_weight: Annotated[Share, Meta(description="the share of the score that newness gets")] = 0
    mmr: Annotated[Share | None, Meta(description="the weight of relevance against variety; 0 is off")] = None
    brief: Annotated[bool, Meta(description="summaries or beginnings only")] = False
    max_chars: Annotated[int, Meta(ge=0, description="cut each text to this length")] = 0
    output_format: Literal["text", "compact", "json"] = "text"
    collapse_groups: Annotated[bool, Meta(description="only the best chunk of each group")] = False


class Get(Several, kw_only=True):
    with_system: Annotated[bool, Meta(description="also the fields that begin with _")] = False


class Listing(Filtered, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=10_000, description="how many")] = 25
    order_by: Annotated[Literal["created", "updated", "id"], Meta(description="times run newest first")] = "created"
    cursor: Annotated[int, Meta(ge=0, le=10**12, description="the next-cursor of the page before")] = 0


class Values(Filtered, kw_only=True):
    field: str
    limit: Annotated[int, Meta(ge=1, description="how many")] = 100


def _search(request: Request, given: Search) -> Reply:
    from ....memory.records import Ordering, search

    if not given.query.strip():
        raise ArgumentError("query must not be empty")
    ordering = Ordering(given.min_score, given.recency_weight, given.mmr or None, given.collapse_groups)
    where, records = request.where(given), request.records
    query = records.memory.query(given.query, records.stored_name)
    found = search(records, query, where, given.limit, ordering)
    request.audit("search", results=len(found))
    data, parts = [as_data(record) | {"score": round(score, 4)} for record, score in found], []
    for record, score in found:
        lead, brief = f"{heading(record)} score {score:.3f}", brief_text(record, given.max_chars)
        text = brief if given.brief or given.max_chars else record.text
        parts.append(f"{lead} {brief}" if given.output_format == "compact" else whole_text(record, lead, text))
    if given.output_format == "json":
        return Reply(json.dumps(data[: request.fitting(list(map(json.dumps, data)))], ensure_ascii=False), data)
    by_words = "Only words were compared, since the model is not ready." * (query.vector is None)
    return request.reply(parts or ["No record matches."], data, by_words)


def _get(request: Request, given: Get) -> Reply:
    ids = some_ids(given.ids)
    with request.records.reading() as items:
        found = {each.key: each for each in items.with_keys(ids)}
    if not found:
        raise NotFoundError(f"no record {', '.join(ids[:20])} in {request.records.name}")
    parts = [
        whole_text(record, heading(record), record.text, given.with_system)
        if (record := found.get(each))
        else f"missing {each}"
        for each in ids
    ]
    return request.reply(parts, [as_data(found[each], given.with_system) for each in ids if each in found])


def _list(request: Request, given: Listing) -> Reply:
    page = request.records.page(request.where(given), _ORDERS[given.order_by], given.limit + 1, given.cursor)
    lines = [f"{heading(record)} {brief_text(record)}" for record in page[: given.limit]]
    shown = request.fitting(lines)
    cursor = given.cursor + shown if len(page) > shown else None
    data = {"records": list(map(as_data, page[:shown])), "next_cursor": cursor}
    return request.reply(lines[:shown] or ["No record matches."], data, f"next-cursor: {cursor}" * bool(cursor))


def _count(request: Request, given: Filtered) -> Reply:
    count = request.records.count(request.where(given))
    return request.reply([str(count)], {"count": count})


def _values(request: Request, given: Values) -> Reply:
    if given.field in (*UNLABELLED, *TIMES, "text"):
        raise ArgumentError(f"{given.field} has no list of values")
    values = request.records.values(given.field, request.where(given))
    shown, rest = values[: given.limit], len(values[given.limit :])
    lines = [f"{value if isinstance(value, str) else json.dumps(value)}\t{count}" for value, count in shown]
    data = [{"value": value, "count": count} for value, count in shown]
    return request.reply(
        lines or [f"No record has {given.field[:70]}."], data, f"({rest} more; raise limit)" * bool(rest)
    )


def _collections(request: Request, _: InCollection) -> Reply:
    sizes = collection_sizes(request.records.memory)
    return request.reply(list(sizes) or ["There is no collection yet."], sizes)


_TAGS = {"tags": "tag"}
SEARCH = operation("search_memory", "Find records by meaning and by words.", Search, _search, aliases=_TAGS)
GET = operation("get", "Show whole records.", Get, _get, aliases=SEVERAL_IDS | {"system": "with_system"})
LIST = operation(
    "list_memories", "List records, a page at a time.", Listing, _list, aliases=_TAGS | {"offset": "cursor"}
)
COUNT = operation("count", "Count records.", Filtered, _count, aliases=_TAGS)
VALUES = operation(
    "values", "List a metadata key's values, with counts.", Values, _values, aliases=_TAGS | {"key": "field"}
)
COLLECTIONS = operation("list_collections", "List the collections of records.", InCollection, _collections)
TOOLS = (SEARCH, GET, LIST, COUNT, VALUES, COLLECTIONS)
