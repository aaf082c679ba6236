"""Matching a message, with its values filled in, to the string literals in code that make it.

A template is a run of literals that follow one another, as when a string is split over lines or built with `+`. Its
fixed text must be in the message, in order. What lies between is taken for values.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LITERAL_OR_COMMENT = re.compile(
    r'"""(?P<triple>(?:[^"\\]|\\.|"(?!""))*+)(?:"""|\Z)'
    r"|'''(?P<triple_single>(?:[^'\\]|\\.|'(?!''))*+)(?:'''|\Z)"
    r"|`(?P<backtick>(?:[^`\\$]|\\.|\$\{(?:[^{}]|\{[^{}]{0,100}\}){0,200}\}|\$)*+)(?:`|\Z)"
    r'|"(?P<double>(?:[^"\\\n{]|\\.|\{[\w.]{0,50}[\[(][^{}\n]{0,100}\}|\{)*+)"?'
    r"|'(?P<single>(?:[^'\\\n]|\\.)*+)'?"
    r"""|<<[<~-]['"]?(?P<tag>[A-Z_]{1,30})\b[^\n]{0,200}\n(?P<heredoc>.{0,1000}?)\n[ \t]{0,80}(?P=tag)\b"""
    r"|(?<![\w)])%[Qq]\((?P<percent>[^()]{0,500})\)"
    # A hash sign with no space after it may begin a macro or an attribute.
    r"|(?<!\S)(?:#(?!\S)|//)[^\n]*+|/\*(?:[^*]|\*(?!/))*+",
    re.DOTALL,
)
# printf's `%s`, braces with or without `$` or `#` before them, `$name`, Ruby's `#@name`, and Swift's `\(name)`.
# C ends a literal with `%` where a macro such as PRIu64 follows.
_PLACEHOLDER = re.compile(
    r"%(?:\([\w.]{1,80}\)|<\w{1,80}>|\d{1,2}\$|\[\d{1,2}\])?[-+#0,]{0,3}[\d.*]{0,7}(?:ll?|hh?|[zj])?(?:[A-Za-z@]|\Z)"
    r"|[$#%]?\{(?:[^{}]|\{[^{}]{0,200}\}){0,300}\}"
    r"|(?:\$|#@)[A-Za-z_]\w*+(?:->\w++|\[\w{1,80}\])?|\\\((?:[^()]|\([^()]{0,100}\)){0,200}\)"
)
_ESCAPED_COLOUR = re.compile(r"\\(?:033|x1[bB]|u001[bB]|e)\[[\d;]{0,20}m")
_ESCAPE = re.compile(r"\\(\n\s*+|u[\da-fA-F]{4}|.)|\{\{|\}\}|%%")
# Languages differ in how they escape these, so a backslash and the doubling of a quote do not count.
_IGNORED = re.compile(r"""\\|(?<=')'|(?<=")["]""")
# Stand-ins that keep a doubled brace or percent sign from being read as a placeholder.
_DOUBLED = {"{{": "\x01", "}}": "\x02", "%%": "\x03"}
_UNDOUBLED = str.maketrans("\x01\x02\x03", "{}%")
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_]{2,}")
# Between two literals of one template there is at most this much code.
_LONGEST_GAP = 200
# What a program or a logger puts before a message, or after it.
_PREFIX_ENDINGS = (":", "]", "-", "|", "(", '"', "'", "=")
_SUFFIX_STARTS = (":", "(", "[", '"', "'", ".", ",", "at ", "in ")
# Times, levels, tags and the names of exceptions.
_PREFIX = re.compile(
    r"(?:\d[\d/:.,TZ+-]{7,35} |\[[^\[\]]{1,60}\]:? |(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|CRITICAL):? (?:- )?"
    r"|[\w.$]{0,200}(?:Error|Exception|Warning|error|panic): ){0,6}"
)
# A question is plain words and identifiers. A message mostly has a quote, a colon, a number or a path.
_UNLIKE_A_QUESTION = re.compile(r"""['"`:=/\[]|\b\d""")
_QUESTION = re.compile(r"(?:how|what|when|where|which|who|why) ", re.IGNORECASE)
_ONE_NAME = re.compile(r"[\w./-]+", re.ASCII)
_LEAST_FIXED_BYTES = 8
_LEAST_WORDS = 3
# A template with this much fixed text is distinctive, however long the values are and whatever surrounds it.
_DISTINCTIVE_CHARS = 30


class TemplateMatch(NamedTuple):
    """A template that could have made a message."""

    # How many of the message's characters are the template's own, and what share of it that is.
    fixed_chars: int
    share: float
    # Of the code that was searched, from 0.
    line: int
    # Nothing of the template is missing from the message, and nothing of the message is left unexplained.
    is_whole: bool
    # Its own text is more than one name, such as a setting's.
    is_phrase: bool


class _Literal(NamedTuple):
    start: int
    end: int
    # The fixed texts between its placeholders. One is empty where a placeholder begins or ends the literal.
    pieces: list[str]


def without_prefix(message: str) -> str:
    """A message without what a logger or a runtime has put before it."""
    message = _plain(message)
    return message[prefix.end() :] if (prefix := _PREFIX.match(message)) else message


def _plain(text: str) -> str:
    return " ".join(_IGNORED.sub("", text).split())


def best_template(code: str, message: str, lines: range) -> TemplateMatch | None:
    """The template that explains the most of the message, of those that begin on these lines of the code."""
    message = _plain(message)
    literals = list(_literals(code))
    matches = []
    for first, literal in enumerate(literals):
        if any(literal.pieces) and (match := _match_from(code, literals, first, message)):
            matches.append(match)
    matches = [match for match in matches if match.line in lines]
    return max(matches, key=lambda match: (match.fixed_chars, match.is_whole), default=None)


def _literals(code: str) -> Iterator[_Literal]:
    for found in _LITERAL_OR_COMMENT.finditer(code):
        if found.lastgroup:
            text = found[found.lastgroup]
            pieces = _PLACEHOLDER.split(_ESCAPE.sub(_unescaped, _ESCAPED_COLOUR.sub("", text)))
            yield _Literal(*found.span(), [_plain(piece.translate(_UNDOUBLED)) for piece in pieces])


def _unescaped(escape: re.Match[str]) -> str:
    letter = escape[1]
    if letter is None:
        return _DOUBLED[escape[0]]
    if letter == "(":
        return escape[0]
    if len(letter) > 1 and letter[0] == "u":
        return chr(int(letter[1:], 16))
    return " " if letter in "nrt" else letter.strip()


def _match_from(code: str, literals: list[_Literal], first: int, message: str) -> TemplateMatch | None:
    """Match the template that begins with this literal, as far as it goes."""
    span = _find_in_order(literals[first].pieces, message, 0)
    if span is None:
        return None
    start, end = span
    matched = [literals[first]]
    is_cut_short = False
    for literal in literals[first + 1 :]:
        gap = code[matched[-1].end : literal.start]
        if len(gap) > _LONGEST_GAP:
            break
        if span := _find_in_order(literal.pieces, message, end):
            end = span[1]
            matched.append(literal)
        elif _only_joins(gap):
            is_cut_short = True
            break
        # Any other literal may belong to a value, as in `", ".join(names)`.

    pieces = [piece for literal in matched for piece in literal.pieces]
    fixed_chars = sum(map(len, pieces))
    text = without_prefix(message)
    text_start = len(message) - len(text)
    if len("".join(pieces).encode(errors="replace")) < _LEAST_FIXED_BYTES or end <= text_start:
        return None
    share = min(1, fixed_chars / len(text))
    words = len(_WORD.findall(" ".join(pieces)))
    is_distinctive = fixed_chars >= _DISTINCTIVE_CHARS and words > 1
    if start and _QUESTION.match(message) and not is_distinctive:
        return None
    if words < _LEAST_WORDS and share < 1:
        # So few words fit many texts. They must begin this one, and it must look like a message.
        begins_it = start <= text_start or not pieces[0]
        if not (words and begins_it and (text_start or _UNLIKE_A_QUESTION.search(message))):
            return None

    code_before = code[max(0, matched[0].start - _LONGEST_GAP) : matched[0].start].rstrip().rstrip("fFrRbu$@").rstrip()
    code_after = code[matched[-1].end : matched[-1].end + _LONGEST_GAP].lstrip()
    before, after = message[text_start:start].strip(), message[end:].strip()
    explains_start = (
        not before or not pieces[0] or before.endswith(_PREFIX_ENDINGS) or code_before.endswith(("+", ".", "<<"))
    )
    # A short last piece, such as a full stop, may first have been found within a value.
    ends_alike = len(pieces) > 1 and message.endswith(pieces[-1])
    explains_end = (
        not after or ends_alike or after.startswith(_SUFFIX_STARTS) or code_after.startswith(("+", ". ", "<<"))
    )
    is_whole = explains_start and explains_end and not is_cut_short
    if not (is_whole or is_distinctive):
        return None
    is_phrase = not _ONE_NAME.fullmatch(" ".join(filter(None, pieces)))
    return TemplateMatch(fixed_chars, share, code.count("\n", 0, matched[0].start), is_whole, is_phrase)


def _find_in_order(pieces: list[str], message: str, position: int) -> tuple[int, int] | None:
    """Where the pieces begin and end in the message, from a position on. None if any is missing."""
    start = None
    for piece in filter(None, pieces):
        found = message.find(piece, position)
        if found < 0:
            return None
        start = found if start is None else start
        position = found + len(piece)
    return (position if start is None else start), position


def _only_joins(gap: str) -> bool:
    """Whether the code between two literals does no more than make them one."""
    return not gap.strip(" \t\n\\+.fFrRbu$@")
