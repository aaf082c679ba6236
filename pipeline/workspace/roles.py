"""What a file is for, judged by its path."""

import re
from enum import IntEnum

_TESTS = re.compile(
    r"(?i:(^|/)(tests?|specs?|__tests__|__mocks__|testdata|e2e|fixtures)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$|[._-](tests?|spec|unittest)\.\w+$)"
    r"|[a-z0-9](Tests?|Spec|IT)\.(java|kt|cs|scala|swift|php)$"
)
# `com/example/` is a package name, not a folder of examples.
_EXAMPLES = re.compile(
    r"(^|/)(?<!com/)(?<!org/)_?(examples?|samples?|demos?|benchmarks?|benches|docs_src)/", re.IGNORECASE
)
_DOCS = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc|org|tex)$|(^|/)(README|CHANGE|LICEN[CS]E)[^/.]*$", re.IGNORECASE)
_DATA = re.compile(
    r"\.(jsonl?|ndjson|geojson|csv|tsv|dat|log|svg|pot?|xliff?|strings|resx|map|snap|pem|crt|asc|kml|gml|wkt)$",
    re.IGNORECASE,
)
_GENERATED = re.compile(
    r"(\.min\.\w+|\.pb\.\w+|_pb2(_grpc)?\.pyi?|[._]generated\.\w+|\.g\.\w+)$|(^|/)(__generated__|[^/]+\.egg-info)/"
)
_COPIED = re.compile(r"(^|/)(dist|_?vendor(ed)?|third[_-]?party|node_modules)/", re.IGNORECASE)
_GENERATED_BANNER = re.compile(r"@generated\b|\bCode generated .{0,500} DO NOT EDIT")


class VectorOrder(IntEnum):
    """Files get their vectors in this order."""

    EDITED = 0
    SOURCE = 1
    DOCS = 2
    TESTS = 3


def is_test(path: str) -> bool:
    return _TESTS.search(path) is not None


def is_example(path: str) -> bool:
    return _EXAMPLES.search(path) is not None


def is_docs(path: str) -> bool:
    return _DOCS.search(path) is not None


def is_data(path: str) -> bool:
    return _DATA.search(path) is not None


def is_own_code(path: str) -> bool:
    """Written for this project: not prose, data, a build's output or a copy of a dependency."""
    return not (is_docs(path) or is_data(path) or _GENERATED.search(path) or _COPIED.search(path))


def usefulness(path: str) -> VectorOrder:
    if is_test(path) or is_example(path):
        return VectorOrder.TESTS
    return VectorOrder.DOCS if is_docs(path) else VectorOrder.SOURCE


def needs_vectors(path: str, text: str) -> bool:
    """Words serve data, translations and generated code well enough."""
    return not (is_data(path) or _GENERATED.search(path) or _GENERATED_BANNER.search(text, 0, 500))
