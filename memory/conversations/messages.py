"""Reading a message in OpenAI's or Anthropic's shape."""

import hashlib
import math
import re
from typing import Any, NamedTuple

import msgspec

from ...pipeline.budget import CHARS_PER_TOKEN
from ...pipeline.errors import VectrError

Message = dict[str, Any]

_SYSTEM_ROLES = ("system", "developer")
# Keys, and types of block, that hold nothing to search.
_NON_TEXT_KEYS = ("type", "id", "tool_use_id", "call_id", "signature", "data", "source", "image_url", "cache_control")
_NON_TEXT_BLOCKS = ("thinking", "redacted_thinking", "input_audio", "file")
# A message stays the same turn when one of these keys comes or goes.
_MARKS = ("cache_control", "pinned")
_MAX_TEXT_CHARS = 20_000
_CONSTRAINT = re.compile(
    r"(?<!\bI )(?<!ve )(?<!had )(?<!has )\bnever\b(?! ?mind)|\bmust(?:n['’]t)?\b(?!['’]ve| have been)"
    r"|(?:^|[.!?:;,]\s+|\b(?:please|and|but)\s+)(?:always|do not|don['’]t(?! (?:worry|you|know))|make sure|only ever)\b"
    r"|\b(?:you|we|should|to) always\b|\b(?:should|shall|may) not\b|\bshouldn['’]t\b|\bunder no circumstances\b"
    r"|\b(?:forbidden|prohibited|mandatory|not allowed|non-negotiable)\b",
    re.IGNORECASE | re.MULTILINE,
)
_SPEAKER = re.compile(r"(?:[\[(][^\n\])]{0,60}[\])]:? *)?([^\W\d_][\w'-]{0,30})(?: \w+)?: ")


class MessageError(VectrError, ValueError):
    """The caller's messages cannot be used."""

    code = "invalid_messages"


class ParsedMessage(NamedTuple):
    """One of the caller's messages."""

    # The caller's own object, which a result gives back.
    original: Any
    json: bytes
    # Equal for two messages that are the same turn.
    digest: str
    is_pinned: bool

    @property
    def message(self) -> Message:
        """The message as plain JSON values. It is decoded anew each time."""
        return msgspec.json.decode(self.json)

    @property
    def tokens(self) -> int:
        return math.ceil(len(self.json) / CHARS_PER_TOKEN)


def parse_messages(messages: Any) -> list[ParsedMessage]:
    """Check and encode the caller's messages."""
    if not isinstance(messages, list | tuple):
        raise MessageError("messages must be a list.")
    return [_parse(position, message) for position, message in enumerate(messages)]


def is_system(message: Message) -> bool:
    return message.get("role") in _SYSTEM_ROLES


def calls_a_tool(message: Message) -> bool:
    is_call = any(kind in ("tool_use", "reasoning") or kind.endswith("_call") for kind in _types_in(message))
    return is_call or bool(message.get("tool_calls") or message.get("function_call"))


def is_tool_result(message: Message) -> bool:
    is_result = any(kind == "tool_result" or kind.endswith("_call_output") for kind in _types_in(message))
    return is_result or message.get("role") in ("tool", "function")


def text_of(message: Message) -> str:
    """The text by which a message is searched."""
    parts = [message.get(key) for key in ("content", "tool_calls", "function_call", "arguments", "output")]
    return "\n".join(text for text in _strings(parts) if text)[:_MAX_TEXT_CHARS]


def speaker_of(message: Message, text: str) -> str:
    """Who speaks, by the message's `name`, or by a text that opens as in "Ada: …". Empty if neither says."""
    name = message.get("name")
    if isinstance(name, str) and not is_tool_result(message):
        return name
    opening = _SPEAKER.match(text)
    return opening[1] if opening else ""


def states_a_constraint(message: Message) -> bool:
    """Whether it is a system message, or the user sets a rule in it, as with "never" or "must".

    Assistants and tools use these words all the time, and bind nobody by them.
    """
    if message.get("role") != "user":
        return is_system(message)
    content = message.get("content")
    if isinstance(content, list):
        content = [block for block in content if not (isinstance(block, dict) and is_tool_result(block))]
    return bool(_CONSTRAINT.search("\n".join(_strings(content))[:_MAX_TEXT_CHARS]))


def _dump_model(value: Any) -> Any:
    """Encode one of the SDKs' own blocks, which are pydantic models."""
    if not hasattr(value, "model_dump"):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return value.model_dump(exclude_none=True)


_encoder = msgspec.json.Encoder(enc_hook=_dump_model, order="sorted")


def _parse(position: int, original: Any) -> ParsedMessage:
    try:
        data = _encoder.encode(original)
        # A long history is parsed at every call, and most of its messages need no second pass.
        if isinstance(original, dict) and b'"cache_control"' not in data and b'"pinned"' not in data:
            message = original
            unmarked = data
        else:
            message = msgspec.json.decode(data)
            unmarked = _encoder.encode(_without_marks(message))
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise MessageError(f"Message {position} cannot be stored: {error}.") from None
    if not isinstance(message, dict) or not isinstance(message.get("role") or message.get("type"), str):
        raise MessageError(f"Message {position} must be an object with a role.")
    digest = hashlib.blake2b(unmarked, digest_size=12).hexdigest()
    return ParsedMessage(original, data, digest, message.get("pinned") is True)


def _without_marks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_marks(each) for key, each in value.items() if key not in _MARKS}
    if isinstance(value, list):
        return [_without_marks(each) for each in value]
    return value


def _types_in(message: Message) -> list[str]:
    """The `type` of the message itself, and of each of its blocks."""
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    return [str(each.get("type")) for each in (message, *blocks) if isinstance(each, dict)]


def _strings(value: Any, nesting_left: int = 20) -> list[str]:
    """The pieces of text anywhere within a JSON value."""
    if isinstance(value, dict) and value.get("type") not in _NON_TEXT_BLOCKS:
        value = [each for key, each in value.items() if key not in _NON_TEXT_KEYS]
    if isinstance(value, list) and nesting_left:
        return [text for each in value for text in _strings(each, nesting_left - 1)]
    return [value] if isinstance(value, str) else []
