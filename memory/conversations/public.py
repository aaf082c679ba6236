"""The Python API."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...pipeline.embedding import Choice, memory_choice
from ..location import user_store
from ..memory import Memory
from ..recall import ModelLoader
from .conversation import Conversation, Limits

_USUAL = Limits()


@lru_cache(maxsize=4)
def _memory(folder: Path, _model: Choice) -> Memory:
    return Memory(folder, ModelLoader(waits=True, downloads=True))


def _whole_number(name: str, value: Any, lowest: int) -> int:
    if type(value) is not int or value < lowest:
        raise ValueError(f"{name} must be a whole number, {lowest} or more.")
    return value


class ConversationMemory:
    """Keeps every turn of one conversation in the user's store. It needs no daemon."""

    def __init__(
        self, id: str, top_k: int = _USUAL.top_k, recent: int = _USUAL.recent, max_tokens: int | None = None
    ) -> None:
        if not isinstance(id, str) or not id.strip():
            raise ValueError("id must be a string that is not empty.")
        budget = None if max_tokens is None else _whole_number("max_tokens", max_tokens, 1)
        self._limits = Limits(_whole_number("top_k", top_k, 0), _whole_number("recent", recent, 0), budget)
        self._conversation = Conversation(_memory(user_store(), memory_choice()), id)

    def compact(self, messages: Sequence[Any], pinned: Iterable[int] = ()) -> list[Any]:
        """Store what is new, and return the messages for the next request. `pinned` holds indices of `messages`."""
        return self._conversation.compact(messages, self._limits, pinned)

    def search(self, query: str, limit: int = 10) -> list[dict[str, Any]]:
        """The stored turns that best fit the query, best first."""
        if not isinstance(query, str) or not query.strip():
            raise ValueError("query must be a string that is not empty.")
        return self._conversation.search(query.encode(errors="replace").decode(), _whole_number("limit", limit, 1))

    def forget(self) -> int:
        """Erase the conversation. Returns how many turns it had."""
        return self._conversation.forget()
