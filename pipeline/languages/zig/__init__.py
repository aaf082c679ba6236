"""Zig."""

from ..language import Language, SymbolText


def _is_test_case(symbol: SymbolText) -> bool:
    return symbol.head.startswith(b"test ")


LANGUAGE = Language(
    name="zig",
    suffixes=("zig",),
    queries=("zig/zig.scm",),
    reference_queries=("zig/references.scm",),
    import_suffixes=("zig",),
    self_words=("self", "Self"),
    super_words=(),
    implicit_self=True,
    members_in_other_files=False,
    is_test_case=_is_test_case,
    package_of=lambda module: "" if module in ("std", "builtin") else module,
    test_runner=lambda file: file.passed_alone_to("zig test", file.nearest("build.zig")),
)
