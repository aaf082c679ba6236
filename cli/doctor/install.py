"""The libraries, programs and variables that Vectr depends on."""

import platform
import shlex
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing

from ...api.version import product_version
from ...pipeline.errors import VectrError
from ...pipeline.workspace import settings
from .finding import Finding, failure, ok, warning
from .subject import Subject

# Compiled code is what breaks when Python or the system changes under an install.
_NATIVE = ("numpy", "onnxruntime", "tokenizers", "tantivy", "hnswlib", "tree_sitter_language_pack", "zstandard")
_OLDEST_SQLITE = (3, 35)


def check_settings() -> Iterator[Finding]:
    for setting in settings.ALL:
        try:
            setting()
        except VectrError as error:
            yield failure(str(error), f"unset {setting.variable}")


def check_install(_: Subject) -> Iterator[Finding]:
    # In a process of their own, since a bad one can crash.
    loading = subprocess.run([sys.executable, "-P", "-c", f"import {', '.join(_NATIVE)}"], capture_output=True)
    if loading.returncode:
        cause = loading.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it crashes"
        reinstall = shlex.join([sys.executable, "-m", "pip", "install", "--force-reinstall", "."])
        yield failure(f"A library does not load: {cause}.", f"{reinstall}  # in Vectr's source folder")
    else:
        yield ok(f"Vectr {product_version()} on Python {platform.python_version()}.")
    if not _sqlite_will_do():
        yield failure(
            f"This Python's SQLite ({sqlite3.sqlite_version}) is too old, or lacks FTS5 or JSON.",
            "uv tool install --managed-python .  # in Vectr's source folder",
        )
    if not shutil.which("git"):
        fix = "xcode-select --install" if sys.platform == "darwin" else "sudo apt-get install git"
        yield warning("git is not on the PATH, so `impact` does not work and only .gitignore files count.", fix)


def _sqlite_will_do() -> bool:
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript("CREATE VIRTUAL TABLE words USING fts5 (text); SELECT * FROM json_each('[]')")
    except sqlite3.Error:
        return False
    return sqlite3.sqlite_version_info >= _OLDEST_SQLITE
