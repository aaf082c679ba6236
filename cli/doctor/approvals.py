"""The check on whether editors really use their set-up: the user's approvals, and when a hook last fired."""

import contextlib
from collections.abc import Iterator

from ...api import hooks
from ...api.editors import EDITORS, Editor
from ...memory.notes import age
from ...pipeline import shown_commands
from ..setup import EditorApprovals, HookFile, find_approvals
from .examination import Examination, Finding, fix_by_editing, ok, warning


def check_approvals(exam: Examination) -> Iterator[Finding]:
    """What each editor still asks for, or has been refused. Only the user can change either."""
    workspace = exam.workspace
    for root in workspace.roots:
        where = f" in {root}" if len(workspace.roots) > 1 else ""
        for found in find_approvals(workspace.files, root):
            yield from _findings_on(found, f"{found.editor.title}{where}")
    if not exam.remote:  # A team's server takes the hooks.
        yield from _check_firings(exam)


def _findings_on(found: EditorApprovals, title: str) -> Iterator[Finding]:
    if found.error:
        yield warning(f"The approvals of {title} are not known, since {found.error}.", fix_by_editing(found.error.file))
        return
    for sentence, file in found.refusals:
        yield warning(sentence, fix_by_editing(file))
    if pending := found.requests("pending"):
        if found.is_installed:
            fix = f"{shown_commands.command_line('cd', found.root)}; {found.editor.name}  # and answer yes"
            yield warning(f"{title} has yet to ask you to {pending}.", fix)
        else:
            yield ok(f"{title} has not been used on this machine. It will ask you to {pending}.")
    elif unknown := found.requests("unknown"):
        yield ok(f"{title} asks you to {unknown}. Your answer cannot be checked from here.")
    elif not found.refusals:
        yield ok(f"{title} has every approval.")


def _check_firings(exam: Examination) -> Iterator[Finding]:
    for editor in EDITORS.values():
        if fired := hooks.last_firing(exam.workspace.state, editor.name):
            yield ok(f"A hook of {editor.title} last fired {age(fired)} ago.")
        elif _has_hooks(editor, exam):
            yield ok(f"No hook of {editor.title} has fired here yet.")


def _has_hooks(editor: Editor, exam: Examination) -> bool:
    with contextlib.suppress(ValueError, OSError):  # The check on hooks reports that.
        if editor.hooks:
            return bool(HookFile(editor.name, editor.hooks, exam.workspace.files, exam.workspace.root).installed())
    return False
