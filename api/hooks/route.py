"""The route behind `vectr hook`. It is private: the body is the editor's own input, and the reply is to be printed."""

import contextlib
import logging

import falcon

from ...pipeline.errors import VectrError
from ..rest import call_of
from ..service import Service

log = logging.getLogger(__name__)


class HookRoute:
    def __init__(self, service: Service) -> None:
        self._service = service

    def on_post(self, request: falcon.Request, response: falcon.Response, name: str) -> None:
        from .handling import run_hook

        deadline = float("inf")
        with contextlib.suppress(ValueError):
            deadline = float(request.get_param("deadline") or "inf")
        response.content_type = falcon.MEDIA_TEXT
        try:
            response.text = run_hook(
                call_of(self._service, request, "rest"), name, request.bounded_stream.read(), deadline
            )
        except VectrError as error:
            log.warning("The %s hook could not be served: %s", name[:40], error)
            response.status = 503
