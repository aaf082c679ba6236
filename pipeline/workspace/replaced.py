# TEMPORARY: the whole module. These names have become methods.
from pathlib import Path

from .files import Files
from .git import Git
from .ignore import UndecidedRule
from .listing import Exclusion
from .skips import FORCE_INCLUDABLE, Skip

EXPLANATIONS = {skip: skip.explanation for skip in Skip}
CAN_BE_VOUCHED_FOR = FORCE_INCLUDABLE
Undecided = UndecidedRule
exclusion_of = Exclusion.of
open_unlinked = Files.open_unlinked


def git_output(folder: Path | str, command: str, *arguments: str, stdin: str = "", seconds: float = 0) -> str:
    return Git(folder).output(command, *arguments, stdin=stdin, seconds=seconds)


def git_lookup(folder: Path | str, command: str, *arguments: str, stdin: str = "") -> str | None:
    return Git(folder).lookup(command, *arguments, stdin=stdin)


def top_folder(folder: Path) -> Path | None:
    return Git(folder).top_folder()


def commit_named(folder: Path, name: str) -> str | None:
    return Git(folder).commit_named(name)


def is_tracked(root: Path, relative: str) -> bool:
    return Git(root).is_tracked(relative)


def git_folders(folder: Path) -> list[Path]:
    return Git(folder).metadata_folders()
