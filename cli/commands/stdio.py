"""mcp-stdio."""

from argparse import Namespace
from pathlib import Path

from ...api.client import JoinedClient
from ...api.mcp import serve_stdio
from ...api.remote import RemoteClient
from ...api.service import Service
from ...api.wire import MODE_HEADER
from ...pipeline.workspace import StateFolder, Workspace, settings
from ...workers import empty_workspace, last_launch
from ..choosing import chosen_mode, chosen_toolsets
from ..locating import find_remote, instance_around, named_roots, workspace_roots
from ..output import log_as


def mcp_stdio(arguments: Namespace) -> int:
    log_as("mcp-stdio")
    mode, toolsets = chosen_mode(arguments) or "full", chosen_toolsets(arguments)
    remote = find_remote(arguments)
    if toolsets and not remote and not _has_workspace(arguments):
        serve_stdio(None, Service(Workspace([empty_workspace()]), mode, toolsets=toolsets))
        return 0
    roots = workspace_roots(arguments)
    client = RemoteClient(remote) if remote else JoinedClient(roots, mode)
    client.set_header(MODE_HEADER, mode)
    serve_stdio(client, Service(Workspace(roots), mode, toolsets=toolsets) if toolsets else None)
    return 0


def _has_workspace(arguments: Namespace) -> bool:
    """A desktop host starts its servers in `/`, the home folder or a folder of its own, none of them a project."""
    if named_roots(arguments) or settings.extra_roots() or arguments.force:
        return True
    try:
        here, home = Path.cwd().resolve(), Path.home().resolve()
    except FileNotFoundError:
        return False
    below_home = [folder for folder in (here, *here.parents) if not home.is_relative_to(folder)]
    is_known = any((folder / ".git").exists() or last_launch(StateFolder.of(folder)) for folder in below_home)
    return is_known or bool(below_home and instance_around(here))
