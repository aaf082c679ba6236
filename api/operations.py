"""TEMPORARY: tests/workers/test_health.py imports this."""

from .handlers import status as index  # noqa: F401
