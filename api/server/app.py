"""The API process: its routes, its background threads, and the server that runs them."""

import contextlib
import gc
import socket
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import falcon

from ...memory.store import MOST_STUCK_WRITERS, waiting_at_most
from ...pipeline.index import IndexFolder, Replica
from ...workers import Launch
from .. import registry
from ..guard import Guard
from ..handlers.status import MAX_INDEX_WAITERS
from ..hooks import HookRoute
from ..idleness import release_when_idle
from ..mcp import McpRoute
from ..openapi import OpenApiResource
from ..rest import OperationResource, send_error
from ..service import Service
from ..upkeep import Upkeep
from ..wire import LARGEST_BODY_BYTES, TIMEOUT_HEADER
from .connections import HttpServer
from .dashboard import DashboardFiles

# Under the 30 s after which the least patient editors give up on a tool.
_MAX_WAIT_SECONDS = 20
# The rest of a caller's time is for the work and the reply.
_WAITING_SHARE = 0.7
# These are left when as many requests as may wait for the index and for memory's lock are doing so.
_FREE_THREADS = 8
_TIMEOUT_KEY = "HTTP_" + TIMEOUT_HEADER.upper().replace("-", "_")


class _App(falcon.App):
    """An application in which no request waits for a lock after its caller has given up."""

    def __call__(self, env: Any, start_response: Any) -> Any:
        seconds = _MAX_WAIT_SECONDS
        with contextlib.suppress(KeyError, ValueError):
            seconds = min(seconds, _WAITING_SHARE * float(env[_TIMEOUT_KEY]))
        with waiting_at_most(seconds):
            return super().__call__(env, start_response)


def create_app(service: Service) -> falcon.App:
    """The WSGI application, with every route."""
    app = _App(middleware=[Guard(service.workspace.state)])
    app.req_options.strip_url_path_trailing_slash = True
    for kind in (Exception, falcon.HTTPError):
        app.add_error_handler(kind, send_error)

    operations_by_path = defaultdict(list)
    for operation in registry.operations():
        if operation.route:
            operations_by_path[operation.path].append(operation)
    for path, operations in operations_by_path.items():
        app.add_route(path, OperationResource(operations, service))
    app.add_route("/v1/openapi.json", OpenApiResource())
    app.add_route("/hook/{name}", HookRoute(service))
    mcp = McpRoute(service)
    app.add_route("/mcp", mcp)
    app.add_route("/mcp/tools/list", mcp, suffix="list")
    app.add_route("/mcp/tools/call", mcp, suffix="call")
    for route in ("/ui", "/ui/{name}"):
        app.add_route(route, DashboardFiles())
    return app


class _CommandRoute:
    """POST /command. It is private: the `vectr` command leaves its work here, so as not to load the rest of Vectr."""

    def __init__(self, run_command: Callable[[bytes], bytes]) -> None:
        self._run_command = run_command

    def on_post(self, request: falcon.Request, response: falcon.Response) -> None:
        response.data = self._run_command(request.bounded_stream.read())


def serve(launch: Launch, listener: socket.socket, run_command: Callable[[bytes], bytes]) -> None:
    """Serve a workspace on a socket that is listening already. It returns only if the server is closed."""
    workspace = launch.workspace
    replica = Replica(workspace, IndexFolder(workspace.state), gives_back_model=True)
    service = Service(workspace, launch.mode, replica, launch.toolsets)
    if launch.mode != "memory-only":
        threading.Thread(target=replica.keep_up, name="replica", daemon=True).start()
    if launch.mode != "search-only":
        threading.Thread(target=Upkeep(service).run_forever, name="upkeep", daemon=True).start()
    threading.Thread(target=release_when_idle, args=[service], name="idleness", daemon=True).start()
    # At the default, each hand-over of the interpreter's lock between threads can cost a request 5 ms.
    sys.setswitchinterval(0.0005)
    app = create_app(service)
    app.add_route("/command", _CommandRoute(run_command))
    server = HttpServer(
        app,
        listener,
        threads=MAX_INDEX_WAITERS + MOST_STUCK_WRITERS + _FREE_THREADS,
        max_request_body_size=LARGEST_BODY_BYTES,
        ident="vectr",
    )
    # What has been loaded so far lives for ever, so the collector need not pause requests to look at it.
    gc.freeze()
    gc.set_threshold(20_000)
    server.run()
