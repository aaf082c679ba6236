"""The checks on what is stored: the index against the disk, the memory databases, and the shared notes."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from ...memory import anchors, sharing, store
from ...memory.location import Repository, user_store
from ...pipeline import shown_commands
from ...pipeline.index import has_hnswlib, shard_name
from ...pipeline.text import counted
from ...pipeline.workspace import GITIGNORE, VECTRIGNORE, Listing
from .examination import (
    Examination,
    Finding,
    failure,
    find_corruption,
    first_few,
    fix_by_asking_git,
    fix_by_editing,
    fix_by_moving_aside,
    inspect_catalog,
    inspect_database,
    ok,
    warning,
)
from .machine import IN_SOURCE_FOLDER, command_to_reinstall

# An edit of the last moment has not reached the catalog yet.
_SETTLING_SECONDS = 2
# Measured on one core, with the default model's 384 dimensions.
_EXACT_SECONDS_PER_VECTOR = 0.12e-6
_NOTICEABLE_SECONDS = 0.02
_MOST_NAMED_PROBLEMS = 10


def check_index(exam: Examination) -> Iterator[Finding]:
    """Whether the ignore rules can be applied, and the index is intact and matches the disk."""
    for problem in exam.listing.problems:
        yield warning(problem, _fix_for_listing(problem, exam))
    path = exam.catalog_path
    if path is None:
        yield warning("There is no index yet.", exam.command("index"))
    elif damage := find_corruption(path) or _find_missing_part(path):
        fix = shown_commands.in_turn(
            exam.command("stop"), shown_commands.command_to_remove(path.parent), exam.command("start")
        )
        yield failure(f"The index is damaged: {damage}.", fix)
    else:
        yield _compare_with_disk(path, exam)


def _fix_for_listing(problem: str, exam: Examination) -> str:
    """The fix for a problem of the listing, which begins with the path of its ignore file, or else is git's."""
    for name in (VECTRIGNORE, GITIGNORE):
        folder, found, _ = problem.partition(os.sep + name)
        if found and os.path.isabs(folder):
            file = Path(folder, name)
            return fix_by_editing(file) if file.is_file() and not file.is_symlink() else fix_by_moving_aside(file)
    return fix_by_asking_git(exam.workspace.root)


def _find_missing_part(path: Path) -> str | None:
    """What the index with this catalog lacks, in words."""
    with inspect_catalog(path) as catalog:
        if not catalog.has_schema():
            return "its catalog is empty"
        shards = catalog.published_shards()
    for shard in shards:
        for kind in ("chunks", "files"):
            part = f"{shard_name(shard)}/{kind}/meta.json"
            if not (path.parent / part).exists():
                return f"{part} is missing"
    return None


def _compare_with_disk(path: Path, exam: Examination) -> Finding:
    is_watched = exam.status is not None and exam.status.searchable
    with inspect_catalog(path) as catalog:
        unnoticed = catalog.pending.unnoticed_changes(exam.listing.files)
        if unnoticed and is_watched:
            time.sleep(_SETTLING_SECONDS)
            unnoticed &= catalog.pending.unnoticed_changes(Listing(exam.workspace).files)
        indexed = catalog.files.count()
        pending = catalog.pending.count()
    if exam.status and not is_watched:
        return ok(f"Indexing is going on: {indexed:,} files are done.")
    if unnoticed:
        problem = "The daemon has not noticed changes to" if is_watched else "Changed since the last run:"
        return warning(f"{problem} {first_few(sorted(unnoticed))}.", exam.command("index"))
    if pending and not is_watched:
        return warning(f"{pending:,} files are still to be read.", exam.command("index"))
    return ok(f"{indexed:,} files are indexed, and match the disk.")


def check_vector_search(exam: Examination) -> Iterator[Finding]:
    """What it costs that hnswlib is absent, if it is."""
    if has_hnswlib():
        return
    count = 0
    if exam.catalog_path and not find_corruption(exam.catalog_path):
        with inspect_catalog(exam.catalog_path) as catalog:
            count = catalog.progress().vectors_total if catalog.has_schema() else 0
    message = (
        "hnswlib is not installed, so vectors are searched exactly. Nothing is missed, but each search takes "
        f"about {100_000 * _EXACT_SECONDS_PER_VECTOR * 1000:.0f} ms longer for every 100,000 vectors. "
        f"This index has {count:,}."
    )
    if count * _EXACT_SECONDS_PER_VECTOR < _NOTICEABLE_SECONDS:
        yield ok(message)
    else:
        yield warning(message, f"{command_to_reinstall('hnsw')}{IN_SOURCE_FOLDER}, with a C++ compiler")


def check_memory(exam: Examination) -> Iterator[Finding]:
    """Whether the repository's memory and the user's own are intact, and can be opened."""
    folder = Repository(exam.workspace.root).named_store()
    restore = ["vectr", "memory", "restore", "--workspace", str(exam.workspace.root)]
    if folder is None:
        yield ok("This repository has no memory yet.")
    elif (folder / store.FILE_NAME).exists():
        yield _check_store(folder, "This repository's", restore)
    else:
        yield warning(
            f"This repository had a memory, but {folder / store.FILE_NAME} is not there.",
            f"{shown_commands.command_line(*restore, 'BACKUP')}  # or set VECTR_DB_DIR as it was",
        )
    if (user_store() / store.FILE_NAME).exists():
        yield _check_store(user_store(), "Your own", ["vectr", "memory", "restore", "--user"])


def check_shared_notes(exam: Examination) -> Iterator[Finding]:
    """Whether each shared note's file loads, and git sees it."""
    repository = Repository(exam.workspace.root)
    notes, problems, ignored = sharing.examine_folder(anchors.Checkout(repository, exam.workspace))
    for problem in problems[:_MOST_NAMED_PROBLEMS]:
        file = repository.root / problem.path
        is_editable = file.is_file() and file.resolve() == file
        yield warning(str(problem), fix_by_editing(file) if is_editable else fix_by_moving_aside(file))
    if more := problems[_MOST_NAMED_PROBLEMS:]:
        yield warning(f"{len(more):,} more files have a problem.", "vectr memory check  # lists them all")
    if ignored:
        fix = shown_commands.command_line("git", "-C", repository.root, "add", "-f", "--", *ignored)
        yield warning(f"Git ignores {first_few(ignored)}, so the team does not get that.", fix)
    if notes and not (problems or ignored):
        yield ok(f"Every file of {counted(len(notes), 'shared note')} loads.")


def _check_store(folder: Path, whose: str, restore: list[str]) -> Finding:
    """Check one store as plain SQLite, since opening a Store would migrate or encrypt it."""
    path = folder / store.FILE_NAME
    backups = store.automatic_backups(folder)
    restore_latest = shown_commands.command_line(*restore, backups[-1] if backups else "BACKUP")
    if damage := find_corruption(path):
        return failure(f"{path} is damaged ({damage}). A restore keeps it aside.", restore_latest)
    with inspect_database(path) as db:
        try:
            store.refuse_if_newer(db, path)
            if not store.version_of(db):
                return warning(f"{path} is empty.", restore_latest)
            salt, key_check = db.execute("SELECT salt, key_check FROM store").fetchone()
            store.cipher_for(salt, key_check, store.configured_passphrase() if key_check else None)
        except store.StoreError as error:
            return failure(str(error), shown_commands.in_turn("git pull", command_to_reinstall()) + IN_SOURCE_FOLDER)
        except store.LockedError as error:
            return failure(str(error), shown_commands.command_to_set("VECTR_ENCRYPT_KEY", "PASSPHRASE"))
    encrypted = ", and encrypted" if key_check else ""
    return ok(f"{whose} memory is intact{encrypted} ({path}).")
