"""PHP."""

import re

from ..language import Language, Linking, has_title
from .laravel import LARAVEL_ROUTES

LANGUAGE = Language(
    name="php",
    suffixes=("php",),
    queries=("php/php.scm",),
    reference_queries=("php/references.scm",),
    routes=(LARAVEL_ROUTES,),
    linking=Linking.NAMESPACES,
    separators=("->", "?->", "::", "\\"),
    sigils=b"$",
    self_words=("$this", "self", "static"),
    super_words=("parent",),
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.php$"),
    is_test_case=has_title,
)
