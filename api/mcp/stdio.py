"""MCP over stdio. It answers the protocol and runs toolsets itself; other tools go to the workspace's one instance."""

import contextlib
import logging
import os
import secrets
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from ...pipeline import system
from ...pipeline.errors import VectrError
from ...workers import OUTDATED, VectorKeeper, expect_call_folders, is_outdated, keeping_alive, take_call_folder
from ..client import Client, JoinedClient
from ..editors import EDITORS
from ..service import Call, Service
from ..wire import SESSION_HEADER, BadJsonError, parse_json
from .editor_clients import EditorClient, Worktrees
from .protocol import Tools, answer
from .tools import call_tool, text_result, toolset_of

# A small repository is searchable within this time, so its first answer need not be partial.
_GRACE_SECONDS = 3
# A new worktree has no index at all, and an agent takes an empty answer for the truth.
_EDITORS_GRACE_SECONDS = 15
_CALL_ID_FIELDS = [editor.mcp.call_id_field for editor in EDITORS.values() if editor.mcp.call_id_field]
_BUSY_SECONDS = 1
_PAUSE_AFTER_ERROR_SECONDS = 30

log = logging.getLogger(__name__)


def serve_stdio(
    client: Client | None, service: Service | None, worktrees: Worktrees | None = None, relayed: Sequence[str] = ()
) -> None:
    """Answer messages until the input ends.

    `client` reaches the workspace, and `worktrees` its repository's other checkouts. `service` has the toolsets that
    this process serves, if any; `relayed` are those that the workspace's instance does.
    """
    # Whatever a library prints must not reach the protocol's stream.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    messages = system.take_standard_input()

    own_session = secrets.token_hex(16)
    toolsets = service.toolsets if service else ()
    local = _LocalTools(service) if service else None

    def dispatch(name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
        if local and toolset_of(name) in toolsets:
            return local.call(name, arguments, session or own_session)
        if worktrees:
            with worktrees.client_for(_calling_folder(line)) as chosen:
                return _forward(chosen, name, arguments, session or own_session)
        if client:
            return _forward(client, name, arguments, session or own_session)
        served = ", ".join(each["name"] for each in tools.listed)
        return text_result(f"Unknown tool: {name[:100]}. With no workspace, the tools are {served}.", is_error=True)

    tools = Tools(sorted({*toolsets, *relayed}), dispatch, has_workspace=client is not None)
    with contextlib.ExitStack() as background, contextlib.suppress(BrokenPipeError):
        if isinstance(client, JoinedClient):
            background.enter_context(_keeping_instance(client))
        if worktrees:
            expect_call_folders()
            background.enter_context(worktrees.ending_visits())
        if local:
            background.enter_context(local.keeping_vectors())
        for line in messages:
            body = answer(line, tools).body if line.strip() else None
            if body is not None:
                output.write(msgspec.json.encode(body) + b"\n")
                output.flush()


def _calling_folder(message: bytes) -> Path | None:
    """The folder from which the agent makes this call, if the editor's hook has told."""
    with contextlib.suppress(BadJsonError):
        match parse_json(message):
            case {"params": {"_meta": dict(meta)}}:
                return take_call_folder(next((str(meta[field]) for field in _CALL_ID_FIELDS if field in meta), ""))
    return None


@contextlib.contextmanager
def _keeping_instance(client: JoinedClient) -> Iterator[None]:
    """Start the workspace's instance in the background, and keep it alive."""

    def start() -> None:
        try:
            client.connect()
        except VectrError as error:
            log.error("%s", error)

    with keeping_alive(client.state, erases=True):
        starter = threading.Thread(target=start, daemon=True)
        starter.start()
        yield
        starter.join()


def _forward(client: Client, name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
    """Call a tool in the workspace's instance."""
    try:
        if isinstance(client, JoinedClient):
            client.connect()
            grace = _EDITORS_GRACE_SECONDS if isinstance(client, EditorClient) else _GRACE_SECONDS
            while time.monotonic() < client.connected_at + grace and _is_indexing(client):
                time.sleep(0.05)
        client.set_header(SESSION_HEADER, quote(session))
        result = client.request("/mcp/tools/call", {"name": name, "arguments": arguments})
    except VectrError as error:
        result = text_result(str(error), is_error=True)
    # A daemon of the first release cannot tell that it is outdated.
    is_unexplained_error = result.get("isError") and OUTDATED not in str(result.get("content"))
    if is_unexplained_error and isinstance(client, JoinedClient) and is_outdated(client.state):
        result["content"][0]["text"] += f"\n\n{OUTDATED}"
    return result


def _is_indexing(client: JoinedClient) -> bool:
    status = client.status()
    return status.mode != "memory-only" and not status.searchable


class _LocalTools:
    """The toolsets. They run in this process, so that the client's environment applies to them."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._wake = threading.Event()
        self._is_ending = False

    def call(self, name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
        try:
            return call_tool(Call(self._service, "mcp", session_id=session[:200]), name, arguments)
        finally:
            self._wake.set()

    @contextlib.contextmanager
    def keeping_vectors(self) -> Iterator[None]:
        """While it is open, workers run whenever vectors or the model are pending."""
        thread = threading.Thread(target=self._keep_vectors, name="vector-keeper", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._is_ending = True
            self._wake.set()
            thread.join()

    def _keep_vectors(self) -> None:
        keeper = VectorKeeper()
        # A workspace's instance is just starting, and the client's first messages come before anything else.
        pause: float | None = _BUSY_SECONDS
        while self._service.mode != "search-only":
            self._wake.wait(pause)
            self._wake.clear()
            if self._is_ending:
                break
            try:
                keeper.step()
                pause = _BUSY_SECONDS if keeper.is_busy else None
            except (VectrError, OSError) as error:
                log.warning("Vectors are delayed: %s", error)
                pause = _PAUSE_AFTER_ERROR_SECONDS
        keeper.release()
