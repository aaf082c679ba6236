"""A file's vocabulary: the distinct words in it, unstemmed. It says which files may hold a text, and misses none.

A word here is a run of ASCII letters, digits and underscores, in lower case. Any other character ends one.

Finding a piece inside words would take a pass over them all. So a word is stored behind a signature: two characters
whose bits say which of some letters it has. The pass skips every signature that lacks one of the piece's bits.

A word with capitals is also stored as it is written, since a class such as `Input` is in far fewer files than `input`.
"""

import re
from functools import lru_cache
from typing import NamedTuple

# A longer word, such as a line of base64, is left out. Its file gets this mark, and may hold any text.
_LONGEST_WORD = 200
HAS_LONG_WORD = "~"
# It begins no signature.
_AS_WRITTEN = "="
SIGNATURE_CHARS = 2

_TO_WORDS = bytes(b if b < 128 and (chr(b).isalnum() or chr(b) == "_") else 32 for b in range(256))
_WORD = re.compile(r"[a-z0-9_]+", re.IGNORECASE | re.ASCII)
# The only other letters that match ASCII ones when case is ignored: the Kelvin sign and the long s.
_FOLDED_TO_ASCII = {"\u212a": "k", "\u017f": "s"}
_FOLDING = str.maketrans(_FOLDED_TO_ASCII)

# The letters that set each bit of each character. A bit rules out most if about a third of identifiers have it.
_SIGNATURE = (("_", "c", "d", "l", "m", "p"), ("u", "g", "f", "h", "bk", "jqvwxyz"))
_BIT_OF_BYTE = [
    bytes(sum((chr(byte) in letters) << bit for bit, letters in enumerate(bits)) for byte in range(256))
    for bits in _SIGNATURE
]
_NO_BITS = ord("0")
_ALL_BITS = range(2 ** len(_SIGNATURE[0]))


def vocabulary_of(text: str, source: bytes) -> str:
    """The words of a file, each behind its signature, with spaces between. `source` is the text as UTF-8."""
    words = set(source.translate(_TO_WORDS).split())
    if any(letter in text for letter in _FOLDED_TO_ASCII):
        words.update(text.translate(_FOLDING).encode().translate(_TO_WORDS).split())
    if max(map(len, words), default=0) > _LONGEST_WORD:
        short_words = (word for word in words if len(word) <= _LONGEST_WORD)
        return f"{b' '.join(map(_stored_forms, short_words)).decode()} {HAS_LONG_WORD}"
    return b" ".join(map(_stored_forms, words)).decode()


@lru_cache(maxsize=2**15)
def _stored_forms(word: bytes) -> bytes:
    lower = word.lower()
    return _signed(word) if word == lower else b"%b %b%b" % (_signed(lower), _AS_WRITTEN.encode(), word)


def _signed(word: bytes) -> bytes:
    return bytes([_NO_BITS + sum(set(word.translate(bits))) for bits in _BIT_OF_BYTE]) + word


class WordPiece(NamedTuple):
    """A word of a vocabulary, or a part of one."""

    text: str
    starts_word: bool
    ends_word: bool

    @property
    def is_whole(self) -> bool:
        """Whether it is a word that a vocabulary would have."""
        return self.starts_word and self.ends_word and len(self.text) <= _LONGEST_WORD

    def as_stored(self) -> str:
        """The piece as a whole word of a vocabulary."""
        return _signed(self.text.encode()).decode()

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
    return [_AS_WRITTEN + word for word in words if word != word.lower() and len(word) <= _LONGEST_WORD]
