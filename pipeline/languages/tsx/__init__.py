"""TypeScript with JSX. It has a grammar of its own, but users see it as TypeScript."""

from dataclasses import replace

from ..typescript import LANGUAGE as TYPESCRIPT

LANGUAGE = replace(
    TYPESCRIPT,
    suffixes=("tsx",),
    queries=(*TYPESCRIPT.queries, "javascript/jsx.scm"),
    reference_queries=(
        "javascript/ecmascript-references.scm",
        "typescript/references.scm",
        "javascript/jsx-references.scm",
    ),
    parsed_text=bytes,
    grammar="tsx",
)
