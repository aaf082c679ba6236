"""What a file is for, as far as its own path and text can tell.

Some names are ambiguous: `test/` may hold tests, or a library for writing them. `FileRoles` in the index settles those
from the rest of the tree, and applies .gitattributes.
"""

import re
from collections.abc import Iterable
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from ..workspace import is_data
from .registry import language_with_suffix


class Role(StrEnum):
    """What a file is for. Of several that apply, the first counts."""

    TEST = "test"
    EXAMPLE = "example"
    VENDORED = "vendored"
    GENERATED = "generated"
    DOCS = "docs"
    DATA = "data"
    SOURCE = "source"


class VectorOrder(IntEnum):
    """Files get their vectors in this order."""

    EDITED = 0
    SOURCE = 1
    DOCS = 2
    TESTS = 3


def _folders(role: Role, names: str) -> dict[str, Role]:
    return dict.fromkeys(names.split(), role)


_CLEAR_FOLDERS = {
    **_folders(Role.TEST, "tests __tests__ __mocks__ testdata e2e fixtures"),
    **_folders(Role.EXAMPLE, "examples _examples _example demos benchmarks benches docs_src"),
    **_folders(Role.VENDORED, "dist vendor _vendor vendored _vendored third_party third-party thirdparty node_modules"),
    **_folders(Role.GENERATED, "__generated__"),
}
# These are ordinary words too, as in `audio/samples` and `com/example`.
_AMBIGUOUS_FOLDERS = {
    **_folders(Role.TEST, "test spec specs"),
    **_folders(Role.EXAMPLE, "example sample samples demo benchmark tutorial tutorials"),
    **_folders(Role.DOCS, "doc docs"),
}
# The conventions that all languages share. A language adds its own with `test_paths`.
_TEST_NAME = re.compile(r"^test_|[._-](tests?|spec|unittest)\.\w+$", re.IGNORECASE)
# A .NET project of tests, or one of Gradle's sets of them.
_TEST_PROJECT = re.compile(r"\.(?:[A-Z][a-z]{1,20})?Tests/|(?<![^/])src/[a-z][A-Za-z]{0,30}Test/")
_AMBIGUOUS_NAME = re.compile(r"tests?\.\w+", re.IGNORECASE)
_DOCS = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc|org|tex)$|(^|/)(README|CHANGE|LICEN[CS]E)[^/.]*$", re.IGNORECASE)
_GENERATED = re.compile(r"(\.min\.\w+|\.pb\.\w+|_pb2(_grpc)?\.pyi?|[._]generated\.\w+|\.g\.\w+)$")
_GENERATED_BANNER = re.compile(r"@generated\b|\bCode generated .{0,500} DO NOT EDIT")
_BANNER_CHARS = 500
_TEST_CASE = re.compile(
    r"^[ \t]*+(?:(?:async )?def test|func Test|(?:public )?function test|TEST(?:_F|_P|_CASE)?\("
    r"|(?:it|test|describe|context|RSpec\.describe)[ (]['\"`A-Z]|@Test\b|#\[(?:\w+::)?test|\[(?:Test|Fact|Theory))",
    re.MULTILINE,
)
# Tests that a runner finds by an annotation or a call, whatever their file is called.
_MARKED_TEST = re.compile(
    rb"^[ \t]*+(?:@(?:Parameterized|Repeated)?Test\b|#\[(?:\w++::)?test|\[(?:Test|TestCase|TestMethod|Fact|Theory)\b"
    rb"|TEST(?:_F|_P|_CASE)?\(|(?:it|test|describe)(?:\.each|[ (]['\"`]))",
    re.MULTILINE,
)
_TEST_FUNCTION = re.compile(r"(?!TestMain$)(?:[Tt]est|Example|Fuzz)")
# Such a class may inherit all its tests.
_TEST_CLASS = re.compile(r"(?!Base|Abstract|TestCase|TestBase)(?:Test[A-Z]\w*+|\w*(?:Tests?|Spec|Suite|IT))")


class PathHints(NamedTuple):
    """What a path suggests about its file."""

    roles: frozenset[Role]
    # The folders above it whose names may mean a role, each with a final slash.
    ambiguous_folders: tuple[tuple[str, Role], ...]
    # It is called `test` or `tests`, as a command may be too.
    has_ambiguous_name: bool

    @property
    def possible_roles(self) -> set[Role]:
        """Its roles, if every ambiguous name means what it suggests."""
        roles = {*self.roles, *(role for _, role in self.ambiguous_folders)}
        return roles | {Role.TEST} if self.has_ambiguous_name else roles


@lru_cache(maxsize=100_000)
def path_hints(path: str) -> PathHints:
    """Read a path's names. A folder's path must end with a slash."""
    return _shared(_read_hints(path))


@lru_cache(maxsize=10_000)
def _shared(hints: PathHints) -> PathHints:
    """One object for equal hints. Most paths have the same few."""
    return hints


def _read_hints(path: str) -> PathHints:
    *folders, name = path.split("/")
    roles = set()
    ambiguous = []
    for depth, folder in enumerate(map(str.lower, folders), 1):
        if folder in _CLEAR_FOLDERS:
            roles.add(_CLEAR_FOLDERS[folder])
        elif folder in _AMBIGUOUS_FOLDERS:
            ambiguous.append(("/".join(folders[:depth]) + "/", _AMBIGUOUS_FOLDERS[folder]))
    # Maven and Gradle keep what ships in `src/main`, whatever it is called.
    if ("Test" in path and _TEST_PROJECT.search(path)) or (has_test_name(path) and "/src/main/" not in f"/{path}"):
        roles.add(Role.TEST)
    if _GENERATED.search(name) or ".egg-info/" in path:
        roles.add(Role.GENERATED)
    if is_docs(name):
        roles.add(Role.DOCS)
    if is_data(name):
        roles.add(Role.DATA)
    return PathHints(frozenset(roles), tuple(ambiguous), _AMBIGUOUS_NAME.fullmatch(name) is not None)


def has_ambiguous_folder(folder: str) -> bool:
    """Whether a folder's `PathHints` would have `ambiguous_folders`. It is much quicker to tell."""
    return not _AMBIGUOUS_FOLDERS.keys().isdisjoint(folder.lower().split("/"))


def has_test_name(path: str) -> bool:
    """Whether the file is named as a test runner expects."""
    if _TEST_NAME.search(path.rpartition("/")[2]):
        return True
    language = language_with_suffix(path)
    return bool(language and language.test_paths and language.test_paths.search(path))


def holds_tests(path: str, code: bytes, functions: Iterable[str], subclasses: Iterable[str]) -> bool:
    """Whether a runner would find tests in a file among the tests, given the names that it defines.

    It would find none in a helper or a fixture.
    """
    name = path.rpartition("/")[2]
    if "/testdata/" in f"/{path}":
        return False
    if has_test_name(path) or name.startswith("test"):
        language = language_with_suffix(path)
        has_unknown_conventions = language is None or language.test_runner is None
        if has_unknown_conventions or ".test." in name or ".spec." in name:
            return True
        # In a file such as testcases.py, a method that is only called `test` is a helper's.
        is_named_so = has_test_name(path) or _AMBIGUOUS_NAME.fullmatch(name)
        named = functions if is_named_so else (each for each in functions if each != "test")
        if any(map(_TEST_FUNCTION.match, named)) or any(map(_TEST_CLASS.fullmatch, subclasses)):
            return True
    return _MARKED_TEST.search(code) is not None


def role_by_text(path: str, text: str) -> Role | None:
    """GENERATED for a file that says so, and TEST for one with an ambiguous path that holds test cases."""
    if _says_it_is_generated(text):
        return Role.GENERATED
    hints = path_hints(path)
    if Role.TEST in hints.possible_roles - hints.roles and _TEST_CASE.search(text):
        return Role.TEST
    return None


def _says_it_is_generated(text: str) -> bool:
    start = text[:_BANNER_CHARS]
    return "generated" in start and _GENERATED_BANNER.search(start) is not None


def may_be_test(path: str) -> bool:
    """Whether any name in the path suggests a test."""
    return Role.TEST in path_hints(path).possible_roles


def may_be_example(path: str) -> bool:
    """Whether any name in the path suggests an example, a demo or a benchmark."""
    return Role.EXAMPLE in path_hints(path).possible_roles


def is_docs(path: str) -> bool:
    """Whether the file is prose."""
    return _DOCS.search(path) is not None


def file_priority(path: str) -> VectorOrder:
    """How soon to index the file: source first, then docs, then tests and examples."""
    return _priority(_read_hints(path))  # A scan asks once for every file, which would only fill the cache.


def _priority(hints: PathHints) -> VectorOrder:
    roles = hints.roles | {role for folder, role in hints.ambiguous_folders if folder.count("/") == 1}
    if Role.TEST in roles or Role.EXAMPLE in roles:
        return VectorOrder.TESTS
    return VectorOrder.DOCS if Role.DOCS in roles else VectorOrder.SOURCE


def may_be_source(path: str) -> bool:
    """Whether nothing in the path shows that the file is something else."""
    hints = _read_hints(path)
    return not hints.roles and _priority(hints) is VectorOrder.SOURCE


def needs_vectors(path: str, text: str) -> bool:
    """Whether to embed the file. Lexical search serves data, translations and generated code well enough."""
    roles = path_hints(path).roles
    return not (Role.DATA in roles or Role.GENERATED in roles or _says_it_is_generated(text))
