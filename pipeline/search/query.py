"""What a query's text asks for. It is never read as a query language."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, pairwise

from ..parsing import terms_of
from ..text import without_colours
from .tracebacks import WrittenFrame, read_trace
from .weights import QueryKind

# Of a text longer than any report, such as a whole log, the two ends are read.
_END_CHARS = 50_000
_LONGEST_LITERAL = 200
_LONGEST_PASTED_CODE = 4_000
# A query is a report if it has more words than this; with several lines, than that.
_MOST_WORDS_OF_A_QUESTION = 30
_MOST_WORDS_ON_SEVERAL_LINES = 12
# With no more words than this beside its frames, a text is only a trace, and no report that quotes one.
_MOST_WORDS_BESIDE_A_TRACE = 12
_LONGEST_MESSAGE = 1_000
_MOST_MESSAGES = 3
_LONGEST_TITLE = 200
_MOST_PREFACE_LINES = 3
# A term counts half as much once this many others have come before it.
_HALVING_POSITION = 60
_SHORTEST_QUOTED_LINE = 20

_NAME = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*")
_SEPARATOR = re.compile(r"\.|::|#|->")
_CODE_LIKE = re.compile(r"_|.[A-Z][a-z]|[a-z][A-Z]")
_DOTTED = re.compile(r"(?<![\w-])[\w-]++(?:(?:[./\\]|::)[\w-]++)+")
_ERROR_LINE = re.compile(
    r"(?:(?:Error|Exception|Warning)|\b(?i:error|warning|fatal|panic))(?:\[\w{1,20}\])?: +(?P<message>\S.{6,})"
)
_HIDDEN = re.compile(r"<!--(?:[^-]|-(?!->))*+(?:-->)?")
_FENCED = re.compile(r"```(?:[^`]|`(?!``))*+(?:```)?")
_NOT_PROSE = re.compile(r"\s\s|\t|\s?(?:>>>|\.\.\.|\$ |In ?\[|Out ?\[)")
# What a tracker adds, the headings of an issue's form, and the lines that give versions.
_FORM_LINE = re.compile(
    r"\(last modified by .{1,60}\)$|#{2,} .{0,50}$|\*\*[^*]{1,50}\*\*\W{0,3}$"
    r"|.{0,40}?[\s:=-]v?\d{1,4}\.\d{1,4}(?:\.\d|\W{0,3}$).{0,30}$"
)
_PROMPT = re.compile(r"[-+>.\s]*")

# The words that make a sentence a question. They are rare in code, so BM25 would give them much weight.
_STOP_WORDS = frozenset(
    terms_of(
        "a an and are as at be by can do does for from how i in into is it its of on or that the their this to "
        "via we what when where which who why with"
    ).split()
)
# The same goes for the words in which any bug is reported.
_REPORT_WORDS = _STOP_WORDS | frozenset(
    terms_of(
        "about above actual also am any because been behavior behaviour below bug but could currently describe "
        "description did doesn don expected following had happen has have he hello here hi however if instead isn "
        "issue just like m maybe me might my no not now please problem really reproduce s seems she should so some "
        "something still such t than thanks them then there these they think those tried us ve very was were while "
        "will works would wrong you your"
    ).split()
)
_PREFACE_WORDS = frozenset(
    terms_of(
        "came cause code codebase customer debug figure filed find fix github got help hey investigate look need one "
        "our out project repo report repository resolve see sent solve someone summary take ticket title tracker user"
    ).split()
)
_TEST_STEMS = frozenset({"test", "fixtur", "spec"})
_EXAMPLE_STEMS = frozenset({"exampl", "sampl", "demo", "benchmark"})
_DOCS_STEMS = frozenset({"doc", "document", "readm", "guid", "tutori", "changelog"})


@dataclass(frozen=True)
class Report:
    """The parts of a long query. A term or a name has a weight, which grows with how often it occurs."""

    title_terms: dict[str, float]
    # Of its sentences, without its code and output.
    prose_terms: dict[str, float]
    # Identifiers as they are spelt, and each pair of them that is written `owner.member`.
    names: dict[str, float]
    title_names: dict[str, float]
    prose_names: dict[str, float]
    # The parts of each path or dotted name.
    paths: list[list[str]]
    # Lines that may be quoted from the code.
    lines: list[str]


@dataclass(frozen=True)
class SearchQuery:
    """A query, in the forms that retrieval and the signals use."""

    text: str
    kind: QueryKind
    # Split and stemmed as the index's are, each with its weight.
    terms: dict[str, float]
    # What the model is given.
    gist: str
    # Lower-case words, unstemmed, and each pair of neighbours joined: what a file's name may be made of.
    spellings: frozenset[str]
    # Names whose definition is wanted, spelt as in the query.
    names: list[str]
    # Text that counts for more where it occurs exactly as typed.
    literal: str | None
    frames: list[WrittenFrame]
    # What may be error messages with their values filled in.
    messages: list[str]
    # It holds little but a trace or a message, so the places that those point at are the answer.
    is_bare: bool
    asks_for_tests: bool = False
    asks_for_examples: bool = False
    asks_for_docs: bool = False
    report: Report | None = None
    # Of a report: what follows each `SomeError:` or `error:`.
    errors: list[str] = field(default_factory=list)


def parse_query(text: str, as_report: bool = False) -> SearchQuery:
    """With `as_report`, even a short text is read as a report."""
    # A terminal adds colours to what is copied from it, and a web page no-break spaces.
    text = without_colours(text).replace("\r\n", "\n").replace("\N{NO-BREAK SPACE}", " ").strip()
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    frames, other_lines = read_trace(text)
    word_count = len(text.split())
    most_words = _MOST_WORDS_ON_SEVERAL_LINES if "\n" in text else _MOST_WORDS_OF_A_QUESTION
    if as_report or word_count > most_words:
        return _parse_report(text, frames, other_lines)

    terms = terms_of(text).split()
    if word_count > 2:
        terms = [term for term in terms if term not in _STOP_WORDS] or terms
    message = ("\n".join(other_lines) if frames else text)[:_LONGEST_MESSAGE]
    is_one_word = text.isalnum() and text.isascii()
    is_literal = not is_one_word and len(text) <= _LONGEST_LITERAL
    return SearchQuery(
        text=text,
        kind=QueryKind.NAME if _NAME.fullmatch(text.removesuffix("()")) else QueryKind.PROSE,
        terms=dict.fromkeys(terms, 1),
        gist=text,
        spellings=_spellings(text),
        names=_names(text),
        literal=text if is_literal else None,
        frames=frames,
        messages=[message] if len(message.split()) > 1 or not message.isascii() else [],
        is_bare=True,
        asks_for_tests=not _TEST_STEMS.isdisjoint(terms),
        asks_for_examples=not _EXAMPLE_STEMS.isdisjoint(terms),
        asks_for_docs=not _DOCS_STEMS.isdisjoint(terms),
    )


def _spellings(text: str) -> frozenset[str]:
    words = [word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP_WORDS]
    return frozenset([*words, *map("".join, pairwise(words))])


def _names(text: str) -> list[str]:
    """The identifiers in a query. In a sentence, only those that are qualified or look like code."""
    found = _NAME.findall(text)
    names = []
    for name in found:
        parts = _SEPARATOR.split(name)
        if len(parts) > 1:
            names.append(".".join(parts[-2:]))
        if len(found) == 1 or _CODE_LIKE.search(parts[-1]):
            names.append(parts[-1])
    return list(dict.fromkeys(names))


# Long queries.


def _parse_report(text: str, frames: list[WrittenFrame], other_lines: list[str]) -> SearchQuery:
    first, *rest = _HIDDEN.sub("", "\n".join(other_lines)).strip().split("\n")
    title = _title([first, *rest])
    lines = [first, *(line for line in rest if not _FORM_LINE.match(line.strip()))]
    body = "\n".join(lines)
    prose = "\n".join(line for line in _FENCED.sub("", body).split("\n") if not _NOT_PROSE.match(line))
    # A trace's own lines are mostly other people's paths, so only its functions and its code count as words.
    traced = "\n".join(f"{frame.function} {frame.code}" for frame in frames)

    errors = [found["message"][:_LONGEST_MESSAGE] for line in other_lines if (found := _ERROR_LINE.search(line))]
    messages = list(dict.fromkeys(errors))[:_MOST_MESSAGES]
    remarks = (line for line in lines if not _ERROR_LINE.search(line) and not read_trace(line).frames)
    remarked_words = islice((word for line in remarks for word in line.split()), _MOST_WORDS_BESIDE_A_TRACE + 1)
    is_bare = bool(frames or errors) and len(list(remarked_words)) <= _MOST_WORDS_BESIDE_A_TRACE
    # The whole of it may be one long message.
    if (is_bare or not frames) and len(whole := "\n".join(other_lines)) <= _LONGEST_MESSAGE:
        messages.insert(0, whole)

    quoted = (line[prompt.end() :].rstrip() for line in lines if (prompt := _PROMPT.match(line)))
    report = Report(
        title_terms=_weighted(_report_terms(title)),
        prose_terms=_weighted(_report_terms(prose)),
        names=_weighted(_report_names(body)),
        title_names=_weighted(_report_names(title, any_word=True)),
        prose_names=_weighted(_report_names(prose)),
        paths=[re.split(r"[./\\]|::", path) for path in dict.fromkeys(_DOTTED.findall(body))],
        lines=list(dict.fromkeys(line for line in quoted if len(line) >= _SHORTEST_QUOTED_LINE)),
    )
    return SearchQuery(
        text=text,
        kind=QueryKind.REPORT,
        terms=_weighted_by_position(_report_terms(f"{body}\n{traced}") or terms_of(text).split()),
        gist=" ".join((prose or body or text).split())[:_LONGEST_MESSAGE],
        spellings=_spellings(title),
        names=list(report.names),
        literal=text if len(text) <= _LONGEST_PASTED_CODE else None,
        frames=frames,
        messages=messages,
        is_bare=is_bare,
        report=report,
        errors=errors,
    )


def _title(lines: list[str]) -> str:
    """A report's first line, after any words that only hand it over, such as "Please fix this issue:"."""
    opening = islice((line for line in lines if line.strip()), _MOST_PREFACE_LINES + 1)
    line = next((line for line in opening if not _is_preface(line[:_LONGEST_TITLE])), lines[0])
    preface, colon, rest = line.partition(": ")
    if colon and _is_preface(preface[:_LONGEST_TITLE]):
        line = rest
    return line if len(line) <= _LONGEST_TITLE else line[:_LONGEST_TITLE].partition(". ")[0]


def _is_preface(text: str) -> bool:
    return _PREFACE_WORDS.issuperset(_report_terms(text))


def _report_terms(text: str) -> list[str]:
    return [term for term in terms_of(text).split() if term not in _REPORT_WORDS and not term.isdecimal()]


def _report_names(text: str, any_word: bool = False) -> list[str]:
    """Each mention of a word that looks like code, or that is called, qualified or quoted as code is."""
    names = []
    for found in _NAME.finditer(text):
        parts = _SEPARATOR.split(found[0])
        is_marked = text.startswith(("(", "`"), found.end()) or text.endswith((".", "`"), 0, found.start())
        for part in parts:
            is_code = len(parts) > 1 or is_marked or _CODE_LIKE.search(part)
            is_likely = (any_word or part[0].isupper()) and terms_of(part) not in _REPORT_WORDS
            if len(part) > 1 and (is_code or is_likely):
                names.append(part)
        names += map(".".join, pairwise(parts))
    return names


def _weighted(mentions: list[str]) -> dict[str, float]:
    return {each: 1 + math.log(count) for each, count in Counter(mentions).items()}


def _weighted_by_position(terms: list[str]) -> dict[str, float]:
    """A report says first what it is about, and ends with its environment and its guesses."""
    first_at = {term: position for position, term in reversed(list(enumerate(terms)))}
    return {
        term: weight / math.sqrt(1 + 3 * first_at[term] / _HALVING_POSITION)
        for term, weight in _weighted(terms).items()
    }
