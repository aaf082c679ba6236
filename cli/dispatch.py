"""Running a command. Whatever goes wrong, the user gets a sentence and an exit code."""

import os
import signal
import sys
from typing import NoReturn

from ..pipeline.errors import VectrError
from ..pipeline.state import move_former_cache
from ..pipeline.wording import for_command_line
from .arguments import build_parser
from .output import guard_terminal

# For these, SIGTERM is the normal way to end.
_RUN_UNTIL_STOPPED = ("run", "watch")
# What these pass on is read by an agent, which has tools.
_SERVE_AGENTS = ("hook", "mcp-stdio", "proxy", "run")


def dispatch() -> NoReturn:
    """Run the command that the command line names, and exit with its code."""
    guard_terminal()
    arguments = build_parser(sys.argv[1:]).parse_args()
    code_if_terminated = 0 if arguments.command_name in _RUN_UNTIL_STOPPED else 128 + signal.SIGTERM
    # As an exception, so that leases, locks and children are let go.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(code_if_terminated))
    try:
        move_former_cache()
        with for_command_line(arguments.command_name not in _SERVE_AGENTS):
            code = arguments.handler(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except Exception as error:
        if getattr(arguments, "supervised", False) and not isinstance(error, VectrError):
            raise  # Into the daemon's log.
        kind = "" if isinstance(error, VectrError | OSError) else f"{type(error).__name__}: "
        print(f"Error: {kind}{error}", file=sys.stderr)
        code = 1
    sys.exit(code)
