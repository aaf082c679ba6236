"""Calling a workspace's API.

http.client is imported at the first request, so that `vectr start` can do that while the daemon is starting.
"""

import json
import os
import time
from contextlib import closing
from typing import TYPE_CHECKING, Any

import msgspec

from .. import workers
from ..pipeline import settings
from ..pipeline.errors import VectrError
from ..pipeline.wording import is_for_command_line
from ..workers import HOST, Instance, Launch, Mode
from .schemas.status import Status
from .wire import COMMAND_LINE_HEADER, LARGEST_BODY_BYTES, TIMEOUT_HEADER, WORKSPACE_HEADER

if TYPE_CHECKING:
    from http.client import HTTPConnection

_ANSWER_SECONDS = 60
_RECOVERY_SECONDS = 10


class UnreachableError(VectrError):
    """Nothing answers, or what answers is not this workspace's Vectr."""


class Client:
    """A client of the REST API. It uses http.client, which no proxy variable can divert."""

    def __init__(self, port: int | None, workspace_key: str | None = None, host: str = HOST) -> None:
        self.port = port
        self.host = host
        # How messages name the server, where its port does not say enough.
        self.place = ""
        self._prefix = ""
        self._headers = {"Content-Type": b"application/json"}
        self.set_header(WORKSPACE_HEADER, workspace_key)
        self.set_header("X-Api-Key", settings.api_key())

    @staticmethod
    def of(instance: Instance) -> "Client":
        """A client of a running instance."""
        return Client(instance.port, instance.launch.workspace.state.key, instance.launch.address)

    def set_header(self, name: str, value: str | None) -> None:
        """Send this header with every request, unless the value is empty."""
        if value:
            self._headers[name] = os.fsencode(" ".join(value.split()))

    def request(self, route: str, body: dict[str, Any] | None = None, timeout: float = _ANSWER_SECONDS) -> Any:
        """POST the body, or GET if there is none, and return the JSON reply. A refusal is raised as a VectrError."""
        data = None if body is None else json.dumps(body).encode()
        if data and len(data) > LARGEST_BODY_BYTES:
            raise VectrError(f"The request is larger than {LARGEST_BODY_BYTES >> 20} MiB.")
        status, content = self.exchange(route, data, timeout)
        try:
            reply = json.loads(content)
        except ValueError:
            reply = None
        if status == 200 and isinstance(reply, dict):
            return reply
        match reply:
            case {"detail": {"error": "other_workspace", "detail": message}}:
                raise UnreachableError(message)
            case (
                {"detail": {"detail": message}}
                | {"error": "unauthorized", "detail": message}
                | {"detail": [{"msg": message}]}
            ):
                raise VectrError(message)
        raise UnreachableError(f"The program {self._where} is not Vectr (HTTP {status}).")

    def exchange(self, route: str, data: bytes | None, timeout: float) -> tuple[int, bytes]:
        """Send one request, and return the status and the body as they came."""
        from http.client import HTTPException

        if self.port is None:
            raise UnreachableError("Vectr is starting, and is not listening yet.")
        headers = self._headers | {TIMEOUT_HEADER: str(timeout).encode()}
        if is_for_command_line():
            headers[COMMAND_LINE_HEADER] = b"1"
        try:
            with closing(self._connection(timeout)) as connection:
                connection.request("GET" if data is None else "POST", self._prefix + route, data, headers)
                response = connection.getresponse()
                return response.status, response.read()
        except (OSError, HTTPException, ValueError) as error:
            raise UnreachableError(f"Vectr does not answer {self._where} ({error}).") from None

    @property
    def _where(self) -> str:
        return self.place or f"on port {self.port}"

    def _connection(self, timeout: float) -> "HTTPConnection":
        from http.client import HTTPConnection

        return HTTPConnection(self.host, self.port, timeout=timeout)

    def status(self) -> Status:
        try:
            return msgspec.convert(self.request("/v1/status"), Status)
        except msgspec.ValidationError:
            raise UnreachableError(f"The program {self._where} is not this version of Vectr.") from None


class JoinedClient(Client):
    """A client that joins the workspace's instance, and starts a temporary one whenever there is none."""

    def __init__(self, roots: list[str], mode: Mode = "full", queue: str = "") -> None:
        self._launch = Launch(roots, port=0, temporary=True, mode=mode, queue=queue)
        self.state = self._launch.workspace.state
        self.connected_at = 0.0
        super().__init__(None, self.state.key)

    @property
    def roots(self) -> list[str]:
        return self._launch.roots

    def _instance(self) -> Instance:
        return workers.ensure_running(self._launch)[0]

    def connect(self) -> None:
        """Find the instance or start one, and point this client at it."""
        instance = self._instance()
        self._launch.roots = instance.launch.roots  # So that taking over from it keeps its index.
        self.host = instance.launch.address
        if instance.port != self.port:
            self.port = instance.port
            self.connected_at = time.monotonic()

    def request(self, route: str, body: dict[str, Any] | None = None, timeout: float = _ANSWER_SECONDS) -> Any:
        """Make the request, and for a while try again if the instance is starting or being replaced."""
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while True:
            try:
                if self.port is None:
                    self.connect()
                return super().request(route, body, timeout)
            except UnreachableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
                self.connect()
