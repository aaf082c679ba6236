"""The opt-in cache of replies to byte-identical requests. It is only in RAM."""

import hashlib
import threading
from typing import NamedTuple

from cachetools import TTLCache

from . import settings

_LARGEST_REPLY = 2**20
# A reply depends on these, and must never reach the holder of another key.
_TELLING_HEADERS = ("x-api-key", "authorization", "accept", "anthropic-")

Headers = list[tuple[str, str]]


class Reply(NamedTuple):
    headers: Headers
    body: bytes


def cache_key(target: str, headers: Headers, body: bytes) -> bytes:
    telling = sorted((name, value) for name, value in headers if name.lower().startswith(_TELLING_HEADERS))
    return hashlib.sha256(repr((target, telling)).encode() + body).digest()


class ResponseCache:
    def __init__(self) -> None:
        self._replies: TTLCache[bytes, Reply] = TTLCache(settings.cache_entries(), settings.cache_seconds())
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Reply | None:
        with self._lock:
            return self._replies.get(key)

    def put(self, key: bytes, reply: Reply) -> None:
        """A stream can fail after its status of 200."""
        is_stream = any(value.startswith("text/event-stream") for _, value in reply.headers)
        is_whole = not is_stream or (b"event: message_stop" in reply.body and b"event: error" not in reply.body)
        if is_whole and len(reply.body) <= _LARGEST_REPLY:
            with self._lock:
                self._replies[key] = reply
