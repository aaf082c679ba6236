"""Checksums of files that never change, computed again only if a file has been touched."""

import hashlib
import os
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

T = TypeVar("T")

_BLOCK_BYTES = 2**18


def crc32(file: BinaryIO, length: int = 2**62) -> int:
    """The CRC of a file's next `length` bytes, or of all the rest."""
    crc = 0
    while block := file.read(min(length, _BLOCK_BYTES)):
        crc = zlib.crc32(block, crc)
        length -= len(block)
    return crc


def short_sha256(file: BinaryIO) -> str:
    """The first 24 hex digits of a file's SHA-256."""
    digest = hashlib.sha256()
    while block := file.read(_BLOCK_BYTES):
        digest.update(block)
    return digest.hexdigest()[:24]


def measured(path: Path | str, measure: Callable[[BinaryIO], T]) -> T | None:
    """Apply `measure` to a file, and remember the result until the file is touched. None if the file is missing.

    Any other failure to read it is no sign of damage, and is raised.
    """
    try:
        stat = os.stat(path)
        version = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return cast(T, _measure_version(path, measure, version))
    except FileNotFoundError:
        return None


@lru_cache(maxsize=2_048)
def _measure_version(path: Path | str, measure: Callable[[BinaryIO], object], version: tuple[int, ...]) -> object:
    with open(path, "rb") as file:
        return measure(file)
