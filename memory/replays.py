"""What the proxy added to each message of a conversation, which it must add again to every later request.

A message's key is a hash of the history up to it. Conversations may begin alike, so each session has its own text:
an item's details map a session to `[text, time of last use]`.
"""

import time
from typing import NamedTuple

from .clock import is_future
from .store import Item, Store, created

_REPLAYS = "replays"
_KEPT_SECONDS = 14 * 86_400
_RENEWED_AFTER_SECONDS = 86_400


class Replay(NamedTuple):
    """The text that was added to one message."""

    text: str
    # False where it is another session's, as after resuming, which gives a session a new id.
    is_own: bool


def load_replays(store: Store, keys: list[str], session: str) -> dict[str, Replay]:
    """The replay of each known message, by its key."""
    with store.reading() as stored:
        items = stored.collection(_REPLAYS).with_keys(keys)
    replays = {}
    for item in items:
        text, _ = item.details.get(session) or list(item.details.values())[-1]
        replays[item.key] = Replay(text, is_own=session in item.details)
    return replays


def save_replays(store: Store, texts: dict[str, str], session: str) -> dict[str, str]:
    """Store the text that is added to each message. An empty text says that nothing was added.

    Returns the texts that are now stored: of two requests that race, the first decides.
    """
    now = time.time()
    saved = {}
    with store.writing(durable=any(texts.values())) as stored:
        replays = stored.collection(_REPLAYS)
        known = {item.key: item.details for item in replays.with_keys(texts)}
        for key, text in texts.items():
            by_session = known.get(key, {})
            saved[key], last_used = by_session.get(session, (text, 0))
            if last_used < now - _RENEWED_AFTER_SECONDS or is_future(last_used):
                live = {other: entry for other, entry in by_session.items() if entry[1] > now - _KEPT_SECONDS}
                replays.put(Item(key, "", details=live | {session: [saved[key], now]}))
    return saved


def purge_replays(store: Store) -> None:
    """Erase the replays that have not been used for two weeks."""
    expired = created("<", time.time() - _KEPT_SECONDS)
    with store.reading() as stored:
        if not stored.collection(_REPLAYS).ids(expired, limit=1):
            return
    with store.writing() as stored:
        replays = stored.collection(_REPLAYS)
        replays.erase(replays.ids(expired))
