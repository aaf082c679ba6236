"""The few places that are likely to be behind the fault that a prompt tells of, for an agent that has not asked.

Silence is the usual answer. No vector is used: the answer must be quick, and as sure before there are any as after.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ..index import TermStatistics, TextCache, View
from ..languages import Role
from ..parsing import terms_of
from .frames import Frame, FrameMatch
from .leads import Leads, Template, find_leads, likely_chunks, may_make_messages
from .query import SearchQuery, parse_query
from .ranking import LOW_CONFIDENCE, Ranked, likelihood, rank
from .reports import retrieve_for_report
from .retrieval import SemanticSearch
from .scope import ALL_FILES
from .signals import Candidate, compute_signals
from .snippets import signature
from .weights import SUSPECT_CALIBRATION, WEIGHTS, QueryKind

_MOST_SUSPECTS = 3
# A file with less of the chance is not worth its tokens.
_LEAST_CHANCE = 0.02
# A template with this much fixed text marks a message, even where no word says that something failed.
_TELLING_CHARS = 20
# A shorter one must be this much of a message.
_TELLING_SHARE = 0.5
_MOST_WORDS_OF_A_REMARK = 25
_MOST_WORDS_OF_A_SHORT_PROMPT = 60
_REPORT_WEIGHTS = WEIGHTS[QueryKind.REPORT, False]

_FAULT_WORDS = re.compile(
    r"(?:Error|Exception|Warning)\b|(?i:\b(?:"
    r"bugs?|buggy|errors?|exceptions?|traceback|panic(?:s|ked)?|fatal|segfaults?|crash(?:es|ed|ing)?|regression"
    r"|fail(?:s|ed|ing|ures?)?|br(?:eaks|oke|oken)|hangs|freezes|deadlocks?|leaks|throws|raises|ignore[sd]"
    r"|wrong(?:ly)?|incorrect(?:ly)?|invalid|inconsistent(?:ly)?|unexpected(?:ly)?|expected|reproduce|no longer"
    r"|(?:this|following|an?) (?:issue|problem)"
    r"|cannot|unable to|(?:does|do|did|is|are|was|ca|wo)(?:n['’]?t| not)|not working|instead of|should(?: be| not|n't)"
    r")\b)"
)
_ERRORS_AS_A_TOPIC = re.compile(
    r"\b(?:error|exception|failure)[ -](?:handl|class|type|hierarch|logg|reporting)", re.IGNORECASE
)
_REQUEST = re.compile(
    r"(?:(?:please|now|let's|(?:can|could|would) (?:you|we)),? ){0,2}"
    r"(?:add|write|implement|create|make|refactor|rename|explain|document|describe|use|update|change|remove|replace"
    r"|convert|move|show|list|how (?:does|is|are)|where (?:is|are)|what (?:does|is|are)) "
    # In "rename fails on Windows", the word is a command's name.
    r"(?!(?:fails|crashes|hangs|throws|raises|returns|is|does|doesn't)\b)",
    re.IGNORECASE,
)
# In a short prompt, these have the words for a fault and tell of none: an order, a wish, and a fault that is over.
_NO_FAULT = re.compile(
    r"(?:^|(?<=[.,;!] )|(?<=please )|(?<=now on ))(?:don['’]?t|do not) (?!see|get|know|understand)"
    r"|\b(?:i|we) (?:don['’]?t|do not) (?:like|want|need|care|mind|use)\b"
    r"|(?:\bis|\bare)(?:n['’]?t| not) (?:needed|necessary|important|urgent|what i)"
    r"|\bshould(?: be| not be|n't be) (?:moved|renamed|split|mocked|documented|tested|refactored|inlined|simpler)"
    r"|\b(?:no|no more|for|without) (?:bugs|errors|failures)\b|\bno longer (?:fail|crash|hang|break)\w{0,2}"
    r"|\b(?:i|we|you|that)(?:['’]ve| have)? fixed (?:the|that|this) (?:bug|error|crash|failure)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_START = re.compile(r"(?<=[.!?]) |\n[-*\d.) ]{0,6}")
# Languages and systems say these themselves. Code that imitates one is seldom where it came from.
_RUNTIME_MESSAGE = re.compile(
    r"has no attribute|unexpected keyword argument|positional argument|No module named|is not defined"
    r"|object is not \w|unsupported operand|out of range|by zero|invalid literal for|is not a function"
    r"|Cannot read propert|undefined method|(?i:no such file or directory|permission denied|connection refused)"
)


class Reason(StrEnum):
    """Why a place is a suspect. The value is what an agent reads, so it holds nothing of the prompt or the code."""

    INNERMOST_FRAME = "innermost frame"
    FRAME = "in the trace"
    MESSAGE = "makes the message"
    HOLDS_MESSAGE = "holds the message"
    NAMED = "named in the report"
    QUOTED = "quoted in the report"
    CALLED = "called by named code"
    WORDS = "matches the report"


# The first of these signals that is strong gives a ranked place its reason.
_REASON_OF_SIGNAL = {
    "frame": Reason.FRAME,
    "member": Reason.NAMED,
    "defines": Reason.NAMED,
    "quoted": Reason.QUOTED,
    "callee": Reason.CALLED,
}
_STRONG_SIGNAL = 0.3


class Suspect(NamedTuple):
    """A place to look at. `symbol` is empty at a file's top level."""

    path: str
    line: int
    symbol: str
    reason: Reason


@dataclass(frozen=True)
class Suspicion:
    """The likeliest places, best first, and the grounds for believing in them."""

    suspects: list[Suspect] = field(default_factory=list)
    # The inputs of the calibration. None where the prompt points straight at the places.
    evidence: dict[str, float] | None = None

    def confident(self, calibration: Mapping[str, float] = SUSPECT_CALIBRATION) -> list[Suspect]:
        """The suspects, or none if the fault may well be elsewhere."""
        is_confident = self.evidence is None or likelihood(calibration, self.evidence) >= LOW_CONFIDENCE
        return self.suspects if is_confident else []


class _LikelyFile(NamedTuple):
    """A file's best chunk, its log odds, and the file's share of all files' odds."""

    best: Candidate
    log_odds: float
    chance: float


def find_suspects(view: View, prompt: str, weights: Mapping[str, float] = _REPORT_WEIGHTS) -> Suspicion:
    """Where the trace, error message or bug report in a prompt leads. Any other prompt leads nowhere."""
    texts = TextCache(view.catalog.files)
    query = parse_query(prompt, as_report=True)
    has_trace = any(frame.names for frame in query.frames)
    if not has_trace and _is_request(query):
        return Suspicion()
    tells_of_fault = bool(has_trace or query.errors or _has_words_for_a_fault(query.text))
    leads = find_leads(view, texts, query, ALL_FILES)
    pointed_at = []
    if not has_trace:  # A trace says where its error was raised, even if that is not here.
        pointed_at = _makers_of_message(view, texts, leads.templates, tells_of_fault)
        pointed_at = pointed_at or _holders_of_message(view, texts, query.errors)
    if tells_of_fault:
        pointed_at += _frames(view, leads)
    says_little_else = query.is_bare or len(query.text.split()) <= _MOST_WORDS_OF_A_REMARK
    if not tells_of_fault or (pointed_at and says_little_else):
        return Suspicion(_first_few(view, pointed_at))

    retrieved = retrieve_for_report(view, texts, query, ALL_FILES, leads, SemanticSearch(view, None, ALL_FILES))
    candidates = compute_signals(view, texts, query, retrieved, leads)
    files = _likely_files(rank(candidates, query, weights), sum(weights.values()))
    likely = [_suspect_of(file.best, texts) for file in files]
    if pointed_at and view.roles.is_source(pointed_at[0].path):
        # The fault is often not where the error shows, so the likeliest other files follow.
        elsewhere = [each for each in likely if each.path != pointed_at[0].path]
        return Suspicion(_first_few(view, [pointed_at[0], *elsewhere, *pointed_at[1:]]))
    return Suspicion(_first_few(view, likely), _evidence(view, texts, query, files)) if files else Suspicion()


def _is_request(query: SearchQuery) -> bool:
    """Whether a prompt is one line that asks for work, and quotes no error. Its words for faults are its topic."""
    return "\n" not in query.text and not query.errors and bool(_REQUEST.match(query.text))


def _has_words_for_a_fault(text: str) -> bool:
    """In a short prompt, the words of a sentence that asks for work do not count."""
    text = _ERRORS_AS_A_TOPIC.sub("", text)
    if len(text.split()) <= _MOST_WORDS_OF_A_SHORT_PROMPT:
        told = (sentence for sentence in _SENTENCE_START.split(text) if not _REQUEST.match(sentence))
        text = _NO_FAULT.sub("", "\n".join(told))
    return bool(_FAULT_WORDS.search(text))


def _frames(view: View, leads: Leads) -> list[Suspect]:
    """The trace's frames that are here, innermost first, and those in source before those in tests."""
    suspects = []
    for frame, _ in leads.placed_frames():
        if not _may_be_of_a_namesake(frame):
            symbol = frame.definition.symbol if frame.definition else ""
            reason = Reason.FRAME if suspects else Reason.INNERMOST_FRAME
            suspects.append(Suspect(frame.file.path, frame.line, symbol, reason))
    return sorted(suspects, key=lambda each: not view.roles.is_source(each.path))


def _may_be_of_a_namesake(frame: Frame) -> bool:
    """Whether the file lacks the frame's function, and agrees with its path in no more than a name."""
    lacks_function = frame.match is FrameMatch.LINE_ONLY and frame.written.function.isidentifier()
    has_same_folder = "/" in frame.file.path and frame.written.path.replace("\\", "/").endswith(frame.file.path)
    return lacks_function and not has_same_folder


def _makers_of_message(view: View, texts: TextCache, templates: list[Template], tells_of_fault: bool) -> list[Suspect]:
    """The places whose string explains the most of a message. None if so many do that it says little."""
    telling = [
        each
        for each in templates
        if each.match.fixed_chars >= _TELLING_CHARS or (tells_of_fault and each.match.share >= _TELLING_SHARE)
        if each.match.is_phrase and not _RUNTIME_MESSAGE.search(texts.text(each.file.id, each.line, each.line + 1))
    ]
    most = max((each.match.fixed_chars for each in telling), default=0)
    best = {each.chunk_id: each for each in telling if each.match.fixed_chars == most}
    if len(best) > _MOST_SUSPECTS:
        return []
    chunks = view.catalog.files.chunks(best)
    return [Suspect(each.file.path, each.line, chunks[id_][1].symbol, Reason.MESSAGE) for id_, each in best.items()]


def _holders_of_message(view: View, texts: TextCache, errors: list[str]) -> list[Suspect]:
    """The lines of source that hold the first error's first sentence. People paste only the start of a long message."""
    sentence = errors[0].partition(". ")[0].strip() if errors else ""
    if len(sentence) < _TELLING_CHARS or " " not in sentence or _RUNTIME_MESSAGE.search(sentence):
        return []
    holders = [
        Suspect(file.path, number, chunk.symbol, Reason.HOLDS_MESSAGE)
        for file, chunk in view.catalog.files.chunks(likely_chunks(view, sentence, ALL_FILES)).values()
        if may_make_messages(view, file)
        for number, line in enumerate(texts.lines(file.id, chunk.first, chunk.last), chunk.first)
        # In a docstring's example, the message follows its exception's name.
        if sentence in line and f": {sentence}" not in line
    ]
    return sorted(holders) if len(holders) <= _MOST_SUSPECTS else []


def _likely_files(ranked: list[Ranked], total_weight: float) -> list[_LikelyFile]:
    """The best few files of source. A report's weights are fitted as log odds, so its scores give chances."""
    best: dict[int, tuple[Candidate, float]] = {}
    for each in ranked:
        if each.candidate.role is Role.SOURCE:
            best.setdefault(each.candidate.file.id, (each.candidate, each.score * total_weight))
    total_odds = sum(math.exp(log_odds) for _, log_odds in best.values())
    files = [_LikelyFile(chunk, log_odds, math.exp(log_odds) / total_odds) for chunk, log_odds in best.values()]
    return [file for file in files[:_MOST_SUSPECTS] if file.chance >= _LEAST_CHANCE]


def _evidence(view: View, texts: TextCache, query: SearchQuery, files: list[_LikelyFile]) -> dict[str, float]:
    """The best chunk's log odds, the files' share of the chance, and how much of the report's title that chunk has."""
    assert query.report is not None
    file, chunk = files[0].best.file, files[0].best.chunk
    statistics = TermStatistics(view.chunk_shards, "text")
    idf = {term: statistics.idf(term) for term in query.report.title_terms}
    lines = [line for line in texts.lines(file.id, chunk.first, chunk.last) if not _RUNTIME_MESSAGE.search(line)]
    held = set(terms_of("\n".join([file.path, chunk.symbol, *lines])).split())
    return {
        "bias": 1,
        "log_odds": files[0].log_odds,
        "share": sum(each.chance for each in files),
        "coverage": sum(idf[term] for term in idf.keys() & held) / (sum(idf.values()) or 1),
    }


def _suspect_of(candidate: Candidate, texts: TextCache) -> Suspect:
    file, chunk = candidate.file, candidate.chunk
    line = candidate.line or chunk.first
    if chunk.symbol and not candidate.line:
        line, _ = signature(texts, file.id, chunk.symbol, (chunk.symbol_first, chunk.symbol_last))
    strong = (reason for name, reason in _REASON_OF_SIGNAL.items() if candidate.signals.get(name, 0) >= _STRONG_SIGNAL)
    return Suspect(file.path, line, chunk.symbol, next(strong, Reason.WORDS))


def _first_few(view: View, suspects: list[Suspect]) -> list[Suspect]:
    """One for each symbol, without those whose file has changed since it was indexed."""
    distinct: dict[tuple[str, str], Suspect] = {}
    for each in suspects:
        distinct.setdefault((each.path, each.symbol), each)
    return [each for each in list(distinct.values())[:_MOST_SUSPECTS] if not view.is_stale(each.path)]
