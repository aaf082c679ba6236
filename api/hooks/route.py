"""The route behind `vectr hook`. It is private: the body is the editor's own input, and the reply is to be printed."""

import contextlib
import json
import logging
import math
import re
import threading
import time
from collections.abc import Callable
from urllib.parse import unquote

import falcon

from ...memory.store import waiting_at_most
from ...pipeline.errors import VectrError
from .. import hooks
from ..rest import call_of
from ..service import Service
from ..wire import ROOT_HEADER

# Waiting for the store ends this long before the deadline, so that the notes still arrive.
_ANSWERING_SECONDS = 0.4
_LOADING_DELAY_SECONDS = 1

log = logging.getLogger(__name__)


class HookRoute:
    """POST /hook/NAME?editor=EDITOR&deadline=TIME. Both parameters are optional."""

    def __init__(self, service: Service) -> None:
        self._service = service
        if service.replica:
            loading = threading.Timer(_LOADING_DELAY_SECONDS, _load_handlers)
            loading.daemon = True
            loading.start()

    def on_post(self, request: falcon.Request, response: falcon.Response, name: str) -> None:
        deadline = math.inf
        with contextlib.suppress(ValueError):
            deadline = float(request.get_param("deadline") or "inf")
        data = request.bounded_stream.read()
        if root := unquote(request.get_header(ROOT_HEADER) or ""):
            data = _with_root_replaced(data, root, str(self._service.workspace.root))
        editor = request.get_param("editor") or ""
        run_hook = _load_handlers()
        response.content_type = falcon.MEDIA_TEXT
        try:
            with waiting_at_most(deadline - time.time() - _ANSWERING_SECONDS):
                response.text = run_hook(call_of(self._service, request, "rest"), name, data, editor, deadline)
        except VectrError as error:
            log.warning("The %s hook could not be served: %s", name[:40], error)
            response.status = 503


def _load_handlers() -> Callable[..., str]:
    """They are slow to import. A daemon's start should not wait for that, and its first hook has no time for it."""
    return hooks.run_hook


def _with_root_replaced(data: bytes, their_root: str, our_root: str) -> bytes:
    """A payload from another machine, with the paths of its checkout turned into the server's."""
    roots = [their_root]
    is_on_windows = their_root[1:2] == ":"
    if is_on_windows:  # Editors there differ in their slashes, and in the case of the drive.
        with_slashes = their_root.replace("\\", "/")
        roots += [f"/{with_slashes}", with_slashes]
    spellings = [json.dumps(root, ensure_ascii=escapes)[1:-1] for root in roots for escapes in (True, False)]
    pattern = rf"(?:{'|'.join(map(re.escape, spellings))})(?![\w.-])".encode()
    ours = json.dumps(our_root)[1:-1].encode()
    return re.sub(pattern, lambda _: ours, data, flags=re.IGNORECASE if is_on_windows else 0)
