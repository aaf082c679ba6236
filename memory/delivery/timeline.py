"""TEMPORARY: goes once tests/api/test_dashboard.py has switched."""

TIMELINE = "timeline"
KEPT_ENTRIES = 2_000
