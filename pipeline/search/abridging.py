"""A hit in few characters: its signature and the lines that matched, each with its number."""

import re

from ..parsing import terms_of
from .hits import Answer, Hit

_MOST_LINES = 6
_LINE_CHARS = 140
_SIGNATURE_DEPTH = 60
_NOT_A_SIGNATURE = ("#", "//", "/*", "*", "@", "--")


def abridge(hit: Hit, answer: Answer, chars: int) -> str:
    lines = dict(enumerate(hit.content.split("\n"), hit.first))
    strengths = {number: _strength(line, answer) for number, line in lines.items()}
    matching = sorted(filter(strengths.get, lines), key=lambda number: -strengths[number])
    signature, lines[signature] = _signature(hit, answer)
    kept: dict[int, str] = {}
    for number in list(dict.fromkeys([signature, *matching]))[:_MOST_LINES]:
        line = lines[number].strip()
        line = f"{number}: {line[:_LINE_CHARS]}{'…' * (len(line) > _LINE_CHARS)}"
        chars -= len(line) + 1
        if chars < 0:
            break
        kept[number] = line
    return "\n".join(kept[number] for number in sorted(kept))


def _strength(line: str, answer: Answer) -> float:
    strength = sum(answer.rarities.get(term, 0) for term in set(terms_of(line).split()))
    return 2 * strength + 1 if answer.query.text in line else strength


def _signature(hit: Hit, answer: Answer) -> tuple[int, str]:
    """The line that names the symbol, which follows its comments and decorators. Failing that, the first with text."""
    first = hit.symbol_first
    lines = answer.published.lines(hit.file.id, first, min(hit.symbol_last, first + _SIGNATURE_DEPTH))
    name = re.compile(rf"(?<!\w){re.escape(hit.symbol.rpartition('.')[2])}(?!\w)")
    written = [(number, line) for number, line in enumerate(lines, first) if line.strip()]
    for number, line in written if hit.symbol else ():
        if name.search(line) and not line.lstrip().startswith(_NOT_A_SIGNATURE):
            return number, line
    return written[0] if written else (first, "")
