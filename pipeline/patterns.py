"""Matching the globs and regular expressions that users and repositories write, so that none can stall us.

A pattern is in Python's syntax and keeps Python's meaning. Python's own parser reads it, and it is written out again
for RE2, which takes linear time. RE2's classes and case folding differ from Python's, so each class is spelt out as
the characters that Python accepts. What RE2 cannot do, such as a lookahead, goes to `regex`, under a time limit.

Grep's patterns are the exception: they are in RE2's own syntax, and `compile_re2` takes them as they are.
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

# Python's own parser and compiler of regular expressions. They have no type stubs.
_parser: Any = import_module("re._parser")
_compiler: Any = import_module("re._compiler")

MATCH_SECONDS = 0.01
# Both engines unroll counted repeats as they compile, and no time limit covers that.
_MAX_UNROLLED_ELEMENTS = 50_000
# A class is spelt out only for the blocks of Unicode that texts have used: all of `\w` is over 700 ranges.
_BLOCK_SIZE = 1024
_ASCII = frozenset([range(128)])
_CLASS_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_WORD = ("IN", (_parser.CATEGORY, _parser.CATEGORY_WORD))
# pathspec's mark for a match that ends at a folder.
_FOLDER_MARK = "(?P<ps_d>/)"

# The blocks of Unicode that a compiled pattern is right for.
_Alphabet = frozenset[range]
# Takes a text and a time limit in seconds.
_Matcher = Callable[[str, float], bool]


class PatternError(ValueError):
    """The pattern is not valid."""


class PatternTimeoutError(Exception):
    """The pattern could not be matched within its time limit."""


class _EngineRefusedError(Exception):
    """One engine cannot run the pattern."""


class Pattern:
    """A regular expression from a user or a repository. It is compiled when a text first needs it."""

    def __init__(self, source: str, is_glob: bool = False) -> None:
        self._tree = parse_regex(source)
        self._is_glob = is_glob
        # Plain text that every match holds, once folded. Looking for it first spares most texts the engine.
        self.required_text = _required_text(self._tree)
        self._for_ascii: _Matcher | None = None
        # One attribute, so that another thread never sees an alphabet with the wrong matcher.
        self._for_others: tuple[_Alphabet, _Matcher] = frozenset(), _always_times_out

    def search(self, text: str, seconds: float = MATCH_SECONDS) -> bool:
        """Whether it matches anywhere in the text. Only what RE2 refuses can raise PatternTimeoutError."""
        if self.required_text not in fold_case(text):
            return False
        if text.isascii():
            if self._for_ascii is None:
                self._for_ascii = self._compile(_ASCII)
            return self._for_ascii(text, seconds)
        alphabet, matcher = self._for_others
        needed = _blocks_of(text)
        if not needed <= alphabet:
            alphabet |= needed
            matcher = self._compile(alphabet)
            self._for_others = alphabet, matcher
        return matcher(text, seconds)

    def _compile(self, alphabet: _Alphabet) -> _Matcher:
        """Compile for RE2 if it can run the pattern, and otherwise for `regex`."""
        flags = self._tree.state.flags
        with suppress(_EngineRefusedError, RecursionError):
            return _linear_matcher(_Re2Writer(alphabet, self._is_glob).sequence(self._tree, flags))
        with suppress(_EngineRefusedError, RecursionError):
            return _timed_matcher(_BacktrackingWriter(alphabet, self._is_glob).sequence(self._tree, flags))
        return _always_times_out


def parse_regex(source: str) -> Any:
    """Python's syntax tree of a regular expression. Raises PatternError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(source)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise PatternError(str(error)) from None


def compile_re2(source: str, ignore_case: bool, within_lines: bool) -> Any:
    """Compile a pattern in RE2's own syntax, to search UTF-8 bytes. `^` and `$` match at each line's ends."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.never_nl = within_lines
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(f"(?m){source}".encode(errors="replace"), options)
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace").replace("(?m)", "")) from None


def re2_escape(text: str) -> str:
    """A pattern in RE2's syntax that matches just this text."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def fold_case(text: str) -> str:
    """Fold case, so that any two texts that `re.IGNORECASE` takes for the same become equal."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("ı", "i").casefold()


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
    if source is None:
        return None
    return source.replace(_FOLDER_MARK, r"/\Z" if ends_at_folder else "/")


@lru_cache(maxsize=10_000)
def _wildcards(glob: str) -> Pattern:
    return Pattern(rf"\A{fnmatch.translate(glob)}", is_glob=True)


def _linear_matcher(source: str) -> _Matcher:
    """Compile with RE2, which needs no time limit."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    # A set of one says only whether it matches, at a third of the cost of a search.
    compiled = re2.Set.SearchSet(options)
    try:
        compiled.Add(source)
        compiled.Compile()
    except re2.error:
        raise _EngineRefusedError from None
    # A file name that is not valid Unicode has surrogates.
    return lambda text, _: compiled.Match(text.encode(errors="surrogatepass")) is not None


def _timed_matcher(source: str) -> _Matcher:
    """Compile with `regex`, which backtracks but can be given a time limit."""
    import regex

    try:
        compiled = regex.compile(source, regex.VERSION0, cache_pattern=False)
    except regex.error:
        raise _EngineRefusedError from None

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


def _always_times_out(text: str, seconds: float) -> bool:
    """The matcher of a pattern that is too large for either engine."""
    raise PatternTimeoutError


def _required_text(tree: Any) -> str:
    """The longest run of literal characters that every match must hold, with its case folded."""
    elements = []
    for kind, value in tree:
        if kind is _parser.SUBPATTERN:
            *_, body = value
            elements += body
        else:
            elements.append((kind, value))
    runs = itertools.groupby(elements, lambda element: element[0] is _parser.LITERAL)
    texts = ("".join(chr(code) for _, code in run) for is_literal, run in runs if is_literal)
    return fold_case(max(texts, key=len, default=""))


def _blocks_of(text: str) -> _Alphabet:
    numbers = {ord(character) // _BLOCK_SIZE for character in text}
    return frozenset(range(number * _BLOCK_SIZE, (number + 1) * _BLOCK_SIZE) for number in numbers)


@lru_cache(maxsize=4096)
def _accepted_ranges(element: tuple, flags: int, block: range) -> list[tuple[int, int]]:
    """The ranges of a block's characters that Python accepts for one element of a pattern, such as a class."""
    kind, *value = element
    state = _parser.State()
    state.flags = flags if flags & re.ASCII else flags | re.UNICODE
    # Python matches `element+` against the whole block, and each match is one range.
    single = _parser.SubPattern(state, [(getattr(_parser, kind), value if kind == "IN" else value[0])])
    repeated = _parser.SubPattern(state, [(_parser.MAX_REPEAT, (1, _parser.MAXREPEAT, single))])
    runs = _compiler.compile(repeated).finditer("".join(map(chr, block)))
    return [(block[run.start()], block[run.end() - 1]) for run in runs]


class _Re2Writer:
    """Writes a parsed pattern in RE2's syntax, for texts in one alphabet."""

    _END_OF_TEXT = r"\z"

    def __init__(self, alphabet: _Alphabet, is_glob: bool) -> None:
        self._alphabet = alphabet
        self._is_glob = is_glob
        # How many elements there are once repeats are unrolled, and how many copies of the current one.
        self._size = 0
        self._copies = 1

    def sequence(self, elements: Any, flags: int) -> str:
        """Write a parsed pattern, or a part of one. Raises _EngineRefusedError for what the engine cannot run."""
        self._count(len(elements) + 1)
        return "".join(self._element(kind.name, value, flags) for kind, value in elements)

    def _count(self, elements: int) -> None:
        self._size += elements * self._copies
        if self._size > _MAX_UNROLLED_ELEMENTS:
            raise _EngineRefusedError

    def _element(self, kind: str, value: Any, flags: int) -> str:
        match kind:
            case "LITERAL" if not flags & re.IGNORECASE:
                return self._character(value)
            case "LITERAL" | "NOT_LITERAL" | "ANY":
                return self._class((kind, value), flags)
            case "IN":
                return self._class((kind, *value), flags)
            case "BRANCH":
                branches = "|".join(self.sequence(branch, flags) for branch in value[1])
                return f"(?:{branches})"
            case "SUBPATTERN":
                number, added, removed, body = value
                if added & re.UNICODE:
                    removed |= re.ASCII
                written = self.sequence(body, (flags | added) & ~removed)
                return f"({written})" if number else f"(?:{written})"
            case "MAX_REPEAT":
                return self._repeat(value, flags)
            case "MIN_REPEAT":
                return f"{self._repeat(value, flags)}?"
            case "AT":
                return self._position(value.name, flags)
            case "ATOMIC_GROUP" if self._is_glob:  # fnmatch adds these only to save time.
                return self.sequence(value, flags)
            case "FAILURE":
                return self._ranges([])
            case "ASSERT_NOT" if not value[1]:  # `(?!)`, which never matches.
                return self._ranges([])
        return self._backtracking(kind, value, flags)

    def _backtracking(self, kind: str, value: Any, flags: int) -> str:
        """Write an element that only a backtracking engine has."""
        raise _EngineRefusedError

    def _repeat(self, value: Any, flags: int) -> str:
        least, most, body = value
        copies_outside = self._copies
        self._copies *= self._copies_made(least, most)
        written = self.sequence(body, flags)
        self._copies = copies_outside
        upper_bound = "" if most == _parser.MAXREPEAT else most
        return f"(?:{written}){{{least},{upper_bound}}}"

    def _copies_made(self, least: int, most: int) -> int:
        """How many copies of a repeat's body the engine makes as it compiles."""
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

    def _word_boundary(self, is_boundary: bool, flags: int) -> str:
        if self._alphabet != _ASCII:  # RE2's words are of ASCII letters only.
            raise _EngineRefusedError
        return r"\b" if is_boundary else r"\B"

    def _class(self, element: tuple, flags: int) -> str:
        ranges = [each for block in self._alphabet for each in _accepted_ranges(element, flags & _CLASS_FLAGS, block)]
        self._count(len(ranges))
        return self._ranges(ranges)

    def _ranges(self, ranges: list[tuple[int, int]]) -> str:
        """Write a class of these ranges of code points. With none, it matches nothing."""
        if not ranges:
            return f"[^{self._character(0)}-{self._character(sys.maxunicode)}]"
        members = "".join(f"{self._character(first)}-{self._character(last)}" for first, last in ranges)
        return f"[{members}]"

    def _character(self, code: int) -> str:
        return f"\\x{{{code:x}}}"


class _BacktrackingWriter(_Re2Writer):
    """Writes a parsed pattern for the `regex` package, whose classes differ from Python's too."""

    _END_OF_TEXT = r"\Z"

    def _backtracking(self, kind: str, value: Any, flags: int) -> str:
        match kind:
            case "ASSERT" | "ASSERT_NOT":
                direction, body = value
                behind = "<" if direction < 0 else ""
                sign = "=" if kind == "ASSERT" else "!"
                return f"(?{behind}{sign}{self.sequence(body, flags)})"
            case "ATOMIC_GROUP":
                return f"(?>{self.sequence(value, flags)})"
            case "POSSESSIVE_REPEAT":
                return f"{self._repeat(value, flags)}+"
            case "GROUPREF":
                return rf"(?i:\g<{value}>)" if flags & re.IGNORECASE else rf"(?:\g<{value}>)"
            case "GROUPREF_EXISTS":
                number, present, absent = value
                return f"(?({number}){self.sequence(present, flags)}|{self.sequence(absent or [], flags)})"
        raise _EngineRefusedError

    def _copies_made(self, least: int, most: int) -> int:
        # One for each required repeat, and one loop for all the optional ones.
        return least + 1 if most > least else max(1, least)

    def _position(self, name: str, flags: int) -> str:
        if name == "AT_END" and not flags & re.MULTILINE:
            return "$"
        return super()._position(name, flags)

    def _word_boundary(self, is_boundary: bool, flags: int) -> str:
        word = self._class(_WORD, flags & re.ASCII)
        # A conditional on the previous character: at a boundary, the next one is of the other kind.
        if is_boundary:
            return f"(?(?<={word})(?!{word})|(?={word}))"
        return f"(?(?<={word})(?={word})|(?!{word}))"

    def _character(self, code: int) -> str:
        return f"\\U{code:08x}"
