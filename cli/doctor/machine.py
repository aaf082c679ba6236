"""The checks on this machine: variables, libraries and programs, file watches, and disk space."""

import os
import platform
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ...api.version import product_version
from ...pipeline import settings, shown_commands, system
from ...pipeline.errors import VectrError
from ...pipeline.index import Topic, has_hnswlib
from ...pipeline.state import cache_root, data_root
from ..launch_options import load_settings
from .examination import Examination, Finding, failure, find_corruption, inspect_catalog, ok, warning

# Compiled code is what breaks when Python or the system changes under an install.
_NATIVE = ("numpy", "onnxruntime", "tokenizers", "tantivy", "tree_sitter_language_pack", "zstandard")
IN_SOURCE_FOLDER = "  # in Vectr's source folder"
# Every supported system has wheels for it.
_SAFE_PYTHON = "3.13"
_OLDEST_SQLITE = (3, 35)
WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_AMPLE_WATCHES = 524_288
# With less free space than this, writes soon fail.
_LEAST_BYTES = 100 * 2**20
# This holds the model while it is built, or a large index.
_AMPLE_BYTES = 2**30


def check_settings() -> Iterator[Finding]:
    """A failure for each variable whose value is not valid."""
    load_settings()
    for setting in settings.ALL:
        try:
            setting()
        except VectrError as error:
            yield failure(str(error), shown_commands.command_to_unset(setting.variable))


def check_install(_: Examination) -> Iterator[Finding]:
    """Whether the native libraries load, and SQLite and git will do."""
    # In a subprocess, since a bad library can crash.
    libraries = [*_NATIVE, "hnswlib"] if has_hnswlib() else _NATIVE
    loading = subprocess.run([sys.executable, "-P", "-c", f"import {', '.join(libraries)}"], capture_output=True)
    if loading.returncode:
        cause = loading.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it crashes"
        yield failure(f"A library does not load: {cause}.", command_to_reinstall() + IN_SOURCE_FOLDER)
    else:
        yield ok(f"Vectr {product_version()} on Python {platform.python_version()}.")
    if not _is_sqlite_usable():
        yield failure(
            f"This Python's SQLite ({sqlite3.sqlite_version}) is too old, or lacks FTS5 or JSON.",
            f"uv tool install --managed-python --python {_SAFE_PYTHON} .{IN_SOURCE_FOLDER}",
        )
    if not shutil.which("git"):
        fix = system.command_to_install_git()
        yield warning("git is not on the PATH, so `impact` does not work and only .gitignore files count.", fix)


def command_to_reinstall(extra: str = "") -> str:
    """The command that installs Vectr anew from the working folder, in the way that it was installed."""
    project = f".[{extra}]" if extra else "."
    if Path(sys.prefix, "uv-receipt.toml").exists():  # The environment of a uv tool has no pip.
        python = ".".join(platform.python_version_tuple()[:2])
        return shown_commands.command_line("uv", "tool", "install", "--reinstall", "--python", python, project)
    return shown_commands.command_line(sys.executable, "-m", "pip", "install", "--force-reinstall", project)


def _is_sqlite_usable() -> bool:
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript("CREATE VIRTUAL TABLE words USING fts5 (text); SELECT * FROM json_each('[]')")
    except sqlite3.Error:
        return False
    return sqlite3.sqlite_version_info >= _OLDEST_SQLITE


def check_watches(exam: Examination) -> Iterator[Finding]:
    """Whether the system allows a watch on each of the workspace's folders."""
    limit = int(WATCH_LIMIT.read_text()) if WATCH_LIMIT.exists() else None
    with_files = {Path(file).parent for file in exam.listing.files}
    count = len({parent for folder in with_files for parent in (folder, *folder.parents)})
    fix = exam.command("restart")
    if limit is not None:
        wanted = max(_AMPLE_WATCHES, 2 * limit, 4 * count)
        fix = f"sudo sysctl fs.inotify.max_user_watches={wanted} fs.inotify.max_user_instances=1024 && {fix}"
    if notice := _polling_notice(exam):
        yield warning(notice, fix)
    elif limit is None:
        yield ok("This system has no limit on watched folders.")
    elif 2 * count > limit:  # An editor watches the same folders, from the same allowance.
        yield warning(f"{count:,} folders need watching, and all your programs share {limit:,} watches.", fix)
    else:
        yield ok(f"{count:,} folders to watch, of {limit:,} allowed.")


def _polling_notice(exam: Examination) -> str | None:
    """The daemon's notice that it has had to fall back on polling, if it has."""
    if not (exam.status and exam.status.warnings and exam.catalog_path) or find_corruption(exam.catalog_path):
        return None
    with inspect_catalog(exam.catalog_path) as catalog:
        return catalog.notices().get(Topic.POLLING)


def check_space(_: Examination) -> Iterator[Finding]:
    """Whether the cache and the memory can be written, and have room."""
    yield _check_folder("cache", cache_root(), "VECTR_CACHE_DIR")
    yield _check_folder("memory", data_root(), "VECTR_DB_DIR")


def _check_folder(what: str, folder: Path, variable: str) -> Finding:
    existing = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        fix = (
            shown_commands.command_to_make_writable(existing)
            if existing.is_dir()
            else shown_commands.command_to_set(variable, "FOLDER")
        )
        return failure(f"The {what} cannot be written: {existing} is not a folder that you may change.", fix)
    free = shutil.disk_usage(existing).free
    message = f"{free / 2**30:,.1f} GiB are free for the {what} ({folder})."
    if free >= _AMPLE_BYTES:
        return ok(message)
    # No folder is named for deleting: the cache's may hold the memory too.
    fix = "vectr cache prune  # `vectr cache status` shows what else takes the space"
    return Finding("failure" if free < _LEAST_BYTES else "warning", f"Only {message}", fix)
