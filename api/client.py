"""Calling a workspace's API."""

import http.client
import json
import time
from typing import Any

import msgspec

from ..pipeline.errors import VectrError
from ..workers.instance import HOST, Launch, Mode
from .operations.status import Status
from .wire import LARGEST_BODY_BYTES, WORKSPACE_HEADER

_ANSWER_SECONDS = 60
_RECOVERY_SECONDS = 10


class UnreachableError(VectrError):
    pass


class Client:
    """It uses http.client, which no proxy variable can divert."""

    def __init__(self, port: int | None, workspace_key: str | None = None) -> None:
        self.port = port
        self.headers = {"Content-Type": "application/json"}
        if workspace_key:
            self.headers[WORKSPACE_HEADER] = workspace_key

    def request(self, route: str, body: dict[str, Any] | None = None, timeout: float = _ANSWER_SECONDS) -> Any:
        data = None if body is None else json.dumps(body).encode()
        if data and len(data) > LARGEST_BODY_BYTES:
            raise VectrError(f"The request is larger than {LARGEST_BODY_BYTES >> 20} MiB.")
        if self.port is None:
            raise UnreachableError("Vectr is starting, and is not listening yet.")
        connection = http.client.HTTPConnection(HOST, self.port, timeout=timeout)
        try:
            connection.request("GET" if data is None else "POST", route, data, self.headers)
            response = connection.getresponse()
            reply = json.loads(response.read())
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise UnreachableError(f"Vectr does not answer on port {self.port} ({error}).") from None
        finally:
            connection.close()
        if response.status == 200:
            return reply
        match reply:
            case {"detail": {"error": "other_workspace", "detail": message}}:
                raise UnreachableError(message)
            case {"detail": {"detail": message}} | {"detail": [{"msg": message}]}:
                raise VectrError(message)
        raise UnreachableError(f"The program on port {self.port} is not Vectr (HTTP {response.status}).")

    def status(self) -> Status:
        try:
            return msgspec.convert(self.request("/v1/status"), Status)
        except msgspec.ValidationError:
            raise UnreachableError(f"The program on port {self.port} is not this version of Vectr.") from None


class JoinedClient(Client):
    """Joins the workspace's instance, and starts a temporary one whenever there is none."""

    def __init__(self, roots: list[str], mode: Mode = "full") -> None:
        self.mode: Mode = mode
        self._launch = Launch(roots, port=0, temporary=True, mode=mode)
        self.state = self._launch.workspace.state
        self.connected_at = 0.0
        super().__init__(None, self.state.key)

    def connect(self) -> None:
        from ..workers.launcher import ensure_running

        instance, _ = ensure_running(self._launch)
        self._launch.roots = instance.launch.roots  # So that taking over from it keeps its index.
        if instance.port != self.port:
            self.port, self.connected_at = instance.port, time.monotonic()

    def request(self, route: str, body: dict[str, Any] | None = None, timeout: float = _ANSWER_SECONDS) -> Any:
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
