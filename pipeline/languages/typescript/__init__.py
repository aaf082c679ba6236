"""TypeScript: JavaScript's rules, with types."""

from dataclasses import replace

from ..javascript import LANGUAGE as JAVASCRIPT

LANGUAGE = replace(
    JAVASCRIPT,
    name="typescript",
    suffixes=("ts", "mts", "cts"),
    other_names=("deno",),
    queries=("javascript/ecmascript.scm", "javascript/modules.scm", "typescript/typescript.scm"),
    reference_queries=(
        "javascript/ecmascript-references.scm",
        "typescript/references.scm",
    ),
    family_of="javascript",
    import_suffixes=("ts", "tsx", "mts", "cts"),
)
