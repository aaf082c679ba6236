"""What the proxy added to each message of a conversation. It must add the same to every later request.

A message is known by a hash of the history up to it. Conversations may begin alike, so each session has its own text.
"""

import time

from ..clock import is_future
from ..store import Item, Store, created

_REPLAYS = "replays"
_KEPT_SECONDS = 14 * 86_400
_RENEWED_AFTER_SECONDS = 86_400


def replays_for(store: Store, keys: list[str], session: str) -> dict[str, tuple[str, bool]]:
    """Each known message's text, and whether it is this session's own. A resumed session has a new id."""
    with store.reading() as stored:
        items = stored.collection(_REPLAYS).with_keys(keys)
    found = {}
    for item in items:
        text, _ = item.details.get(session) or list(item.details.values())[-1]
        found[item.key] = text, session in item.details
    return found


def keep_replays(store: Store, texts: dict[str, str], session: str) -> dict[str, str]:
    """Returns what counts: of two requests that race, the first decides. An empty text says that nothing was added."""
    now, kept = time.time(), {}
    with store.writing(durable=any(texts.values())) as stored:
        replays = stored.collection(_REPLAYS)
        known = {item.key: item.details for item in replays.with_keys(texts)}
        for key, text in texts.items():
            by_session = known.get(key, {})
            kept[key], used = by_session.get(session, (text, 0))
            if used < now - _RENEWED_AFTER_SECONDS or is_future(used):
                live = {other: entry for other, entry in by_session.items() if entry[1] > now - _KEPT_SECONDS}
                replays.put(Item(key, "", details=live | {session: [kept[key], now]}))
    return kept


def purge_replays(store: Store) -> None:
    expired = created("<", time.time() - _KEPT_SECONDS)
    with store.reading() as stored:
        if not stored.collection(_REPLAYS).ids(expired, limit=1):
            return
    with store.writing() as stored:
        replays = stored.collection(_REPLAYS)
        replays.erase(replays.ids(expired))
