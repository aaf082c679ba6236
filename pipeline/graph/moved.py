"""TEMPORARY: the former interface."""

# ruff: noqa: F401

from .changes import ChangeSet as Changes, changes_since
from .impact import find_impact as reach
from .locator import find_file as _find_file, locate
from .observed import ObservedGraph
from .resolver import Resolver
from .routes import all_routes
from .store import SourceStore as Store
from .trace import ReadBudget as Effort, calls_within, has_symbol, references


def find_file(resolver: Resolver, path: str) -> tuple | None:
    return _find_file(resolver.store, path)
