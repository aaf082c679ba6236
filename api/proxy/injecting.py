"""Adding notes to a request: those added before, always, and new ones when the daemon answers in time."""

import contextlib
import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...memory.delivery import keep_replays, replays_for
from ...memory.store import Store
from ...pipeline.errors import VectrError
from ..client import Client
from . import settings
from .conversation import Conversation

log = logging.getLogger(__name__)


class Injector:
    def __init__(
        self, find_store: Callable[[], Store], find_daemon: Callable[[], Client | None], adds_notes: bool
    ) -> None:
        self.metrics: Counter[str] = Counter()
        self._find_store = find_store
        self._find_daemon = find_daemon
        self._adds_notes = adds_notes
        self._confirming = ThreadPoolExecutor(1)

    def amended(self, data: bytes, editor_session: str, is_only_counted: bool) -> bytes:
        try:
            conversation = Conversation(data)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return data  # The model API will say what is wrong with it.
        try:
            texts = self._texts(conversation, editor_session, is_only_counted)
        except VectrError as error:
            log.warning("Forwarding unchanged: %s", error)
            return data
        return conversation.with_additions(texts) if texts else data

    def _texts(self, conversation: Conversation, editor_session: str, is_only_counted: bool) -> dict[str, str]:
        session = editor_session or next(iter(conversation.positions), "")
        known, newest = replays_for(self._find_store(), list(conversation.positions), session), conversation.newest
        texts = {key: text for key, (text, is_own) in known.items() if is_own or is_only_counted or key != newest}
        offer: dict[str, Any] = {}
        # Claude Code also sends small requests of its own, as for a title, which must not use a note up.
        is_aside = bool(editor_session) and not conversation.offers_tools
        if newest and newest not in texts and not is_only_counted:
            if self._adds_notes and not is_aside and not conversation.awaits_a_server_tool:
                offer = self._ask(conversation.moment() | {"session_id": session, "defer_charge": True})
            texts[newest] = offer.get("context", "")
        try:
            texts |= keep_replays(
                self._find_store(), {key: t for key, t in texts.items() if t or key == newest}, session
            )
        except VectrError as error:  # What cannot be replayed later must not be added now.
            log.warning("Adding no new note: %s", error)
            texts |= {newest or "": ""} if offer else {}
        if offer.get("context") and texts[newest or ""] == offer["context"]:
            self.metrics["injections"] += 1
            self._confirming.submit(self._ask, {"session_id": session, "confirm_token": offer["delivery_token"]})
        return {key: text for key, text in texts.items() if text}

    def _ask(self, question: dict[str, Any]) -> dict[str, Any]:
        self.metrics["daemon_requests"] += 1
        with contextlib.suppress(VectrError):
            if daemon := self._find_daemon():
                return daemon.request("/v1/proactive", question, timeout=settings.budget_ms() / 1000)
        self.metrics["failed_open"] += 1
        return {}
