"""mcp-stdio."""

from argparse import Namespace

from ...api.client import JoinedClient
from ...api.mcp.stdio import serve_stdio
from ...workers.launcher import keeping_alive
from ..choosing import chosen_mode, chosen_toolsets
from ..locating import workspace_roots
from ..output import log_as


def mcp_stdio(arguments: Namespace) -> int:
    log_as("mcp-stdio")
    client = JoinedClient(workspace_roots(arguments), chosen_mode(arguments) or "full")
    with keeping_alive(client.state):
        serve_stdio(client, chosen_toolsets(arguments))
    return 0
