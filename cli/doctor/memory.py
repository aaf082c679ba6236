"""The memory databases. Opening a Store would migrate or encrypt it, so these are read as plain SQLite."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ...memory.location import Repository, user_store
from ...memory.store import (
    FILE_NAME,
    LockedError,
    StoreError,
    automatic_backups,
    configured_passphrase,
    refuse_if_newer,
    seal_for,
    version_of,
)
from .finding import Finding, failure, ok, warning
from .subject import Subject, damage_in, looking_into


def check_memory(subject: Subject) -> Iterator[Finding]:
    folder = Repository(subject.workspace.root).named_store()
    restore = ["vectr", "memory", "restore", "--workspace", str(subject.workspace.root)]
    if folder is None:
        yield ok("This repository has no memory yet.")
    elif (folder / FILE_NAME).exists():
        yield _examined(folder, "This repository's", restore)
    else:
        yield warning(
            f"This repository had a memory, but {folder / FILE_NAME} is not there.",
            f"{shlex.join([*restore, 'BACKUP'])}  # or set VECTR_DB_DIR as it was",
        )
    if (user_store() / FILE_NAME).exists():
        yield _examined(user_store(), "Your own", ["vectr", "memory", "restore", "--user"])


def _examined(folder: Path, whose: str, restore: list[str]) -> Finding:
    path = folder / FILE_NAME
    backup = next(map(str, reversed(automatic_backups(folder))), "BACKUP")
    if damage := damage_in(path):
        return failure(f"{path} is damaged ({damage}). A restore keeps it aside.", shlex.join([*restore, backup]))
    with looking_into(path) as db:
        try:
            refuse_if_newer(db, path)
            if not version_of(db):
                return warning(f"{path} is empty.", shlex.join([*restore, backup]))
            salt, key_check = db.execute("SELECT salt, key_check FROM store").fetchone()
            seal_for(salt, key_check, configured_passphrase() if key_check else None)
        except StoreError as error:
            return failure(str(error), "git pull && pip install .  # in Vectr's source folder")
        except LockedError as error:
            return failure(str(error), "export VECTR_ENCRYPT_KEY=PASSPHRASE")
    return ok(f"{whose} memory is sound{', and encrypted' * bool(key_check)} ({path}).")
