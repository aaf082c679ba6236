"""C++ and CUDA: C's rules, with classes and namespaces."""

import re
from dataclasses import replace
from functools import partial

from ..c import LANGUAGE as C
from ..c.preprocessor import parsed_text

_CPP_ONLY = re.compile(
    r"^[ \t]*(namespace\s++[\w:]*+\s*\{|template\s*<|class\s+\w[\w\s]{0,200}+[:{]|public:)", re.MULTILINE
)


def _is_cpp(header: str) -> bool:
    # The regex is slow on long headers, and most of those lack its words.
    has_a_word = any(word in header for word in ("namespace", "template", "class", "public:"))
    return has_a_word and _CPP_ONLY.search(header) is not None


LANGUAGE = replace(
    C,
    name="cpp",
    suffixes=tuple("cc cpp cxx c++ cppm ixx hh hpp hxx h++ ipp inl tpp txx tcc cu cuh hip metal ino".split()),
    shared_suffixes=("h", "inc"),
    recognizes=_is_cpp,
    queries=("c/c.scm", "cpp/cpp.scm"),
    reference_queries=(
        "c/references.scm",
        "cpp/references.scm",
    ),
    parsed_text=partial(parsed_text, is_c=False),
    # Its bodies hold lambdas, and calls that only a grammar can tell from declarations.
    outline=None,
    family_of="c",
    import_suffixes=("hh", "hpp"),
    functions_stand_alone=False,
    receiver_implies_member=False,
    self_words=("this",),
    implicit_self=True,
    has_overloads=True,
    converts_implicitly=True,
    transparent_types=frozenset("unique_ptr shared_ptr optional".split()),
)
