"""Leaving a command on code to the running daemon, which has loaded all that it needs.

The daemon parses the words and runs the usual handler (see delegated.py), and this process prints the outcome.
Whenever the daemon does not, the command runs in this process as any other does. Nothing slow to load is imported here.
"""

import json
import os
import sys

from ..pipeline.errors import VectrError
from . import output
from .bare_client import connections_folder, post, servers_around, workspaces_folder
from .ending import exiting_on_failure

COMMANDS = "search fetch locate trace impact map"
# In the workspace's state folder, which only its owner can read.
TOKEN_FILE = "command-token"
# As long as a client of the API waits.
_ANSWER_SECONDS = 60


def run_in_daemon(words: list[str]) -> None:
    """Have the daemon run the command, print the outcome and exit. It returns if the command is still to be run."""
    output.guard_terminal()
    with exiting_on_failure():
        outcome = _ask_daemon(words)
        if outcome is None:
            return
        output.replay(outcome["printed"])
        if outcome["error"]:
            raise VectrError(outcome["error"])
    sys.exit(outcome["code"])


def surroundings() -> list[str]:
    """What the daemon must have in common with a command, to run it as its own process would."""
    folders = os.path.dirname(__file__), os.path.expanduser("~"), workspaces_folder(), connections_folder()
    return [os.path.abspath(folder) for folder in folders]


def _ask_daemon(words: list[str]) -> dict | None:
    try:
        workspace = os.environ.get("VECTR_WORKSPACE", "").strip()
        remote, daemon = servers_around(_likely_folder(words, workspace))
        if remote or not (daemon and daemon["port"]):
            return None
        with open(os.path.join(workspaces_folder(), daemon["key"], TOKEN_FILE)) as file:
            command = {"token": file.read(), "words": words, "folder": os.getcwd(), "workspace": workspace}
        command["surroundings"] = surroundings()
    except (OSError, ValueError, KeyError, TypeError):  # The usual way says what is wrong.
        return None
    try:
        reply = post(daemon, "/command", json.dumps(command).encode(), _ANSWER_SECONDS)
    except TimeoutError:
        raise VectrError(f"Vectr does not answer on port {daemon['port']} (timed out).") from None
    try:
        return json.loads(reply or b"null")
    except ValueError:  # It ended in the middle of its reply.
        return None


def _likely_folder(words: list[str], workspace: str) -> str:
    """Where to look for the daemon. It is only a guess: a daemon declines a command that means another workspace."""
    named = []
    for before, word in zip(["", *words], words, strict=False):
        if before == "--path" or word.startswith("--path="):
            named.append(word.removeprefix("--path="))
    paths = map(os.path.expanduser, [*named, workspace])
    return os.path.realpath(next(filter(os.path.exists, paths), "."))
