"""init, and the set-up that start shares with it."""

from argparse import Namespace

from ...pipeline.errors import VectrError
from ...pipeline.workspace.ignore import VECTRIGNORE
from ...pipeline.workspace.roots import Workspace
from ...workers.instance import HOST, running
from ...workers.ports import kept_port, listen_and_keep
from ..editors.known import EDITORS
from ..editors.merging import add_entry, snippet
from ..editors.user_file import UserFile
from ..locating import workspace_roots
from ..output import notify, print_json, shown_path


def mcp_url(port: int) -> str:
    return f"http://{HOST}:{port}/mcp"


def init(arguments: Namespace) -> int:
    workspace = Workspace(workspace_roots(arguments))
    add_exclusions(workspace, arguments.exclude)
    instance = running(workspace.state)
    port = instance.port if instance and not instance.launch.temporary else None
    if port is None and (arguments.port or (port := kept_port(workspace.state)) is None):
        with listen_and_keep(workspace.state.create(), arguments.port) as listener:
            port = listener.getsockname()[1]
    written = configure_editors(workspace, port, arguments)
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
        file = UserFile(root / VECTRIGNORE)
        present = [line.strip() for line in file.text.splitlines()]
        wanted = dict.fromkeys(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)
        file.save(file.with_lines([pattern for pattern in wanted if pattern not in present]))


def configure_editors(workspace: Workspace, port: int, arguments: Namespace) -> list[str]:
    """Merge our entry into each editor's config, and return the files that changed."""
    opt_out = workspace.root / ".vectr" / "ide_config"
    if arguments.no_ide_config:
        try:
            opt_out.parent.mkdir(exist_ok=True)
            opt_out.write_text("disabled\n")
        except OSError as error:
            notify(f"--no-ide-config holds only for this run, since {opt_out} cannot be written: {error.strerror}.")
        return []
    opted_out = opt_out.is_file() and UserFile(opt_out).text.strip() == "disabled"
    if opted_out and not arguments.editor and arguments.command == "init":
        notify(f"No editor was configured, because of {opt_out}. Delete that file, or name one with --editor.")

    written = []
    for root in workspace.roots:
        for editor in EDITORS:
            if editor.name not in arguments.editor and (opted_out or not editor.is_in_use(root)):
                continue
            path = root / editor.config
            try:
                if add_entry(editor, path, mcp_url(port)):
                    written.append(str(path))
            except (ValueError, OSError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                notify(f"Left {path} untouched: {cause}. To use Vectr, add:\n{snippet(editor, mcp_url(port))}")
    if written:
        notify(f"Added Vectr to {', '.join(map(shown_path, written))}. Restart your editor to load it.")
    return written
