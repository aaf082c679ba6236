"""Operations on memory: through the daemon, which has the model loaded, or else in this process."""

import contextlib
import os
from argparse import Namespace
from typing import Any

import msgspec

from ..api.client import Client, UnreachableError
from ..api.operations import OPERATIONS
from ..api.remote import RemoteClient
from ..api.service import Call, Service
from ..pipeline.errors import VectrError
from ..pipeline.workspace import Workspace, settings
from .locating import find_instance, find_remote, not_running, workspace_roots


def local_call(arguments: Namespace) -> Call:
    if remote := find_remote(arguments):
        raise VectrError(f"This checkout's memory is at {remote.url}. Run this command on that machine.")
    instance = find_instance(arguments)
    if instance is None and getattr(arguments, "port", None) and not arguments.path:
        raise not_running(arguments)
    # Nothing is indexed here, so no folder is too wide.
    roots = instance.launch.roots if instance else workspace_roots(Namespace(**vars(arguments) | {"force": True}))
    return Call(Service(Workspace(roots)), "cli")


def ask(arguments: Namespace, name: str, given: dict[str, Any]) -> dict[str, Any]:
    operation = next(each for each in OPERATIONS if each.name == name)
    body = given if operation.method == "POST" else None
    if remote := find_remote(arguments):
        return RemoteClient(remote).request(operation.route, body)
    call, instance = local_call(arguments), find_instance(arguments)
    if instance:
        if settings.encrypt_key():
            call.service.memory()  # This checks the key, and encrypts if the daemon was started without it.
        with contextlib.suppress(UnreachableError):
            return Client.of(instance).request(operation.route, body)
    reply = operation.run(call, operation.parse(given)[0])
    call.service.refresh_mirror()
    return msgspec.to_builtins(reply)


def from_here(typed: str) -> str:
    """A path that exists from the working directory means that file."""
    return os.path.join(os.getcwd(), typed) if os.path.exists(typed.partition(":")[0]) else typed
