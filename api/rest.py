"""Operations as REST routes, and the shapes of their errors."""

import logging
import time
from collections.abc import Iterable
from functools import partial
from typing import Any, get_args

import falcon
import msgspec

from ..pipeline.errors import VectrError
from ..pipeline.wording import for_command_line
from ..workers import Mode
from . import registry
from .errors import ArgumentError, RefusedError
from .failures import explain_failure
from .operation import Operation
from .preconditions import if_note_matches
from .schemas.status import HEALTH
from .service import Call, Service, Surface
from .wire import CLIENT_HEADER, COMMAND_LINE_HEADER, MODE_HEADER, SESSION_HEADER, BadJsonError, parse_json

log = logging.getLogger(__name__)


class OperationResource:
    """The Falcon resource for the operations that share a path, one for each HTTP method."""

    def __init__(self, operations: Iterable[Operation], service: Service) -> None:
        self._service = service
        for operation in operations:
            setattr(self, f"on_{operation.method.lower()}", partial(self._respond, operation))

    def _respond(
        self, operation: Operation, request: falcon.Request, response: falcon.Response, /, **in_path: str
    ) -> None:
        started = time.perf_counter()
        given = read_object(request) if operation.method == "POST" else dict(request.params)
        arguments, ignored = operation.parse(given | in_path)
        call = call_of(self._service, request, "rest")
        with (
            for_command_line(bool(request.get_header(COMMAND_LINE_HEADER))),
            if_note_matches(call, arguments, request.get_header("If-Match")),
        ):
            reply = registry.run(operation, call, arguments)
        if isinstance(reply, dict):  # Its keys are data, among which ours would not belong.
            send(response, reply)
            return
        body = {name: value for name, value in msgspec.structs.asdict(reply).items() if value is not msgspec.UNSET}
        if ignored:
            body["ignored_arguments"] = ignored
        if operation is not HEALTH:
            body["processing_ms"] = round((time.perf_counter() - started) * 1000)
        send(response, body)


def call_of(service: Service, request: falcon.Request, surface: Surface, session: str = "") -> Call:
    """The call that a request's headers describe. `session` is the one that an MCP message itself names."""
    session = request.get_header("Mcp-Session-Id") or session or request.get_header(SESSION_HEADER) or ""
    # WSGI decodes headers as Latin-1, and our clients send UTF-8.
    client = (request.get_header(CLIENT_HEADER) or "").encode("latin-1", "replace").decode(errors="replace")
    mode = request.get_header(MODE_HEADER) or ""
    narrowed_to = mode if mode in get_args(Mode) else ""
    return Call(service, surface, session_id=session[:200], client=client[:100], narrowed_to=narrowed_to)


def read_object(request: falcon.Request) -> dict[str, Any]:
    """The request's body, which must be a JSON object or empty."""
    try:
        body = parse_json(request.bounded_stream.read() or b"{}")
    except BadJsonError as error:
        raise ArgumentError("body", f"not valid JSON ({error})") from None
    if not isinstance(body, dict):
        raise ArgumentError("body", "expected a JSON object")
    return body


def send(response: falcon.Response, body: Any, status: int = 200) -> None:
    """Answer with JSON."""
    response.status = status
    response.content_type = falcon.MEDIA_JSON
    response.data = msgspec.json.encode(body)


def send_error(request: falcon.Request, response: falcon.Response, error: Exception, _: dict[str, Any]) -> None:
    """Falcon's handler for every exception. One that was not meant for the caller is logged."""
    if isinstance(error, ArgumentError):
        where = ["body"] if error.argument == "body" else ["body", error.argument]
        send(response, {"detail": [{"loc": where, "msg": str(error), "type": "value_error"}]}, 422)
        return
    if isinstance(error, falcon.HTTPError):
        response.set_headers(error.headers or {})
        code = error.title.partition(" ")[2].lower().replace(" ", "_")
        refusal = RefusedError(error.status_code, code, f"{request.method} {request.path[:200]}: {error.title}")
    elif isinstance(error, VectrError) and error.code:
        refusal = RefusedError(error.status, error.code, str(error))
    else:
        log.error("%s %s failed.", request.method, request.path, exc_info=error)
        code = f"{request.path.rpartition('/')[2]}_failed"
        refusal = explain_failure(error) or RefusedError(500, code, f"{error}. The log has more.")
    body = {"error": refusal.code, "detail": str(refusal)}
    send(response, body if refusal.status == 401 else {"detail": body}, refusal.status)
