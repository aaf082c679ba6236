"""The REST routes, one for each operation, and the shapes of their errors."""

import logging
import time
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, get_args

import falcon
import msgspec

from ..pipeline.errors import VectrError
from ..workers import Mode
from .errors import ArgumentError, RefusedError
from .failures import explain_failure
from .operations import HEALTH
from .operations.operation import Operation
from .service import Call, Service
from .wire import CLIENT_HEADER, MODE_HEADER, SESSION_HEADER, BadJsonError, parse_json

log = logging.getLogger(__name__)


def send(response: falcon.Response, body: Any, status: int = 200) -> None:
    response.status = status
    response.content_type = falcon.MEDIA_JSON
    response.data = msgspec.json.encode(body)


def read_object(request: falcon.Request) -> dict[str, Any]:
    try:
        body = parse_json(request.bounded_stream.read() or b"{}")
    except BadJsonError as error:
        raise ArgumentError("body", f"not valid JSON ({error})") from None
    if not isinstance(body, dict):
        raise ArgumentError("body", "expected a JSON object")
    return body


def call_of(service: Service, request: falcon.Request, surface: Literal["rest", "mcp"], session: str = "") -> Call:
    """`session` is the one that the message itself names."""
    header = request.get_header
    session = header("Mcp-Session-Id") or session or header(SESSION_HEADER) or ""
    mode = header(MODE_HEADER) or ""
    label = (header(CLIENT_HEADER) or "").encode("latin-1", "replace").decode(errors="replace")
    narrowed_to = mode if mode in get_args(Mode) else ""
    return Call(service, surface, session[:200], label[:100], narrowed_to)


class Route:
    def __init__(self, operations: Iterable[Operation], service: Service) -> None:
        self._service = service
        for operation in operations:
            setattr(self, f"on_{operation.method}".lower(), partial(self._answer, operation))

    def _answer(
        self, operation: Operation, request: falcon.Request, response: falcon.Response, /, **in_path: str
    ) -> None:
        started = time.perf_counter()
        given = read_object(request) if operation.method == "POST" else dict(request.params)
        arguments, ignored = operation.parse(given | in_path)
        reply = operation.run(call_of(self._service, request, "rest"), arguments)
        if isinstance(reply, dict):  # Its keys are data, among which ours would not belong.
            send(response, reply)
            return
        reply = msgspec.structs.asdict(reply)
        if ignored:
            reply["ignored_arguments"] = ignored
        if operation is not HEALTH:
            reply["processing_ms"] = round((time.perf_counter() - started) * 1000)
        send(response, {name: value for name, value in reply.items() if value is not msgspec.UNSET})


def send_error(request: falcon.Request, response: falcon.Response, error: Exception, _: dict[str, Any]) -> None:
    if isinstance(error, ArgumentError):
        where = ["body"] if error.argument == "body" else ["body", error.argument]
        send(response, {"detail": [{"loc": where, "msg": str(error), "type": "value_error"}]}, 422)
        return
    if isinstance(error, falcon.HTTPError):
        response.set_headers(error.headers or {})
        code = error.title.partition(" ")[2].lower().replace(" ", "_")
        error = RefusedError(error.status_code, code, f"{request.method} {request.path[:200]}: {error.title}")
    elif isinstance(error, VectrError) and error.code:
        error = RefusedError(error.status, error.code, str(error))
    else:
        log.error("%s %s failed.", request.method, request.path, exc_info=error)
        code = f"{request.path.rpartition('/')[2]}_failed"
        error = explain_failure(error) or RefusedError(500, code, f"{error}. The log has more.")
    body = {"error": error.code, "detail": str(error)}
    send(response, body if error.status == 401 else {"detail": body}, error.status)
