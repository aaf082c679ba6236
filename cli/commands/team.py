"""key and connect."""

import secrets
from argparse import Namespace

from ...api.remote import Remote, RemoteClient
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Workspace, settings
from ..editors.known import KEY_VARIABLE
from ..editors.merging import Server
from ..locating import workspace_roots
from ..output import notify, print_json
from .set_up import configure_editors


def key(_: Namespace) -> int:
    # One that began with a dash would be taken for a flag.
    while (made := secrets.token_urlsafe(32)).startswith("-"):
        pass
    print(made)
    return 0


def connect(arguments: Namespace) -> int:
    workspace, label = Workspace(workspace_roots(arguments)), " ".join((arguments.label or "").split())
    if not label.isprintable() or len(label) > 100:
        raise VectrError("--label takes a name of at most 100 characters.")
    url = arguments.url.rstrip("/").removesuffix("/mcp")
    remote = Remote(url, str(workspace.root), (arguments.api_key or settings.api_key() or "").strip(), label)
    remote.server_root = RemoteClient(remote).status().workspace_root
    remote.save()
    written = configure_editors(workspace, Server(f"{url}/mcp", bool(remote.key), label, is_chosen=True), arguments)
    if remote.key and remote.key != settings.api_key():
        notify(
            f"Editors' configs hold no key, so that they can be committed. Set {KEY_VARIABLE} where the editor starts."
        )
    if arguments.json:
        print_json({"workspace": remote.root, "mcp_url": f"{url}/mcp", "written": written})
    else:
        print(f"Editors, hooks and commands now use {url} here. `vectr init --reset-config` ends that.")
    return 0
