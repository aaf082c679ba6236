"""TypeScript: JavaScript's rules, with types."""

import re
from dataclasses import replace

from ..javascript import LANGUAGE as JAVASCRIPT

# In a type, a generic call signature on the line after a member that has no semicolon.
_UNSEPARATED_SIGNATURE = re.compile(
    rb"(?<=[\w\])>])(?<!=>)(\r?\n[ \t]{0,80})[ \t](?=<[A-Z]\w{0,80}+(?:[,>]| extends | = ))"
)


def _with_semicolons(source: bytes) -> bytes:
    """The grammar would take `<T>(…)` for the type arguments of the line before, and lose the rest of the file."""
    return _UNSEPARATED_SIGNATURE.sub(rb"\1;", source)


LANGUAGE = replace(
    JAVASCRIPT,
    name="typescript",
    suffixes=("ts", "mts", "cts"),
    other_names=("deno",),
    queries=("javascript/ecmascript.scm", "javascript/modules.scm", "typescript/typescript.scm"),
    reference_queries=(
        "javascript/ecmascript-references.scm",
        "typescript/references.scm",
        "typescript/assertions-references.scm",
    ),
    parsed_text=_with_semicolons,
    family_of="javascript",
    import_suffixes=("ts", "tsx", "mts", "cts"),
)
