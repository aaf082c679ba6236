"""init, and the set-up that start shares with it."""

import shutil
from argparse import Namespace
from pathlib import Path

from ...api.remote import Remote
from ...pipeline.errors import VectrError
from ...pipeline.workspace import VECTRIGNORE, Workspace, guidance_style, settings, style_file
from ...workers import HOST, kept_port, last_launch, listen_and_keep, running
from ..editors.configuring import Configuring
from ..editors.merging import Server
from ..editors.user_file import UserFile
from ..locating import workspace_roots
from ..output import notify, print_json, shown_path


def mcp_url(port: int, host: str = HOST) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"


def local_server(port: int, host: str = HOST) -> Server:
    return Server(mcp_url(port, host), needs_key=bool(settings.api_key()))


def init(arguments: Namespace) -> int:
    workspace = Workspace(workspace_roots(arguments))
    if arguments.reset_config:
        return _reset(workspace, arguments)
    add_exclusions(workspace, arguments.exclude)
    if remote := Remote.of(workspace.root):
        configure_editors(workspace, Server(f"{remote.url}/mcp", bool(remote.key), remote.label), arguments)
        print(f"Editors reach Vectr at {remote.url}/mcp.")
        return 0
    instance = running(workspace.state)
    port = instance.port if instance and not instance.launch.temporary else None
    if port is None and (arguments.port or (port := kept_port(workspace.state)) is None):
        with listen_and_keep(workspace.state.create(), arguments.port) as listener:
            port = listener.getsockname()[1]
    written = configure_editors(workspace, local_server(port), arguments)
    if arguments.json:
        print_json({"workspace": str(workspace.root), "port": port, "mcp_url": mcp_url(port), "written": written})
    else:
        is_served = instance and instance.port == port
        print(f"Editors reach Vectr at {mcp_url(port)}" + ("." if is_served else ", once you run `vectr start`."))
    return 0


def add_exclusions(workspace: Workspace, patterns: list[str]) -> None:
    if not patterns:
        return
    if any(not pattern.strip() or "\n" in pattern or "\r" in pattern for pattern in patterns):
        raise VectrError("--exclude takes one pattern, on one line.")
    for root in workspace.roots:
        file = UserFile(workspace.files, root / VECTRIGNORE)
        present = [line.strip() for line in file.text.splitlines()]
        wanted = dict.fromkeys(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)
        file.save(file.with_lines([pattern for pattern in wanted if pattern not in present]))


def configure_editors(workspace: Workspace, server: Server, arguments: Namespace) -> list[str]:
    """Merge our parts into each editor's files, and return those that changed."""
    opt_out = _opt_out_file(workspace)
    if arguments.no_ide_config:
        _remember(workspace, opt_out, "disabled", "--no-ide-config")
        return []
    if chosen := getattr(arguments, "style", None):
        _remember(workspace, style_file(workspace.root), chosen, "--style")
    for file, cause in unusable_settings(workspace).items():
        notify(f"Passed over {file}: {cause}.")
    opted_out, all_hooks = has_opted_out(workspace), getattr(arguments, "hooks", False)
    if opted_out and not (arguments.editor or all_hooks) and arguments.command in ("init", "connect"):
        notify(f"No editor was configured, because of {opt_out}. Delete that file, or name one with --editor.")
    launch = last_launch(workspace.state)
    style = chosen or guidance_style(workspace.root, launch.mode if launch and not launch.temporary else "full")
    written = []
    for root in workspace.roots:
        (configuring := Configuring(workspace.files, root)).add(server, style, arguments.editor, opted_out, all_hooks)
        written += configuring.changed
    if written:
        notify(f"Added Vectr to {', '.join(map(shown_path, written))}. Restart your editor to load it.")
    if written and not shutil.which("vectr"):
        notify("Hooks run `vectr`, which is not on the PATH. Put it there, as pipx does, for notes to arrive unasked.")
    return written


def has_opted_out(workspace: Workspace) -> bool:
    """Whether `--no-ide-config` was once given."""
    try:
        return UserFile(workspace.files, _opt_out_file(workspace)).text.strip() == "disabled"
    except (OSError, ValueError):
        return False


def unusable_settings(workspace: Workspace) -> dict[Path, str]:
    """The workspace's own settings files that are passed over, each with the cause."""
    causes = {}
    for file in (_opt_out_file(workspace), style_file(workspace.root)):
        try:
            workspace.files.read_if_present(file)
        except OSError as error:
            causes[file] = error.strerror
    return causes


def _opt_out_file(workspace: Workspace) -> Path:
    return workspace.root / ".vectr" / "ide_config"


def _remember(workspace: Workspace, file: Path, value: str, flag: str) -> None:
    try:
        workspace.files.write_own(file, f"{value}\n".encode())
    except OSError as error:
        notify(f"{flag} holds only for this run, since {file} cannot be written: {error.strerror}.")


def _reset(workspace: Workspace, arguments: Namespace) -> int:
    port, remote, removed = kept_port(workspace.state), Remote.of(workspace.root), []
    launch = last_launch(workspace.state)
    our_urls = {remote and f"{remote.url}/mcp", port and mcp_url(port, launch.address if launch else HOST)}
    Remote.disconnect(workspace.root)
    for root in workspace.roots:
        (configuring := Configuring(workspace.files, root)).remove({url for url in our_urls if url})
        removed += configuring.changed
    if arguments.json:
        print_json({"workspace": str(workspace.root), "removed": removed})
    else:
        print(
            f"Removed Vectr from {', '.join(map(shown_path, removed))}." if removed else "There was nothing to remove."
        )
    return 0
