"""The `records` toolset: texts with metadata, in named collections of the per-user store.

Compatibility with vector-memory is all here: tools, commands and arguments have the names that its users know.
collections.py has the commands that work on a whole collection.
"""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from ...memory.records import Record
from ..operation import NOT_IN_TOOL, CliCommand, Flag, McpTool, Operation, Positional, Text

# An object, or a string that holds one.
JsonObject = Annotated[Any, Meta(extra_json_schema={"type": "object"}, description="a JSON object")]
Share = Annotated[float, Meta(ge=0, le=1)]

TAG_FILTER_FLAG = {"tag": Flag("--tag --tags")}
_TAGS_FLAG = {"tags": Flag("--tags --tag")}
_TAG_ALIASES = {"tags": "tag"}
_ID_ALIASES = {"id": "point_id"}
_IDS_ALIASES = {"point_ids": "ids", "point_id": "ids", "id": "ids"}


class RecordsReply(Struct):
    text: Text
    # What `--json` prints.
    data: Any


class CollectionArguments(Struct, kw_only=True):
    # vector-memory's callers leave an argument out by passing "", whatever its type.
    blank_means_omitted: ClassVar[bool] = True

    collection: Annotated[str, Meta(description="the collection (default: the configured one)")] = ""
    lenient: Annotated[bool, Meta(description="warn of invalid JSON, and go on without it"), NOT_IN_TOOL] = False


class FilterArguments(CollectionArguments, kw_only=True):
    filter: Annotated[JsonObject, Meta(description='as {"a": 1, "b": ["x"], "n": {"gte": 4}}, $or and $not')] = None
    project: str = ""
    type: str = ""
    tag: Annotated[list[str], Meta(description="any of these tags")] = []
    source: str = ""
    agent: str = ""
    since: Annotated[str, Meta(description="such as 7d, 24h or a date")] = ""
    before: Annotated[str, Meta(description="likewise")] = ""
    include_inactive: Annotated[bool, Meta(description="also superseded and archived records")] = False


class WriteArguments(CollectionArguments, kw_only=True):
    allow_sensitive: Annotated[bool, Meta(description="accept text that looks like a secret")] = False


class SaveOptions(WriteArguments, kw_only=True):
    metadata: JsonObject = None
    project: str = ""
    type: str = ""
    tags: list[str] = []
    source: str = ""
    supersedes: Annotated[list[str], Meta(description="ids of the records that this replaces")] = []
    allow_duplicate: Annotated[bool, Meta(description="add it even if the same text is there")] = False
    on_similar: Annotated[Literal["warn", "skip", "error"], Meta(description="if a near duplicate exists")] = "warn"


class SaveArguments(SaveOptions, kw_only=True):
    text: str


class SaveManyArguments(SaveOptions, kw_only=True):
    texts: Annotated[list[str], Meta(min_length=1, max_length=10_000)]


class SaveChunkedArguments(SaveArguments, kw_only=True):
    chunk_size: Annotated[int, Meta(ge=20, le=Record.MAX_TEXT_CHARS, description="in characters")] = 1_500
    overlap: Annotated[int, Meta(ge=0, description="in characters")] = 100


class UpdateArguments(WriteArguments, kw_only=True):
    point_id: str
    text: str | None = None
    metadata: JsonObject = None
    merge_metadata: Annotated[bool, Meta(description="merge it, instead of replacing the metadata")] = False


class PatchArguments(WriteArguments, kw_only=True):
    point_id: str
    set: JsonObject = None
    unset: Annotated[list[str], Meta(description="keys to remove")] = []


class IdArguments(CollectionArguments, kw_only=True):
    point_id: str


class IdsArguments(CollectionArguments, kw_only=True):
    ids: Annotated[list[str], Meta(min_length=1, max_length=10_000, description="record ids")]


class GetArguments(IdsArguments, kw_only=True):
    with_system: Annotated[bool, Meta(description="also the fields that begin with _")] = False


class RecordSearchArguments(FilterArguments, kw_only=True):
    query: str
    limit: Annotated[int, Meta(ge=1, le=1_000, description="how many")] = 3
    min_score: Annotated[Share, Meta(description="0 is unrelated, and 0.5 a good match")] = 0
    recency_weight: Annotated[Share, Meta(description="the share of the score that newness gets")] = 0
    mmr: Annotated[Share | None, Meta(description="the weight of relevance against variety; 0 is off")] = None
    brief: Annotated[bool, Meta(description="summaries or beginnings only")] = False
    max_chars: Annotated[int, Meta(ge=0, description="cut each text to this length")] = 0
    output_format: Literal["text", "compact", "json"] = "text"
    collapse_groups: Annotated[bool, Meta(description="only the best chunk of each group")] = False


class ListArguments(FilterArguments, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=10_000, description="how many")] = 25
    order_by: Annotated[Literal["created", "updated", "id"], Meta(description="times run newest first")] = "created"
    cursor: Annotated[int, Meta(ge=0, le=10**12, description="the next-cursor of the page before")] = 0


class ValuesArguments(FilterArguments, kw_only=True):
    field: str
    limit: Annotated[int, Meta(ge=1, description="how many")] = 100


SAVE_RECORD = Operation(
    name="save_record",
    description="Save a record. The same text is kept once.",
    arguments=SaveArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("save_memory", toolset="records"),
    command=CliCommand("records save", arguments={"text": Positional(), **_TAGS_FLAG}),
)

SAVE_SUPERSEDING = Operation(
    name="save_superseding",
    description="Save a record that replaces others.",
    arguments=SaveArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("save_superseding", toolset="records"),
)

SAVE_CHUNKED = Operation(
    name="save_chunked",
    description="Save a long text as a group of records.",
    arguments=SaveChunkedArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("save_chunked", toolset="records"),
    command=CliCommand("records save-chunked", arguments={"text": Positional(), **_TAGS_FLAG}),
    aliases={"chunk_chars": "chunk_size", "max_chars": "chunk_size", "chunk_overlap": "overlap"},
)

SAVE_RECORDS = Operation(
    name="save_records",
    description="Save several records with the same metadata.",
    arguments=SaveManyArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("save_memories", toolset="records"),
    command=CliCommand("records save-many", arguments={"texts": Positional(), **_TAGS_FLAG}),
)

UPDATE_RECORD = Operation(
    name="update_record",
    description="Change a record's text or metadata.",
    arguments=UpdateArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="destroys",
    tool=McpTool("update_memory", toolset="records"),
    command=CliCommand("records update", arguments={"point_id": Positional()}),
    aliases=_ID_ALIASES,
)

PATCH_RECORD = Operation(
    name="patch_record",
    description="Set or remove metadata keys.",
    arguments=PatchArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="destroys",
    tool=McpTool("patch_metadata", toolset="records"),
    command=CliCommand("records patch", arguments={"point_id": Positional()}),
    aliases=_ID_ALIASES,
)

ARCHIVE_RECORDS = Operation(
    name="archive_records",
    description="Hide records from search.",
    arguments=IdsArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("archive", toolset="records"),
    command=CliCommand("records archive", arguments={"ids": Positional()}),
    aliases=_IDS_ALIASES,
)

UNARCHIVE_RECORDS = Operation(
    name="unarchive_records",
    description="Bring archived or superseded records back.",
    arguments=IdsArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    tool=McpTool("unarchive", toolset="records"),
    command=CliCommand("records unarchive", arguments={"ids": Positional()}),
    aliases=_IDS_ALIASES,
)

DELETE_RECORD = Operation(
    name="delete_record",
    description="Erase one record.",
    arguments=IdArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="destroys",
    tool=McpTool("delete_memory", toolset="records"),
    aliases=_ID_ALIASES,
)

DELETE_RECORDS = Operation(
    name="delete_records",
    description="Erase records.",
    arguments=IdsArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="destroys",
    command=CliCommand("records delete", arguments={"ids": Positional()}),
)

SEARCH_RECORDS = Operation(
    name="search_records",
    description="Find records by meaning and by words.",
    arguments=RecordSearchArguments,
    reply=RecordsReply,
    needs="user_memory",
    tool=McpTool("search_memory", toolset="records"),
    command=CliCommand(
        "records search",
        arguments={"query": Positional(), "output_format": Flag("--output-format --format"), **TAG_FILTER_FLAG},
    ),
    aliases=_TAG_ALIASES,
)

GET_RECORDS = Operation(
    name="get_records",
    description="Show whole records.",
    arguments=GetArguments,
    reply=RecordsReply,
    needs="user_memory",
    tool=McpTool("get", toolset="records"),
    command=CliCommand("records get", arguments={"ids": Positional(), "with_system": Flag("--with-system --system")}),
    aliases=_IDS_ALIASES | {"system": "with_system"},
)

LIST_RECORDS = Operation(
    name="list_records",
    description="List records, a page at a time.",
    arguments=ListArguments,
    reply=RecordsReply,
    needs="user_memory",
    tool=McpTool("list_memories", toolset="records"),
    command=CliCommand("records list", arguments=TAG_FILTER_FLAG),
    aliases=_TAG_ALIASES | {"offset": "cursor"},
)

COUNT_RECORDS = Operation(
    name="count_records",
    description="Count records.",
    arguments=FilterArguments,
    reply=RecordsReply,
    needs="user_memory",
    tool=McpTool("count", toolset="records"),
    command=CliCommand("records count", arguments=TAG_FILTER_FLAG),
    aliases=_TAG_ALIASES,
)

LIST_VALUES = Operation(
    name="list_values",
    description="List a metadata key's values, with counts.",
    arguments=ValuesArguments,
    reply=RecordsReply,
    needs="user_memory",
    tool=McpTool("values", toolset="records"),
    command=CliCommand("records values", arguments={"field": Positional(), **TAG_FILTER_FLAG}),
    aliases=_TAG_ALIASES | {"key": "field"},
)

LIST_COLLECTIONS = Operation(
    name="list_collections",
    description="List the collections of records.",
    arguments=CollectionArguments,
    reply=RecordsReply,
    needs="user_memory",
    tool=McpTool("list_collections", toolset="records"),
    command=CliCommand("records list-collections"),
)
