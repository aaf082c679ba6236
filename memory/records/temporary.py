"""TEMPORARY: the old names, until their users have switched."""
# ruff: noqa: ANN001, ANN201

from types import SimpleNamespace

from . import filters, record
from .ranking import RankingOptions
from .record import Record
from .records import Records, SaveResult
from .vector_memory import VectorMemory

ArgumentError, ConfigError = record.RecordArgumentError, record.RecordConfigError
NotFoundError, with_its_type = record.RecordNotFoundError, VectorMemory.describe_error
moment_of, LONGEST_TEXT, TIMES, UNLABELLED = filters._parse_time, 20_000, record.TIME_KEYS, record.UNLABELLED_KEYS
as_object, checked_metadata, checked_text = record.parse_object, Record.check_metadata, Record.check_text
parse_id, refuse_bad_key, refuse_sensitive = Record.parse_id, Record.check_key, Record.refuse_secrets
collection_sizes, Saved, save, Ordering = Records.collection_sizes, SaveResult, Records.save, RankingOptions
similar_groups, export_lines, labelled = Records.similar_groups, Records.export_lines, record.with_labels
settings = SimpleNamespace(lenient=VectorMemory.lenient, dedupe_cosine=VectorMemory.duplicate_cosine)


def own_metadata(item):
    return Record.of(item).own_metadata


def status_of(item):
    return Record.of(item).status


def search(records, query, where, limit, ordering):
    return records.search(query.text, where, limit, **ordering._asdict()).hits


def backfill(records, model, is_dry):
    return records.backfill(model, dry_run=is_dry)


def copy_collection(source, target, resumes):
    return source.copy_to(target, resume=resumes)


def import_lines(records, text, reembeds, overwrites):
    return records.import_lines(text, reembed=reembeds, overwrite=overwrites)
