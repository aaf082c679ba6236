"""The REST routes, one for each operation, and the shapes of their errors."""

import logging
import time
from typing import Any

import falcon
import msgspec

from ..pipeline.index.replica import Replica
from .operations import HEALTH
from .operations.operation import ArgumentError, Operation, RefusedError
from .wire import BadJsonError, parse_json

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


class Route:
    def __init__(self, operation: Operation, replica: Replica) -> None:
        self._operation = operation
        self._replica = replica
        setattr(self, f"on_{operation.method.lower()}", self._answer)

    def _answer(self, request: falcon.Request, response: falcon.Response) -> None:
        started = time.perf_counter()
        operation = self._operation
        arguments, ignored = operation.parse(read_object(request) if operation.method == "POST" else request.params)
        reply = msgspec.structs.asdict(operation.run(self._replica, arguments))
        if ignored:
            reply["ignored_arguments"] = ignored
        if operation is not HEALTH:
            reply["processing_ms"] = round((time.perf_counter() - started) * 1000)
        send(response, reply)


def send_error(request: falcon.Request, response: falcon.Response, error: Exception, _: dict[str, Any]) -> None:
    if isinstance(error, ArgumentError):
        where = ["body"] if error.argument == "body" else ["body", error.argument]
        send(response, {"detail": [{"loc": where, "msg": str(error), "type": "value_error"}]}, 422)
        return
    if isinstance(error, falcon.HTTPError):
        response.set_headers(error.headers or {})
        code = error.title.partition(" ")[2].lower().replace(" ", "_")
        error = RefusedError(error.status_code, code, f"{request.method} {request.path[:200]}: {error.title}")
    elif not isinstance(error, RefusedError):
        log.error("%s %s failed.", request.method, request.path, exc_info=error)
        error = RefusedError(500, f"{request.path.rpartition('/')[2]}_failed", f"{error}. The log has more.")
    send(response, {"detail": {"error": error.code, "detail": str(error)}}, error.status)
