"""`vectr memory`: export, edit, import, check, backup and restore. They need no daemon."""

import contextlib
import os
import subprocess
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...api.service import Call
from ...memory import exchange, knowledge, sharing, store
from ...memory.location import user_store
from ...pipeline import system
from ...pipeline.errors import VectrError
from ...pipeline.text import counted, decode
from ...pipeline.workspace import Files, Git
from ..arguments import Commands, add_json, add_switch
from ..calls import local_call
from ..output import confirm, notify, print_styled, shown_path
from ..shared_check import check
from ..target import Target, named_file

_SENSITIVE_HELP = "accept text that looks like a secret"


def add_commands(commands: Commands) -> None:
    group = commands.group("memory", "export, edit, import, check, back up and restore notes")

    parser = group.add("export", export, "write the notes as Markdown, and keep that file current")
    parser.add_argument("--path", type=Path, metavar="FILE", help="the file (default: MEMORY.md in the workspace)")
    add_switch(parser, "--disable", "stop keeping it current")
    _add_workspace_flag(parser)

    parser = group.add("edit", edit, "change the active notes in $EDITOR")
    add_switch(parser, "--allow-sensitive", _SENSITIVE_HELP)
    _add_workspace_flag(parser)

    parser = group.add("import", import_notes, "bring in notes from Markdown or from Vectr 1.12")
    parser.add_argument("--path", action="append", default=[], type=Path, help="a file or folder; may be repeated")
    parser.add_argument("--from-vectr", nargs="?", const="", metavar="FILE", help="Vectr 1.12's database")
    add_switch(parser, "--dry-run", "show what would be created")
    add_switch(
        parser, "--trust", "take an export's word that a note is a person's, though this memory did not write it"
    )
    add_switch(parser, "--allow-sensitive", _SENSITIVE_HELP)
    _add_workspace_flag(parser)

    parser = group.add(
        "check", check, "list the shared notes that are stale or malformed; exit with 1 if there are any"
    )
    parser.add_argument("--base", metavar="REF", help="count only the notes that the work since this branch made stale")
    parser.add_argument(
        "--workspace", "--path", type=Path, metavar="DIR", help="the workspace (default: the enclosing one)"
    )
    add_json(parser)

    for parser in (
        group.add("backup", backup, "copy the whole memory into one file"),
        group.add("restore", restore, "replace the whole memory with a backup"),
    ):
        parser.add_argument("file", type=Path, help="the backup")
        add_switch(
            parser, "--user", "the per-user memory (knowledge, records, conversations) instead of the repository's"
        )
        _add_workspace_flag(parser)


def _add_workspace_flag(parser: ArgumentParser) -> None:
    """Other commands name the workspace with --path, but these keep that for their file."""
    parser.add_argument("--workspace", type=Path, metavar="DIR", help="the workspace (default: the enclosing one)")


def _absolute_path(arguments: Namespace, typed: Path) -> Path:
    """A `--path`, taken from the workspace if one is named, and otherwise from the working directory."""
    return Path(os.path.abspath((arguments.workspace or Path()).expanduser() / typed.expanduser()))


def export(arguments: Namespace) -> int:
    call = local_call(Target.of(arguments))
    if arguments.disable:
        _stop_mirroring(call.workspace.root)
        return 0
    file = _absolute_path(arguments, arguments.path) if arguments.path else call.workspace.root / "MEMORY.md"
    if file.is_dir():
        raise VectrError(f"{file} is not a file. Name one with --path.")
    count, set_aside = exchange.export_notes(call.notes, file)
    call.audit("export", notes=count)
    if set_aside:
        notify(f"The export that was there had been changed, or was another memory's. It is kept as {set_aside}.")
    if shared := call.notes.shared_count():
        notify(f"Left out: {counted(shared, 'shared note')}, which the repository's files hold.")
    if call.memory.store.passphrase:
        notify("The export is not encrypted.")
    exported = f"Exported {counted(count, 'note')} to {shown_path(file)}."
    try:
        exchange.start_mirroring(call.workspace.root, file)
        print(f"{exported} It follows the notes until --disable.")
    except exchange.MirrorError as error:
        print(exported)
        notify(str(error))
    return 0


def _stop_mirroring(root: Path) -> None:
    try:
        mirror = exchange.stop_mirroring(root)
    except exchange.MirrorError as error:
        notify(str(error))
        mirror = None
    print(f"{shown_path(mirror)} stays, and no longer follows the notes." if mirror else "No export is kept current.")


def edit(arguments: Namespace) -> int:
    call = local_call(Target.of(arguments))
    before = exchange.check_out(call.notes)
    handle, name = tempfile.mkstemp(prefix="vectr-memory-", suffix=".md")
    with os.fdopen(handle, "wb") as file:
        file.write(before.text.encode())
    try:
        _run_text_editor(name)
        edited = decode(Files().read(name, exchange.LARGEST_EXPORT_BYTES))
        changes = exchange.check_in(call.notes, before, edited, arguments.allow_sensitive)
    except (VectrError, OSError, KeyboardInterrupt) as error:
        raise VectrError(f"{error} Nothing was applied. Your text is kept in {name}".strip()) from None
    os.unlink(name)
    call.audit("edit", changes=len(changes))
    call.service.refresh_mirror()
    print("\n".join(changes) or "No changes.")
    return 0


def _run_text_editor(file: str) -> None:
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or system.DEFAULT_TEXT_EDITOR
    try:
        command = [editor] if os.path.isfile(editor) else system.split_command(editor)
        code = subprocess.run([*command, file]).returncode
    except (OSError, ValueError) as error:
        raise VectrError(f"The editor {editor} could not be run: {error}. Set EDITOR.") from None
    if code:
        raise VectrError(f"The editor ended with code {code}.")


class _DryRunError(Exception):
    """Rolls an import's transaction back, so that the plan shown is the very one that would be carried out."""


def import_notes(arguments: Namespace) -> int:
    call = local_call(Target.of(arguments))
    legacy = None
    batches = []
    failures = 0
    if arguments.from_vectr is not None:
        legacy = exchange.LegacyDatabase(_legacy_path(call, arguments.from_vectr), call.notes.checkout)
        batches.append(legacy.notes())
        batches[0].is_trusted = not _came_with_the_checkout(call, legacy.path)
    if arguments.path or not legacy:
        from_files, failures = _read_markdown_files(call, arguments)
        batches += from_files
    for batch in batches:
        _settle_trust(batch, arguments)

    results = []
    with contextlib.suppress(_DryRunError), call.notes.writing() as transaction:
        results = [exchange.adopt(transaction, batch) for batch in batches]
        if legacy:
            legacy.adopt_the_rest(transaction, results[0].ids)
        if arguments.dry_run:
            raise _DryRunError

    for result in results:
        _report_import(result, arguments.dry_run)
    new = sum(len(result.new) for result in results)
    known = sum(result.already_here for result in results)
    summary = f"{'Would import' if arguments.dry_run else 'Imported'} {counted(new, 'note')}; {known} already here"
    if restored := sum(len(result.restored) for result in results):
        summary += f"; {restored} {'to restore' if arguments.dry_run else 'restored'}"
    if retired := sum(len(result.replaced) for result in results):
        summary += f"; {retired} {'to retire' if arguments.dry_run else 'retired'}"
    print(f"{summary}.")
    if not arguments.dry_run:
        if legacy:
            exchange.mark_as_imported(call.memory.store.folder, legacy.path)
        call.audit("import", notes=new)
        call.service.refresh_mirror()
    return 1 if failures else 0


def _legacy_path(call: Call, typed: str) -> Path:
    """Vectr 1.12's database: the one that was typed, or else this workspace's."""
    if typed:
        return Path(os.path.abspath(os.path.expanduser(typed)))
    if found := exchange.find_database([call.workspace.root, call.service.repository.root, Path.cwd().resolve()]):
        return found
    raise VectrError(f"No database of Vectr 1.12 was found for {call.workspace.root}. Name one: --from-vectr FILE")


def _came_with_the_checkout(call: Call, file: Path) -> bool:
    files = call.notes.checkout.files
    real = files.real_path(file)
    return files.root_of(real) is not None and Git(real.parent).is_tracked(real.name)


def _read_markdown_files(call: Call, arguments: Namespace) -> "tuple[list[exchange.ImportBatch], int]":
    """The notes of each file that is named, or of the usual ones, and how many files could not be read."""
    paths = [_absolute_path(arguments, path) for path in arguments.path]
    if not paths:
        paths = [call.workspace.root / name for name in exchange.DEFAULT_FILES]
    if absent := [shown_path(path) for path in paths if not os.path.lexists(path)]:
        notify(f"Not found: {', '.join(absent)}")
    files = call.notes.checkout.files
    batches = []
    failures = 0
    seen = set()
    for path in filter(os.path.lexists, paths):
        try:
            found = list(exchange.files_at(files, path))
        except OSError:
            found = [path]  # Reading it gives the cause.
        for file in found:
            try:
                real = files.real_path(file)
                if real not in seen:
                    seen.add(real)
                    batches.append(exchange.read_markdown(file, call.notes, arguments.allow_sensitive))
            except (VectrError, OSError) as error:
                notify(f"Nothing was taken from {shown_path(file)}: {getattr(error, 'strerror', None) or error}")
                failures += 1
    return batches, failures


def _settle_trust(batch: "exchange.ImportBatch", arguments: Namespace) -> None:
    """Ask whether notes marked as a person's may stay so, where anyone could have written their file."""
    claims = sum(note.claims_a_person for note in batch.notes)
    if batch.is_trusted or not claims:
        return
    claim = f"{shown_path(batch.source)} has {counted(claims, 'note')} marked as a person's word"
    question = f"{claim}, but this memory did not write it. Deliver them to agents as your own?"
    batch.is_trusted = arguments.trust or (not arguments.dry_run and confirm(question))
    if not batch.is_trusted:
        batch.remarks.append(
            "this memory did not write it, so a note that it calls a person's comes in as an agent's. "
            "--trust takes its word, and `vectr promote N --to human` raises a note that is already here"
        )


def _report_import(result: "exchange.ImportResult", is_dry_run: bool) -> None:
    source = shown_path(result.batch.source)
    for note in result.new:
        lines = next((f":{tag.partition(':')[2]}" for tag in note.tags if tag.startswith("src-lines:")), "")
        state = "" if note.state == "active" else f", {note.state}"
        number = "would create" if is_dry_run else f"[{note.id}]"
        print_styled(
            (f"{number} {note.kind} · {note.shown_title}", ""),
            (f"  {source}{lines}  ({note.provenance}{state})", "dim"),
        )
    for note in result.restored:
        verb = "Would restore" if is_dry_run else "Restored"
        print(f"{verb} #{note.id}, since {source} has it again: {note.shown_title}")
    for note, successor in result.replaced:
        cause = f"its section of {source} has changed" if successor else f"{source} no longer has it"
        if successor and not is_dry_run:
            cause = f"#{successor.id} replaces it"
        print(f"{'Would retire' if is_dry_run else 'Retired'} #{note.id}, since {cause}: {note.shown_title}")
    if result.renumbered:
        moves = ", ".join(f"#{old} → #{new}" for old, new in result.renumbered.items())
        print(f"Renumbered, since these ids had been used here: {moves}")
    for remark in result.batch.remarks:
        notify(f"{source}: {remark}.")


def backup(arguments: Namespace) -> int:
    call = local_call(Target.of(arguments))
    file = named_file(arguments.file)
    source = store.Store(_store_folder(call, arguments))
    store.back_up(source, file, trim=sharing.drop_copies)
    call.audit("backup", file=file)
    encrypted = ", encrypted with the same key" if source.passphrase else ""
    print(f"Backed up to {shown_path(file)}{encrypted}.")
    if arguments.user:
        separate = knowledge.KnowledgeSettings.separate_folder()
        if separate and knowledge.KnowledgeSettings.store_folder() != user_store():
            notify(
                f"The knowledge base in ZVEC_MCP_DATA_DIR is not in it. For that, run this with VECTR_DB_DIR={separate}"
            )
    return 0


def restore(arguments: Namespace) -> int:
    call = local_call(Target.of(arguments))
    previous = store.restore(_store_folder(call, arguments), named_file(arguments.file))
    call.audit("restore", file=arguments.file)
    call.service.refresh_mirror()
    print(f"Restored {arguments.file}. What was there before is kept in {previous}")
    return 0


def _store_folder(call: Call, arguments: Namespace) -> Path:
    return user_store() if arguments.user else call.service.repository.claim_store()
