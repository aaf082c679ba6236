"""memory export, edit, backup and restore. They work on the store itself, so they need no daemon."""

import os
import shlex
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

from ...api.service import Call
from ...memory.exchange import MirrorError, editing, exporting, start_mirroring, stop_mirroring
from ...memory.knowledge import knowledge_store, zvec_data_dir
from ...memory.location import user_store
from ...memory.store import Store, backups
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, counted, decode
from ..asking import local_call
from ..named_files import named_file
from ..output import notify, shown_path


def workspace_call(arguments: Namespace) -> Call:
    """These commands keep --path for their file."""
    return local_call(Namespace(workspace=arguments.workspace, path=[], port=None))


def typed_path(arguments: Namespace, typed: Path) -> Path:
    """From the working directory, or from the workspace where one is named."""
    return Path(os.path.abspath((arguments.workspace or Path()).expanduser() / typed.expanduser()))


def export(arguments: Namespace) -> int:
    call = workspace_call(arguments)
    if arguments.disable:
        try:
            former = stop_mirroring(call.workspace.root)
        except MirrorError as error:
            notify(str(error))
            former = None
        print(
            f"{shown_path(str(former))} stays, and no longer follows the notes."
            if former
            else "No export is kept current."
        )
        return 0
    target = typed_path(arguments, arguments.path) if arguments.path else call.workspace.root / "MEMORY.md"
    if target.is_dir():
        raise VectrError(f"{target} is not a file. Name one with --path.")
    count, aside = exporting.export(call.notebook, target)
    call.audit("export", notes=count)
    if aside:
        notify(f"The export that was there had been changed, or was another memory's. It is kept as {aside}.")
    if call.memory.store.passphrase:
        notify("The export is not encrypted.")
    exported = f"Exported {counted(count, 'note')} to {shown_path(str(target))}."
    try:
        start_mirroring(call.workspace.root, target)
        print(f"{exported} It follows the notes until --disable.")
    except MirrorError as error:
        print(exported)
        notify(str(error))
    return 0


def edit(arguments: Namespace) -> int:
    call = workspace_call(arguments)
    before = editing.check_out(call.notebook)
    handle, name = tempfile.mkstemp(prefix="vectr-memory-", suffix=".md")
    with os.fdopen(handle, "wb") as file:
        file.write(before.text.encode())
    try:
        _run_editor(name)
        edited = decode(Files().read(name, exporting.LARGEST_EXPORT_BYTES))
        changes = editing.check_in(call.notebook, before, edited, arguments.allow_sensitive)
    except (VectrError, OSError, KeyboardInterrupt) as error:
        raise VectrError(f"{error} Nothing was applied. Your text is kept in {name}".strip()) from None
    os.unlink(name)
    call.audit("edit", changes=len(changes))
    call.service.refresh_mirror()
    print("\n".join(changes) or "No changes.")
    return 0


def _run_editor(file: str) -> None:
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or ("notepad" if os.name == "nt" else "vi")
    try:
        command = [editor] if os.path.isfile(editor) else shlex.split(editor, posix=os.name != "nt")
        code = subprocess.run([*command, file]).returncode
    except (OSError, ValueError) as error:
        raise VectrError(f"The editor {editor} could not be run: {error}. Set EDITOR.") from None
    if code:
        raise VectrError(f"The editor ended with code {code}.")


def _store_folder(call: Call, arguments: Namespace) -> Path:
    return user_store() if arguments.user else call.service.repository.claim_store()


def backup(arguments: Namespace) -> int:
    call = workspace_call(arguments)
    target = named_file(arguments.file)
    store = Store(_store_folder(call, arguments))
    backups.back_up(store, target)
    call.audit("backup", file=target)
    print(f"Backed up to {shown_path(str(target))}{', encrypted with the same key' * bool(store.passphrase)}.")
    if arguments.user and (apart := zvec_data_dir()) and knowledge_store() != user_store():
        notify(f"The knowledge base in ZVEC_MCP_DATA_DIR is not in it. For that, run this with VECTR_DB_DIR={apart}")
    return 0


def restore(arguments: Namespace) -> int:
    call = workspace_call(arguments)
    former = backups.restore(_store_folder(call, arguments), named_file(arguments.file))
    call.audit("restore", file=arguments.file)
    call.service.refresh_mirror()
    print(f"Restored {arguments.file}. What was there before is kept in {former}")
    return 0
