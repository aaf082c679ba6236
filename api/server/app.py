"""The API process: Falcon on waitress."""

import contextlib
import gc
import socket
import sys
import threading
from typing import Any

import falcon

from ...memory.store import MOST_STUCK_WRITERS, waiting_at_most
from ...pipeline.index import IndexFolder, Replica
from ...workers import Launch
from ..guard import Guard
from ..hooks import HookRoute
from ..mcp import McpRoute
from ..openapi import ROUTE, DescriptionRoute
from ..operations import OPERATIONS
from ..operations.index import MOST_WAITING
from ..rest import Route, send_error
from ..service import Service
from ..upkeep import Upkeep
from ..wire import LARGEST_BODY_BYTES, TIMEOUT_HEADER
from .connections import Server
from .dashboard import DashboardFiles

# Under the 30 s after which the least patient editors give up on a tool.
_LONGEST_WAIT_SECONDS = 20
# The rest of a caller's time is for the work and the reply.
_WAITING_SHARE = 0.7
# These are left when as many requests as may wait for the index and for memory's lock are doing so.
_FREE_THREADS = 8


class _App(falcon.App):
    """No request waits for a lock after its caller has given up."""

    def __call__(self, env: Any, start_response: Any) -> Any:
        seconds = _LONGEST_WAIT_SECONDS
        with contextlib.suppress(KeyError, ValueError):
            seconds = min(seconds, _WAITING_SHARE * float(env[f"HTTP_{TIMEOUT_HEADER.upper().replace('-', '_')}"]))
        with waiting_at_most(seconds):
            return super().__call__(env, start_response)


def create_app(service: Service) -> falcon.App:
    app = _App(middleware=[Guard(service.workspace.state)])
    app.req_options.strip_url_path_trailing_slash = True
    for kind in (Exception, falcon.HTTPError):
        app.add_error_handler(kind, send_error)
    routed = [operation for operation in OPERATIONS if operation.method]
    for route in {operation.route for operation in routed}:
        app.add_route(route, Route((each for each in routed if each.route == route), service))
    app.add_route(ROUTE, DescriptionRoute())
    app.add_route("/hook/{name}", HookRoute(service))
    mcp = McpRoute(service)
    app.add_route("/mcp", mcp)
    app.add_route("/mcp/tools/list", mcp, suffix="list")
    app.add_route("/mcp/tools/call", mcp, suffix="call")
    for route in ("/ui", "/ui/{name}"):
        app.add_route(route, DashboardFiles())
    return app


def serve(launch: Launch, listener: socket.socket) -> None:
    workspace = launch.workspace
    replica = Replica(workspace, IndexFolder(workspace.state))
    service = Service(workspace, launch.mode, replica, launch.toolsets)
    if launch.mode != "memory-only":
        threading.Thread(target=replica.keep_up, name="replica", daemon=True).start()
    if launch.mode != "search-only":
        threading.Thread(target=Upkeep(service).run_for_ever, name="upkeep", daemon=True).start()
    # At the default, each hand-over of the interpreter's lock between threads can cost a request 5 ms.
    sys.setswitchinterval(0.0005)
    server = Server(
        create_app(service),
        listener,
        threads=MOST_WAITING + MOST_STUCK_WRITERS + _FREE_THREADS,
        max_request_body_size=LARGEST_BODY_BYTES,
        ident="vectr",
    )
    gc.freeze()
    gc.set_threshold(20_000)
    server.run()
