"""The checks on editors: their MCP entries, and their hooks."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...api.editors import EDITORS, Editor
from ...pipeline import settings, shown_commands
from ...pipeline.workspace import GitError
from ...workers import Autostart, kept_port
from ..output import shown_path
from ..setup import GitHook, HookFile, ServerList, SharedHooksError, WorkspaceSetup, is_local_url, mcp_url
from .examination import (
    Examination,
    Finding,
    failure,
    first_few,
    fix_by_asking_git,
    fix_by_editing,
    fix_by_moving_aside,
    ok,
    warning,
)


def check_editors(exam: Examination) -> Iterator[Finding]:
    """Whether each editor's config parses, points at this workspace's server, and sends the key."""
    setup = WorkspaceSetup(exam.workspace)
    has_opted_out = setup.has_opted_out()
    url = _expected_url(exam)
    findings = []
    for root in exam.workspace.roots:
        for editor in EDITORS.values():
            finding = _check_config(editor, root, url, exam, has_opted_out)
            if finding and finding not in findings:
                findings.append(finding)
    if not findings and has_opted_out:
        yield ok("No editor is configured, as --no-ide-config asked.")
    yield from findings
    for file, cause in setup.unusable_settings().items():
        yield warning(f"{shown_path(file)} is passed over: {cause}.", fix_by_moving_aside(_obstacle(file, exam)))


def _expected_url(exam: Examination) -> str | None:
    if exam.remote:
        return f"{exam.remote.url}/mcp"
    port = exam.instance.port if exam.instance and not exam.launch.temporary else kept_port(exam.workspace.state)
    return mcp_url(port, exam.launch.address) if port else None


def _check_config(
    editor: Editor, root: Path, url: str | None, exam: Examination, has_opted_out: bool
) -> Finding | None:
    """The finding on one editor's config. None for an editor that is not used."""
    servers = ServerList.of(editor.mcp, exam.workspace.files, root)
    shown = shown_path(servers.path)
    init = exam.command("init", "--editor", editor.name)
    try:
        entry = servers.entry()
    except (ValueError, OSError) as error:
        return None if editor.mcp.is_per_user else _unusable(servers.path, error, init, exam)
    if not entry:
        is_expected = editor.is_in_use(root) and not has_opted_out
        return warning(f"{shown} has no entry for Vectr.", init) if is_expected else None
    if "command" in entry:
        if shutil.which(str(entry["command"])):
            return ok(f"{shown} runs Vectr over stdio.")
        return failure(f"{shown} runs {entry['command']}, which is not on the PATH.", fix_by_editing(servers.path))

    found = str(entry.get(editor.mcp.url_key, ""))
    if _with_numeric_host(found.rstrip("/")) != _with_numeric_host(url or ""):
        message = f"{shown} points at {found or 'nothing'}, " + (f"not at {url}." if url else "but no port is kept.")
        if exam.remote:
            return failure(message, exam.command("connect", "--url", exam.remote.url, "--editor", editor.name))
        if found and not is_local_url(found):
            return warning(message, fix_by_editing(servers.path))
        # One file for the user can only name one workspace, which may well be another.
        return warning(message, init) if editor.mcp.is_per_user else failure(message, init)
    key = exam.remote.key if exam.remote else settings.api_key()
    if key and not servers.sends_key(entry):
        return failure(f"{shown} sends no API key.", init)
    return ok(f"{shown} points at {url}.")


def _with_numeric_host(url: str) -> str:
    return url.replace("//localhost:", "//127.0.0.1:")


def check_hooks(exam: Examination) -> Iterator[Finding]:
    """Whether each editor that has any of our hooks has them all, and whether git can run its own."""
    root = exam.workspace.root
    expects_default = exam.launch.mode != "search-only" and not WorkspaceSetup(exam.workspace).has_opted_out()
    for editor in EDITORS.values():
        if editor.hooks is None:
            continue
        file = HookFile(editor.name, editor.hooks, exam.workspace.files, root)
        if editor.hooks.is_personal and not file.path.exists() and (origin := Autostart.origin_of(root)):
            file = HookFile(editor.name, editor.hooks, origin.launch.workspace.files, origin.launch.workspace.root)
        init = exam.command("init", "--hooks", "--editor", editor.name)
        try:
            installed = file.installed()
        except (ValueError, OSError) as error:
            yield _unusable(file.path, error, init, exam)
            continue
        missing = list(dict.fromkeys(hook.event for hook in editor.hooks.events if hook not in installed))
        if not missing:
            yield ok(f"{shown_path(file.path)} has every hook.")
        elif installed or (editor.is_default and expects_default):
            yield warning(f"{shown_path(file.path)} lacks our hooks for {first_few(missing)}.", init)

    try:
        script = GitHook(root).script()
    except SharedHooksError:  # We put nothing there.
        script = None
    except (ValueError, OSError, GitError) as error:
        yield warning(f"git's post-commit hook could not be looked at: {error}", fix_by_asking_git(root))
        script = None
    if script and GitHook.COMMAND in script.text and not os.access(script.path, os.X_OK):
        fix = shown_commands.command_line("chmod", "+x", script.path)
        yield warning(f"git does not run {script.path}: it is not executable.", fix)


def _unusable(path: Path, error: Exception, init: str, exam: Examination) -> Finding:
    """The finding on a file that does not parse, or may not be read."""
    if not isinstance(error, OSError):
        return failure(
            f"{shown_path(path)} cannot be used: {error}.", shown_commands.in_turn(fix_by_editing(path), init)
        )
    # A text editor would follow the link, or hang on the pipe.
    fix = shown_commands.in_turn(fix_by_moving_aside(_obstacle(path, exam)), init)
    return failure(f"{shown_path(path)} cannot be used: {error.strerror}.", fix)


def _obstacle(path: Path, exam: Examination) -> Path:
    """The file itself, or whatever stands in place of a folder above it."""
    inside = [parent for parent in reversed(path.parents) if exam.workspace.index_path(str(parent))]
    return next((parent for parent in inside if parent.is_symlink() or not parent.is_dir()), path)
