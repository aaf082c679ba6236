"""A Messages request, as the client sees it: without anything that we add."""

import hashlib
import json
from typing import Any

import msgspec

_MATCHED_MESSAGES = 20
_MATCHED_CHARS = 2_000
_PATH_KEYS = ("file_path", "path", "notebook_path")

Block = dict[str, Any]


class Conversation:
    def __init__(self, data: bytes) -> None:
        """Raises ValueError, TypeError, KeyError or AttributeError for a body that is no such request."""
        # The standard parser, since JavaScript cuts strings in the middle of a character and ours refuses those.
        self._body = json.loads(data)
        self._messages: list[dict[str, Any]] = self._body["messages"]
        self._blocks = [_blocks_of(message["content"]) for message in self._messages]
        # The position of each user message, by a hash of the history up to it.
        self.positions: dict[str, int] = {}
        history = hashlib.sha256()
        for position, message in enumerate(self._messages):
            history.update(_canonical([message["role"], _unmarked(self._blocks[position])]))
            if message["role"] == "user":
                self.positions[history.hexdigest()[:32]] = position

    @property
    def newest(self) -> str | None:
        """The key of the last message, if that is the user's."""
        return next(reversed(self.positions)) if self._messages[-1:] and self._messages[-1]["role"] == "user" else None

    @property
    def offers_tools(self) -> bool:
        return bool(self._body.get("tools"))

    @property
    def awaits_a_server_tool(self) -> bool:
        """Text after the tool results would then end the assistant's turn."""
        blocks = [block for each in self._blocks for block in each]
        answered = {block.get("tool_use_id") for block in blocks}
        return any(block.get("type") == "server_tool_use" and block.get("id") not in answered for block in blocks)

    def moment(self) -> dict[str, Any]:
        """The arguments for /v1/proactive."""
        prompts = [(key, self._text(at)) for key, at in self.positions.items() if self._is_prompt(at)]
        turn, prompt = prompts[-1] if prompts else ("", "")
        calls = [
            block["input"]
            for blocks in reversed(self._blocks[-_MATCHED_MESSAGES:])
            for block in blocks
            if block.get("type") == "tool_use" and isinstance(block.get("input"), dict)
        ]
        return {
            "text": _valid(prompt[-_MATCHED_CHARS:]),
            "file_paths": _texts(call.get(key) for call in calls for key in _PATH_KEYS),
            "commands": _texts(call.get("command") for call in calls),
            "turn": turn,
            "opening": next(iter(self.positions)),
        }

    def with_additions(self, texts: dict[str, str]) -> bytes:
        for key, text in texts.items():
            position = self.positions[key]
            self._messages[position]["content"] = [*self._blocks[position], {"type": "text", "text": text}]
        return json.dumps(self._body, separators=(",", ":")).encode()

    def _is_prompt(self, position: int) -> bool:
        return all(block.get("type") != "tool_result" for block in self._blocks[position])

    def _text(self, position: int) -> str:
        texts = (str(block.get("text")) for block in self._blocks[position] if block.get("type") == "text")
        return "\n".join(text for text in texts if not text.lstrip().startswith("<system-reminder>"))


def _canonical(value: Any) -> bytes:
    """Stored keys depend on it."""
    try:
        return msgspec.json.encode(value, order="sorted")
    except UnicodeError:
        return json.dumps(value, sort_keys=True).encode()


def _blocks_of(content: Any) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _unmarked(blocks: list[Block]) -> list[Block]:
    """Clients move their cache marks from request to request."""
    plain = [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
    for block in plain:
        if block.get("type") == "tool_result" and block.get("content"):
            block["content"] = _unmarked(_blocks_of(block["content"]))
    return plain


def _texts(values: Any) -> list[str]:
    return list(dict.fromkeys(_valid(each[:4_000]) for each in values if each and isinstance(each, str)))[:20]


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
