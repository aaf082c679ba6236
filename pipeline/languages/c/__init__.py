"""C. C++ builds on this declaration."""

import posixpath
import re
from functools import partial

from ..language import Language, Linking, SymbolText
from .macro_calls import is_named_by_macro
from .outline import outline
from .preprocessor import parsed_text

_DIRECTIVE = re.compile(r"^#(?:define \w|include [<\"]|ifn?def \w)", re.MULTILINE)
_COMPILED_SUFFIXES = frozenset(".c .cc .cpp .cxx .c++ .cppm .ixx .cu .hip .metal .ino .m .mm".split())
_STATIC = re.compile(rb"(?:inline\s+)?static\b")


def _is_header(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() not in _COMPILED_SUFFIXES


def _is_file_private(symbol: SymbolText) -> bool:
    return not _is_header(symbol.path) and _STATIC.match(symbol.head) is not None


def _is_macro(symbol: SymbolText) -> bool:
    return symbol.head.startswith(b"#")


LANGUAGE = Language(
    name="c",
    suffixes=("c", "h"),
    shared_suffixes=("inc",),
    recognizes=lambda text: _DIRECTIVE.search(text) is not None,
    queries=("c/c.scm",),
    reference_queries=("c/references.scm",),
    parsed_text=partial(parsed_text, is_c=True),
    outline=outline,
    linking=Linking.INCLUDES,
    import_suffixes=("h",),
    has_headers=True,
    is_header=_is_header,
    functions_stand_alone=True,
    is_file_private=_is_file_private,
    # A header of C++ is taken for C unless it shows otherwise.
    builtins=frozenset({"std"}),
    receiver_implies_member=True,
    is_macro=_is_macro,
    is_named_by_macro=is_named_by_macro,
    self_words=(),
    super_words=(),
    has_pointers=True,
)
