"""What a file is for, judged by its path: source, a test, an example, docs, or generated."""

import re
from enum import IntEnum

from ..workspace import is_data
from .registry import language_with_suffix

# The conventions that all languages share. A language adds its own with `test_paths`.
_TESTS = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__mocks__|testdata|e2e|fixtures)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+)$|[._-](tests?|spec|unittest)\.\w+$",
    re.IGNORECASE,
)
# `com/example/` is a package name, not a folder of examples.
_EXAMPLES = re.compile(
    r"(^|/)(?<!com/)(?<!org/)_?(examples?|samples?|demos?|benchmarks?|benches|docs_src)/", re.IGNORECASE
)
_DOCS = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc|org|tex)$|(^|/)(README|CHANGE|LICEN[CS]E)[^/.]*$", re.IGNORECASE)
_GENERATED = re.compile(
    r"(\.min\.\w+|\.pb\.\w+|_pb2(_grpc)?\.pyi?|[._]generated\.\w+|\.g\.\w+)$|(^|/)(__generated__|[^/]+\.egg-info)/"
)
_COPIED = re.compile(r"(^|/)(dist|_?vendor(ed)?|third[_-]?party|node_modules)/", re.IGNORECASE)
_GENERATED_BANNER = re.compile(r"@generated\b|\bCode generated .{0,500} DO NOT EDIT")
_BANNER_CHARS = 500


class VectorOrder(IntEnum):
    """Files get their vectors in this order."""

    EDITED = 0
    SOURCE = 1
    DOCS = 2
    TESTS = 3


def is_test(path: str) -> bool:
    """Whether the file is a test or belongs to one. A folder's path must end with a slash."""
    if _TESTS.search(path):
        return True
    language = language_with_suffix(path)
    return bool(language and language.test_paths and language.test_paths.search(path))


def is_example(path: str) -> bool:
    """Whether the file is in a folder of examples, demos or benchmarks."""
    return _EXAMPLES.search(path) is not None


def is_docs(path: str) -> bool:
    """Whether the file is prose."""
    return _DOCS.search(path) is not None


def is_own_code(path: str) -> bool:
    """Whether it is code written for this project: not prose, data, a build's output or a copy of a dependency."""
    return not (is_docs(path) or is_data(path) or _GENERATED.search(path) or _COPIED.search(path))


def file_priority(path: str) -> VectorOrder:
    """How much the file matters: source first, then docs, then tests and examples."""
    if is_test(path) or is_example(path):
        return VectorOrder.TESTS
    return VectorOrder.DOCS if is_docs(path) else VectorOrder.SOURCE


def needs_vectors(path: str, text: str) -> bool:
    """Whether to embed the file. Lexical search serves data, translations and generated code well enough."""
    return not (is_data(path) or _GENERATED.search(path) or _GENERATED_BANNER.search(text, 0, _BANNER_CHARS))
