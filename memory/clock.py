"""Stored times that lie in the future, because the clock was ahead when they were written.

They are ignored when read, and never rewritten: it may be the present clock that is wrong.
"""

import time
from sqlite3 import Connection

# Clocks of two machines differ a little, and a time service sets one back by a few seconds.
_TOLERANCE_SECONDS = 60


def horizon() -> float:
    """The latest stored time that can be believed."""
    return time.time() + _TOLERANCE_SECONDS


def is_future(timestamp: float) -> bool:
    return timestamp > horizon()


def corrected_creation_time(db: Connection, collection: int) -> float | None:
    """The time to use for a collection's items that are dated in the future. None if it has none.

    Ids rise with each new item, so those items were made no later than the one that follows them.
    """
    query = "SELECT max(id) FROM items INDEXED BY items_by_age WHERE collection = ? AND created > ?"
    (last,) = db.execute(query, (collection, horizon())).fetchone()
    if last is None:
        return None
    query = "SELECT created FROM items WHERE id > ? AND +collection = ? ORDER BY id LIMIT 1"
    following = db.execute(query, (last, collection)).fetchone()
    return following[0] if following else time.time()
