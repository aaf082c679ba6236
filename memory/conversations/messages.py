"""Reading a message in OpenAI's or Anthropic's shape."""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import CHARS_PER_TOKEN

Message = dict[str, Any]

_SYSTEM_ROLES = ("system", "developer")
_NOT_TEXT = ("type", "id", "tool_use_id", "call_id", "signature", "data", "source", "image_url", "cache_control")
_UNSEEN_BLOCKS = ("thinking", "redacted_thinking", "input_audio", "file")
_LONGEST_TEXT = 20_000
_CONSTRAINT = re.compile(
    r"(?<!\bI )(?<!ve )(?<!had )(?<!has )\bnever\b(?! ?mind)|\bmust(?:n['’]t)?\b(?!['’]ve| have been)"
    r"|(?:^|[.!?:;,]\s+|\b(?:please|and|but)\s+)(?:always|do not|don['’]t(?! (?:worry|you|know))|make sure|only ever)\b"
    r"|\b(?:you|we|should|to) always\b|\b(?:should|shall|may) not\b|\bshouldn['’]t\b|\bunder no circumstances\b"
    r"|\b(?:forbidden|prohibited|mandatory|not allowed|non-negotiable)\b",
    re.IGNORECASE | re.MULTILINE,
)
_SPEAKER = re.compile(r"(?:[\[(][^\n\])]{0,60}[\])]:? *)?([^\W\d_][\w'-]{0,30})(?: \w+)?: ")


class MessageError(VectrError, ValueError):
    code = "invalid_messages"


def _plain(value: Any) -> Any:
    """The SDKs' own blocks are pydantic models."""
    if not hasattr(value, "model_dump"):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return value.model_dump(exclude_none=True)


_encoder = msgspec.json.Encoder(enc_hook=_plain, order="sorted")


class Read(NamedTuple):
    """One of the caller's messages."""

    original: Any
    data: bytes
    digest: str
    is_pinned: bool

    @property
    def message(self) -> Message:
        return msgspec.json.decode(self.data)

    @property
    def tokens(self) -> int:
        return -(-len(self.data) // CHARS_PER_TOKEN)


def read_messages(messages: Any) -> list[Read]:
    if not isinstance(messages, list | tuple):
        raise MessageError("messages must be a list.")
    return [_read(position, message) for position, message in enumerate(messages)]


def _read(position: int, message: Any) -> Read:
    try:
        data = lasting = _encoder.encode(message)
        if not isinstance(message, dict) or b'"cache_control"' in data or b'"pinned"' in data:
            message_now = msgspec.json.decode(data)
            lasting = _encoder.encode(_without_marks(message_now))
        else:
            message_now = message
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise MessageError(f"Message {position} cannot be stored: {error}.") from None
    if not isinstance(message_now, dict) or not isinstance(message_now.get("role") or message_now.get("type"), str):
        raise MessageError(f"Message {position} must be an object with a role.")
    return Read(message, data, hashlib.blake2b(lasting, digest_size=12).hexdigest(), message_now.get("pinned") is True)


def _without_marks(value: Any) -> Any:
    """A message stays the same turn when a cache mark or a pin comes or goes."""
    if isinstance(value, dict):
        return {key: _without_marks(each) for key, each in value.items() if key not in ("cache_control", "pinned")}
    return list(map(_without_marks, value)) if isinstance(value, list) else value


def is_system(message: Message) -> bool:
    return message.get("role") in _SYSTEM_ROLES


def _block_types(message: Message) -> list[str]:
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    return [str(each.get("type")) for each in (message, *blocks) if isinstance(each, dict)]


def calls_a_tool(message: Message) -> bool:
    is_call = any(kind in ("tool_use", "reasoning") or kind.endswith("_call") for kind in _block_types(message))
    return is_call or bool(message.get("tool_calls") or message.get("function_call"))


def is_tool_result(message: Message) -> bool:
    is_result = any(kind == "tool_result" or kind.endswith("_call_output") for kind in _block_types(message))
    return is_result or message.get("role") in ("tool", "function")


def text_of(message: Message) -> str:
    parts = [message.get(key) for key in ("content", "tool_calls", "function_call", "arguments", "output")]
    return "\n".join(filter(None, _strings(parts)))[:_LONGEST_TEXT]


def _strings(value: Any, depth: int = 20) -> list[str]:
    if isinstance(value, dict) and value.get("type") not in _UNSEEN_BLOCKS:
        value = [each for key, each in value.items() if key not in _NOT_TEXT]
    if isinstance(value, list) and depth:
        return [text for each in value for text in _strings(each, depth - 1)]
    return [value] if isinstance(value, str) else []


def speaker_of(message: Message, text: str) -> str:
    """By its `name`, or as in "Ada: …"."""
    named = message.get("name") if not is_tool_result(message) else None
    return named if isinstance(named, str) else found[1] if (found := _SPEAKER.match(text)) else ""


def states_a_constraint(message: Message) -> bool:
    """Assistants and tools use these words all the time, and bind nobody by them."""
    if message.get("role") != "user":
        return is_system(message)
    content = message.get("content")
    blocks = (
        [b for b in content if not (isinstance(b, dict) and is_tool_result(b))]
        if isinstance(content, list)
        else content
    )
    return bool(_CONSTRAINT.search("\n".join(_strings(blocks))[:_LONGEST_TEXT]))
