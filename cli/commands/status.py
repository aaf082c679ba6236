"""The commands that look at a running daemon: status and ui."""

from argparse import Namespace
from typing import Any
from urllib.parse import quote

import msgspec

from ...api.client import Client, UnreachableError
from ...api.remote import Remote, RemoteClient
from ...api.renderers.status import status_rows
from ...api.schemas.status import Status
from ...pipeline import settings
from ...workers import Instance
from ..arguments import Commands, add_client_flags, add_switch
from ..output import notify, print_json, print_rows, print_styled
from ..target import Target, warn_if_outdated


def add_commands(commands: Commands) -> None:
    parser = commands.add("status", status, "show how far the index has come")
    add_client_flags(parser)
    add_switch(parser, "--all", "show every running daemon")
    add_switch(parser, "--skipped", "list the skipped files, with reasons")

    parser = commands.add("ui", ui, "open the dashboard in a browser")
    add_client_flags(parser)
    add_switch(parser, "--no-browser", "only print its address")
    add_switch(
        parser, "--pass-key", "hand the API key to the browser, on its command line, so that the page need not ask"
    )


def status(arguments: Namespace) -> int:
    if arguments.all:
        return _status_of_all(arguments)
    target = Target.of(arguments)
    server = target.remote() or target.instance()
    if server is None:
        raise target.not_running()
    report = _fetch_report(server, arguments.skipped)
    if arguments.json:
        print_json(report)
    else:
        _print_report(report)
    return 0


def _status_of_all(arguments: Namespace) -> int:
    reports = []
    for instance in Instance.all():
        warn_if_outdated(instance)
        try:
            reports.append(_fetch_report(instance, arguments.skipped))
        except UnreachableError as error:
            notify(f"{instance.launch.roots[0]}: {error}")
    if arguments.json:
        print_json(reports)
        return 0
    if not reports:
        print("Vectr is not running.")
    for number, report in enumerate(reports):
        if number:
            print()
        _print_report(report)
    return 0


def _fetch_report(server: Instance | Remote, with_skipped: bool) -> dict[str, Any]:
    """The server's status, with where it is."""
    if isinstance(server, Remote):
        client = RemoteClient(server)
        report = client.request("/v1/status") | {"url": server.url}
    else:
        client = Client.of(server)
        report = client.request("/v1/status") | {"port": server.port, "pid": server.pid}
    if with_skipped:
        report["skipped_files"] = client.request("/v1/skipped")["files"]
    return report


def _print_report(report: dict[str, Any]) -> None:
    if "skipped_files" in report:
        _print_skipped(report)
        return
    where = [(label, str(report[label.lower()])) for label in ("Port", "PID", "URL") if label.lower() in report]
    print_rows([*status_rows(msgspec.convert(report, Status)), *where])


def _print_skipped(report: dict[str, Any]) -> None:
    for file in report["skipped_files"]:
        print_styled((file["path"], "cyan"), (f"  {file['reason']}", "yellow"), (f": {file['explanation']}", "dim"))
    if not report["skipped_files"]:
        notify("No file is skipped.")
    if not report["searchable"]:
        notify("Indexing is still going on, so this list is partial.")


def ui(arguments: Namespace) -> int:
    import webbrowser  # Not at the top, where it would slow `status`.

    target = Target.of(arguments)
    if remote := target.remote():
        client = RemoteClient(remote)
        url = f"{remote.url}/ui"
    elif instance := target.instance():
        client = Client.of(instance)
        host = f"[{client.host}]" if ":" in client.host else client.host
        url = f"http://{host}:{instance.port}/ui"
    else:
        raise target.not_running()
    client.request("/v1/health")
    if arguments.json:
        print_json({"url": url})
        return 0
    print(url, flush=True)
    key = remote.key if remote and remote.key else settings.api_key()
    # Only on request, since other users of this machine can read a browser's command line.
    fragment = f"#key={quote(key, safe='')}" if key and arguments.pass_key else ""
    if not arguments.no_browser and not webbrowser.open(url + fragment):
        notify("No browser could be opened. Paste the address into one.")
    return 0
