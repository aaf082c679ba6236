"""Vectors as a file: a line of JSON, then rows of text hash and float16 vector, then the SHA-256 of all that."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import msgspec

from ..errors import VectrError
from ..workspace import draft_path
from .cache import HASH_BYTES, VectorCache, are_unit_vectors
from .model_folder import ModelFolder

_FORMAT = "vectr-vectors-1"
_DIGEST_BYTES = 32
_ROWS_AT_ONCE = 4_096


class _Header(msgspec.Struct):
    format: str
    fingerprint: str
    vector_bytes: int


def write_archive(target: Path, fingerprint: str, rows: Iterable[tuple[bytes, bytes]]) -> int:
    """It appears whole or not at all. Returns the number of rows."""
    draft, digest, seen = draft_path(target), hashlib.sha256(), set()
    try:
        with draft.open("wb") as file:
            for key, vector in rows:
                header = b"" if seen else msgspec.json.encode(_Header(_FORMAT, fingerprint, len(vector))) + b"\n"
                if key not in seen:
                    seen.add(key)
                    digest.update(data := header + key + vector)
                    file.write(data)
            file.write(digest.digest())
        if not seen:
            raise VectrError("The index has no vectors yet. Run `vectr index` first.")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return len(seen)


def read_archive(file: BinaryIO, model: ModelFolder) -> tuple[int, int]:
    """Returns how many vectors it holds, and how many were new. A bad archive changes nothing."""
    from .preparing import prepare_model

    size, header = file.seek(0, os.SEEK_END), _header(file)
    start, row_bytes = file.tell(), HASH_BYTES + header.vector_bytes
    count, surplus = divmod(size - start - _DIGEST_BYTES, row_bytes)
    file.seek(0)
    digest, is_sound = hashlib.sha256(file.read(start)), count > 0 and not surplus

    def blocks() -> Iterator[list[tuple[bytes, bytes]]]:
        file.seek(start)
        for done in range(0, count, _ROWS_AT_ONCE):
            data = file.read(min(_ROWS_AT_ONCE, count - done) * row_bytes)
            digest.update(data)
            yield [
                (data[at : at + HASH_BYTES], data[at + HASH_BYTES : at + row_bytes])
                for at in range(0, len(data), row_bytes)
            ]

    if not (
        is_sound and all(are_unit_vectors([v for _, v in rows]) for rows in blocks()) and file.read() == digest.digest()
    ):
        raise VectrError("it is cut short, or was altered")
    prepare_model(model)
    if header.fingerprint != (ours := model.fingerprint()):
        raise VectrError(f"it is from another model ({header.fingerprint[:40]}; {model.name} here is {ours})")
    with closing(VectorCache(header.fingerprint)) as cache:
        return count, cache.put(lambda: (row for rows in blocks() for row in rows))


def _header(file: BinaryIO) -> _Header:
    file.seek(0)
    try:
        header = msgspec.json.decode(file.readline(1_000), type=_Header)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise VectrError("it was not written by `vectr cache export`, or is damaged") from None
    if header.format != _FORMAT or not 0 < header.vector_bytes <= 2**17:
        raise VectrError("it was written by a newer Vectr, or is damaged")
    return header
