"""The API process: Falcon on waitress."""

import gc
import socket
import sys
import threading

import falcon
from waitress.server import create_server

from ..pipeline.index.folder import IndexFolder
from ..pipeline.index.replica import Replica
from ..pipeline.workspace.roots import Workspace
from .guard import Guard
from .mcp.http import McpRoute
from .operations import OPERATIONS
from .operations.index import MOST_WAITING
from .rest import Route, send_error
from .wire import LARGEST_BODY_BYTES


def create_app(replica: Replica) -> falcon.App:
    app = falcon.App(middleware=[Guard(replica.workspace.state)])
    app.req_options.strip_url_path_trailing_slash = True
    for kind in (Exception, falcon.HTTPError):
        app.add_error_handler(kind, send_error)
    for operation in OPERATIONS:
        app.add_route(f"/v1/{operation.name}", Route(operation, replica))
    mcp = McpRoute(replica)
    app.add_route("/mcp", mcp)
    app.add_route("/mcp/tools/list", mcp, suffix="list")
    app.add_route("/mcp/tools/call", mcp, suffix="call")
    return app


def serve(workspace: Workspace, listener: socket.socket) -> None:
    replica = Replica(workspace, IndexFolder(workspace.state))
    threading.Thread(target=replica.keep_up, name="replica", daemon=True).start()
    # At the default, each hand-over of the interpreter's lock between threads can cost a request 5 ms.
    sys.setswitchinterval(0.0005)
    server = create_server(
        create_app(replica),
        sockets=[listener],
        threads=2 * MOST_WAITING,
        max_request_body_size=LARGEST_BODY_BYTES,
        ident="vectr",
    )
    gc.freeze()
    gc.set_threshold(20_000)
    server.run()
