# TEMPORARY: old names, until their users have moved to `Catalog` and `Indexer`.
# ruff: noqa
# type: ignore
from types import SimpleNamespace

from .catalog import Catalog, IndexProgress as Progress
from .catalog_pending import Urgency
from .documents import family_tag as kin_tag


def _c(db):
    return db if isinstance(db, Catalog) else Catalog(db)


read_progress = lambda db: _c(db).progress()
read_notices = lambda db: _c(db).notices()
language_tallies = lambda db: _c(db).language_counts()
pending_files = lambda db: _c(db).pending.count()
pending_paths = lambda db, limit: _c(db).pending.paths(limit)
published_text = lambda db, file: _c(db).files.text(file)
progress = SimpleNamespace(
    read_progress=read_progress,
    pending_files=pending_files,
    language_tallies=language_tallies,
    run_counters=lambda db: _c(db).run_counters(),
    files_cut_by_lines=lambda db: _c(db).files.fallbacks(),
    skip_tallies=lambda db: _c(db).skip_counts(),
    skipped_files=lambda db: _c(db).files.skipped(),
)
backlog = SimpleNamespace(
    Owed=Urgency,
    request_scan=lambda db: _c(db).pending.request_scan(),
    requested_scan=lambda db: _c(db).pending.requested_scan(),
    report_scan=lambda db, n: _c(db).pending.finish_scan(n),
    request_parsing_again=lambda db, path: _c(db).pending.request_reparse(path),
    owes_files=lambda db: _c(db).pending.has_files(),
    shards_needing_a_base=lambda db: _c(db).vectors.shards_needing_a_base(),
    shard_numbers=lambda db: _c(db).shards(),
    next_files=lambda db, level, shard: _c(db).pending.next_batch(level, shard),
    next_files_to_embed=lambda db, taken, n: _c(db).vectors.next_batch(n, taken),
)


def published_vectors(db):
    from .vectors import exported_vectors

    return exported_vectors(_c(db))
