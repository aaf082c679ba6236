"""What the machine has to give: file watches and disk space."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...pipeline.index import Topic, read_notices
from ...pipeline.workspace import cache_root, data_root
from .finding import Finding, failure, ok, warning
from .subject import Subject, damage_in, looking_into

WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_AMPLE_WATCHES = 524_288
# Below the first, writes soon fail. The second holds the model while it is built, or a large index.
_LEAST_BYTES, _AMPLE_BYTES = 100 * 2**20, 2**30


def check_watches(subject: Subject) -> Iterator[Finding]:
    limit = int(WATCH_LIMIT.read_text()) if WATCH_LIMIT.exists() else None
    folders = {
        parent for folder in {Path(p).parent for p in subject.listing.files} for parent in (folder, *folder.parents)
    }
    fix = subject.command("restart")
    if limit is not None:
        wanted = max(_AMPLE_WATCHES, 2 * limit, 4 * len(folders))
        fix = f"sudo sysctl fs.inotify.max_user_watches={wanted} fs.inotify.max_user_instances=1024 && {fix}"
    if polling := _polling(subject):
        yield warning(polling, fix)
    elif limit is None:
        yield ok("This system has no limit on watched folders.")
    elif 2 * len(folders) > limit:  # An editor watches the same folders, from the same allowance.
        yield warning(f"{len(folders):,} folders need watching, and all your programs share {limit:,} watches.", fix)
    else:
        yield ok(f"{len(folders):,} folders to watch, of {limit:,} allowed.")


def _polling(subject: Subject) -> str | None:
    if not (subject.status and subject.status.warnings and subject.catalog) or damage_in(subject.catalog):
        return None
    with looking_into(subject.catalog) as db:
        return read_notices(db).get(Topic.POLLING)


def check_space(_: Subject) -> Iterator[Finding]:
    for what, folder, variable in (("cache", cache_root(), "VECTR_CACHE_DIR"), ("memory", data_root(), "VECTR_DB_DIR")):
        existing = next(each for each in (folder, *folder.parents) if os.path.exists(each))
        free = shutil.disk_usage(existing).free
        said = f"{free / 2**30:,.1f} GiB are free for the {what} ({folder})."
        if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
            fix = f"chmod u+rwx {shlex.quote(str(existing))}" if existing.is_dir() else f"export {variable}=FOLDER"
            yield failure(f"The {what} cannot be written: {existing} is not a folder that you may change.", fix)
        elif free < _AMPLE_BYTES:
            fix = f"du -sh {shlex.quote(str(cache_root()))}/*/*  # any of these can be deleted after `vectr stop --all`"
            yield (failure if free < _LEAST_BYTES else warning)(f"Only {said}", fix)
        else:
            yield ok(said)
