"""ui."""

import webbrowser
from argparse import Namespace
from urllib.parse import quote

from ...api.client import Client
from ...api.remote import RemoteClient
from ...pipeline.workspace import settings
from ..locating import find_instance, find_remote, not_running
from ..output import notify, print_json


def ui(arguments: Namespace) -> int:
    if remote := find_remote(arguments):
        client, url, key = RemoteClient(remote), f"{remote.url}/ui", remote.key or settings.api_key()
    elif instance := find_instance(arguments):
        client, key = Client.of(instance), settings.api_key()
        host = f"[{client.host}]" if ":" in client.host else client.host
        url = f"http://{host}:{instance.port}/ui"
    else:
        raise not_running(arguments)
    client.request("/v1/health")
    if arguments.json:
        print_json({"url": url})
        return 0
    print(url, flush=True)
    # Only on request, since other users of this machine can read a browser's command line.
    fragment = f"#key={quote(key, safe='')}" if key and arguments.pass_key else ""
    if not arguments.no_browser and not webbrowser.open(url + fragment):
        notify("No browser could be opened. Paste the address into one.")
    return 0
