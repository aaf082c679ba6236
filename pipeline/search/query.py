"""What a query's text asks for. It is never read as a query language."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..parsing import terms_of
from .weights import QueryKind

# Of a long paste, such as a stack trace, the two ends say the most.
_END_CHARS = 1_000
_LONGEST_LITERAL = 200
_NAME = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*")
_SEPARATOR = re.compile(r"\.|::|#|->")
_CODE_LIKE = re.compile(r"_|.[A-Z][a-z]|[a-z][A-Z]")
# The words that make a sentence a question. They are rare in code, so BM25 would give them much weight.
_STOP_WORDS = frozenset(
    terms_of(
        "a an and are as at be by can do does for from how i in into is it its of on or that the their this to "
        "via we what when where which who why with"
    ).split()
)
_TEST_STEMS = frozenset({"test", "fixtur", "spec"})
_EXAMPLE_STEMS = frozenset({"exampl", "sampl", "demo", "benchmark"})


@dataclass(frozen=True)
class SearchQuery:
    """A query, in the forms that retrieval and the signals use."""

    text: str
    kind: QueryKind
    # Split and stemmed as the index's are, without repeats.
    terms: list[str]
    # Lower-case words, unstemmed, and each pair of neighbours joined: what a file's name may be made of.
    spellings: frozenset[str]
    # Names whose definition is wanted, spelt as in the query.
    names: list[str]
    # Text that counts for more where it occurs exactly as typed.
    literal: str | None
    asks_for_tests: bool
    asks_for_examples: bool


def parse_query(text: str) -> SearchQuery:
    text = text.strip()
    if len(text) > 2 * _END_CHARS:
        text = f"{text[-_END_CHARS:]}\n{text[:_END_CHARS]}"
    terms = terms_of(text).split()
    if len(text.split()) > 2:
        terms = [term for term in terms if term not in _STOP_WORDS] or terms
    words = [word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP_WORDS]
    is_one_word = text.isalnum() and text.isascii()
    is_literal = not is_one_word and len(text) <= _LONGEST_LITERAL and "\n" not in text
    return SearchQuery(
        text=text,
        kind=QueryKind.NAME if _NAME.fullmatch(text.removesuffix("()")) else QueryKind.PROSE,
        terms=list(dict.fromkeys(terms)),
        spellings=frozenset([*words, *map("".join, pairwise(words))]),
        names=_names(text),
        literal=text if is_literal else None,
        asks_for_tests=not _TEST_STEMS.isdisjoint(terms),
        asks_for_examples=not _EXAMPLE_STEMS.isdisjoint(terms),
    )


def _names(text: str) -> list[str]:
    """The identifiers in a query. In a sentence, only those that are qualified or look like code."""
    found = _NAME.findall(text)
    names = []
    for name in found:
        parts = _SEPARATOR.split(name)
        if len(parts) > 1:
            names.append(".".join(parts[-2:]))
        if len(found) == 1 or _CODE_LIKE.search(parts[-1]):
            names.append(parts[-1])
    return list(dict.fromkeys(names))
