"""Running a command. Whatever goes wrong, the user gets a sentence and an exit code."""

import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

from ..pipeline.errors import VectrError
from .arguments import build_parser
from .output import guard_terminal


def dispatch() -> NoReturn:
    guard_terminal()
    arguments = build_parser("".join(sys.argv[1:2])).parse_args()
    # As an exception, so that leases, locks and children are let go.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0 if arguments.command in ("run", "watch") else 143))
    module, function = arguments.handler.split(":")
    try:
        code = getattr(import_module(f".commands.{module}", __package__), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except KeyboardInterrupt:
        code = 130
    except Exception as error:
        if getattr(arguments, "supervised", False) and not isinstance(error, VectrError):
            raise  # Into the daemon's log.
        cause = "" if isinstance(error, VectrError | OSError) else f"{type(error).__name__}: "
        print(f"Error: {cause}{error}", file=sys.stderr)
        code = 1
    sys.exit(code)
