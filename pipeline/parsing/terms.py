"""Text to index terms, the same way for files and for queries."""

import re
import threading
import unicodedata

import Stemmer

_LONGEST_WORD = 80
_REMEMBERED_WORDS = 200_000
# Bytes over 127 stay: they are parts of UTF-8 letters, and are sorted out word by word.
_BLANK_PUNCTUATION = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "_\n" else 32 for b in range(256))
# Scripts that put no space between words, or join endings to them: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def _word_terms(word: str) -> list[str]:
    """An identifier gives its parts, stemmed, and itself whole, so that the exact spelling counts most."""
    if len(word) > _LONGEST_WORD:
        return []
    if word.isalpha() and (word.islower() or word.istitle()):  # Most words are one plain part.
        with _stemmer_lock:
            return [_stemmer.stemWord(word.lower())]
    parts = [part.lower() for part in _PARTS.findall(word)]
    with _stemmer_lock:
        stems = _stemmer.stemWords(parts)
    return [word.lower().strip("_"), *stems] if len(parts) > 1 else stems


def _run_terms(run: str) -> list[str]:
    run = unicodedata.normalize("NFKC", run)
    if run.isalpha() and max(run) < _UNSPACED[0]:
        return _word_terms(run)
    terms = []
    for unspaced, word in _RUNS.findall(run):
        terms += _word_terms(word) if word else [*unspaced, *map(str.__add__, unspaced, unspaced[1:])]
    return terms


class _Known(dict[bytes, str]):
    def __missing__(self, run: bytes) -> str:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        text = run.decode(errors="ignore")
        terms = " ".join(_word_terms(text) if run.isascii() else _run_terms(text))
        if len(run) <= _LONGEST_WORD:
            self[run] = terms
        return terms


_lookup = _Known().__getitem__


def terms_of_bytes(utf8: bytes) -> str:
    """The terms, separated by spaces."""
    return " ".join(map(_lookup, utf8.translate(_BLANK_PUNCTUATION).split()))


def terms_of(text: str) -> str:
    return terms_of_bytes(text.encode(errors="replace"))
