"""What a query's text asks for. It is never read as a query language."""

import re
from dataclasses import dataclass

from ..parsing.terms import terms_of

# Of a long paste, such as a stack trace, the two ends say the most.
_END_CHARS = 1_000
_LONGEST_LITERAL = 200
_NAME = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*")
_SEPARATOR = re.compile(r"\.|::|#|->")
_CODE_LIKE = re.compile(r"_|.[A-Z][a-z]|[a-z][A-Z]")


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[str]
    # Names whose definition is wanted, spelt as in the query.
    names: list[str]
    # Text that counts for more where it occurs exactly as typed.
    literal: str | None
    asks_for_tests: bool
    asks_for_examples: bool


def understand(text: str) -> Query:
    text = text.strip()
    if len(text) > 2 * _END_CHARS:
        text = f"{text[-_END_CHARS:]}\n{text[:_END_CHARS]}"
    terms = terms_of(text).split()
    is_one_word = text.isalnum() and text.isascii()
    return Query(
        text,
        list(dict.fromkeys(terms)),
        _names(text),
        None if is_one_word or len(text) > _LONGEST_LITERAL or "\n" in text else text,
        bool({"test", "fixtur", "spec"}.intersection(terms)),
        bool({"exampl", "sampl", "demo", "benchmark"}.intersection(terms)),
    )


def _names(text: str) -> list[str]:
    found = _NAME.findall(text)
    names = []
    for name in found:
        parts = _SEPARATOR.split(name)
        if len(parts) > 1:
            names.append(".".join(parts[-2:]))
        if len(found) == 1 or _CODE_LIKE.search(parts[-1]):
            names.append(parts[-1])
    return list(dict.fromkeys(names))
