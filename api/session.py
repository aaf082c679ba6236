"""What the daemon remembers of its clients. It is only in RAM, so that prompts are never written down."""

import json
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from .reminders import Retrievals

if TYPE_CHECKING:
    from ..memory.delivery import Delivery

# An editor has two: its own, which its hooks name, and that of its MCP connection.
_MAX_SESSIONS = 400
_MAX_ENTRIES = 200
_MAX_PROMPTS = 20
_MAX_MISSED_PROMPTS = 3
_MAX_PROMPT_CHARS = 20_000
_ANNOUNCEMENT_SECONDS = 600


class Session:
    """One client's state. Callers that name no session share the one whose id is empty."""

    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self.retrievals = Retrievals()
        # When a hook last reported that it edited a file of the workspace.
        self.last_edit = 0.0
        self._lock = threading.Lock()
        self._prompts: deque[str] = deque(maxlen=_MAX_PROMPTS)
        self._missed_prompts: list[str] = []
        self._events: LRUCache[str, None] = LRUCache(_MAX_ENTRIES)

    def hear(self, prompt: str) -> None:
        """Keep what the user typed, so that a note which repeats it counts as user-stated."""
        if self.id:
            with self._lock:
                self._prompts.append(prompt[:_MAX_PROMPT_CHARS])

    def prompts(self) -> list[str]:
        """The latest prompts that the user typed."""
        with self._lock:
            return list(self._prompts)

    def miss(self, prompts: list[str]) -> None:
        """Keep prompts whose notes could not be found for want of the model. They are given newest first."""
        if self.id:
            with self._lock:
                missed = dict.fromkeys([*prompts, *self._missed_prompts])
                self._missed_prompts = list(missed)[:_MAX_MISSED_PROMPTS]

    def take_missed_prompts(self) -> list[str]:
        with self._lock:
            missed, self._missed_prompts = self._missed_prompts, []
        return missed

    def is_repeat(self, event: str) -> bool:
        """Record an event, and say whether it was recorded before."""
        with self._lock:
            is_known = event in self._events
            self._events[event] = None
        return is_known


class Sessions:
    """The latest sessions, and what passes from one request to a later one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # When a hook last reported an edit, in any session.
        self.last_edit = 0.0
        self._sessions: LRUCache[str, Session] = LRUCache(_MAX_SESSIONS)
        # For a tool call: when it was announced, and by which editor session.
        self._announcements: LRUCache[str, list[tuple[float, str]]] = LRUCache(_MAX_ENTRIES)
        # For a token: the editor session, and the delivery that waits to be confirmed.
        self._unconfirmed: LRUCache[str, tuple[str, Delivery]] = LRUCache(_MAX_ENTRIES)

    def get(self, session_id: str) -> Session:
        """The session with this id, which begins now if it is new."""
        with self._lock:
            if session_id not in self._sessions:
                self._sessions[session_id] = Session(session_id)
            return self._sessions[session_id]

    def record_edit(self, editor_session: str) -> None:
        """Record that a hook saw the session edit a file. A subagent's edit is its parent's work too."""
        self.last_edit = time.time()
        for session_id in (editor_session, editor_session.partition("/")[0]):
            self.get(session_id).last_edit = self.last_edit

    def latest_retriever(self) -> Session:
        """The session that retrieved code last."""
        with self._lock:
            return max(self._sessions.values(), key=lambda each: each.retrievals.last_retrieved, default=Session(""))

    def announce(self, tool: str, arguments: Any, editor_session: str) -> None:
        """Record that a hook saw an editor about to call one of our tools. The call itself names no editor session."""
        key = _call_key(tool, arguments)
        with self._lock:
            earlier = self._announcements.get(key, [])
            self._announcements[key] = [*earlier[-10:], (time.monotonic(), editor_session)]

    def pop_editor_session(self, tool: str, arguments: Any) -> str:
        """The editor session that announced this very call. Empty unless exactly one did."""
        with self._lock:
            announced = self._announcements.pop(_call_key(tool, arguments), []) if self._announcements else []
        recent = {session for at, session in announced if time.monotonic() - at < _ANNOUNCEMENT_SECONDS}
        return recent.pop() if len(recent) == 1 else ""

    def await_confirmation(self, token: str, editor_session: str, delivery: "Delivery") -> None:
        """Keep a delivery that counts only once the proxy says that it arrived."""
        with self._lock:
            self._unconfirmed[token] = editor_session, delivery

    def take_unconfirmed(self, token: str) -> "tuple[str, Delivery] | None":
        """The editor session and the delivery that were kept under a token."""
        with self._lock:
            return self._unconfirmed.pop(token, None)


@dataclass
class UsageCounts:
    """How often each tool was called, and notes were added by each hook event and each proxy channel."""

    tool_calls: Counter[str] = field(default_factory=Counter)
    hook_injections: Counter[str] = field(default_factory=Counter)
    proactive_injections: Counter[str] = field(default_factory=Counter)


def _call_key(tool: str, arguments: Any) -> str:
    return f"{tool} {hash(json.dumps(arguments or {}, sort_keys=True, default=str))}"
