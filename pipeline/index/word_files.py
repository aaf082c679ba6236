"""Checking a word shard's files before Tantivy maps them, since on a garbled one it panics or crashes."""

import os
from pathlib import Path
from typing import BinaryIO

import msgspec

from ..checksums import crc32, measured

PARTS = ("chunks", "files")
_COMPONENTS = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_LONGEST_FOOTER_BYTES = 50_000
_FOOTER_MAGIC = 1337


class DamagedWordsError(Exception):
    pass


class _Deletes(msgspec.Struct):
    num_deleted_docs: int
    opstamp: int


class _Segment(msgspec.Struct):
    segment_id: str
    max_doc: int
    deletes: _Deletes | None


class _Meta(msgspec.Struct):
    segments: list[_Segment]


class _Footer(msgspec.Struct):
    crc: int


def checked_documents(folder: Path) -> int:
    """How many documents one Tantivy index holds, if its files are whole. A writer may be at work."""
    while True:
        meta = measured(f"{folder}/meta.json", _meta)
        if meta is None or not measured(f"{folder}/.managed.json", _is_list_of_names):
            raise DamagedWordsError(folder)
        if all(measured(f"{folder}/{name}", _fits_its_footer) for each in meta.segments for name in _names(each)):
            return sum(each.max_doc - (each.deletes.num_deleted_docs if each.deletes else 0) for each in meta.segments)
        # A merge deletes files, but only after it has replaced the list.
        if measured(f"{folder}/meta.json", _meta) == meta:
            raise DamagedWordsError(folder)


def has_deleted_documents(folder: Path) -> bool:
    """Whether one Tantivy index has documents that are only marked as deleted. Their terms are still in its files."""
    return any(segment.deletes and segment.deletes.num_deleted_docs for segment in _segments(folder))


def remove_unused_files(folder: Path) -> None:
    """Delete what a killed writer has left in one Tantivy index. No writer may be at work."""
    used = {"meta.json", ".managed.json", *(name for segment in _segments(folder) for name in _names(segment))}
    for file in folder.iterdir():
        if file.name not in used and file.suffix != ".lock":
            file.unlink()


def _segments(folder: Path) -> list[_Segment]:
    meta = measured(f"{folder}/meta.json", _meta)
    return meta.segments if meta else []


def _names(segment: _Segment) -> list[str]:
    endings = [*_COMPONENTS, *([f"{segment.deletes.opstamp}.del"] if segment.deletes else [])]
    return [f"{segment.segment_id.replace('-', '')}.{ending}" for ending in endings]


def _meta(file: BinaryIO) -> _Meta | None:
    try:
        return msgspec.convert(msgspec.json.decode(file.read()), _Meta)
    except ValueError:
        return None


def _is_list_of_names(file: BinaryIO) -> bool:
    try:
        return bool(msgspec.json.decode(file.read(), type=list[str]))
    except ValueError:
        return False


def _fits_its_footer(file: BinaryIO) -> bool:
    """Tantivy ends a file with JSON that holds the body's CRC, that JSON's length, and a magic number."""
    end = file.seek(max(0, file.seek(0, os.SEEK_END) - 8))
    length, magic = (int.from_bytes(file.read(4), "little") for _ in range(2))
    if magic != _FOOTER_MAGIC or length > min(end, _LONGEST_FOOTER_BYTES):
        return False
    file.seek(end - length)
    try:
        footer = msgspec.json.decode(file.read(length), type=_Footer)
    except ValueError:
        return False
    file.seek(0)
    return crc32(file, end - length) == footer.crc
