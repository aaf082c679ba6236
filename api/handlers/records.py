"""Saving, changing and finding records. Each handler gets a `RecordsRequest`, through `records_handler`."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ...memory.records import (
    Record,
    RecordArgumentError,
    RecordNotFoundError,
    Records,
    VectorMemory,
    compile_filter,
    parse_object,
)
from ...memory.store import Filter, Order
from ...pipeline.budget import Budget
from ...pipeline.errors import VectrError
from ..renderers.records import as_data, brief_text, heading, record_block, saved_lines
from ..schemas.records import (
    CollectionArguments,
    FilterArguments,
    GetArguments,
    IdArguments,
    IdsArguments,
    ListArguments,
    PatchArguments,
    RecordSearchArguments,
    RecordsReply,
    SaveArguments,
    SaveChunkedArguments,
    SaveManyArguments,
    SaveOptions,
    UpdateArguments,
    ValuesArguments,
)
from ..service import Call
from ..wire import REPLY_CHARS

Arguments = TypeVar("Arguments", bound=CollectionArguments)

_ORDERS: dict[str, Order] = {"created": "newest", "updated": "updated", "id": "key"}
_MAX_CHUNKED_CHARS = 2_000_000
# The rest of a reply is for warnings and its last line.
_LIST_CHARS = REPLY_CHARS - 2_000
_NO_MATCH = "No record matches."


class RecordsRequest:
    """One request's collection, and the warnings that will lead its reply."""

    def __init__(self, call: Call, arguments: CollectionArguments) -> None:
        self.call = call
        self.records = Records(call.user_memory, arguments.collection)
        self.warnings: list[str] = []
        self._is_lenient = arguments.lenient or VectorMemory.lenient()

    def json_object(self, name: str, given: Any, check: Callable[[dict[str, Any]], Any]) -> dict[str, Any] | None:
        """Parse and check a JSON argument. None if it was not given, or is not valid and the request is lenient."""
        try:
            parsed = parse_object(name, given)
            check(parsed)
        except RecordArgumentError as error:
            if not self._is_lenient:
                raise
            self.warnings.append(f"Warning: {error.args[0]}; it was ignored.")
            return None
        return None if given in (None, "") else parsed

    def filter(self, arguments: FilterArguments) -> Filter:
        """The filter that the arguments describe."""
        labels = {
            "project": arguments.project,
            "type": arguments.type,
            "source": arguments.source,
            "_agent": arguments.agent,
        }
        return compile_filter(
            self.json_object("filter", arguments.filter, compile_filter) or {},
            labels=labels,
            tags=_split_commas(arguments.tag),
            since=arguments.since,
            before=arguments.before,
            active_only=not arguments.include_inactive,
        )

    def fitting(self, parts: list[str]) -> list[str]:
        """The first parts that fit in a reply, and always one. The user's own commands print everything."""
        if self.call.surface == "cli":
            return parts
        return Budget(_LIST_CHARS).take(parts, separator=1, at_least=1)

    def reply(self, parts: list[str], data: Any, last_line: str = "") -> RecordsReply:
        """A reply whose text has the warnings and the parts that fit, and whose JSON is `data`."""
        shown = self.fitting(parts)
        lines = [*self.warnings, *shown]
        if len(shown) < len(parts):
            lines.append(f"({len(parts) - len(shown)} more did not fit; ask for fewer, or use brief)")
        lines.append(last_line)
        return RecordsReply("\n".join(lines).rstrip(), data)

    def audit(self, event: str, **facts: object) -> None:
        self.call.audit(f"records_{event}", collection=self.records.name, **facts)


def records_handler(
    handle: Callable[[Arguments, RecordsRequest], RecordsReply],
) -> Callable[[Arguments, Call], RecordsReply]:
    """Make a handler that opens the collection, and begins an error's message with its type as vector-memory does."""

    def handler(arguments: Arguments, call: Call) -> RecordsReply:
        try:
            return handle(arguments, RecordsRequest(call, arguments))
        except VectrError as error:
            raise VectrError(VectorMemory.describe_error(error)) from None

    return handler


@records_handler
def save_record(arguments: SaveArguments, request: RecordsRequest) -> RecordsReply:
    return _save_texts(request, arguments, [arguments.text])


@records_handler
def save_records(arguments: SaveManyArguments, request: RecordsRequest) -> RecordsReply:
    return _save_texts(request, arguments, arguments.texts)


@records_handler
def save_superseding(arguments: SaveArguments, request: RecordsRequest) -> RecordsReply:
    if not arguments.supersedes:
        raise RecordArgumentError("supersedes must name the records that this replaces")
    return _save_texts(request, arguments, [arguments.text])


@records_handler
def save_chunked(arguments: SaveChunkedArguments, request: RecordsRequest) -> RecordsReply:
    text = Record.check_text(arguments.text, max_chars=_MAX_CHUNKED_CHARS)
    metadata = _checked_metadata(request, arguments, [text])
    group, chunks = Records.split(text, metadata, arguments.chunk_size, arguments.overlap)
    return _save(request, arguments, chunks, first_lines=[f"{len(chunks)} chunks in group {group}"])


def _save_texts(request: RecordsRequest, options: SaveOptions, given: list[str]) -> RecordsReply:
    texts = [Record.check_text(text) for text in given]
    metadata = _checked_metadata(request, options, texts)
    return _save(request, options, [(text, metadata) for text in texts])


def _checked_metadata(request: RecordsRequest, options: SaveOptions, texts: list[str]) -> dict[str, Any]:
    """The `metadata` argument with the named keys added. It refuses secrets, in the texts too."""
    named = {
        "project": options.project,
        "type": options.type,
        "source": options.source,
        "tags": _split_commas(options.tags),
    }
    given = request.json_object("metadata", options.metadata, Record.check_metadata) or {}
    metadata = Record.check_metadata(given | {key: value for key, value in named.items() if value})
    if not options.allow_sensitive:
        Record.refuse_secrets(texts, metadata)
    return metadata


def _save(
    request: RecordsRequest,
    options: SaveOptions,
    texts: list[tuple[str, dict[str, Any]]],
    first_lines: Sequence[str] = (),
) -> RecordsReply:
    superseded = [Record.parse_id(each) for each in _split_commas(options.supersedes)]
    results = request.records.save(
        texts, supersedes=superseded, allow_duplicate=options.allow_duplicate, on_similar=options.on_similar
    )
    request.audit("save", records=len(results))

    lines = list(first_lines)
    for result in results:
        lines += saved_lines(result, request.records.name)
    if superseded and results[0].outcome != "skipped":
        lines += [f"superseded {record_id}" for record_id in superseded]
    if options.on_similar != "warn" and any(each.outcome == "saved" and not each.was_compared for each in results):
        request.warnings.append("Warning: on_similar could not be applied to every record, since vectors are missing.")
    caution = ""
    if any(result.similar for result in results):
        caution = "Similar is not the same: check numbers, versions and negations. Nothing was merged."
    data = [
        {"id": result.id, "outcome": result.outcome, "similar": [each.record.id for each in result.similar]}
        for result in results
    ]
    return request.reply(lines, data, caution)


@records_handler
def update_record(arguments: UpdateArguments, request: RecordsRequest) -> RecordsReply:
    metadata = request.json_object("metadata", arguments.metadata, Record.check_metadata)
    text = Record.check_text(arguments.text) if arguments.text else None
    if text is None and metadata is None:
        raise RecordArgumentError("give text, metadata or both")
    if not arguments.allow_sensitive:
        Record.refuse_secrets([text or ""], metadata or {})
    record = request.records.update(Record.parse_id(arguments.point_id), text, metadata, arguments.merge_metadata)
    request.audit("update", id=record.id)
    return request.reply([f"updated {record.id}"], as_data(record))


@records_handler
def patch_record(arguments: PatchArguments, request: RecordsRequest) -> RecordsReply:
    to_set = request.json_object("set", arguments.set, Record.check_metadata) or {}
    to_unset = _split_commas(arguments.unset)
    for key in to_unset:
        Record.check_key(key)
    if not to_set and not to_unset:
        raise RecordArgumentError("give set, unset or both")
    if not arguments.allow_sensitive:
        Record.refuse_secrets([], to_set)
    record = request.records.patch(Record.parse_id(arguments.point_id), to_set, to_unset)
    request.audit("patch", id=record.id)
    return request.reply([f"patched {record.id}"], as_data(record))


@records_handler
def archive_records(arguments: IdsArguments, request: RecordsRequest) -> RecordsReply:
    ids = [record.id for record in request.records.set_status(_parse_ids(arguments.ids), "archived")]
    request.audit("archive", records=len(ids))
    return request.reply([f"archived {record_id}" for record_id in ids], ids)


@records_handler
def unarchive_records(arguments: IdsArguments, request: RecordsRequest) -> RecordsReply:
    ids = [record.id for record in request.records.set_status(_parse_ids(arguments.ids), "active")]
    request.audit("unarchive", records=len(ids))
    return request.reply([f"unarchived {record_id}" for record_id in ids], ids)


@records_handler
def delete_record(arguments: IdArguments, request: RecordsRequest) -> RecordsReply:
    return _delete(request, [Record.parse_id(arguments.point_id)])


@records_handler
def delete_records(arguments: IdsArguments, request: RecordsRequest) -> RecordsReply:
    return _delete(request, _parse_ids(arguments.ids))


def _delete(request: RecordsRequest, ids: list[str]) -> RecordsReply:
    deleted = request.records.delete(ids)
    if not deleted:
        raise _not_found(request, ids)
    request.audit("delete", records=len(deleted))
    lines = [f"{'deleted' if each in deleted else 'missing'} {each}" for each in ids]
    return request.reply(lines, {"deleted": deleted, "missing": [each for each in ids if each not in deleted]})


@records_handler
def search_records(arguments: RecordSearchArguments, request: RecordsRequest) -> RecordsReply:
    if not arguments.query.strip():
        raise RecordArgumentError("query must not be empty")
    found = request.records.search(
        arguments.query,
        request.filter(arguments),
        arguments.limit,
        min_score=arguments.min_score,
        recency_weight=arguments.recency_weight,
        mmr=arguments.mmr or None,
        collapse_groups=arguments.collapse_groups,
    )
    request.audit("search", results=len(found.hits))
    data = [as_data(record) | {"score": round(score, 4)} for record, score in found.hits]
    if arguments.output_format == "json":
        count = len(request.fitting([json.dumps(each) for each in data]))
        return RecordsReply(json.dumps(data[:count], ensure_ascii=False), data)

    parts = []
    for record, score in found.hits:
        first_line = f"{heading(record)} score {score:.3f}"
        brief = brief_text(record, arguments.max_chars)
        if arguments.output_format == "compact":
            parts.append(f"{first_line} {brief}")
        else:
            is_brief = arguments.brief or arguments.max_chars
            parts.append(record_block(record, first_line, brief if is_brief else record.text))
    notice = "Only words were compared, since the model is not ready." if found.is_lexical_only else ""
    return request.reply(parts or [_NO_MATCH], data, notice)


@records_handler
def get_records(arguments: GetArguments, request: RecordsRequest) -> RecordsReply:
    ids = _parse_ids(arguments.ids)
    found = request.records.get(ids)
    if not found:
        raise _not_found(request, ids)
    parts = []
    data = []
    for record_id in ids:
        if record := found.get(record_id):
            parts.append(record_block(record, heading(record), record.text, arguments.with_system))
            data.append(as_data(record, arguments.with_system))
        else:
            parts.append(f"missing {record_id}")
    return request.reply(parts, data)


@records_handler
def list_records(arguments: ListArguments, request: RecordsRequest) -> RecordsReply:
    # One more than the limit tells whether there is a next page.
    page = request.records.page(
        request.filter(arguments), _ORDERS[arguments.order_by], limit=arguments.limit + 1, offset=arguments.cursor
    )
    lines = request.fitting([f"{heading(record)} {brief_text(record)}" for record in page[: arguments.limit]])
    cursor = arguments.cursor + len(lines) if len(page) > len(lines) else None
    data = {"records": [as_data(record) for record in page[: len(lines)]], "next_cursor": cursor}
    return request.reply(lines or [_NO_MATCH], data, f"next-cursor: {cursor}" if cursor else "")


@records_handler
def count_records(arguments: FilterArguments, request: RecordsRequest) -> RecordsReply:
    count = request.records.count(request.filter(arguments))
    return request.reply([str(count)], {"count": count})


@records_handler
def list_values(arguments: ValuesArguments, request: RecordsRequest) -> RecordsReply:
    values = request.records.values(arguments.field, request.filter(arguments))
    shown = values[: arguments.limit]
    lines = [f"{value if isinstance(value, str) else json.dumps(value)}\t{count}" for value, count in shown]
    data = [{"value": value, "count": count} for value, count in shown]
    rest = f"({len(values) - len(shown)} more; raise limit)" if len(values) > len(shown) else ""
    return request.reply(lines or [f"No record has {arguments.field[:70]}."], data, rest)


@records_handler
def list_collections(_: CollectionArguments, request: RecordsRequest) -> RecordsReply:
    sizes = Records.collection_sizes(request.records.memory)
    return request.reply(list(sizes) or ["There is no collection yet."], sizes)


def _split_commas(typed: list[str]) -> list[str]:
    """The distinct items of a list whose entries may each hold several, between commas."""
    items = (part.strip() for entry in typed for part in entry.split(","))
    return list(dict.fromkeys(item for item in items if item))


def _parse_ids(typed: list[str]) -> list[str]:
    ids = [Record.parse_id(each) for each in _split_commas(typed)]
    if not ids:
        raise RecordArgumentError("ids must not be empty")
    return ids


def _not_found(request: RecordsRequest, ids: list[str]) -> RecordNotFoundError:
    return RecordNotFoundError(f"no record {', '.join(ids[:20])} in {request.records.name}")
