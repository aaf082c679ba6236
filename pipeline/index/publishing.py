"""The first tier's job: read a batch of one shard's files, and publish their words and chunks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import cache
from sqlite3 import Connection

from ..database import LISTED, listed, transaction
from ..workspace import Reading, Skip, Verdict, Workspace, read_file
from . import word_repair
from .file_rows import Outcome, OwedFile, owed_files, record_outcomes
from .folder import IndexFolder
from .parsed_file import parse_file
from .word_writer import WordWriter

_CRASHES_BEFORE_FALLBACK = 2


def publish_files(
    db: Connection,
    index: IndexFolder,
    workspace: Workspace,
    shard: int,
    files: list[int],
    should_yield: Callable[[], bool] = lambda: False,
    parsing: Callable[[int], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Safe to run twice, and to kill at any point: whatever it does not finish stays owed."""
    with index.shard_lock(shard), ExitStack() as stack:
        if not word_repair.is_sound(db, index, shard):
            word_repair.start_afresh(db, index, shard)
        words = cache(lambda: stack.enter_context(closing(WordWriter(index.shard(shard)))))
        outcomes = []
        for file in owed_files(db, files):
            reading = _read(workspace, file)
            has_text = reading is not None and reading.skip is None
            digest = reading.digest if reading and has_text else None
            # After an attempt that died, the words may differ from the catalog whatever the digest says.
            outcome = Outcome(
                file, reading and reading._replace(text=""), digest, file.attempted or digest != file.digest
            )
            if outcome.rewrites_words and (file.attempted or file.digest):
                words().remove(file.id)
            if outcome.rewrites_words and reading and has_text:
                with parsing(file.id):
                    outcome.parsed, terms = parse_file(
                        file.id, file.path, reading.text, file.crashes >= _CRASHES_BEFORE_FALLBACK
                    )
                words().add(file.id, file.path, outcome.parsed, terms)
            outcomes.append(outcome)
            if should_yield():
                break

        if rewritten := [outcome.file.id for outcome in outcomes if outcome.rewrites_words]:
            _mark_attempted(db, rewritten)
            words().commit()
        if outcomes:
            record_outcomes(db, shard, outcomes)
            word_repair.stamp(db, index.shard(shard), shard)


def withdraw_files(db: Connection, index: IndexFolder, workspace: Workspace, shard: int, files: list[int]) -> None:
    """Unpublish those of the pending files whose text has changed. Nothing is parsed, so they stay pending."""
    outcomes = []
    for file in owed_files(db, files):
        reading = _read(workspace, file)
        if reading is None or reading.skip:
            outcomes.append(Outcome(file, reading, digest=None, rewrites_words=True))
        elif reading.digest != file.digest:
            # A revision that never matches keeps the file pending.
            outcomes.append(Outcome(file._replace(revision=-1), reading=None, digest=None, rewrites_words=True))
    if not outcomes:
        return
    with index.shard_lock(shard):
        if not word_repair.is_sound(db, index, shard):
            word_repair.start_afresh(db, index, shard)
        with closing(WordWriter(index.shard(shard))) as words:
            for outcome in outcomes:
                words.remove(outcome.file.id)
            _mark_attempted(db, [outcome.file.id for outcome in outcomes])
            words.commit()
        record_outcomes(db, shard, outcomes)
        word_repair.stamp(db, index.shard(shard), shard)


def _read(workspace: Workspace, file: OwedFile) -> Reading | None:
    if file.verdict == Verdict.GONE:
        return None
    if file.verdict not in (Verdict.READ, Verdict.VOUCHED):
        return Reading("", Skip(file.verdict))
    return read_file(workspace.absolute(file.path), file.path, file.verdict == Verdict.VOUCHED)


def _mark_attempted(db: Connection, files: list[int]) -> None:
    # Tantivy's commit survives a power cut, so the mark that it may have happened must too.
    db.execute("PRAGMA synchronous = FULL")
    try:
        with transaction(db):
            db.execute(f"UPDATE files SET attempted = 1 WHERE id IN {LISTED}", (listed(files),))
    finally:
        db.execute("PRAGMA synchronous = NORMAL")
