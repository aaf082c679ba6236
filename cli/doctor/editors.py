"""Editors' configs and hooks."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ...pipeline.workspace import GitError, settings
from ...workers import kept_port
from ..commands.set_up import has_opted_out, mcp_url, unusable_settings
from ..editors import git_hook
from ..editors.hooks import HOOKS, installed_hooks
from ..editors.known import EDITORS, Editor
from ..editors.merging import current_entry, is_local_url
from ..editors.user_file import UserFile
from ..output import shown_path
from .finding import Finding, ask_git, edit, failure, ok, set_aside, some, warning
from .subject import Subject


def check_editors(subject: Subject) -> Iterator[Finding]:
    url, findings = _expected_url(subject), []
    for root in subject.workspace.roots:
        findings += filter(None, (_examined(editor, root, url, subject) for editor in EDITORS))
    if not findings and has_opted_out(subject.workspace):
        yield ok("No editor is configured, as --no-ide-config asked.")
    yield from dict.fromkeys(findings)
    for file, cause in unusable_settings(subject.workspace).items():
        yield warning(f"{shown_path(str(file))} is passed over: {cause}.", set_aside(_culprit(file, subject)))


def _expected_url(subject: Subject) -> str | None:
    if subject.remote:
        return f"{subject.remote.url}/mcp"
    is_permanent = subject.instance and not subject.launch.temporary
    port = subject.instance.port if subject.instance and is_permanent else kept_port(subject.workspace.state)
    return mcp_url(port, subject.launch.address) if port else None


def _examined(editor: Editor, root: Path, url: str | None, subject: Subject) -> Finding | None:
    path, init = editor.config_in(root), subject.command("init", "--editor", editor.name)
    shown = shown_path(str(path))
    try:
        entry = current_entry(editor, editor.config_file(subject.workspace.files, root))
    except (ValueError, OSError) as error:
        return None if editor.is_per_user else _unusable(path, error, init, subject)
    if not entry:
        is_missed = editor.is_in_use(root) and not has_opted_out(subject.workspace)
        return warning(f"{shown} has no entry for Vectr.", init) if is_missed else None
    if "command" in entry:
        if shutil.which(str(entry["command"])):
            return ok(f"{shown} runs Vectr over stdio.")
        return failure(f"{shown} runs {entry['command']}, which is not on the PATH.", edit(path))
    found = str(entry.get(editor.url_key, ""))
    if found.rstrip("/").replace("//localhost:", "//127.0.0.1:") != (url or "").replace("//localhost:", "//127.0.0.1:"):
        said = f"{shown} points at {found or 'nothing'}, " + (f"not at {url}." if url else "but no port is kept.")
        if subject.remote:
            return failure(said, subject.command("connect", "--url", subject.remote.url, "--editor", editor.name))
        if found and not is_local_url(found):
            return warning(said, edit(path))
        # One file for the user can only name one workspace, which may well be another.
        return (warning if editor.is_per_user else failure)(said, init)
    has_key = {"headers", "http_headers", "bearer_token_env_var"} & entry.keys() or path.suffix == ".yaml"
    if (subject.remote.key if subject.remote else settings.api_key()) and not has_key:
        return failure(f"{shown} sends no API key.", init)
    return ok(f"{shown} points at {url}.")


def check_hooks(subject: Subject) -> Iterator[Finding]:
    root, has_any = subject.workspace.root, False
    is_expected = subject.launch.mode != "search-only" and not has_opted_out(subject.workspace)
    for name, hooks in HOOKS.items():
        path, init = root / hooks.file, subject.command("init", "--hooks", "--editor", name)
        try:
            present = {each[:3] for each in installed_hooks(UserFile(subject.workspace.files, path).parsed())}
        except (ValueError, OSError) as error:
            yield _unusable(path, error, init, subject)
            continue
        has_any = has_any or bool(present)
        if not (missing := list(dict.fromkeys(each[0] for each in hooks.events if each not in present))):
            yield ok(f"{shown_path(str(path))} has every hook.")
        elif present or (name == "claude" and is_expected):
            yield warning(f"{shown_path(str(path))} lacks our hooks for {some(missing)}.", init)
    try:
        script = git_hook.hook_script(root)
    except git_hook.SharedHooksError:  # We put nothing there.
        script = None
    except (ValueError, OSError, GitError) as error:
        yield warning(f"git's post-commit hook could not be looked at: {error}", ask_git(root))
        script = None
    if script and git_hook.COMMAND in script.text:
        has_any = True
        if not os.access(script.path, os.X_OK):
            fix = shlex.join(["chmod", "+x", str(script.path)])
            yield warning(f"git does not run {script.path}: it is not executable.", fix)
    if has_any and not shutil.which("vectr"):
        folder = shlex.quote(str(Path(sys.executable).parent))
        yield failure("Hooks run `vectr`, which is not on the PATH.", f'export PATH={folder}:"$PATH"')


def _unusable(path: Path, error: Exception, init: str, subject: Subject) -> Finding:
    if not isinstance(error, OSError):
        return failure(f"{shown_path(str(path))} cannot be used: {error}.", f"{edit(path)} && {init}")
    # An editor would follow the link, or hang on the pipe.
    fix = f"{set_aside(_culprit(path, subject))} && {init}"
    return failure(f"{shown_path(str(path))} cannot be used: {error.strerror}.", fix)


def _culprit(path: Path, subject: Subject) -> Path:
    """The file itself, or what stands in place of a folder above it."""
    inside = [each for each in reversed(path.parents) if subject.workspace.index_path(str(each))]
    return next((each for each in inside if each.is_symlink() or not each.is_dir()), path)
