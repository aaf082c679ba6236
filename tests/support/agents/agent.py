"""What the three agents have in common: a run in which the stand-in plays a script of tool calls."""

import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path

from .stand_in import Request, StandIn

DUMMY_KEY = "dummy-key"
LAST_WORDS = "That is all."
# Nothing else is inherited, so that no real key or account can be.
_INHERITED = ("HOME", "PATH", "LANG", "TMPDIR", "VECTR_", "HF_HUB_", "PYTHON")


@dataclass
class ToolCall:
    """A step of a script: the model calls this tool."""

    name: str
    arguments: dict | str


@dataclass
class Run:
    """What reached the model while the program ran once."""

    # Of the main conversation: the first request, then one after each step.
    requests: list[Request] = field(default_factory=list)
    subagent_requests: list[Request] = field(default_factory=list)
    # For a summary, a title or a token count.
    side_requests: list[Request] = field(default_factory=list)
    # What the program printed.
    output: str = ""

    @property
    def first(self):
        return self.requests[0]

    @property
    def last(self):
        return self.requests[-1]


class Agent:
    """An agent's program, with its stand-in. Its settings go into HOME, which each test has of its own.

    A subclass makes the steps of a script: `call` for a Vectr tool, `shell`, `read` and `edit`. Its
    `delegate` gives the steps that start a subagent and wait for it.
    """

    # As `--editor` takes it.
    name: str
    # The flags with which a run goes on with the latest conversation.
    resume_flags: tuple[str, ...]

    def __init__(self, modules, network):
        self.modules = modules
        self.network = network
        self.home = Path.home()
        self.stand_in = StandIn(network, self._answer)
        self._run = Run()
        self._steps = []
        self._subagent_steps = []
        self._ids = itertools.count(1)

    def approve(self, root):
        """Give every approval that the program asks of a user in this folder. Do so after Vectr's set-up."""
        raise NotImplementedError

    def run(self, prompt, *steps, cwd, flags=(), env=None, subagent_steps=()):
        """Give the program a prompt. The model takes these steps, one a turn, and then ends.

        A step may be a function, which is called at its turn and returns the step. `flags` and `env` are added to the
        program's own.
        """
        run = self._run = Run()
        self._steps = list(steps)
        self._subagent_steps = list(subagent_steps)
        done = self.network.run(*self._command(prompt, flags), cwd=cwd, env=self.environment() | (env or {}))
        run.output = done.stdout + done.stderr
        assert not self._steps, f"the program ended before the script did:\n{run.output}"
        return run

    def compact(self, cwd):
        """Have a conversation and compact it. Returns the request for the summary, and the first one after it."""
        raise NotImplementedError

    def environment(self):
        return {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}

    def close(self):
        self.stand_in.close()

    def _answer(self, request):
        step = None
        if self._is_side_request(request):
            self._run.side_requests.append(request)
        elif self._is_subagents(request):
            self._run.subagent_requests.append(request)
            step = self._subagent_steps.pop(0) if self._subagent_steps else None
        else:
            self._run.requests.append(request)
            step = self._steps.pop(0) if self._steps else None
        return self._reply(request, step() if callable(step) else step, next(self._ids))

    def _command(self, prompt, flags):
        raise NotImplementedError

    def _is_side_request(self, request):
        raise NotImplementedError

    def _is_subagents(self, request):
        raise NotImplementedError

    def _reply(self, request, call, number):
        """The API's reply in which the model makes this ToolCall, or ends its turn if there is none."""
        raise NotImplementedError
