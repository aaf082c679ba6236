"""TEMPORARY: goes once notes erases its own entries, and tests/api/test_dashboard.py has switched."""

from collections.abc import Iterable

from ..store import Transaction, label_is

TIMELINE = "timeline"
KEPT_ENTRIES = 2_000


def erase_deliveries(stored: Transaction, note_ids: Iterable[int]) -> None:
    timeline = stored.collection(TIMELINE)
    timeline.erase(timeline.ids(label_is("note", *note_ids)))
