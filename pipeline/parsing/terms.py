"""Splits text into index terms, in the same way for files and for queries."""

import re
import threading
from itertools import pairwise

import Stemmer

from ..text import without_accents

_MAX_WORD_CHARS = 80
_MAX_CACHED_WORDS = 100_000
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
    return terms_of_words(words_of(text.encode(errors="replace")))


def words_of(utf8: bytes) -> list[bytes]:
    """What lies between spaces and ASCII punctuation."""
    return utf8.translate(_PUNCTUATION_TO_SPACES).split()


def terms_of_words(words: list[bytes]) -> str:
    """The words' terms, separated by spaces."""
    return " ".join(map(_cached_terms, words))


def identifier_term(word: str) -> str | None:
    """The term that stands for the whole of an ASCII word with an underscore inside it. A very long one has none."""
    return word.lower().strip("_") if len(word) <= _MAX_WORD_CHARS else None


class _TermCache(dict[bytes, str]):
    """The terms of each word. A dict that fills itself is faster than `lru_cache`, and every word passes here."""

    def __missing__(self, word: bytes) -> str:
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        if not word.isascii():
            terms = " ".join(_non_ascii_terms(word.decode(errors="ignore")))
        elif len(word) > _MAX_WORD_CHARS:
            return ""
        else:
            terms = _word_terms(word.decode())
        if len(word) <= _MAX_WORD_CHARS:
            self[word] = terms
        return terms


class _StemCache(dict[str, str]):
    """The stems of each piece between underscores. New identifiers are mostly made of known pieces."""

    def __missing__(self, piece: str) -> str:
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        is_plain = piece.isalpha() and (piece.islower() or piece.istitle())
        parts = [piece] if is_plain else _IDENTIFIER_PARTS.findall(piece)
        stems = _stem(piece) if parts == [piece] else " ".join(map(self.__getitem__, parts))
        self[piece] = stems
        return stems


_cached_terms = _TermCache().__getitem__
_cached_stems = _StemCache().__getitem__


def _word_terms(word: str) -> str:
    """An identifier's stemmed parts, after the whole identifier, so that the exact spelling counts most."""
    stems = " ".join(map(_cached_stems, filter(None, word.split("_"))))
    return f"{word.lower().strip('_')} {stems}" if " " in stems else stems


def _non_ascii_terms(text: str) -> list[str]:
    """The terms of text in any script. One without spaces gives its characters, and each pair of neighbours."""
    text = without_accents(text)
    if text.isalpha() and max(text) < _UNSPACED[0] and len(text) <= _MAX_WORD_CHARS:
        return [_stem(text) if text.islower() or text.istitle() else _word_terms(text)]
    terms = []
    for unspaced, word in _SCRIPT_RUNS.findall(text):
        if unspaced:
            terms.extend(unspaced)
            terms += map("".join, pairwise(unspaced))
        elif len(word) <= _MAX_WORD_CHARS and word.strip("_"):
            terms.append(_word_terms(word))
    return terms


def _stem(part: str) -> str:
    # The stemmer changes only English endings.
    if not part[-1].isascii() or part.isdigit():
        return part.lower()
    with _stemmer_lock:
        return _stemmer.stemWord(part.lower())
