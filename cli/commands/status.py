"""status."""

import sys
from argparse import Namespace
from typing import Any

import msgspec

from ...api.client import Client, UnreachableError
from ...api.operations.status_reply import Status
from ...api.operations.status_text import status_rows
from ...api.remote import Remote, RemoteClient
from ...workers import Instance, running_instances
from ..locating import find_instance, find_remote, not_running, warn_if_outdated
from ..output import notify, print_json, print_rows, print_styled


def status(arguments: Namespace) -> int:
    if not arguments.all:
        instance = find_remote(arguments) or find_instance(arguments)
        if instance is None:
            raise not_running(arguments)
        report = _report(instance, arguments.skipped)
        (print_json if arguments.json else _print)(report)
        return 0

    reports = []
    for instance in running_instances():
        try:
            reports.append(_report(instance, arguments.skipped))
        except UnreachableError as error:
            notify(f"{instance.launch.roots[0]}: {error}")
    if arguments.json:
        print_json(reports)
    elif not reports:
        print("Vectr is not running.")
    for number, report in enumerate([] if arguments.json else reports):
        sys.stdout.write("\n" if number else "")
        _print(report)
    return 0


def _report(instance: Instance | Remote, with_skipped: bool) -> dict[str, Any]:
    client = RemoteClient(instance) if isinstance(instance, Remote) else Client.of(instance)
    where = {"url": instance.url} if isinstance(instance, Remote) else {"port": instance.port, "pid": instance.pid}
    if isinstance(instance, Instance):
        warn_if_outdated(instance)
    report = client.request("/v1/status") | where
    return report | {"skipped_files": client.request("/v1/skipped")["files"]} if with_skipped else report


def _print(report: dict[str, Any]) -> None:
    if "skipped_files" not in report:
        print_rows(
            [
                *status_rows(msgspec.convert(report, Status)),
                *((label, str(report[label.lower()])) for label in ("Port", "PID", "URL") if label.lower() in report),
            ]
        )
        return
    for file in report["skipped_files"]:
        print_styled((file["path"], "cyan"), (f"  {file['reason']}", "yellow"), (f": {file['explanation']}", "dim"))
    if not report["skipped_files"]:
        notify("No file is skipped.")
    if not report["searchable"]:
        notify("Indexing is still going on, so this list is partial.")
