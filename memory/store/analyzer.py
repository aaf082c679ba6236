"""Memory's analyzer: the terms by which a stored text is found.

Terms are stored, so a query must be analyzed exactly as the items were. That is why memory does not share the code
index's tokenizer, which is free to change with ranking. If you change what `analyze` returns, or a new stemmer does,
raise `VERSION`: each store then rebuilds its terms when it is next opened.
"""

import re
import threading
from functools import lru_cache
from itertools import pairwise

import Stemmer

from ...pipeline.text import without_accents

VERSION = 2

_LONGEST_WORD = 80
# Turns ASCII punctuation into spaces. Bytes over 127 are parts of UTF-8 characters, and are sorted out word by word.
_BLANK_PUNCTUATION = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "_\n" else 32 for b in range(256))
# Scripts that put no space between words, or join endings to them: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_IDENTIFIER_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def analyze(text: str) -> list[str]:
    """The text's terms, in order and with repeats."""
    terms = []
    for token in text.encode(errors="replace").translate(_BLANK_PUNCTUATION).split():
        terms += _cached_token_terms(token) if len(token) <= _LONGEST_WORD else _token_terms(token)
    return terms


def _token_terms(token: bytes) -> list[str]:
    """The terms of what lies between two spaces or ASCII punctuation marks."""
    text = token.decode(errors="ignore")
    if token.isascii():
        return _word_terms(text)
    text = without_accents(text)
    if text.isalpha() and max(text) < _UNSPACED[0]:
        return _word_terms(text)
    terms = []
    for unspaced, word in _RUNS.findall(text):
        if word:
            terms += _word_terms(word)
        else:  # Each character, and each pair of neighbours.
            terms += [*unspaced, *(first + second for first, second in pairwise(unspaced))]
    return terms


_cached_token_terms = lru_cache(maxsize=50_000)(_token_terms)


def _word_terms(word: str) -> list[str]:
    """A word's stem. An identifier gives the stems of its parts, and itself whole, so that its spelling counts most."""
    if len(word) > _LONGEST_WORD:
        return []
    if word.isalpha() and (word.islower() or word.istitle()):  # Most words are one plain part.
        return [_stem(word)]
    stems = [_stem(part) for part in _IDENTIFIER_PARTS.findall(word)]
    return [word.lower().strip("_"), *stems] if len(stems) > 1 else stems


@lru_cache(maxsize=50_000)
def _stem(part: str) -> str:
    with _stemmer_lock:
        return _stemmer.stemWord(part.lower())
