"""The index against the disk."""

import os
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from ...pipeline.workspace import GITIGNORE, VECTRIGNORE, Listed, Listing, Verdict
from .finding import Finding, ask_git, edit, failure, ok, set_aside, some, warning
from .subject import Subject, damage_in, looking_into

# An edit of the last moment has not reached the catalog yet.
_SETTLING_SECONDS = 2


def check_index(subject: Subject) -> Iterator[Finding]:
    for problem in subject.listing.problems:
        yield warning(problem, _fix_for(problem, subject))
    if (catalog := subject.catalog) is None:
        yield warning("There is no index yet.", subject.command("index"))
        return
    if damage := damage_in(catalog) or _lost_shard(catalog):
        remove = shlex.join(["rm", "-r", str(catalog.parent)])
        yield failure(
            f"The index is damaged: {damage}.", f"{subject.command('stop')} && {remove} && {subject.command('start')}"
        )
        return
    differing = _differing(catalog, subject.listing.files)
    is_watched = subject.status is not None and subject.status.searchable
    if differing and is_watched:
        time.sleep(_SETTLING_SECONDS)
        differing &= _differing(catalog, Listing(subject.workspace).files)
    with looking_into(catalog) as db:
        indexed, owed = db.execute("SELECT count(language), count(owed) FROM files").fetchone()
    if subject.status and not is_watched:
        yield ok(f"Indexing is going on: {indexed:,} files are done.")
    elif differing:
        problem = "The daemon has not noticed changes to" if is_watched else "Changed since the last run:"
        yield warning(f"{problem} {some(sorted(differing))}.", subject.command("index"))
    elif owed and not is_watched:
        yield warning(f"{owed:,} files are still to be read.", subject.command("index"))
    else:
        yield ok(f"{indexed:,} files are indexed, and match the disk.")


def _fix_for(problem: str, subject: Subject) -> str:
    """A problem of the listing begins with the path of its ignore file, or else is git's."""
    for name in (VECTRIGNORE, GITIGNORE):
        folder, found, _ = problem.partition(os.sep + name)
        if found and os.path.isabs(folder):
            file = Path(folder, name)
            return edit(file) if file.is_file() and not file.is_symlink() else set_aside(file)
    return ask_git(subject.workspace.root)


def _lost_shard(catalog: Path) -> str | None:
    with looking_into(catalog) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'shards'").fetchone():
            return "its catalog is empty"
        published = db.execute("SELECT id FROM shards WHERE generation > 0").fetchall()
    parts = (f"shard-{shard}/{part}/meta.json" for (shard,) in published for part in ("chunks", "files"))
    return next((f"{part} is missing" for part in parts if not (catalog.parent / part).exists()), None)


def _differing(catalog: Path, on_disk: dict[str, Listed]) -> set[str]:
    """A file that is marked as owed has been noticed, and does not count."""
    with looking_into(catalog) as db:
        rows = db.execute("SELECT path, verdict, iif(owed, marked_signature, signature) FROM files").fetchall()
    differing = on_disk.keys() - {path for path, *_ in rows}
    for path, verdict, signature in rows:
        listed = on_disk.get(path) or Listed(Verdict.GONE)
        if listed.verdict != verdict or (verdict in (Verdict.READ, Verdict.VOUCHED) and listed.signature != signature):
            differing.add(path)
    return differing
