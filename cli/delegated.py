"""The daemon's side of shortcut.py: running a command for another process, with the usual parser and handlers.

A command looks at files outside the workspace, so a request must carry a token that only the daemon's user can read.
"""

import contextlib
import hmac
import json
import secrets
import threading
from argparse import ArgumentParser
from functools import cached_property
from typing import Any

from ..api.errors import ArgumentError, RefusedError
from ..pipeline.errors import VectrError
from ..pipeline.state import StateFolder, write_atomically
from ..pipeline.wording import for_command_line
from ..workers import is_outdated
from .arguments import build_parser
from .caller import Caller, DeclinedError, on_behalf_of
from .shortcut import COMMANDS, TOKEN_FILE, surroundings

# Each holds one of the server's threads, while its call of the API takes another.
_MOST_AT_ONCE = 3


class DelegatedCommands:
    """Runs the commands that are left to one workspace's daemon."""

    def __init__(self, state: StateFolder) -> None:
        self._state = state
        self._token = secrets.token_hex(16)
        self._running = threading.Semaphore(_MOST_AT_ONCE)
        with contextlib.suppress(OSError):  # On a full disk, commands run in their own processes.
            write_atomically(state.path / TOKEN_FILE, self._token.encode(), 0o600)

    def answer(self, data: bytes) -> bytes:
        """The outcome of the command in a request's body, as JSON. It is null if the command is declined."""
        command = self._authorized(data)
        outcome = None
        if self._running.acquire(blocking=False):
            try:
                outcome = self._run(command)
            finally:
                self._running.release()
        # Unlike msgspec, `json` lets through the odd bytes that a word or a path may have.
        return json.dumps(outcome).encode()

    def _authorized(self, data: bytes) -> dict[str, Any]:
        try:
            command = json.loads(data)
        except (ValueError, RecursionError):
            raise ArgumentError("body", "not valid JSON") from None
        token = command.get("token") if isinstance(command, dict) else None
        if not (isinstance(token, str) and token.isascii() and hmac.compare_digest(token, self._token)):
            raise RefusedError(403, "forbidden", "This route is for the `vectr` command of the daemon's own user.")
        return command

    def _run(self, command: dict[str, Any]) -> dict[str, Any] | None:
        if command.get("surroundings") != surroundings() or is_outdated(self._state):
            return None
        caller = Caller(command["folder"], command["workspace"], self._state.key)
        parser = self._parser
        try:
            with on_behalf_of(caller), for_command_line():
                arguments = parser.parse_args(command["words"])
                return {"code": arguments.handler(arguments), "error": "", "printed": caller.printed}
        except VectrError as error:
            return {"code": 1, "error": str(error), "printed": caller.printed}
        except (DeclinedError, OSError, ValueError):
            return None

    @cached_property
    def _parser(self) -> ArgumentParser:
        """A parser that has only the commands on code."""
        return build_parser(COMMANDS.split())
