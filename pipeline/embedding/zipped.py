"""Taking an archive of vectors out of the zip file that a CI artifact downloads as.

The zip is untrusted. Its members' names are never used as paths, and what it may unpack to is bounded by its own size.
"""

import errno
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ..errors import VectrError

# How a zip begins: with a member, or with its end if it has none.
_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
# Only these two can be unpacked a little at a time.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED_FLAG = 0x1
# Hashes and vectors hardly compress, so a member that grows more than this is no archive of them.
_LARGEST_EXPANSION = 10
_MOST_MEMBERS = 10_000
_NAMED_MEMBERS = 3
_DAMAGED = "the zip is cut short, or damaged"


@contextmanager
def unzipped(file: IO[bytes], start: bytes) -> Iterator[IO[bytes]]:
    """The file itself, or for a zip a temporary copy of its one member that begins with `start`."""
    file.seek(0)
    if file.read(len(_SIGNATURES[0])) not in _SIGNATURES:
        yield file
        return
    size = file.seek(0, os.SEEK_END)
    with tempfile.TemporaryFile() as copy:
        try:
            with zipfile.ZipFile(file) as zipped:
                member = _only_archive(zipped, start)
                if member.file_size > _LARGEST_EXPANSION * size:
                    raise VectrError("the zip unpacks to far more than vectors would")
                with zipped.open(member) as content:  # It gives no more than the declared size.
                    shutil.copyfileobj(content, copy)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError):
            raise VectrError(_DAMAGED) from None
        except OSError as error:
            if error.errno != errno.EINVAL:  # That one comes of an offset before the file's start.
                raise
            raise VectrError(_DAMAGED) from None
        yield copy


def _only_archive(zipped: zipfile.ZipFile, start: bytes) -> zipfile.ZipInfo:
    members = [each for each in zipped.infolist() if each.file_size]
    if len(members) > _MOST_MEMBERS:
        raise VectrError(f"the zip holds over {_MOST_MEMBERS:,} files")
    readable = [each for each in members if each.compress_type in _METHODS and not each.flag_bits & _ENCRYPTED_FLAG]
    archives = [each for each in readable if _begins_with(zipped, each, start)]
    if len(archives) > 1:
        names = ", ".join(repr(each.filename[:80]) for each in archives[:_NAMED_MEMBERS])
        raise VectrError(f"the zip holds {len(archives)} archives, among them {names}; unzip it, and name one")
    if archives:
        return archives[0]
    if len(readable) < len(members):
        raise VectrError("the zip is encrypted, or compressed in an unusual way; unzip it first")
    raise VectrError("the zip holds no file that `vectr cache export` wrote")


def _begins_with(zipped: zipfile.ZipFile, member: zipfile.ZipInfo, start: bytes) -> bool:
    with zipped.open(member) as content:
        return content.read(len(start)) == start
