"""The commands that work on a whole collection of records. They belong in a shell, so none is a tool."""

from typing import Annotated, Literal

from msgspec import Meta

from ..operation import CliCommand, Flag, Operation, Positional
from .records import TAG_FILTER_FLAG, CollectionArguments, FilterArguments, JsonObject, RecordsReply, Share


class ConsolidateArguments(FilterArguments, kw_only=True):
    threshold: Annotated[Share | None, Meta(description="the least cosine (default: calibrated)")] = None


class ExportArguments(CollectionArguments, kw_only=True):
    with_vectors: Annotated[bool, Meta(description="include the vectors")] = False


class ImportArguments(CollectionArguments, kw_only=True):
    file: Annotated[str, Meta(description="a JSONL file; - reads standard input")]
    reembed: Annotated[bool, Meta(description="drop the file's vectors, and make new ones")] = False
    on_conflict: Annotated[Literal["skip", "overwrite"], Meta(description="where an id is taken")] = "skip"


class ReembedArguments(CollectionArguments, kw_only=True):
    to: Annotated[str, Meta(min_length=1, description="the new collection")]
    resume: Annotated[bool, Meta(description="go on with a copy that was cut short")] = False


class MigrateArguments(CollectionArguments, kw_only=True):
    assume_model: Annotated[str, Meta(description="record this as the model of those that name none")] = ""
    dry_run: Annotated[bool, Meta(description="only count them")] = False


class DeleteByFilterArguments(CollectionArguments, kw_only=True):
    filter: JsonObject
    dry_run: Annotated[bool, Meta(description="only count them (the default)")] = True
    yes: Annotated[bool, Meta(description="confirm")] = False


class DeleteCollectionArguments(CollectionArguments, kw_only=True):
    name: str
    confirm: Annotated[str, Meta(description="the name again")] = ""


COLLECTION_STATS = Operation(
    name="collection_stats",
    description="Show a collection's counts and its model.",
    arguments=CollectionArguments,
    reply=RecordsReply,
    needs="user_memory",
    command=CliCommand("records stats"),
)

CONSOLIDATE = Operation(
    name="consolidate",
    description="List groups of records that say nearly the same.",
    arguments=ConsolidateArguments,
    reply=RecordsReply,
    needs="user_memory",
    command=CliCommand("records consolidate", arguments=TAG_FILTER_FLAG),
)

EXPORT_COLLECTION = Operation(
    name="export_collection",
    description="Print a collection as JSON lines.",
    arguments=ExportArguments,
    reply=RecordsReply,
    needs="user_memory",
    command=CliCommand("records export"),
)

IMPORT_COLLECTION = Operation(
    name="import_collection",
    description="Read JSON lines, ours or vector-memory's.",
    arguments=ImportArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    command=CliCommand("records import", arguments={"file": Positional()}),
)

REEMBED = Operation(
    name="reembed",
    description="Copy a collection, with vectors from the present model.",
    arguments=ReembedArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="adds",
    command=CliCommand("records reembed"),
)

MIGRATE = Operation(
    name="migrate",
    description="Give imported records the system fields that they lack.",
    arguments=MigrateArguments,
    reply=RecordsReply,
    needs="user_memory",
    command=CliCommand("records migrate", arguments={"dry_run": Flag(negatable=True)}),
)

DELETE_BY_FILTER = Operation(
    name="delete_by_filter",
    description="Erase the records that match.",
    arguments=DeleteByFilterArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="destroys",
    command=CliCommand("records delete-by-filter", arguments={"dry_run": Flag(negatable=True)}),
)

DELETE_COLLECTION = Operation(
    name="delete_collection",
    description="Erase a whole collection.",
    arguments=DeleteCollectionArguments,
    reply=RecordsReply,
    needs="user_memory",
    effect="destroys",
    command=CliCommand("records delete-collection", arguments={"name": Positional()}),
)

CHECK_COLLECTION = Operation(
    name="check_collection",
    description="Check the model and the store.",
    arguments=CollectionArguments,
    reply=RecordsReply,
    needs="user_memory",
    command=CliCommand("records doctor"),
)
