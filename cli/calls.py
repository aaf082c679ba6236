"""Running an operation for a command: on the team's instance, in the daemon, or in this process."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import msgspec

from .. import workers
from ..api import registry
from ..api.client import Client, JoinedClient, UnreachableError
from ..api.operation import Operation
from ..api.remote import RemoteClient
from ..api.service import Call, Service
from ..pipeline import settings
from ..pipeline.errors import VectrError
from ..pipeline.workspace import Workspace
from ..workers import Autostart, Launch
from .launch_options import load_settings
from .output import notify
from .target import Target

_INDEXING_SECONDS = 3_600
_MODEL_SECONDS = 10


def call_operation(target: Target, operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    """Run the operation wherever it needs to run, and return its reply as JSON values."""
    match operation.needs:
        case "index":
            with index_client(target) as client:
                return request(client, operation, given)
        case "daemon":
            client = target.client()
            if client is None:
                raise target.not_running()
            return request(client, operation, given)
        case "notes":
            return _call_on_notes(target, operation, given)
        case "user_memory":
            return msgspec.to_builtins(run_here(user_call(), operation, given))


def request(client: Client, operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    """Send the operation to its route."""
    if operation.method == "POST":
        return client.request(operation.path, given)
    return client.request(f"{operation.path}?{urlencode(given, doseq=True)}" if given else operation.path)


def run_here(call: Call, operation: Operation, given: dict[str, Any], **extras: Any) -> Any:
    """Run the operation in this process, and return its reply."""
    arguments, _ = operation.parse(given)
    return registry.run(operation, call, arguments, **extras)


@contextlib.contextmanager
def index_client(target: Target, needs_model: bool = False) -> Iterator[Client]:
    """A client of the running daemon. With none, a temporary one brings an existing index up to date for this call."""
    if running := target.client():
        yield running
        return
    client = JoinedClient(target.roots())
    is_known = Launch.last(client.state) or Autostart.inherited(target.root())
    if target.port or not is_known:
        raise target.not_running()
    notify("Vectr is not running, so this takes a moment. `vectr start` keeps it ready.")
    load_settings()
    with workers.keeping_alive(client.state):
        client.request("/v1/index", {}, timeout=_INDEXING_SECONDS)
        if needs_model:
            _wait_for_model(client)
        yield client


def _wait_for_model(client: Client) -> None:
    deadline = time.monotonic() + _MODEL_SECONDS
    while time.monotonic() < deadline:
        status = client.status()
        if status.embedder_ready or status.model_error or not status.vectors_done:
            return
        time.sleep(0.05)


def _call_on_notes(target: Target, operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    """Prefer the daemon, which has the model loaded. If none answers, use the store directly."""
    if remote := target.remote():
        return request(RemoteClient(remote), operation, given)
    call = local_call(target)
    if instance := target.instance():
        if settings.encrypt_key():
            call.service.memory()  # This checks the key, and encrypts if the daemon was started without it.
        with contextlib.suppress(UnreachableError):
            return request(Client.of(instance), operation, given)
    reply = run_here(call, operation, given)
    call.service.refresh_mirror()
    return msgspec.to_builtins(reply)


def local_call(target: Target) -> Call:
    """A call on the workspace's memory in this process. Raises VectrError if that memory is a team's."""
    if remote := target.remote():
        raise VectrError(f"This checkout's memory is at {remote.url}. Run this command on that machine.")
    instance = target.instance()
    if instance is None and target.port and not target.paths:
        raise target.not_running()
    # Nothing is indexed here, so no folder is too wide.
    roots = instance.launch.roots if instance else replace(target, force=True).roots()
    return Call(Service(Workspace(roots)), "cli")


def user_call() -> Call:
    """A call on the per-user store in this process."""
    return Call(Service(Workspace([workers.empty_workspace()])), "cli")
