"""Blanks the macros that decorate declarations, as in `class API Cart` and `int __init start(void) LOCKED(m)`.

A grammar takes such a macro for the type or the name, and then loses the real ones. What a macro expands to is in
another file, so it is told by its spelling, and by standing where a declaration has no room for another word.
Functions' bodies are left alone.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..rewriting import Brackets, Rewrite
from .macro_calls import end_statements, first_argument, name_by_argument

_DELIMITER = re.compile(
    rb"[;{}]|\b(?:public|protected|private|(signals|Q_SIGNALS))\b(\s++(?:slots|Q_SLOTS))?\s*+:(?!:)"
)
# Much faster, for code that has none of these words.
_PLAIN_DELIMITER = re.compile(rb"[;{}]")
_ACCESS_WORDS = (b"public", b"protected", b"private", b"signals", b"Q_SIGNALS")
_OPENS_SCOPE = re.compile(rb"class|struct|union|enum|namespace|extern")
# In capitals, reserved for the compiler, or a library's name with a usual ending, as in `Net_API`.
_MACRO = re.compile(rb"\b(?:[A-Z][A-Z0-9_]++\b|_[A-Z_]\w*+|\w++(?:(?<=_API)|(?<=_DLL)|(?<=_EXPORT)|(?<=DllExport)))")
_TOKEN = re.compile(rb"(?:::)?(?:\w++::){0,20}(?:operator\b\s*+(?:\(\)|[^(]{1,80}+)|~?\w++)|\S")
_ARGUMENTS_START = re.compile(rb"\s*+\(")
_POINTER_DECLARATOR = re.compile(rb"\((?:\s*+(\w++(?:::)?))?\s*+[*&^][\w\s*\[\]]*+\)\s*+[(\[]")
_ANGLE = re.compile(rb"[<>]")
_TYPE_ARGUMENT = re.compile(rb"\(\s*+[A-Za-z_][\w\s*&:<>]*+\)")
_NESTED = re.compile(rb"\(\(")
_DECLARATION = re.compile(rb"\(\s*+\w++[\s*]++[\w\s*]{1,200}+\(")
_ENUMERATOR_MACRO = re.compile(rb"[{,]\s*+(?P<name>\w++\s++)?(?P<macro>[A-Z_]\w*+)\s*+\(|\(")
_FIRST_ARGUMENT = re.compile(rb"\s*+([A-Za-z_]\w*+)\s*+[,)]")
_ENTRY_END = re.compile(rb"\s*+[,=}]")
_LINE_END = re.compile(rb"[ \t\r]*+\n")
_LINKAGE = re.compile(rb'\bextern\s*+"\s*+$')
# Longer text between two delimiters is data, and no declaration's head. Its comments are spaces by now.
_MAX_HEAD_CODE_BYTES = 2_000
_MAX_HEAD_BYTES = 60_000

_TYPE_KEYS = frozenset(b"class struct union enum namespace".split())
_BUILTIN_TYPES = frozenset(b"void char short int long float double signed unsigned bool _Bool auto decltype".split())
_QUALIFIERS = frozenset(
    b"const volatile restrict static extern inline virtual explicit friend mutable register typedef typename template "
    b"constexpr consteval constinit thread_local noexcept throw override final alignas try _Atomic _Complex".split()
)


class _Word(NamedTuple):
    """A word of a declaration's head, with its template arguments and the parentheses that follow it."""

    text: bytes
    start: int
    # Where its parentheses begin. Without any, this is `end`.
    arguments_at: int
    end: int

    @property
    def is_macro(self) -> bool:
        return _MACRO.fullmatch(self.text) is not None and self.text not in _BUILTIN_TYPES

    @property
    def has_arguments(self) -> bool:
        return self.arguments_at < self.end


class Spans(NamedTuple):
    """The starts and ends of what `blank_macros` has met."""

    # The code within the braces of each function and initializer.
    blocks: list[tuple[int, int]]
    # The macros whose calls the grammar will not see.
    calls: list[tuple[int, int]]


def blank_macros(rewrite: Rewrite, *, is_c: bool) -> Spans:
    """Rewrite each declaration at the top level, in a namespace or in a type. Directives must be gone from the code.

    The grammar of C++ reads a call at the top level by itself, and there a head with no type may be a constructor's.
    """
    code = bytes(rewrite.code)
    braces = Brackets(code, only_braces=True)
    brackets = Brackets(code)
    delimiters = _DELIMITER if any(word in code for word in _ACCESS_WORDS) else _PLAIN_DELIMITER
    spans = Spans(blocks=[], calls=[])
    # For each brace that is open, whether it is a type's.
    are_types: list[bool] = []
    follows_type = False
    start = 0
    while delimiter := delimiters.search(code, start):
        end = delimiter.start()
        head = code[start:end].lstrip()
        in_type = bool(are_types) and are_types[-1]
        if is_c and not in_type:
            head = code[end_statements(rewrite, code, end - len(head), end, spans.calls) : end]
        is_block = delimiter[0] == b"{"
        key = b""
        if (_MACRO.search(head) or (is_block and _OPENS_SCOPE.search(head))) and _may_be_head(head):
            key = _Head(rewrite, head, end - len(head), in_type, is_c).rewrite(delimiter[0], follows_type)
        if delimiter.lastindex:  # Qt's own sections.
            rewrite.blank(*delimiter.span(0 if delimiter[1] else 2))
        start = delimiter.end()
        follows_type = delimiter[0] == b"}" and bool(are_types) and are_types.pop()
        if is_block and key not in (b"", b"enum"):
            are_types.append(key != b"namespace")
        elif is_block:
            start = (braces.closer(end) or end) + 1
            if follows_type := key == b"enum":
                _rewrite_enumerators(rewrite, code, brackets, end, start)
            elif start > end + 1 and _opens_code(head):
                spans.blocks.append((end + 1, start - 1))
    head = code[start:].lstrip()
    if is_c:
        head = code[end_statements(rewrite, code, len(code) - len(head), len(code), spans.calls) :]
    if _may_be_head(head):
        _Head(rewrite, head, len(code) - len(head), in_type=False, is_c=is_c).rewrite(b"}", follows_type=False)
    return spans


def _opens_code(head: bytes) -> bool:
    """Whether the brace after this head surely opens a function's body or an initializer."""
    return head.rstrip().endswith((b")", b"="))


def _may_be_head(code: bytes) -> bool:
    return len(code) <= _MAX_HEAD_BYTES and len(code.translate(None, b" \t\r\n")) <= _MAX_HEAD_CODE_BYTES


def _rewrite_enumerators(rewrite: Rewrite, code: bytes, brackets: Brackets, position: int, end: int) -> None:
    """Keep only the name of `OPTION(NAME, 1)` and of `NAME DEPRECATED("no") = 1`."""
    while entry := _ENUMERATOR_MACRO.search(code, position, end):
        position = (brackets.closer(entry.end() - 1) or end - 1) + 1
        if not entry["macro"]:  # Brackets in a value.
            continue
        argument = _FIRST_ARGUMENT.match(code, entry.end())
        is_whole_entry = not entry["name"] and _ENTRY_END.match(code, position)
        if is_whole_entry and argument:
            rewrite.blank(entry.start("macro"), argument.start(1))
            rewrite.blank(argument.end(1), position)
        else:
            rewrite.blank(entry.start("macro"), position)


class _Head:
    """The text of one declaration, up to its body or its semicolon."""

    def __init__(self, rewrite: Rewrite, code: bytes, offset: int, in_type: bool, is_c: bool) -> None:
        self._rewrite = rewrite
        self._code = code
        self._offset = offset
        self._in_type = in_type
        self._is_c = is_c
        self._brackets = Brackets(code)
        # The token that ended its words early, if any.
        self._stop = b""

    def rewrite(self, delimiter: bytes, follows_type: bool) -> bytes:
        """Blank its macros. If it opens a type or a namespace, return the keyword."""
        words = list(self._words())
        if delimiter not in (b";", b"{"):  # Nothing is declared, so these are the likes of `Q_OBJECT`.
            self._blank([word for word in words if word.is_macro])
            return b""
        if delimiter == b"{" and _LINKAGE.search(self._code[-100:]):
            self._blank([word for word in words if word.is_macro])
            return b"namespace"
        key = next((word for word in words if word.text in _TYPE_KEYS), None)
        if key and self._stop != b"=" and self._rewrite_type(words, key, delimiter):
            return key.text
        words = [word for word in words if word.text not in _TYPE_KEYS]
        if delimiter == b"{" and self._is_headed_by_macro(words):
            self._rewrite_macro_head(words)
        elif _MACRO.search(self._code):
            self._rewrite_member(words, delimiter, follows_type)
        return b""

    def _words(self) -> Iterator[_Word]:
        """The words up to the first value, base or second declarator. Qualifiers are left out."""
        code = self._code
        position = 0
        while token := _TOKEN.search(code, position):
            text, position = token[0], token.end()
            if text in (b"=", b":", b",", b"-"):
                self._stop = text
                return
            if text in (b"(", b"["):
                position = self._after_brackets(token.start())
                if pointer := _POINTER_DECLARATOR.match(code, token.start()):
                    if pointer[1]:  # A calling convention, or the class of a pointer to a member.
                        self._rewrite.blank(self._offset + pointer.start(1), self._offset + pointer.end(1))
                    position = self._after_brackets(pointer.end() - 1)
                if text == b"(":
                    yield _Word(b"(", token.start(), token.start(), position)
            elif text.isalnum() or len(text) > 1:
                arguments_at = position = self._after_template_arguments(position)
                if code.startswith(b"::", position):  # The rest of the name comes next.
                    continue
                opener = _ARGUMENTS_START.match(code, position)
                if opener and text not in _BUILTIN_TYPES and not _POINTER_DECLARATOR.match(code, opener.end() - 1):
                    arguments_at = opener.end() - 1
                    position = self._after_brackets(arguments_at)
                if text not in _QUALIFIERS:
                    yield _Word(text, token.start(), arguments_at, position)

    def _after_brackets(self, opener: int) -> int:
        return (self._brackets.closer(opener) or len(self._code) - 1) + 1

    def _after_template_arguments(self, position: int) -> int:
        if not self._code[position : position + 2].lstrip().startswith(b"<"):
            return position
        depth = 0
        for angle in _ANGLE.finditer(self._code, position):
            depth += 1 if angle[0] == b"<" else -1
            if depth == 0:
                return angle.end()
        return len(self._code)

    def _rewrite_type(self, words: list[_Word], key: _Word, delimiter: bytes) -> bool:
        """Keep only the keyword and the name. Returns False if it declares a function or variable instead."""
        after = [word for word in words if word.start > key.start and word.text not in _TYPE_KEYS]
        plain = [word for word in after if not word.is_macro]
        if any(word.has_arguments for word in plain) or (delimiter == b";" and key.text != b"class"):
            return False
        if key.text != b"namespace" and len(after) > 1 and after[-1].has_arguments:
            return False
        if b"*" in self._code[key.end : after[-1].start if after else 0]:
            return False
        names = plain or [word for word in after if not word.has_arguments]
        self._blank([word for word in words if word.start < key.start and word.is_macro])
        self._blank([word for word in after if word not in names[-1:]])
        return True

    def _is_headed_by_macro(self, words: list[_Word]) -> bool:
        """Whether a macro defines a function that its argument names, as in `HANDLER(reset, int, level) { … }`."""
        if not (self._is_c and words) or self._in_type or self._stop:
            return False
        *before, last = words
        if not (last.has_arguments and last.text.isupper() and last.is_macro):
            return False
        first = first_argument(self._code[last.arguments_at : last.end])
        if not before:
            return bool(first)
        # After a type it may be a function in capitals whose parameters are a macro, or else hold only the parameters.
        plain = {b"int" if word.text in _BUILTIN_TYPES else word.text for word in before if not word.is_macro}
        return bool(first) and not _MACRO.fullmatch(first) and len(plain) <= 1 and not before[-1].has_arguments

    def _rewrite_macro_head(self, words: list[_Word]) -> None:
        """Keep one type, which is the macro if there is no other, and the name."""
        macro = words[-1]
        name_by_argument(self._rewrite, self._code[macro.arguments_at : macro.end], self._offset + macro.arguments_at)
        self._blank([word for word in words[:-1] if word.is_macro])
        if not all(word.is_macro for word in words):
            self._rewrite.blank(self._offset + macro.start, self._offset + macro.arguments_at)

    def _rewrite_member(self, words: list[_Word], delimiter: bytes, follows_type: bool) -> None:
        """Keep only the type and the name of a function or variable."""
        if not words or words[0].text == b"using":
            return
        # In `UNUSED(static int f(void))`, the macro holds the whole declaration.
        if len(words) == 1 and words[0].is_macro and not self._in_type and self._unwrap(words[0], _DECLARATION):
            return
        name = _name_among(words, delimiter, follows_type)
        before = [word for word in words if word.start < name.start]
        macros = [word for word in before if word.is_macro]
        if macros == before and macros and not (follows_type or self._has_no_type(name)):
            # One of them is the type. It is rarely one with an underscore, or one that is a statement by itself.
            kept = min(reversed(macros), key=lambda word: (word.has_arguments, b"_" in word.text, word is macros[-1]))
            if not kept.has_arguments or self._unwrap(kept, _TYPE_ARGUMENT):
                macros.remove(kept)
        after = [word for word in words if word.start > name.start and word.is_macro]
        # In `int f OF((int a))`, the macro holds the parameters.
        if after and not name.has_arguments and not after[0].text.startswith(b"__") and self._unwrap(after[0], _NESTED):
            after.pop(0)
        self._blank(macros + after)

    def _has_no_type(self, name: _Word) -> bool:
        """Whether the name is a constructor's or a destructor's."""
        *scopes, last = name.text.split(b"::")
        has_initializers = name.has_arguments and self._stop == b":"
        return last.startswith(b"~") or last in scopes or has_initializers or b"explicit" in self._code[: name.start]

    def _unwrap(self, macro: _Word, arguments: re.Pattern[bytes]) -> bool:
        """Leave only what is in a macro's parentheses, if they begin as `arguments` says."""
        if not arguments.match(self._code, macro.arguments_at, macro.end):
            return False
        self._rewrite.blank(self._offset + macro.start, self._offset + macro.arguments_at + 1)
        self._rewrite.blank(self._offset + macro.end - 1, self._offset + macro.end)
        return True

    def _blank(self, words: list[_Word]) -> None:
        for word in words:
            # Outside a type, the grammar reads a macro's call that ends its line as a statement.
            is_statement = word.has_arguments and not self._in_type and _LINE_END.match(self._code, word.end)
            if not (is_statement and self._begins_head(word)):
                self._rewrite.blank(self._offset + word.start, self._offset + word.end)

    def _begins_head(self, word: _Word) -> bool:
        before = self._rewrite.code[self._offset : self._offset + word.start].strip()
        return not before and not word.text.startswith(b"_")


def _name_among(words: list[_Word], delimiter: bytes, follows_type: bool) -> _Word:
    """The word that a function or variable is most likely named by."""
    plain = [word for word in words if not word.is_macro and word.text not in _BUILTIN_TYPES]
    if functions := [word for word in plain if word.has_arguments]:
        return functions[0]
    if plain and delimiter == b";":
        last = plain[-1]
        has_type = follows_type or any(not word.is_macro for word in words[: words.index(last)])
        looks_like_type = last.text[:1].isupper() or last.text.endswith(b"_t") or b"::" in last.text
        if has_type or last is words[-1] or (last is not words[0] and not looks_like_type):
            return last
    return words[-1]
