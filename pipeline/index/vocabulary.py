"""A file's vocabulary: the distinct words in it, unstemmed. It says which files may hold a text, and misses none.

A word here is a run of ASCII letters, digits and underscores, in lower case. Any other character ends one.

Finding a piece inside words would take a pass over them all. So a word is stored behind a signature: two characters
whose bits say which of some letters it has. The pass skips every signature that lacks one of the piece's bits.

A compound, which has an underscore inside it, is among the terms of the file's text, so only its subwords are stored.

Most words with capitals are also stored as written, since a class such as `Input` is in far fewer files than `input`.
"""

import re
from functools import cache
from itertools import chain
from typing import NamedTuple

from .subwords import subwords_of

# A longer word, such as a line of base64, is left out. Its file gets this mark, and may hold any text.
_LONGEST_WORD = 200
HAS_LONG_WORD = "~"
# A few signatures begin with it too. That can only add a file to those that may hold a text.
_AS_WRITTEN = "="
_UNDERSCORE = ord("_")

_TO_WORDS = bytes(b if b < 128 and (chr(b).isalnum() or chr(b) == "_") else 32 for b in range(256))
_WORD = re.compile(r"[a-z0-9_]+", re.IGNORECASE | re.ASCII)
# The only other letters that match ASCII ones when case is ignored: the Kelvin sign and the long s.
_FOLDING = str.maketrans("\u212a\u017f", "ks")
_FOLDED_TO_ASCII = [chr(letter).encode() for letter in _FOLDING]
_MAX_CACHED_WORDS = 100_000

# The letters that set each bit of each character. A bit rules out most if about a third of identifiers have it.
_SIGNATURE = (("_", "c", "d", "l", "m", "p"), ("u", "g", "f", "h", "bk", "jqvwxyz"))
_NO_BIT = 255
_BITS = {ord(letter): bit for bit, letters in enumerate(chain(*_SIGNATURE)) for letter in letters + letters.upper()}
_BIT_OF_BYTE = bytes(_BITS.get(byte, _NO_BIT) for byte in range(256))
_NO_BITS = ord("0")
_ALL_BITS = range(2 ** len(_SIGNATURE[0]))


def vocabulary_of(words: set[bytes], source: bytes, has_text: bool) -> str:
    """The terms of a file's vocabulary, with spaces between. `words` are its words, if it is all ASCII.

    `has_text` says that the file's document has its text, whose terms include each compound.
    """
    if not source.isascii():
        has_text = False  # There a word goes on through other letters.
        words = set(source.translate(_TO_WORDS).split())
        if any(letter in source for letter in _FOLDED_TO_ASCII):
            words.update(source.decode().translate(_FOLDING).encode().translate(_TO_WORDS).split())
    terms = []
    if max(map(len, words), default=0) > _LONGEST_WORD:
        terms.append(HAS_LONG_WORD)
        words = {word for word in words if len(word) <= _LONGEST_WORD}
    with_underscores = [word for word in words if _UNDERSCORE in word]
    compounds = [word for word in with_underscores if _UNDERSCORE in word.strip(b"_")]
    terms += map(_cached_forms, words.difference(compounds))
    terms.append(subwords_of(b" ".join(with_underscores).decode().lower()))
    if not has_text:
        terms.append(b" ".join(compounds).decode().lower())
    return " ".join(terms)


class _StoredForms(dict[bytes, str]):
    """What is stored for each word. A dict that fills itself is faster than `lru_cache`."""

    def __missing__(self, word: bytes) -> str:
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        written = word.decode()
        forms = _signature(frozenset(word.translate(_BIT_OF_BYTE))) + written.lower()
        if _is_kept_as_written(written):
            forms += f" {_AS_WRITTEN}{written}"
        self[word] = forms
        return forms


_cached_forms = _StoredForms().__getitem__


@cache
def _signature(bits: frozenset[int]) -> str:
    number = sum(1 << bit for bit in bits if bit != _NO_BIT)
    return chr(_NO_BITS + number % len(_ALL_BITS)) + chr(_NO_BITS + number // len(_ALL_BITS))


def _is_kept_as_written(word: str) -> bool:
    """A word with an underscore is rarely written in two ways."""
    return "_" not in word and word != word.lower()


class WordPiece(NamedTuple):
    """A word of a vocabulary, or a part of one."""

    text: str
    starts_word: bool
    ends_word: bool

    @property
    def is_whole(self) -> bool:
        """Whether it is a word that a vocabulary would have."""
        return self.starts_word and self.ends_word and len(self.text) <= _LONGEST_WORD

    @property
    def is_compound(self) -> bool:
        return "_" in self.text.strip("_")

    def as_stored(self) -> str:
        """The piece as a whole word of a vocabulary, if it is no compound."""
        return _signature(frozenset(self.text.encode().translate(_BIT_OF_BYTE))) + self.text

    def signatures_regex(self) -> str:
        """Matches the signature of any word that has this piece."""
        needed = [ord(character) - _NO_BITS for character in self.as_stored()[: len(_SIGNATURE)]]
        allowed = [[rf"\x{_NO_BITS + bits:x}" for bits in _ALL_BITS if bits & each == each] for each in needed]
        return "".join(f"[{''.join(characters)}]" for characters in allowed)


def word_pieces(text: str, starts_word: bool = False, ends_word: bool = False) -> list[WordPiece]:
    """What the vocabulary has of any file that holds this text, in any case.

    The flags say that no word's character stands before the text, or after it.
    """
    text = text.translate(_FOLDING)
    return [
        WordPiece(word[0].lower(), starts_word or word.start() > 0, ends_word or word.end() < len(text))
        for word in _WORD.finditer(text)
    ]


def capitalized_words(name: str) -> list[str]:
    """What else the vocabulary has of any file that holds this name as a whole word, in just this case."""
    words = _WORD.findall(name)
    return [_AS_WRITTEN + word for word in words if _is_kept_as_written(word) and len(word) <= _LONGEST_WORD]
