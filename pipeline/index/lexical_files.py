"""Checking a lexical index's files before Tantivy maps them, since on a garbled one it panics or crashes."""

import os
from pathlib import Path
from typing import BinaryIO, cast

import msgspec
import tantivy

from ..checksums import crc32, measured
from .lexical_schema import SCHEMAS

_SEGMENT_ENDINGS = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_LONGEST_FOOTER_BYTES = 50_000
_FOOTER_MAGIC = 1337


class DamagedShardError(Exception):
    """A file of a lexical index is missing or fails its checksum."""


class _Deletes(msgspec.Struct):
    num_deleted_docs: int
    opstamp: int


class _Segment(msgspec.Struct):
    segment_id: str
    max_doc: int
    deletes: _Deletes | None

    @property
    def deleted(self) -> int:
        return self.deletes.num_deleted_docs if self.deletes else 0

    def file_names(self) -> list[str]:
        stem = self.segment_id.replace("-", "")
        names = [f"{stem}.{ending}" for ending in _SEGMENT_ENDINGS]
        if self.deletes:
            names.append(f"{stem}.{self.deletes.opstamp}.del")
        return names


class _TantivyMeta(msgspec.Struct):
    segments: list[_Segment]


class _Footer(msgspec.Struct):
    crc: int


def verify_part(folder: Path) -> int:
    """Check a part's files, and return how many documents it holds. A writer may be at work."""
    while True:
        meta = measured(f"{folder}/meta.json", _read_meta)
        if meta is None or not measured(f"{folder}/.managed.json", _is_list_of_names):
            raise DamagedShardError(folder)
        names = (name for segment in meta.segments for name in segment.file_names())
        if all(measured(f"{folder}/{name}", _matches_its_footer) for name in names):
            return sum(segment.max_doc - segment.deleted for segment in meta.segments)
        # A merge deletes files, but only after it has replaced the list.
        if measured(f"{folder}/meta.json", _read_meta) == meta:
            raise DamagedShardError(folder)


def has_our_schema(shard_folder: Path, part: str) -> bool:
    """Whether an existing part opens with our schema. No checksum covers the file that holds it."""
    try:
        tantivy.Index(SCHEMAS[part], str(shard_folder / part)).config_reader("manual")
    except ValueError as error:
        return not any(phrase in str(error) for phrase in ("Schema error", "Data corrupted"))
    return True


def is_panic(error: BaseException) -> bool:
    """Whether Tantivy has panicked. Rust's panic is no Exception, and its class cannot be imported."""
    return type(error).__name__ == "PanicException"


def has_deleted_documents(folder: Path) -> bool:
    """Whether a part has documents that are only marked as deleted. Their terms are still in its files."""
    return any(segment.deleted for segment in _segments(folder))


def documents_by_segment(folder: Path) -> list[tuple[list[int], bool]]:
    """For each segment of a part: the ids of its documents, and whether it has deleted ones too."""
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    searcher = index.searcher()
    hits = searcher.search(tantivy.Query.all_query(), max(1, searcher.num_docs), count=False).hits
    addresses = [address for _, address in hits]
    segments: list[tuple[list[int], bool]] = [([], bool(segment.deleted)) for segment in _segments(folder)]
    for address, document in zip(addresses, searcher.fast_field_values("id", addresses), strict=True):
        segments[address.segment_ord][0].append(cast(int, document))
    return segments


def remove_unused_files(folder: Path) -> None:
    """Delete what a killed writer has left in a part. No writer may be at work."""
    used = {"meta.json", ".managed.json"}
    for segment in _segments(folder):
        used.update(segment.file_names())
    for file in folder.iterdir():
        if file.name not in used and file.suffix != ".lock":
            file.unlink()


def _segments(folder: Path) -> list[_Segment]:
    meta = measured(f"{folder}/meta.json", _read_meta)
    return meta.segments if meta else []


def _read_meta(file: BinaryIO) -> _TantivyMeta | None:
    try:
        return msgspec.convert(msgspec.json.decode(file.read()), _TantivyMeta)
    except ValueError:
        return None


def _is_list_of_names(file: BinaryIO) -> bool:
    try:
        return bool(msgspec.json.decode(file.read(), type=list[str]))
    except ValueError:
        return False


def _matches_its_footer(file: BinaryIO) -> bool:
    """Check a file's CRC. Tantivy ends a file with JSON that holds it, that JSON's length, and a magic number."""
    size = file.seek(0, os.SEEK_END)
    footer_end = file.seek(max(0, size - 8))
    footer_length = int.from_bytes(file.read(4), "little")
    magic = int.from_bytes(file.read(4), "little")
    if magic != _FOOTER_MAGIC or footer_length > min(footer_end, _LONGEST_FOOTER_BYTES):
        return False
    body_length = file.seek(footer_end - footer_length)
    try:
        footer = msgspec.json.decode(file.read(footer_length), type=_Footer)
    except ValueError:
        return False
    file.seek(0)
    return crc32(file, body_length) == footer.crc
