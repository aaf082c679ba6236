"""The checks on what lets an editor start Vectr by itself: from any folder or worktree, and after a reboot."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...api.editors import EDITORS, Editor
from ...pipeline import shown_commands
from ...pipeline.workspace import checkout_around
from ...workers import Autostart
from ..output import shown_path
from ..setup import HookFile, IgnoreRule, Launcher, WorktreeCopies, entry_in, runs_launcher
from ..target import working_folder
from .examination import Examination, Finding, failure, first_few, ok, warning


def check_startup(exam: Examination) -> Iterator[Finding]:
    """Whether the editors' commands find Vectr, wherever the editor starts, and may start the daemon."""
    root = exam.workspace.root
    launching = [editor for editor in EDITORS.values() if runs_launcher(entry_in(root, editor))]
    hook_files = _hook_files(exam)
    if launching or hook_files:
        yield _check_launcher(exam)
    for editor, file in hook_files:
        if file.is_outdated():
            yield _outdated_hooks(editor, file, exam)
    for editor in EDITORS.values():
        if entry_in(root, editor) and (finding := _check_starting_folder(editor, root)):
            yield finding
    yield from _check_worktrees(launching, root)
    record = None if exam.remote else Autostart.around(root)
    if record and record.key_variables:
        yield ok(f"After a reboot, an editor starts the daemon only if it has {' and '.join(record.key_variables)}.")
    elif record and not record.is_stopped:
        yield ok("After a reboot, the editor's next conversation starts the daemon.")


def _hook_files(exam: Examination) -> list[tuple[Editor, HookFile]]:
    """The editors that have any of our hooks."""
    found = []
    for editor in EDITORS.values():
        if editor.hooks:
            file = HookFile(editor.name, editor.hooks, exam.workspace.files, exam.workspace.root)
            with contextlib.suppress(ValueError, OSError):
                found += [(editor, file)] if file.installed() else []
    return found


def _check_launcher(exam: Examination) -> Finding:
    launcher = Launcher()
    if launcher.is_current():
        return ok(f"Editors find this installation through {launcher.path}.")
    if launcher.path.exists():
        return warning(f"{launcher.path} leads editors to another installation of Vectr.", exam.command("init"))
    return failure(f"Hooks cannot find Vectr, since {launcher.path} is missing.", exam.command("init"))


def _outdated_hooks(editor: Editor, file: HookFile, exam: Examination) -> Finding:
    assert editor.hooks
    fix = exam.command("init", "--hooks", "--editor", editor.name)
    then = f" {editor.hooks.after_change}." if editor.hooks.after_change else ""
    if shutil.which("vectr"):
        return warning(f"{editor.title}'s hooks are outdated: they need `vectr` on the editor's PATH.{then}", fix)
    return failure(f"{editor.title}'s hooks are outdated: they run `vectr`, which is not on the PATH.{then}", fix)


def _check_starting_folder(editor: Editor, root: Path) -> Finding | None:
    """The finding on an editor that misses some of its set-up when it is started in a subfolder."""
    checkout = checkout_around(root)
    if editor.looks_above_start == "never" or (editor.looks_above_start == "in git" and checkout is None):
        message = f"{editor.title} reads only the folder that it starts in, so start it in {root}."
    elif editor.hooks and editor.hooks.is_personal and (checkout is None or checkout[0] != root):
        message = f"This is not the top of a git checkout, so {editor.title} has hooks only if it starts in {root}."
    else:
        return None
    here = working_folder()
    is_in_subfolder = here != root and here.is_relative_to(root)
    return warning(message, shown_commands.command_line("cd", root)) if is_in_subfolder else ok(message)


def _reaches_own_code(editor: Editor, folder: Path, copies: WorktreeCopies) -> bool:
    """Whether an agent in this worktree searches it. A URL, as earlier releases wrote, leads to the main checkout."""
    entry = entry_in(folder, editor)
    return "command" in entry if entry else copies.is_served_from_above(folder, editor)


def _check_worktrees(editors: list[Editor], root: Path) -> Iterator[Finding]:
    """Whether the repository's other worktrees have these editors' entries."""
    copies = WorktreeCopies(root)
    for folder in copies.folders():
        lacking = [editor for editor in editors if not _reaches_own_code(editor, folder, copies)]
        if lacking:
            files = first_few([editor.mcp.file for editor in lacking])
            fix = shown_commands.command_line("vectr", "init", folder, *(f"--editor={each.name}" for each in lacking))
            yield warning(f"The worktree {shown_path(folder)} has no current entry for Vectr in {files}.", fix)
    for name in (editor.mcp.file for editor in editors):
        if IgnoreRule(root / name, root).exists():
            yield ok(f"Git ignores {name} while a worktree has a copy of it. To commit it: git add -f {name}")
