"""C#."""

import re

from ..language import Language, Linking
from .aspnet import ASPNET_ROUTES

LANGUAGE = Language(
    name="csharp",
    suffixes=("cs", "csx", "cake"),
    other_names=("c#",),
    queries=("csharp/csharp.scm",),
    reference_queries=("csharp/references.scm",),
    routes=ASPNET_ROUTES,
    linking=Linking.NAMESPACES,
    separators=(".", "?.", "!.", "!!."),
    capitalizes_functions=True,
    super_words=("base",),
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.cs$"),
    entry_files=("Program",),
)
