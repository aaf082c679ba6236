"""Telling one installation of Vectr from another, even where both have the same version number."""

import os
from contextlib import suppress
from pathlib import Path

from ..pipeline.workspace import short_hash

_PACKAGE = Path(__file__).parents[1]
_SUBPACKAGES = ("api", "cli", "memory", "pipeline", "workers")


def installation_stamp() -> str:
    """A hash that changes when a module of the package is rewritten, added or removed."""
    modules = []
    for subpackage in _SUBPACKAGES:
        for folder, subfolders, names in os.walk(_PACKAGE / subpackage):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
                with suppress(OSError):
                    stat = os.stat(path)
                    modules.append(f"{path} {stat.st_size} {stat.st_mtime_ns}")
    return short_hash("\n".join(sorted(modules)))
