"""Swift."""

import re

from ..language import Language, Linking
from ..runners import swift_runner

LANGUAGE = Language(
    name="swift",
    suffixes=("swift",),
    queries=("swift/swift.scm",),
    reference_queries=("swift/references.scm",),
    linking=Linking.NAMESPACES,
    self_words=("self", "Self"),
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.swift$"),
    has_overloads=True,
    has_extensions=True,
    test_runner=swift_runner,
)
