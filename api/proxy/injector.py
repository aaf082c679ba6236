"""Adding notes to a Messages request.

The client never sees what is added, and the model API expects a history to stay as it was. So whatever was added to a
message once is replayed in every later request. New notes are added only if the daemon answers in time.
"""

import contextlib
import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec

from ...memory.replays import load_replays, save_replays
from ...memory.store import Store
from ...pipeline.errors import VectrError
from ..client import Client
from .settings import ProxySettings

# How much of a conversation's end is matched against the notes' triggers.
_MATCHED_MESSAGES = 20
_MATCHED_PROMPT_CHARS = 2_000
_MATCHED_VALUES = 20
_MATCHED_VALUE_CHARS = 4_000
# The arguments in which a tool call may name a file.
_PATH_KEYS = ("file_path", "path", "notebook_path")

ContentBlock = dict[str, Any]

log = logging.getLogger(__name__)


class Injector:
    """Adds notes to the bodies of requests. Whatever goes wrong, the request is still forwarded."""

    def __init__(
        self, find_store: Callable[[], Store], find_daemon: Callable[[], Client | None], adds_notes: bool
    ) -> None:
        """Without `adds_notes`, it only replays what was added before."""
        self.metrics: Counter[str] = Counter()
        self._find_store = find_store
        self._find_daemon = find_daemon
        self._adds_notes = adds_notes
        self._confirmations = ThreadPoolExecutor(1)

    def inject(self, body: bytes, editor_session: str, *, only_counts_tokens: bool) -> bytes:
        """The body with its notes. A request that only counts tokens gets no new ones."""
        try:
            request = MessagesRequest(body)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return body  # The model API will say what is wrong with it.
        try:
            additions = self._additions(request, editor_session, only_counts_tokens)
        except VectrError as error:
            log.warning("Forwarding unchanged: %s", error)
            return body
        return request.with_additions(additions) if additions else body

    def _additions(self, request: "MessagesRequest", editor_session: str, only_counts_tokens: bool) -> dict[str, str]:
        """The text to add to each message that gets one, by its key."""
        session = editor_session or request.first_key
        newest = request.newest_key
        replays = load_replays(self._find_store(), list(request.positions), session)
        # What another session was given holds for the history, but the newest message is decided afresh.
        texts = {
            key: replay.text for key, replay in replays.items() if replay.is_own or only_counts_tokens or key != newest
        }

        offer: dict[str, Any] = {}
        if newest and newest not in texts and not only_counts_tokens:
            if self._may_add_new_notes(request, editor_session):
                offer = self._ask_daemon(request.proactive_arguments() | {"session_id": session, "defer_charge": True})
            texts[newest] = offer.get("context", "")

        to_save = {key: text for key, text in texts.items() if text or key == newest}
        try:
            texts |= save_replays(self._find_store(), to_save, session)
        except VectrError as error:  # What cannot be replayed later must not be added now.
            log.warning("Adding no new note: %s", error)
            if offer:
                texts[newest] = ""
        # A racing request may have saved another text for the same message.
        if offer.get("context") and texts[newest] == offer["context"]:
            self.metrics["injections"] += 1
            confirmation = {"session_id": session, "confirm_token": offer["delivery_token"]}
            self._confirmations.submit(self._ask_daemon, confirmation)
        return {key: text for key, text in texts.items() if text}

    def _may_add_new_notes(self, request: "MessagesRequest", editor_session: str) -> bool:
        # Claude Code also sends small requests of its own, as for a title, which must not use a note up.
        is_side_request = bool(editor_session) and not request.offers_tools
        return self._adds_notes and not is_side_request and not request.awaits_a_server_tool

    def _ask_daemon(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The reply of `POST /v1/proactive`. Empty if there is no daemon, or it does not answer in time."""
        self.metrics["daemon_requests"] += 1
        with contextlib.suppress(VectrError):
            if daemon := self._find_daemon():
                return daemon.request("/v1/proactive", arguments, timeout=ProxySettings.budget_ms() / 1000)
        self.metrics["failed_open"] += 1
        return {}


class MessagesRequest:
    """A Messages request as the client sees it, without anything that we add.

    Each of the user's messages has a key, which is a hash of the history up to it.
    """

    def __init__(self, body: bytes) -> None:
        """Raises ValueError, TypeError, KeyError or AttributeError for a body that is no such request."""
        # The standard parser, since JavaScript cuts strings in the middle of a character and msgspec refuses those.
        self._body = json.loads(body)
        self._messages: list[dict[str, Any]] = self._body["messages"]
        self._blocks = [_blocks_of(message["content"]) for message in self._messages]
        # The position of each user message, by its key.
        self.positions: dict[str, int] = {}
        history = hashlib.sha256()
        for position, message in enumerate(self._messages):
            history.update(_canonical_json([message["role"], _without_cache_marks(self._blocks[position])]))
            if message["role"] == "user":
                self.positions[history.hexdigest()[:32]] = position

    @property
    def first_key(self) -> str:
        """The key of the first user message, which a compaction changes. Empty if there is none."""
        return next(iter(self.positions), "")

    @property
    def newest_key(self) -> str:
        """The key of the message that the model is to answer. Empty unless that is the user's.

        System messages after it are passed over: Claude Code ends a first request with one.
        """
        roles = [message["role"] for message in self._messages if message["role"] != "system"]
        return next(reversed(self.positions)) if roles[-1:] == ["user"] else ""

    @property
    def offers_tools(self) -> bool:
        return bool(self._body.get("tools"))

    @property
    def awaits_a_server_tool(self) -> bool:
        """Whether a server's tool has not answered yet. Text after the tool results would then end the turn."""
        blocks = [block for message_blocks in self._blocks for block in message_blocks]
        answered = {block.get("tool_use_id") for block in blocks}
        return any(block.get("type") == "server_tool_use" and block.get("id") not in answered for block in blocks)

    def proactive_arguments(self) -> dict[str, Any]:
        """The latest prompt, files and commands, as `POST /v1/proactive` takes them."""
        prompt_keys = [key for key, position in self.positions.items() if self._is_prompt(position)]
        turn = prompt_keys[-1] if prompt_keys else ""
        prompt = self._typed_text(self.positions[turn]) if turn else ""
        tool_inputs = [
            block["input"]
            for blocks in reversed(self._blocks[-_MATCHED_MESSAGES:])
            for block in blocks
            if block.get("type") == "tool_use" and isinstance(block.get("input"), dict)
        ]
        return {
            "text": _valid_unicode(prompt[-_MATCHED_PROMPT_CHARS:]),
            "file_paths": _distinct_strings(tool_input.get(key) for tool_input in tool_inputs for key in _PATH_KEYS),
            "commands": _distinct_strings(tool_input.get("command") for tool_input in tool_inputs),
            "turn": turn,
            "opening": self.first_key,
        }

    def with_additions(self, texts: dict[str, str]) -> bytes:
        """The request's body, with each text as a last block of the message that has its key."""
        for key, text in texts.items():
            position = self.positions[key]
            self._messages[position]["content"] = [*self._blocks[position], {"type": "text", "text": text}]
        return json.dumps(self._body, separators=(",", ":")).encode()

    def _is_prompt(self, position: int) -> bool:
        return all(block.get("type") != "tool_result" for block in self._blocks[position])

    def _typed_text(self, position: int) -> str:
        """A message's text, without the reminders that the editor has added."""
        texts = (str(block.get("text")) for block in self._blocks[position] if block.get("type") == "text")
        return "\n".join(text for text in texts if not text.lstrip().startswith("<system-reminder>"))


def _canonical_json(value: Any) -> bytes:
    """The bytes that are hashed for a key. Keys are stored, so this must not change."""
    try:
        return msgspec.json.encode(value, order="sorted")
    except UnicodeError:
        return json.dumps(value, sort_keys=True).encode()


def _blocks_of(content: Any) -> list[ContentBlock]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _without_cache_marks(blocks: list[ContentBlock]) -> list[ContentBlock]:
    """Copies of the blocks without `cache_control`, which clients move from request to request."""
    copies = [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
    for block in copies:
        if block.get("type") == "tool_result" and block.get("content"):
            block["content"] = _without_cache_marks(_blocks_of(block["content"]))
    return copies


def _distinct_strings(values: Iterable[Any]) -> list[str]:
    """The first few different strings among the values."""
    strings = (_valid_unicode(value[:_MATCHED_VALUE_CHARS]) for value in values if value and isinstance(value, str))
    return list(dict.fromkeys(strings))[:_MATCHED_VALUES]


def _valid_unicode(text: str) -> str:
    return text.encode(errors="replace").decode()
