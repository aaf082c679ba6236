"""TypeScript: JavaScript's rules, with types."""

from dataclasses import replace

from ..javascript import LANGUAGE as JAVASCRIPT

LANGUAGE = replace(
    JAVASCRIPT,
    name="typescript",
    suffixes=("ts", "mts", "cts"),
    other_names=("deno",),
    queries=("javascript/ecmascript.scm", "typescript/typescript.scm"),
    family_of="javascript",
    import_suffixes=("ts", "tsx", "mts", "cts"),
)
