"""The commands on the cache."""

import re
from pathlib import Path

from .common import Commands, checked, flag, workspace


def _size(typed: str) -> int:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", typed.strip().lower())):
        raise ValueError("expected a size, such as 500MB or 2GB")
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))


def add_commands(command: Commands) -> None:
    group = command.group("cache", "share vectors between machines, and tidy the cache")
    export = group("export", "cache:export", "write this workspace's vectors to an archive")
    export.add_argument("file", type=Path, help="the archive")
    workspace(export, positional=False)
    bring = group("import", "cache:import_vectors", "add an archive's vectors to the cache")
    bring.add_argument("source", metavar="FILE|URL", help="the archive")
    group("key", "cache:key", "print a key for CI caches, which changes with the model and the index's format")
    status = group("status", "cache:status", "show what takes the space")
    prune = group("prune", "cache:prune", "remove the indexes of folders that are gone, and the least used vectors")
    prune.add_argument(
        "--max-size", type=checked(_size), default="2GB", metavar="SIZE", help="for vectors (default 2GB)"
    )
    flag(prune, "--dry-run", "only show what would go")
    for each in (export, bring, status, prune):
        flag(each, "--json", "print JSON")
