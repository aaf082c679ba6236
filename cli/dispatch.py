"""Running a command in this process."""

import sys
from typing import NoReturn

from ..pipeline.state import move_former_cache
from ..pipeline.wording import for_command_line
from .arguments import build_parser
from .ending import exiting_on_failure
from .output import guard_terminal

# For these, SIGTERM is the normal way to end.
_RUN_UNTIL_STOPPED = ("run", "watch")
# What these pass on is read by an agent, which has tools.
_SERVE_AGENTS = ("hook", "mcp-stdio", "proxy", "run")


def dispatch() -> NoReturn:
    """Run the command that the command line names, and exit with its code."""
    guard_terminal()
    arguments = build_parser(sys.argv[1:]).parse_args()
    with exiting_on_failure(arguments.command_name in _RUN_UNTIL_STOPPED, getattr(arguments, "supervised", False)):
        move_former_cache()
        with for_command_line(arguments.command_name not in _SERVE_AGENTS):
            code = arguments.handler(arguments)
    sys.exit(code)
