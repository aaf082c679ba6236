"""What the daemon knows of its callers for now. It is only in RAM: prompts are never written down."""

import json
import threading
import time
from collections import Counter, deque
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from .reminders import Retrievals

if TYPE_CHECKING:
    from ..memory.delivery import Charge
    from .service import Call

_RECENT_SECONDS = 600
_KEPT = 200
_KEPT_PROMPTS, _PROMPT_CHARS = 20, 20_000


class Attention:
    def __init__(self) -> None:
        self.tool_calls: Counter[str] = Counter()
        self.hook_injections: Counter[str] = Counter()
        self.proactive_injections: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._prompts: LRUCache[str, deque[str]] = LRUCache(_KEPT)
        self._announced: LRUCache[str, list[tuple[float, str]]] = LRUCache(_KEPT)
        self._retrievals: LRUCache[str, Retrievals] = LRUCache(_KEPT)
        self._offers: LRUCache[str, tuple[str, list[Charge], bool]] = LRUCache(_KEPT)
        self._events: LRUCache[str, None] = LRUCache(_KEPT)

    def hear(self, session: str, prompt: str) -> None:
        if session:
            with self._lock:
                self._prompts.setdefault(session, deque(maxlen=_KEPT_PROMPTS)).append(prompt[:_PROMPT_CHARS])

    def prompts_of(self, session: str) -> list[str]:
        """The latest that the user typed in this editor's session."""
        with self._lock:
            return list(self._prompts.get(session, ()))

    def announce(self, tool: str, arguments: Any, editor_session: str) -> None:
        """A hook has seen an editor about to call one of our tools. The call itself will carry no editor's session."""
        with self._lock:
            waiting = self._announced.get(key := _call_key(tool, arguments), [])
            self._announced[key] = [*waiting[-10:], (time.monotonic(), editor_session)]

    def linked(self, call: "Call", tool: str, arguments: Any) -> "Call":
        """With the editor's session, if only one has announced this very call."""
        self.tool_calls[tool] += 1
        with self._lock:
            waiting = self._announced.pop(_call_key(tool, arguments), []) if self._announced else []
        sessions = {session for at, session in waiting if time.monotonic() - at < _RECENT_SECONDS}
        return replace(call, editor_session=sessions.pop()) if len(sessions) == 1 else call

    def of(self, call: "Call") -> Retrievals:
        return self.of_session(call.session or call.editor_session)

    def of_session(self, session: str) -> Retrievals:
        with self._lock:
            return self._retrievals.setdefault(session, Retrievals())

    def retrieved(self, call: "Call", chunks: list[tuple[str, int]]) -> None:
        """Each chunk's id and tokens. They count for the editor's session too, which is all that a hook knows."""
        for session in {call.session or call.editor_session, call.editor_session or call.session}:
            self.of_session(session).retrieved(chunks)

    def latest(self) -> Retrievals:
        with self._lock:
            return max(self._retrievals.values(), key=lambda each: each.last_retrieved, default=Retrievals())

    def offer(self, token: str, session: str, charges: list["Charge"], opens_context: bool) -> None:
        with self._lock:
            self._offers[token] = session, charges, opens_context

    def take_offer(self, token: str) -> tuple[str, list["Charge"], bool] | None:
        with self._lock:
            return self._offers.pop(token, None)

    def is_repeat(self, event: str) -> bool:
        with self._lock:
            is_known = event in self._events
            self._events[event] = None
        return is_known


def _call_key(tool: str, arguments: Any) -> str:
    return f"{tool} {hash(json.dumps(arguments or {}, sort_keys=True, default=str))}"
