"""A file's vocabulary: the distinct words in it, unstemmed. It says which files may hold a text, and misses none.

A word here is a run of ASCII letters, digits and underscores, in lower case. Any other character ends one.
"""

import re
from typing import NamedTuple

# A longer word, such as a line of base64, is left out. Its file gets this mark, and may hold any text.
_LONGEST_WORD = 120
HAS_LONG_WORD = "~"

_TO_WORDS = bytes(ord(chr(b).lower()) if b < 128 and (chr(b).isalnum() or chr(b) == "_") else 32 for b in range(256))
_WORD = re.compile(r"[a-z0-9_]+", re.IGNORECASE | re.ASCII)
# The only other letters that match ASCII ones when case is ignored: the Kelvin sign and the long s.
_FOLDED_TO_ASCII = {"\u212a": "k", "\u017f": "s"}
_FOLDING = str.maketrans(_FOLDED_TO_ASCII)


def vocabulary_of(text: str, source: bytes) -> str:
    """The words of a file, with spaces between. `source` is the text as UTF-8."""
    words = set(source.translate(_TO_WORDS).split())
    if any(letter in text for letter in _FOLDED_TO_ASCII):
        words.update(text.translate(_FOLDING).encode().translate(_TO_WORDS).split())
    if max(map(len, words), default=0) > _LONGEST_WORD:
        words = {word for word in words if len(word) <= _LONGEST_WORD} | {HAS_LONG_WORD.encode()}
    return b" ".join(words).decode()


class WordPiece(NamedTuple):
    """A word of a vocabulary, or a part of one."""

    text: str
    starts_word: bool
    ends_word: bool

    @property
    def is_whole(self) -> bool:
        return self.starts_word and self.ends_word


def word_pieces(text: str, starts_word: bool = False, ends_word: bool = False) -> list[WordPiece]:
    """What the vocabulary has of any file that holds this text, in any case.

    The flags say that no word's character stands before the text, or after it.
    """
    text = text.translate(_FOLDING)
    return [
        WordPiece(word[0].lower(), starts_word or word.start() > 0, ends_word or word.end() < len(text))
        for word in _WORD.finditer(text)
    ]
