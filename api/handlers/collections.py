"""The commands that work on a whole collection of records. They run in the user's own shell."""

import os
import sys
from typing import Any

from ...memory.records import (
    RecordArgumentError,
    RecordConfigError,
    RecordNotFoundError,
    Records,
    compile_filter,
    parse_object,
)
from ...pipeline.embedding import EmbeddingModel
from ...pipeline.text import counted, decode
from ...pipeline.workspace import Files
from ..renderers.records import brief_text
from ..schemas.collections import (
    ConsolidateArguments,
    DeleteByFilterArguments,
    DeleteCollectionArguments,
    ExportArguments,
    ImportArguments,
    MigrateArguments,
    ReembedArguments,
)
from ..schemas.records import CollectionArguments, RecordsReply
from .records import RecordsRequest, records_handler

_MAX_IMPORT_BYTES = 2**30


@records_handler
def collection_stats(_: CollectionArguments, request: RecordsRequest) -> RecordsReply:
    stats = _stats(request.records)
    return request.reply([f"{name}: {value}" for name, value in stats.items()], stats)


@records_handler
def check_collection(_: CollectionArguments, request: RecordsRequest) -> RecordsReply:
    memory = request.records.memory
    embedder = memory.loader()
    if embedder is None:
        raise RecordConfigError(memory.loader.failure or "the model is not downloaded yet; the first save does that")
    stats = _stats(request.records)
    stats["dimensions"] = len(embedder.embed_query("probe"))
    with memory.store.reading() as stored:
        stats["integrity"] = stored.db.execute("PRAGMA quick_check").fetchone()[0]
    stats["to_migrate"] = request.records.backfill("", dry_run=True)
    return request.reply([f"{name}: {value}" for name, value in stats.items()], stats)


def _stats(records: Records) -> dict[str, Any]:
    return {
        "collection": records.name,
        "records": records.count(),
        **records.status_counts(),
        "vectors_owed": records.pending_vectors(),
        "model": EmbeddingModel.for_memory().name,
        "store": str(records.memory.store.path),
    }


@records_handler
def consolidate(arguments: ConsolidateArguments, request: RecordsRequest) -> RecordsReply:
    groups = request.records.similar_groups(request.filter(arguments), arguments.threshold)
    lines = []
    for number, group in enumerate(groups, 1):
        lines += [f"group {number}", *(f"  {record.id} {brief_text(record)}" for record in group)]
        lines.append(f"  to replace them, save the right text with --supersedes {','.join(each.id for each in group)}")
    return request.reply(lines or ["No records are alike."], [[record.id for record in group] for group in groups])


@records_handler
def export_collection(arguments: ExportArguments, request: RecordsRequest) -> RecordsReply:
    """Print the lines as they are read, since a collection may be large. The reply is empty."""
    sys.stdout.writelines(f"{line}\n" for line in request.records.export_lines(arguments.with_vectors))
    request.audit("export")
    return RecordsReply(text="", data=None)


@records_handler
def import_collection(arguments: ImportArguments, request: RecordsRequest) -> RecordsReply:
    try:
        data = _read_import(arguments.file)
    except OSError as error:
        raise RecordNotFoundError(f"{arguments.file} cannot be read: {error.strerror}") from None
    written, skipped = request.records.import_lines(
        decode(data), reembed=arguments.reembed, overwrite=arguments.on_conflict == "overwrite"
    )
    request.audit("import", records=written)
    line = f"imported {counted(written, 'record')} into {request.records.name}; skipped {skipped} whose id was taken"
    return request.reply([line], {"imported": written, "skipped": skipped})


def _read_import(name: str) -> bytes:
    """Read a regular file, standard input, or a pipe that the user's shell has opened, as for `<(command)`."""
    descriptor = name.removeprefix("/dev/fd/")
    if name in ("-", "/dev/stdin"):
        data = sys.stdin.buffer.read(_MAX_IMPORT_BYTES + 1)
    elif name.startswith("/dev/fd/") and descriptor.isdecimal() and len(descriptor) < 9:
        with os.fdopen(int(descriptor), "rb", closefd=False) as pipe:
            data = pipe.read(_MAX_IMPORT_BYTES + 1)
    else:
        return Files().read(os.path.expanduser(name), _MAX_IMPORT_BYTES)
    if len(data) > _MAX_IMPORT_BYTES:
        raise RecordArgumentError(f"the input is larger than {_MAX_IMPORT_BYTES >> 20} MiB; import it in parts")
    return data


@records_handler
def reembed(arguments: ReembedArguments, request: RecordsRequest) -> RecordsReply:
    target = Records(request.records.memory, arguments.to)
    copied, present = request.records.copy_to(target, resume=arguments.resume)
    request.audit("reembed", to=arguments.to, records=copied)
    line = f"copied {counted(copied, 'record')} to {arguments.to}; {present} were there already"
    return request.reply([line], {"copied": copied, "skipped": present})


@records_handler
def migrate(arguments: MigrateArguments, request: RecordsRequest) -> RecordsReply:
    count = request.records.backfill(arguments.assume_model, dry_run=arguments.dry_run)
    verb = "would update" if arguments.dry_run else "updated"
    return request.reply([f"{verb} {counted(count, 'record')}"], {"count": count})


@records_handler
def delete_by_filter(arguments: DeleteByFilterArguments, request: RecordsRequest) -> RecordsReply:
    conditions = parse_object("filter", arguments.filter)  # Never lenient: with no filter, it would delete them all.
    if not conditions:
        raise RecordArgumentError("filter must not be empty; delete-collection erases everything")
    where = compile_filter(conditions)
    if arguments.dry_run:
        count = request.records.count(where)
        return request.reply([f"would delete {counted(count, 'record')}; add --no-dry-run --yes"], {"matching": count})
    if not arguments.yes:
        raise RecordArgumentError("deleting needs --yes too")
    count = request.records.delete_where(where)
    request.audit("delete", records=count)
    return request.reply([f"deleted {counted(count, 'record')}"], {"deleted": count})


@records_handler
def delete_collection(arguments: DeleteCollectionArguments, request: RecordsRequest) -> RecordsReply:
    if not arguments.name.strip() or arguments.confirm != arguments.name:
        raise RecordArgumentError(f"deleting a collection needs --confirm {arguments.name}")
    count = Records(request.records.memory, arguments.name).drop()
    request.call.audit("records_drop", collection=arguments.name, records=count)
    return request.reply([f"deleted {arguments.name}, with {counted(count, 'record')}"], {"deleted": count})
