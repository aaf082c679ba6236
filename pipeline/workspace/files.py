"""The only way to read and write a workspace's files, and any other file that a user or an agent names.

A workspace is untrusted: any of its files may be a link to somewhere else, a pipe, or endless. Whatever cannot be
used raises an OSError whose `strerror` is the cause, in words for the user.
"""

import errno
import os
import stat
from pathlib import Path
from typing import BinaryIO

from .. import system
from ..errors import VectrError
from ..state import write_atomically
from .skips import MAX_FILE_BYTES, Skip, skip_by_name

VERSION_CONTROL_FOLDERS = frozenset({".git", ".hg", ".svn", ".jj"})


class RefusedFileError(VectrError, OSError):
    """A file that exists, but that Vectr refuses to read or write. `skip` classifies the reason."""

    code = "refused_file"

    def __init__(self, path: Path | str, skip: Skip, cause: str) -> None:
        OSError.__init__(self, errno.EPERM, cause, str(path))
        self.skip = skip

    def __str__(self) -> str:
        return f"{self.filename} is not used: {self.strerror}."


class Files:
    """Reads and writes files for the workspace with these roots, which are real paths.

    A link that lies inside a root is the repository's: it is followed only to another ordinary file or folder of
    the roots. A link that lies elsewhere, as in the home folder, is the user's own, and is followed.
    """

    def __init__(self, *roots: Path) -> None:
        self._roots = sorted(roots, key=lambda root: len(root.parts), reverse=True)

    def real_path(self, path: Path | str) -> Path:
        """Resolve a path, which need not exist. Raises RefusedFileError at a link that may not be followed."""
        anchor, *names = Path(path).absolute().parts
        real = Path(anchor)
        for name in names:
            if name == "..":
                real = real.parent
                continue
            root = self.root_of(real)
            unresolved = real / name
            real = Path(os.path.realpath(unresolved))
            # A command that is run in the home folder has it for a root, but its links are still the user's.
            if root and real != unresolved and not Path.home().resolve().is_relative_to(root):
                self._check_link(unresolved, real)
        return real

    def open(self, path: Path | str, limit: int = MAX_FILE_BYTES) -> BinaryIO:
        """Open a regular file of at most `limit` bytes."""
        return _open_regular(self.real_path(path), limit)

    @staticmethod
    def open_unlinked(path: str, limit: int = MAX_FILE_BYTES) -> BinaryIO:
        """As `open`, but refuses a path with any link in it. The index reads files this way."""
        _check_no_link(path)
        return _open_regular(path, limit)

    def read(self, path: Path | str, limit: int = MAX_FILE_BYTES) -> bytes:
        """The content of a regular file of at most `limit` bytes."""
        with self.open(path, limit) as file:
            return file.read(limit)

    def read_if_present(self, path: Path | str, limit: int = MAX_FILE_BYTES) -> bytes:
        """As `read`, but a missing file is empty."""
        try:
            return self.read(path, limit)
        except (FileNotFoundError, NotADirectoryError):
            return b""

    def write(self, path: Path, data: bytes, new_mode: int = 0o666) -> None:
        """Replace a file's content in one step, and make the folders above it, but never a missing root."""
        real = self.real_path(path)
        if os.path.lexists(real):
            _check_regular(real, os.lstat(real))
        root = self.root_of(real)
        if root and not root.is_dir():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(root))
        real.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(real, data, new_mode)

    def write_own(self, path: Path, data: bytes, new_mode: int = 0o666) -> None:
        """Write one of Vectr's own files, as in `.vectr`. Refuses a link, which may lead to a user's file."""
        _check_no_link(path)
        self.write(path, data, new_mode)

    def make_executable(self, path: Path) -> None:
        self.real_path(path).chmod(0o755)

    def remove(self, path: Path) -> None:
        """Remove a file if it exists. For a link, remove the link and not its target."""
        (self.real_path(path.parent) / path.name).unlink(missing_ok=True)

    def check_not_secret(self, path: Path | str) -> None:
        """Refuse a file that no agent is given, whatever it holds: a secret, an editor's config, or one of git's."""
        real = self.real_path(path)
        if _is_in_version_control(self._relative(real) or real):
            raise RefusedFileError(path, Skip.SECRET, "it is one of version control's own files, and may hold secrets")
        for spelling in (Path(path), real):
            skip = skip_by_name(spelling.as_posix())
            if skip is Skip.SECRET or skip is Skip.EDITOR_CONFIG:
                raise RefusedFileError(path, skip, f"it may hold secrets ({skip.explanation})")

    def root_of(self, real: Path) -> Path | None:
        """The innermost root that holds a real path."""
        return next((root for root in self._roots if real.is_relative_to(root)), None)

    def _check_link(self, link: Path, target: Path) -> None:
        """Refuse a repository's link unless it leads to an ordinary file or folder of the roots."""
        relative = self._relative(target)
        if relative is None:
            where = "outside the workspace"
        elif _is_in_version_control(relative):
            where = "among version control's own files"
        elif skip_by_name(relative.as_posix()) is Skip.SECRET and not target.is_dir():
            where = "which may hold secrets"
        else:
            return
        raise RefusedFileError(link, Skip.SYMLINK, f"{link} is a link to {target}, {where}")

    def _relative(self, real: Path) -> Path | None:
        root = self.root_of(real)
        return real.relative_to(root) if root else None


def stat_signature(status: os.stat_result) -> str:
    """A string that changes whenever the file does, made from its `stat` alone."""
    # The change time catches an edit that keeps size and modification time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def modified_at(signature: str) -> float:
    """When the file with this signature was last saved. 0 for an empty signature."""
    return int(signature.split(":")[1]) / 1e9 if signature else 0


def current_signature(absolute: str) -> str | None:
    """The signature of a file as it is on disk. None if it is gone or cannot be reached."""
    try:
        return stat_signature(os.lstat(absolute))
    except OSError:
        return None


def _is_in_version_control(path: Path) -> bool:
    return not VERSION_CONTROL_FOLDERS.isdisjoint(part.casefold() for part in path.parts)


def _check_no_link(path: Path | str) -> None:
    if os.path.normcase(system.real_path(str(path))) != os.path.normcase(path):
        link = next((each for each in Path(path).parents if each.is_symlink()), path)
        raise RefusedFileError(path, Skip.SYMLINK, f"{link} is a link")


def _check_regular(path: Path | str, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(path))
    if not stat.S_ISREG(status.st_mode):
        raise RefusedFileError(path, Skip.SPECIAL_FILE, "it is not a regular file")


def _open_regular(real: Path | str, limit: int) -> BinaryIO:
    # A path may become a link or a pipe between a look at it and its opening.
    file = open(real, "rb", opener=lambda path, flags: os.open(path, flags | system.SAFE_OPEN_FLAGS))  # noqa: SIM115
    try:
        status = os.fstat(file.fileno())
        _check_regular(real, status)
        if status.st_size > limit:
            size = f"{limit >> 20} MiB" if limit >= 2**20 else f"{limit:,} bytes"
            raise RefusedFileError(real, Skip.TOO_LARGE, f"it is larger than {size}")
    except OSError:
        file.close()
        raise
    return file
