"""memory import."""

import os
from argparse import Namespace
from pathlib import Path

from ...api.service import Call
from ...memory.exchange import (
    DEFAULT_FILES,
    Adopted,
    Batch,
    LegacyDatabase,
    adopt,
    files_at,
    find_database,
    mark_as_imported,
    read_markdown,
)
from ...memory.notes import claims_a_person
from ...pipeline.errors import VectrError
from ...pipeline.workspace import counted, is_tracked
from ..output import agrees, notify, print_styled, shown_path
from .memory_files import typed_path, workspace_call


class _DryRunError(Exception):
    """It rolls the transaction back, so that the plan shown is the very one that would be carried out."""


def import_notes(arguments: Namespace) -> int:
    call, legacy = workspace_call(arguments), None
    if arguments.from_vectr is not None:
        legacy = LegacyDatabase(_legacy_file(call, arguments), call.notebook.checkout)
    batches = [legacy.notes()] if legacy else []
    unread = 0 if legacy and not arguments.path else _read_files(call, arguments, batches)
    if legacy:
        batches[0].is_trusted = not _came_with_the_checkout(call, legacy.path)
    _settle_trust(batches, arguments)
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


def _came_with_the_checkout(call: Call, file: Path) -> bool:
    real = call.notebook.checkout.files.real_path(file)
    return call.notebook.checkout.files.root_of(real) is not None and is_tracked(real.parent, real.name)


def _settle_trust(batches: list[Batch], arguments: Namespace) -> None:
    """A file that anyone could have written makes a person's notes only with the user's consent."""
    for batch in batches:
        claims = sum(map(claims_a_person, batch.notes))
        if batch.is_trusted or not claims:
            continue
        claim = f"{shown_path(batch.source)} has {counted(claims, 'note')} marked as a person's word"
        question = f"{claim}, but this memory did not write it. Deliver them to agents as your own?"
        batch.is_trusted = arguments.trust or (not arguments.dry_run and agrees(question))
        if not batch.is_trusted:
            batch.remarks.append(
                "this memory did not write it, so a note that it calls a person's comes in as an agent's. "
                "--trust takes its word, and `vectr promote N --to human` raises a note that is already here"
            )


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
    if absent := [shown_path(str(path)) for path in asked if not os.path.lexists(path)]:
        notify(f"Not found: {', '.join(absent)}")
    files, seen, unread = call.notebook.checkout.files, set(), 0
    for path in filter(os.path.lexists, asked):
        try:
            found = list(files_at(files, path))
        except OSError:
            found = [path]  # Reading it gives the cause.
        for file in found:
            try:
                if (real := files.real_path(file)) not in seen:
                    seen.add(real)
                    batches.append(read_markdown(file, call.notebook, arguments.allow_sensitive))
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
