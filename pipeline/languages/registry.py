"""Discovers the languages, and says which one a file is in.

The declarations are imported on first use, so that importing this module costs a command nothing.
"""

import hashlib
import importlib
import posixpath
import re
from functools import cache
from pathlib import Path

from .language import Language
from .plain import PLAIN_LANGUAGES, TEXT

_FOLDER = Path(__file__).parent
_BY_NAME = "by_name"
_OWN_FOLDER = "."
_FOLDERS_IN_A_PACKAGE = 2
_INTERPRETER = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([A-Za-z]+)")
# A build fills in `config.h.in` to make `config.h`.
_TEMPLATE_SUFFIX = "in"


@cache
def language_folders() -> dict[str, Language]:
    """The `LANGUAGE` that each folder of this package declares, by the folder's name."""
    folders = sorted({file.parent.name for file in _FOLDER.glob("*/__init__.py")} - {_BY_NAME})
    return {folder: importlib.import_module(f"{__package__}.{folder}").LANGUAGE for folder in folders}


def by_name_languages() -> tuple[Language, ...]:
    """The table of languages whose calls are matched by name."""
    return importlib.import_module(f"{__package__}.{_BY_NAME}").LANGUAGES


@cache
def all_languages() -> tuple[Language, ...]:
    """Every language. A folder replaces a table's row of its name. Dialects, which share a name, come last."""
    declared = language_folders().items()
    main = [language for folder, language in declared if language.name == folder]
    dialects = [language for folder, language in declared if language.name != folder]
    rows = [each for each in (*by_name_languages(), *PLAIN_LANGUAGES) if each.name not in language_folders()]
    return (*main, *rows, *dialects)


class _Tables:
    """The declarations, arranged for look-up. Where two languages claim a name, the first has it."""

    def __init__(self) -> None:
        languages = all_languages()[::-1]
        self.by_name = {name: each for each in languages for name in (each.name, *each.other_names)}
        self.by_suffix = {suffix: each for each in languages for suffix in each.suffixes}
        # Rows are asked before folders, since a header of Objective-C may hold C++ too.
        self.by_shared_suffix: dict[str, list[Language]] = {}
        for each in languages:
            for suffix in each.shared_suffixes:
                self.by_shared_suffix.setdefault(suffix, []).append(each)
        self.by_stem = {stem: each for each in languages for stem in each.stems}
        self.folder_modules = {stem for each in languages for stem in each.folder_modules}
        self.import_suffixes = {suffix for each in languages for suffix in each.import_suffixes}


_tables = cache(_Tables)


def language_named(name: str) -> Language | None:
    """A language by any name that a person or a model might give it: `Python`, `py`, `.py`."""
    name = name.strip().lower().lstrip("*.")
    return _tables().by_name.get(name) or _tables().by_suffix.get(name)


def language_with_suffix(path: str) -> Language | None:
    """The language that a path's suffix alone suggests."""
    return _tables().by_suffix.get(path.rpartition(".")[2].lower())


def language_of(path: str, text: str) -> Language:
    """The language of a file, by its name and, where that is not enough, its text."""
    language = _claimed_language(path, text)
    return language.dialect(text.encode()) if language.dialect else language


def _claimed_language(path: str, text: str) -> Language:
    tables = _tables()
    name = path.rpartition("/")[2].lower()
    stem, dot, suffix = name.rpartition(".")
    for claimant in tables.by_shared_suffix.get(suffix, ()):
        if dot and name not in tables.by_name and claimant.recognizes(text):
            return claimant
    if dot and (named := tables.by_name.get(name) or tables.by_suffix.get(suffix) or tables.by_stem.get(stem)):
        return named
    if interpreter := _INTERPRETER.match(text):
        return language_named(interpreter[1]) or TEXT
    if dot and suffix == _TEMPLATE_SUFFIX and "." in stem and not stem.endswith(f".{suffix}"):
        return _claimed_language(stem, text)
    return tables.by_name.get(name) or TEXT


def module_name(path: str) -> str:
    """What an import calls the file: its stem, or its folder for the likes of `index.js`."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in _tables().folder_modules else stem


def imported_words(module: str, name: str) -> list[str]:
    """The words under which an import is indexed: the last part of its module, and the name that it takes."""
    stem, dot, suffix = module.removesuffix(">").partition("?")[0].rpartition(".")
    if dot and suffix in _tables().import_suffixes:
        module = stem
    words = re.findall(r"[\w-]+", module)[-1:] or [_OWN_FOLDER]
    if name not in ("", "*", "default"):
        words.append(name)
    return words


def words_importing(path: str) -> set[str]:
    """The `imported_words` of the imports that may mean a file. A package's main file goes by the package's name."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    if stem not in (*_tables().folder_modules, "main"):
        return {stem}
    return {stem, _OWN_FOLDER, *folders[-_FOLDERS_IN_A_PACKAGE:]}


def read_query(*files: str) -> str:
    """The joined text of query files, which are named relative to this package."""
    return "".join((_FOLDER / file).read_text("utf-8") for file in files)


@cache
def fingerprint() -> str:
    """A hash of this package's code and queries. An index that was built under another one must be rebuilt."""
    files = [*_FOLDER.glob("*.py"), *_FOLDER.glob("*/*.py"), *_FOLDER.glob("*/*.scm")]
    digest = hashlib.sha256()
    for name, file in sorted((file.relative_to(_FOLDER).as_posix(), file) for file in files):
        digest.update(f"\0{name}\0".encode())
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
