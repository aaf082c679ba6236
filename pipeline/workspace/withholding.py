"""The one rule for a file that a caller names to have it read into memory: secrets and excluded files are withheld."""

from pathlib import Path

from .files import Files, RefusedFileError
from .ignore import VECTRIGNORE, IgnoreRules
from .skips import EXPLANATIONS, MAX_FILE_BYTES, Skip, holds_private_key
from .text import decode


def check_not_withheld(files: Files, path: Path) -> None:
    """Raise RefusedFileError for a secret, an editor's config, one of git's files, or what .vectrignore excludes."""
    files.check_not_secret(path)
    real = files.real_path(path)
    if (folder := files.root_of(real)) is None:
        return
    rules, relative = IgnoreRules(VECTRIGNORE), ""
    for name in real.relative_to(folder).parts:
        rules = rules.inside(str(folder), relative, [])
        folder /= name
        relative += name if folder == real else f"{name}/"
        if rules.ignores(relative):
            raise RefusedFileError(path, Skip.SECRET, f"it is excluded by {VECTRIGNORE}")


def read_unless_withheld(files: Files, path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's text. It is withheld too if it holds a private key."""
    check_not_withheld(files, path)
    if holds_private_key(text := decode(files.read(path, limit))):
        raise RefusedFileError(path, Skip.SECRET, f"it may hold secrets ({EXPLANATIONS[Skip.SECRET]})")
    return text
