"""Operations on records that belong in a shell, and are no tools."""

import os
import sys
from typing import Annotated, Literal

from msgspec import Meta

from ....memory.records import (
    ACTIVE,
    ArgumentError,
    ConfigError,
    NotFoundError,
    Records,
    as_object,
    compile_filter,
    settings,
)
from ....memory.store import EVERYTHING, label_is
from ....pipeline.embedding import ModelFolder
from ....pipeline.workspace import Files, counted, decode
from .common import Filtered, InCollection, JsonObject, Reply, Request, brief_text, operation
from .reading import Share

_LARGEST_IMPORT_BYTES = 2**30


class Export(InCollection, kw_only=True):
    with_vectors: Annotated[bool, Meta(description="include the vectors")] = False


class Import(InCollection, kw_only=True):
    file: Annotated[str, Meta(description="a JSONL file; - reads standard input")]
    reembed: Annotated[bool, Meta(description="drop the file's vectors, and make new ones")] = False
    on_conflict: Annotated[Literal["skip", "overwrite"], Meta(description="where an id is taken")] = "skip"


class Reembed(InCollection, kw_only=True):
    to: Annotated[str, Meta(min_length=1, description="the new collection")]
    resume: Annotated[bool, Meta(description="go on with a copy that was cut short")] = False


class Migrate(InCollection, kw_only=True):
    assume_model: Annotated[str, Meta(description="record this as the model of those that name none")] = ""
    dry_run: Annotated[bool, Meta(description="only count them")] = False


class DeleteByFilter(InCollection, kw_only=True):
    filter: JsonObject
    dry_run: Annotated[bool, Meta(description="only count them (the default)")] = True
    yes: Annotated[bool, Meta(description="confirm")] = False


class DeleteCollection(InCollection, kw_only=True):
    name: str
    confirm: Annotated[str, Meta(description="the name again")] = ""


class Consolidate(Filtered, kw_only=True):
    threshold: Annotated[Share | None, Meta(description="the least cosine (default: calibrated)")] = None


def _export(request: Request, given: Export) -> Reply:
    from ....memory.records import export_lines

    sys.stdout.writelines(f"{line}\n" for line in export_lines(request.records, given.with_vectors))
    request.audit("export")
    return Reply("", None)


def _read_import(name: str) -> bytes:
    """A regular file, or a pipe that the user's shell has opened, as for `<(command)`."""
    if name in ("-", "/dev/stdin"):
        data = sys.stdin.buffer.read(_LARGEST_IMPORT_BYTES + 1)
    elif name.startswith("/dev/fd/") and (number := name.removeprefix("/dev/fd/")).isdecimal() and len(number) < 9:
        with os.fdopen(int(number), "rb", closefd=False) as pipe:
            data = pipe.read(_LARGEST_IMPORT_BYTES + 1)
    else:
        return Files().read(os.path.expanduser(name), _LARGEST_IMPORT_BYTES)
    if len(data) > _LARGEST_IMPORT_BYTES:
        raise ArgumentError(f"the input is larger than {_LARGEST_IMPORT_BYTES >> 20} MiB; import it in parts")
    return data


def _import(request: Request, given: Import) -> Reply:
    from ....memory.records import import_lines

    try:
        data = _read_import(given.file)
    except OSError as error:
        raise NotFoundError(f"{given.file} cannot be read: {error.strerror}") from None
    written, skipped = import_lines(request.records, decode(data), given.reembed, given.on_conflict == "overwrite")
    request.audit("import", records=written)
    line = f"imported {counted(written, 'record')} into {request.records.name}; skipped {skipped} whose id was taken"
    return request.reply([line], {"imported": written, "skipped": skipped})


def _reembed(request: Request, given: Reembed) -> Reply:
    from ....memory.records import copy_collection

    copied, present = copy_collection(request.records, Records(request.records.memory, given.to), given.resume)
    request.audit("reembed", to=given.to, records=copied)
    line = f"copied {counted(copied, 'record')} to {given.to}; {present} were there already"
    return request.reply([line], {"copied": copied, "skipped": present})


def _migrate(request: Request, given: Migrate) -> Reply:
    from ....memory.records import backfill

    count = backfill(request.records, given.assume_model, given.dry_run)
    return request.reply(
        [f"{'would update' if given.dry_run else 'updated'} {counted(count, 'record')}"], {"count": count}
    )


def _delete_by_filter(request: Request, given: DeleteByFilter) -> Reply:
    if not (conditions := as_object("filter", given.filter)):  # Never lenient: it would delete them all.
        raise ArgumentError("filter must not be empty; delete-collection erases everything")
    where = compile_filter(conditions)
    if given.dry_run:
        count = request.records.count(where)
        return request.reply([f"would delete {counted(count, 'record')}; add --no-dry-run --yes"], {"matching": count})
    if not given.yes:
        raise ArgumentError("deleting needs --yes too")
    count = request.records.delete_where(where)
    request.audit("delete", records=count)
    return request.reply([f"deleted {counted(count, 'record')}"], {"deleted": count})


def _delete_collection(request: Request, given: DeleteCollection) -> Reply:
    if not given.name.strip() or given.confirm != given.name:
        raise ArgumentError(f"deleting a collection needs --confirm {given.name}")
    count = Records(request.records.memory, given.name).drop()
    request.call.audit("records_drop", collection=given.name, records=count)
    return request.reply([f"deleted {given.name}, with {counted(count, 'record')}"], {"deleted": count})


def _consolidate(request: Request, given: Consolidate) -> Reply:
    from ....memory.records import similar_groups

    least = settings.dedupe_cosine() if given.threshold is None else given.threshold
    groups, lines = similar_groups(request.records, request.where(given), least), []
    for number, group in enumerate(groups, 1):
        lines += [f"group {number}", *(f"  {record.key} {brief_text(record)}" for record in group)]
        lines.append(f"  to replace them, save the right text with --supersedes {','.join(each.key for each in group)}")
    return request.reply(lines or ["No records are alike."], [[record.key for record in group] for group in groups])


def _stats(request: Request, _: InCollection) -> Reply:
    records = request.records
    facts = {
        "collection": records.name,
        "records": records.count(EVERYTHING),
        "active": records.count(ACTIVE),
        **{status: records.count(label_is("_status", status)) for status in ("superseded", "archived")},
        "vectors_owed": records.vectors_owed(),
        "model": ModelFolder.for_memory().name,
        "store": str(records.memory.store.path),
    }
    return request.reply([f"{name}: {value}" for name, value in facts.items()], facts)


def _doctor(request: Request, given: InCollection) -> Reply:
    from ....memory.records import backfill

    memory = request.records.memory
    if (meaning := memory.loader()) is None:
        raise ConfigError(memory.loader.failure or "the model is not downloaded yet; the first save does that")
    facts = _stats(request, given).data | {"dimensions": len(meaning.embed_query("probe"))}
    with memory.store.reading() as stored:
        facts["integrity"] = stored.db.execute("PRAGMA quick_check").fetchone()[0]
    facts["to_migrate"] = backfill(request.records, "", is_dry=True)
    return request.reply([f"{name}: {value}" for name, value in facts.items()], facts)


COMMANDS = (
    operation("stats", "Show a collection's counts and its model.", InCollection, _stats),
    operation("consolidate", "List groups of records that say nearly the same.", Consolidate, _consolidate),
    operation("export", "Print a collection as JSON lines.", Export, _export),
    operation("import", "Read JSON lines, ours or vector-memory's.", Import, _import, effect="adds"),
    operation("reembed", "Copy a collection, with vectors from the present model.", Reembed, _reembed, effect="adds"),
    operation("migrate", "Give imported records the system fields that they lack.", Migrate, _migrate),
    operation("delete-by-filter", "Erase the records that match.", DeleteByFilter, _delete_by_filter),
    operation("delete-collection", "Erase a whole collection.", DeleteCollection, _delete_collection),
    operation("doctor", "Check the model and the store.", InCollection, _doctor),
)
