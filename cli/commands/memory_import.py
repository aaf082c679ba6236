"""memory import."""

import os
from argparse import Namespace
from pathlib import Path

from ...api.service import Call
from ...memory.exchange.adopting import Adopted, Batch, adopt
from ...memory.exchange.importing import DEFAULT_FILES, files_at, read_markdown
from ...memory.exchange.legacy import LegacyDatabase
from ...memory.exchange.legacy_location import find_database, mark_as_imported
from ...pipeline.errors import VectrError
from ...pipeline.workspace.text import counted
from ..output import notify, print_styled, shown_path
from .memory_files import typed_path, workspace_call


class _DryRunError(Exception):
    """It rolls the transaction back, so that the plan shown is the very one that would be carried out."""


def import_notes(arguments: Namespace) -> int:
    call, legacy = workspace_call(arguments), None
    if arguments.from_vectr is not None:
        legacy = LegacyDatabase(_legacy_file(call, arguments), call.notebook.checkout)
    batches = [legacy.notes()] if legacy else []
    unread = 0 if legacy and not arguments.path else _read_files(call, arguments, batches)
    outcomes: list[Adopted] = []
    try:
        with call.notebook.writing() as pages:
            outcomes = [adopt(pages, batch) for batch in batches]
            if legacy:
                legacy.adopt_the_rest(pages, outcomes[0].ids)
            if arguments.dry_run:
                raise _DryRunError
    except _DryRunError:
        pass
    for outcome in outcomes:
        _report(outcome, arguments.dry_run)
    new, known = sum(len(each.new) for each in outcomes), sum(each.already_here for each in outcomes)
    print(f"{'Would import' if arguments.dry_run else 'Imported'} {counted(new, 'note')}; {known} already here.")
    if not arguments.dry_run:
        if legacy:
            mark_as_imported(call.memory.store.folder, legacy.path)
        call.audit("import", notes=new)
        call.service.refresh_mirror()
    return 1 if unread else 0


def _legacy_file(call: Call, arguments: Namespace) -> Path:
    if arguments.from_vectr:
        return Path(os.path.abspath(os.path.expanduser(arguments.from_vectr)))
    if found := find_database([call.workspace.root, call.service.repository.root, Path.cwd().resolve()]):
        return found
    raise VectrError(f"No database of Vectr 1.12 was found for {call.workspace.root}. Name one: --from-vectr FILE")


def _read_files(call: Call, arguments: Namespace, batches: list[Batch]) -> int:
    """Returns how many could not be read."""
    named = [typed_path(arguments, each) for each in arguments.path]
    asked = named or [call.workspace.root / each for each in DEFAULT_FILES]
    if absent := [shown_path(str(path)) for path in asked if not path.exists()]:
        notify(f"Not found: {', '.join(absent)}")
    files: dict[Path, Path] = {}
    for file in (file for path in asked if path.exists() for file in files_at(path)):
        files.setdefault(file.resolve(), file)
    unread = 0
    for file in files.values():
        try:
            batches.append(read_markdown(file, call.notebook.checkout, arguments.allow_sensitive))
        except (VectrError, OSError) as error:
            notify(f"Nothing was taken from {shown_path(str(file))}: {getattr(error, 'strerror', None) or error}")
            unread += 1
    return unread


def _report(outcome: Adopted, is_dry: bool) -> None:
    source = shown_path(outcome.batch.source)
    for note in outcome.new:
        lines = next((f":{tag.partition(':')[2]}" for tag in note.tags if tag.startswith("src-lines:")), "")
        state = "" if note.state == "active" else f", {note.state}"
        number = "would create" if is_dry else f"[{note.id}]"
        print_styled(
            (f"{number} {note.kind} · {note.shown_title}", ""),
            (f"  {source}{lines}  ({note.provenance}{state})", "dim"),
        )
    if outcome.renumbered:
        moves = ", ".join(f"#{old} → #{new}" for old, new in outcome.renumbered.items())
        print(f"Renumbered, since these ids had been used here: {moves}")
    for remark in outcome.batch.remarks:
        notify(f"{source}: {remark}.")
