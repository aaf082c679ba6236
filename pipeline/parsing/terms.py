"""Splits text into index terms, in the same way for files and for queries."""

import re
import threading
from functools import lru_cache
from itertools import pairwise

import Stemmer

from ..text import without_accents

_MAX_WORD_CHARS = 80
_MAX_CACHED_WORDS = 200_000
# Bytes over 127 stay: they are parts of UTF-8 letters, and are sorted out word by word.
_PUNCTUATION_TO_SPACES = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "_\n" else ord(" ") for b in range(256))
# Scripts that put no space between words, or join endings to them: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_SCRIPT_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_IDENTIFIER_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def terms_of(text: str) -> str:
    """The text's terms, separated by spaces."""
    return terms_of_bytes(text.encode(errors="replace"))


def terms_of_bytes(utf8: bytes) -> str:
    """The terms of UTF-8 text, separated by spaces."""
    return " ".join(map(_cached_terms, utf8.translate(_PUNCTUATION_TO_SPACES).split()))


class _TermCache(dict[bytes, str]):
    """The terms of each word. A dict that fills itself is faster than `lru_cache`, and every word passes here."""

    def __missing__(self, word: bytes) -> str:
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        text = word.decode(errors="ignore")
        terms = " ".join(_word_terms(text) if word.isascii() else _non_ascii_terms(text))
        if len(word) <= _MAX_WORD_CHARS:
            self[word] = terms
        return terms


_cached_terms = _TermCache().__getitem__


def _word_terms(word: str) -> list[str]:
    """An identifier's stemmed parts, after the whole identifier, so that the exact spelling counts most."""
    if len(word) > _MAX_WORD_CHARS:
        return []
    if word.isalpha() and (word.islower() or word.istitle()):  # Most words are one plain part.
        return [_stem(word)]
    stems = list(map(_stem, _IDENTIFIER_PARTS.findall(word)))
    return [word.lower().strip("_"), *stems] if len(stems) > 1 else stems


def _non_ascii_terms(text: str) -> list[str]:
    """The terms of text in any script. One without spaces gives its characters, and each pair of neighbours."""
    text = without_accents(text)
    if text.isalpha() and max(text) < _UNSPACED[0]:
        return _word_terms(text)
    terms = []
    for unspaced, word in _SCRIPT_RUNS.findall(text):
        if word:
            terms += _word_terms(word)
        else:
            terms.extend(unspaced)
            terms += [first + second for first, second in pairwise(unspaced)]
    return terms


@lru_cache(maxsize=50_000)
def _stem(part: str) -> str:
    with _stemmer_lock:
        return _stemmer.stemWord(part.lower())
