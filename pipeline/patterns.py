"""Matching the globs and regular expressions that users and repositories write, so that none can stall us.

A pattern is in Python's syntax and keeps Python's meaning. Python's own parser reads it, and it is written out again
for RE2, which takes linear time. RE2's classes and case folding differ from Python's, so each class is spelt out as
the characters that Python accepts. What RE2 cannot do, such as a lookahead, goes to `regex`, under a time limit.
"""

import fnmatch
import itertools
import re
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Any

import re2

# They have no type stubs.
_parser: Any = import_module("re._parser")
_compiler: Any = import_module("re._compiler")

MATCH_SECONDS = 0.01
# Both engines unroll counted repeats as they compile, and no time limit covers that.
_MOST_UNROLLED_ELEMENTS = 50_000
# A class is spelt out only for the blocks of Unicode that texts have used: all of `\w` is over 700 ranges.
_BLOCK_SIZE = 1024
_ASCII = frozenset([range(128)])
_CLASS_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_WORD = ("IN", (_parser.CATEGORY, _parser.CATEGORY_WORD))
# pathspec's mark for a match that ends at a folder.
_FOLDER_MARK = "(?P<ps_d>/)"

_Alphabet = frozenset[range]
_Matcher = Callable[[str, float], bool]


class PatternError(ValueError):
    """The pattern is not valid."""


class PatternTimeoutError(Exception):
    """The pattern could not be matched within its time limit."""


class _RefusedError(Exception):
    """One engine cannot run the pattern."""


class Pattern:
    """A regular expression from a user or a repository. It is compiled when a text first needs it."""

    def __init__(self, source: str, is_glob: bool = False) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = _parser.parse(source)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise PatternError(str(error)) from None
        self._is_glob = is_glob
        # Plain text that every match holds, once folded. Looking for it first spares most texts the engine.
        self.required_text = _required_text(self._tree)
        self._for_ascii: _Matcher | None = None
        self._for_others: tuple[_Alphabet, _Matcher] = frozenset(), _never_in_time

    def search(self, text: str, seconds: float = MATCH_SECONDS) -> bool:
        """Whether it matches anywhere in the text. Only what RE2 refuses can raise PatternTimeoutError."""
        if self.required_text not in fold_case(text):
            return False
        if text.isascii():
            if self._for_ascii is None:
                self._for_ascii = self._compile(_ASCII)
            return self._for_ascii(text, seconds)
        alphabet, matcher = self._for_others
        if not (needed := _blocks_of(text)) <= alphabet:
            matcher = self._compile(alphabet | needed)
            self._for_others = alphabet | needed, matcher
        return matcher(text, seconds)

    def _compile(self, alphabet: _Alphabet) -> _Matcher:
        for writer, matcher in (_Re2Writer, _linear_matcher), (_BacktrackingWriter, _timed_matcher):
            with suppress(_RefusedError, RecursionError):
                return matcher(writer(alphabet, self._is_glob).sequence(self._tree, self._tree.state.flags))
        return _never_in_time


def fold_case(text: str) -> str:
    """One spelling for all the texts that a pattern that ignores case takes for the same."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("ı", "i").casefold()


@lru_cache(maxsize=10_000)
def _wildcards(glob: str) -> Pattern:
    return Pattern(rf"\A{fnmatch.translate(glob)}", is_glob=True)


def matches_wildcards(text: str, glob: str) -> bool:
    """As `fnmatchcase`: the whole text must match, and `*` crosses slashes."""
    try:
        return _wildcards(glob).search(text)
    except PatternTimeoutError:  # It is too large to compile.
        return False


def gitignore_regex(glob: str, ends_at_folder: bool = False) -> str | None:
    """A line of an ignore file as a regular expression for paths. None for a line that matches nothing.

    A glob that matches a folder matches all that is in it, unless `ends_at_folder`.
    """
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        source, _ = GitIgnoreSpecPattern.pattern_to_regex(glob)
    except ValueError as error:
        raise PatternError(str(error)) from None
    return source and source.replace(_FOLDER_MARK, r"/\Z" if ends_at_folder else "/")


def _linear_matcher(source: str) -> _Matcher:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    # A set of one says only whether it matches, at a third of the cost of a search.
    compiled = re2.Set.SearchSet(options)
    try:
        compiled.Add(source)
        compiled.Compile()
    except re2.error:
        raise _RefusedError from None
    # A file name that is not valid Unicode has surrogates.
    return lambda text, _: compiled.Match(text.encode(errors="surrogatepass")) is not None


def _timed_matcher(source: str) -> _Matcher:
    import regex

    try:
        compiled = regex.compile(source, regex.VERSION0, cache_pattern=False)
    except regex.error:
        raise _RefusedError from None

    def search(text: str, seconds: float) -> bool:
        started = time.thread_time()
        for _ in range(3):
            try:
                return compiled.search(text, concurrent=False, timeout=seconds) is not None
            except (TimeoutError, MemoryError):
                # Its clock also runs while other threads work, and their time is not this pattern's fault.
                if time.thread_time() - started > seconds / 2:
                    break
        raise PatternTimeoutError

    return search


def _never_in_time(text: str, seconds: float) -> bool:
    raise PatternTimeoutError


def _required_text(tree: Any) -> str:
    elements = []
    for kind, value in tree:
        elements += value[3] if kind is _parser.SUBPATTERN else [(kind, value)]
    runs = itertools.groupby(elements, lambda element: element[0] is _parser.LITERAL)
    texts = ("".join(chr(code) for _, code in run) for is_text, run in runs if is_text)
    return fold_case(max(texts, key=len, default=""))


def _blocks_of(text: str) -> _Alphabet:
    numbers = {ord(character) // _BLOCK_SIZE for character in text}
    return frozenset(range(number * _BLOCK_SIZE, (number + 1) * _BLOCK_SIZE) for number in numbers)


@lru_cache(maxsize=4096)
def _members(element: tuple, flags: int, block: range) -> list[tuple[int, int]]:
    """The ranges of a block's characters that Python accepts for one element of a pattern, such as a class."""
    kind, *value = element
    state = _parser.State()
    state.flags = flags if flags & re.ASCII else flags | re.UNICODE
    one = _parser.SubPattern(state, [(getattr(_parser, kind), value if kind == "IN" else value[0])])
    runs = _compiler.compile(_parser.SubPattern(state, [(_parser.MAX_REPEAT, (1, _parser.MAXREPEAT, one))]))
    return [(block[run.start()], block[run.end() - 1]) for run in runs.finditer("".join(map(chr, block)))]


class _Re2Writer:
    """Writes a parsed pattern in RE2's syntax, for texts in one alphabet."""

    _END_OF_TEXT = r"\z"

    def __init__(self, alphabet: _Alphabet, is_glob: bool) -> None:
        self._alphabet = alphabet
        self._is_glob = is_glob
        # How many elements there are once repeats are unrolled, and how many copies of the current one.
        self._size, self._copies = 0, 1

    def sequence(self, elements: Any, flags: int) -> str:
        self._count(len(elements) + 1)
        return "".join(self._element(kind.name, value, flags) for kind, value in elements)

    def _count(self, elements: int) -> None:
        self._size += elements * self._copies
        if self._size > _MOST_UNROLLED_ELEMENTS:
            raise _RefusedError

    def _element(self, kind: str, value: Any, flags: int) -> str:
        match kind:
            case "LITERAL" if not flags & re.IGNORECASE:
                return self._character(value)
            case "LITERAL" | "NOT_LITERAL" | "ANY":
                return self._class((kind, value), flags)
            case "IN":
                return self._class((kind, *value), flags)
            case "BRANCH":
                return f"(?:{'|'.join(self.sequence(branch, flags) for branch in value[1])})"
            case "SUBPATTERN":
                number, added, removed, body = value
                removed |= re.ASCII if added & re.UNICODE else 0
                return f"({'' if number else '?:'}{self.sequence(body, (flags | added) & ~removed)})"
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(value, flags) + ("?" if kind == "MIN_REPEAT" else "")
            case "AT":
                return self._position(value.name, flags)
            case "ATOMIC_GROUP" if self._is_glob:  # fnmatch adds these only to save time.
                return self.sequence(value, flags)
            case "FAILURE":
                return self._ranges([])
            case "ASSERT_NOT" if not value[1]:
                return self._ranges([])
        return self._backtracking(kind, value, flags)

    def _backtracking(self, kind: str, value: Any, flags: int) -> str:
        raise _RefusedError

    def _repeat(self, value: Any, flags: int) -> str:
        least, most, body = value
        copies_outside = self._copies
        self._copies *= self._copies_made(least, most)
        written = self.sequence(body, flags)
        self._copies = copies_outside
        return f"(?:{written}){{{least},{'' if most == _parser.MAXREPEAT else most}}}"

    def _copies_made(self, least: int, most: int) -> int:
        return max(1, least if most == _parser.MAXREPEAT else most)

    def _position(self, name: str, flags: int) -> str:
        match name:
            case "AT_BEGINNING" if flags & re.MULTILINE:
                return "(?m:^)"
            case "AT_END" if flags & re.MULTILINE:
                return "(?m:$)"
            case "AT_BEGINNING" | "AT_BEGINNING_STRING":
                return r"\A"
            case "AT_END":
                return rf"\n?{self._END_OF_TEXT}"
            case "AT_END_STRING":
                return self._END_OF_TEXT
        return self._word_boundary(name == "AT_BOUNDARY", flags)

    def _word_boundary(self, is_wanted: bool, flags: int) -> str:
        if self._alphabet != _ASCII:  # RE2's words are of ASCII letters only.
            raise _RefusedError
        return r"\b" if is_wanted else r"\B"

    def _class(self, element: tuple, flags: int) -> str:
        ranges = [each for block in self._alphabet for each in _members(element, flags & _CLASS_FLAGS, block)]
        self._count(len(ranges))
        return self._ranges(ranges)

    def _ranges(self, ranges: list[tuple[int, int]]) -> str:
        if not ranges:
            return f"[^{self._character(0)}-{self._character(sys.maxunicode)}]"
        return f"[{''.join(f'{self._character(first)}-{self._character(last)}' for first, last in ranges)}]"

    def _character(self, code: int) -> str:
        return f"\\x{{{code:x}}}"


class _BacktrackingWriter(_Re2Writer):
    """Writes it for the `regex` package, whose classes differ from Python's too."""

    _END_OF_TEXT = r"\Z"

    def _backtracking(self, kind: str, value: Any, flags: int) -> str:
        match kind:
            case "ASSERT" | "ASSERT_NOT":
                direction, body = value
                return (
                    f"(?{'<' if direction < 0 else ''}{'=' if kind == 'ASSERT' else '!'}{self.sequence(body, flags)})"
                )
            case "ATOMIC_GROUP":
                return f"(?>{self.sequence(value, flags)})"
            case "POSSESSIVE_REPEAT":
                return f"{self._repeat(value, flags)}+"
            case "GROUPREF":
                return rf"(?{'i' if flags & re.IGNORECASE else ''}:\g<{value}>)"
            case "GROUPREF_EXISTS":
                number, present, absent = value
                return f"(?({number}){self.sequence(present, flags)}|{self.sequence(absent or [], flags)})"
        raise _RefusedError

    def _copies_made(self, least: int, most: int) -> int:
        return max(1, least + (most > least))

    def _position(self, name: str, flags: int) -> str:
        return "$" if name == "AT_END" and not flags & re.MULTILINE else super()._position(name, flags)

    def _word_boundary(self, is_wanted: bool, flags: int) -> str:
        word = self._class(_WORD, flags & re.ASCII)
        after_word, after_other = ("!", "=") if is_wanted else ("=", "!")
        return f"(?(?<={word})(?{after_word}{word})|(?{after_other}{word}))"

    def _character(self, code: int) -> str:
        return f"\\U{code:08x}"
