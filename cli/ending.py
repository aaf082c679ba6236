"""How a command ends when something goes wrong: with a sentence and an exit code, and no traceback."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..pipeline.errors import VectrError


@contextmanager
def exiting_on_failure(runs_until_stopped: bool = False, is_supervised: bool = False) -> Iterator[None]:
    """Run a command in this block, and flush its output. For one that `runs_until_stopped`, SIGTERM is no failure."""
    code_if_terminated = 0 if runs_until_stopped else 128 + signal.SIGTERM
    # As an exception, so that leases, locks and children are let go.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(code_if_terminated))
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if is_supervised and not isinstance(error, VectrError):
            raise  # Into the daemon's log.
        kind = "" if isinstance(error, VectrError | OSError) else f"{type(error).__name__}: "
        print(f"Error: {kind}{error}", file=sys.stderr)
        sys.exit(1)
