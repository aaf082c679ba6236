"""Noticing that a prompt lays down a standing rule, and suggesting that it be saved. Only English is read."""

import re
import zlib
from collections.abc import Iterator, Sequence

from ...pipeline.wording import tool_or_command
from ..notes import NOTES, Note, Notes, typed_lines
from .notices import Notice

# A rule is typed before or after whatever is pasted, so of a long prompt only the ends are read.
_LINES_AT_EACH_END = 8
_LONGEST_LINE = 2_000
_LONGEST_SENTENCE = 400
_MOST_RULES = 3
_COMPARED_NOTES = 5
# A note holds a rule if it has most of its terms, or a good part of them and is as close as a typical answer.
_ENOUGH_COVERAGE = 0.75
_ENOUGH_COVERAGE_IF_CLOSE = 0.3
_CLOSE_SCORE = 1.3


def _any_of(phrases: str) -> str:
    """A pattern for any of these, which are parted by a comma and white space."""
    return "(?:" + "|".join(re.split(r",\s+", phrases)) + ")"


_QUOTATION = re.compile(r'"[^"]{0,300}"|“[^“”]{0,300}”|`[^`]{0,300}`|(?<!\w)\'[^\']{0,300}\'(?!\w)')
_SENTENCE_END = re.compile(r"(?<=[.!?;]) | [-–—]{1,2} ")
_LOG_OR_CODE = re.compile(
    r"\b(?:INFO|DEBUG|TRACE|WARN|WARNING|ERROR|FATAL)\b|\d\d:\d\d:\d\d|^(?:#|//|/\*|\+|--|\||\S{1,200}:\d)"
)
_OPENING = re.compile(
    r"(?:(?:[-*•]|\d{1,2}[.)]|"
    + _any_of(
        """please, pls, and, also, but, so, ok, okay, no, yes, oh, hey, btw, by the way, thanks, good, great, just,
        note, important, reminder, remember, again, one more thing, in general, generally"""
    )
    + r"\b)[ ,:!*]{1,4}){0,4}"
)
_FROM_NOW_ON = _any_of(
    """from now on, from here on(?: out)?, from (?:this point|today) (?:on|onwards?|forward), henceforth,
    (?:in|for) (?:all )?(?:future|later) (?:sessions|conversations|chats|work|changes|commits|prs),
    for future reference, in every (?:session|conversation), as a (?:general |standing )?rule,
    make it a (?:rule|habit)"""
)
# Within a sentence these may be about time itself: "dates in the future".
_LATER = _any_of("going forwards?, moving forwards?, (?:in|for) (?:the )?future, next time, starting (?:now|today)")
_ALWAYS = _any_of("always, never(?: ever)?, (?:don't|dont|do not|only) ever, under no circumstances?")
# After "always" or "never", these begin a report or an idiom, and not an order.
_NO_ORDER = _any_of(
    r"""mind, the, a, an, on, in, at, good, nice, happy, been, seen, saw, had, got, heard, knew, thought, done, did,
    was, said, get an?, understood, null, none, true, false, empty, zero, \d+,
    \w{1,20}[^e\W]ed, \w{2,20}[^r\W]ing, \w{1,20}[^su\W]s"""
)
_ORDER = rf"{_ALWAYS},? (?!{_NO_ORDER}\b)\w"
# How people work, as against what a program does: "we never use" is a rule, and "we never close" a bug.
_CUSTOM = _any_of(
    "use, prefer, write, put, keep, name, commit, push, merge, squash, rebase, deploy, edit, follow, want"
)
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team)"
# Each is tried on a sentence in lower case, without its opening words.
_RULE = re.compile(
    "|".join(
        [
            rf"\b{_FROM_NOW_ON}\b",
            rf"^{_LATER}\b|[, ]going forwards?\W?$|, (?:always|ever)\W?$",
            r"^(?:don't|do not|avoid|use|ask) .* (?:in (?:the )?future|next time)\W?$",
            rf"^(?:i(?:'ve| have)? (?:told you|said)[\w ]{{0,20}}[:,] |to ){_ORDER}",
            r"^i (?:never want|don't ever want|don't want you to ever) |^you(?:'re| are) never (?:allowed )?to ",
            r"^(?:before|after) (?:every|each|any) (?:commit|push|change|edit|pr|pull request|merge|release)\b",
            rf"^(?:(?:when|if|before|after) (?:you|we|\w{{2,20}}ing) [^,]*, (?:please )?)?{_ORDER}",
            rf"(?:,| and| but| so) (?:please {_ORDER}|{_ALWAYS} (?:{_CUSTOM}|run|touch|ask|do that)\b)",
            rf"\b(?:you (?:should|must|need to|have to|are to)|(?:want|need|like) you to) {_ALWAYS} ",
            rf"\b(?:sure|remember) (?:to|you|that you) {_ALWAYS} ",
            rf"^(?:we (?:should|must)|i(?: want|'d like) us to) {_ALWAYS} ",
            rf"(?<!so )(?<!so that )\b(?:we|i) {_ALWAYS} {_CUSTOM}\b",
            rf"^{_HERE}\W{{1,2}}(?:we (?:don't |do not |only )?{_CUSTOM}\b|{_ORDER}|use |prefer |don't |do not )",
            rf"^we (?:don't |do not |only )?{_CUSTOM}\b.*(?:{_HERE}|\bhere\W?$|, not )",
            r"^(?:don't|dont|do not) (?!(?:see|know|think|need|understand|have|get|want)\b).* (?:again|any ?more)\W?$",
            r"^(?:stop|quit) (?:us|add|writ|putt|ask|creat|committ|push|apologi[sz]|wrapp|leav|mock|suggest)ing\b",
            r"^(?:whenever|(?:every|each|any) ?time) (?:you|i say|i ask) ",
            r"\b(?:whenever|(?:every|each|any) ?time) you (?:commit|push|change|edit|add|touch|write|finish|create)\b",
            r"^(?:a |our |my )?(?:(?:new|house|team|project|standing|general|hard) )?(?:rule|convention|policy):",
            r"^(?:our|my|the team's|the house) (?:rule|convention|policy|preference) is\b",
            r"^i (?:generally |usually )?prefer .* (?:over|to|rather than) ",
        ]
    )
)
# A sentence that tells what goes wrong has the form of a rule by chance: "after every push CI fails".
_SYMPTOM = re.compile(
    r"\b(?:fails|crashes|hangs|breaks|freezes|throws|fires|resets|reloads|disappears|times out|not sure why"
    r"|(?:is|are) (?:broken|disabled|missing|wrong|slow|not \w{2,20}ed)"
    r"|(?:doesn't|does not|won't) (?:work|load|start))\b"
)
# Unless it also tells what to do: "whenever you see that a test fails, run it again".
_INSTRUCTION = re.compile(
    rf"from (?:now|here) on|(?<!\bi )(?<!\bwe )\b{_ORDER}|\b(?:you (?:must|should)|please|make sure)\b"
    rf"|(?:^|[,:] (?:then )?)(?:{_CUSTOM}|run|rerun|re-run|ask|tell|show|stop|fix|check|add|revert|don't|do not)\b"
)
_REMEMBER = re.compile(r"(?:please )?(?:remember|keep in mind)(?::|,| this:| that (?:we|i|you|our|all|every)\b)")
_NOT_STANDING = re.compile(
    r"\b(?:for now|this time|just once|for this (?:task|one|change|pr|commit|session)|might|maybe|perhaps)\b"
)
_REQUEST = re.compile(r"(?:can|could|would|will) you (?:please )?")
_QUESTION = re.compile(r"(?:why|what|how|when|where|which|who|is|are|does|did|should|(?:do|can|will) (?:we|i|you))\b")
_NEGATION = re.compile(r"\b(?:never|not|no|dont|stop|avoid|forbidden|banned|without)\b|n't\b")
_RULE_WORDS = re.compile(
    rf"\b(?:{_FROM_NOW_ON}|{_LATER}|{_ALWAYS}|{_HERE}|please|remember|make sure|must|stop|don't|again|any ?more|rule)\b"
)


def rule_notice(notes: Notes, rules: list[str], sessions: Sequence[str]) -> Notice | None:
    """The suggestion to save a prompt's rules. None if they are saved already."""
    unsaved = [rule for rule in rules[:_MOST_RULES] if not _is_saved(notes, rule, sessions)]
    if not unsaved:
        return None
    how = tool_or_command("vectr_remember", "vectr remember")
    suggestion = f"Vectr suggests: if that is a standing rule, save it with {how}, as a directive."
    # The ledger is stored, and a prompt's words are not to be.
    return Notice([f"rule {zlib.crc32(rule.encode()):x}" for rule in unsaved], [suggestion], waits_for_room=False)


def stated_rules(prompt: str) -> list[str]:
    """The prompt's sentences that lay down a rule for later work too, in lower case."""
    return [sentence for sentence, unquoted in _sentences(prompt) if _is_rule(unquoted)]


def _sentences(prompt: str) -> Iterator[tuple[str, str]]:
    """Each sentence that the user typed, with and without the words that it quotes."""
    lines = [line for line in typed_lines(prompt.removeprefix("\ufeff")) if line.strip()]
    if len(lines) > 2 * _LINES_AT_EACH_END:
        lines = lines[:_LINES_AT_EACH_END] + lines[-_LINES_AT_EACH_END:]
    for typed in lines:
        line = " ".join(typed[:_LONGEST_LINE].replace("’", "'").replace("**", "").split())
        # Masked at the same length, so that a place in one is the same in the other.
        masked = _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), line)
        if _LOG_OR_CODE.search(masked):
            continue
        start = 0
        for end in [*(gap.span() for gap in _SENTENCE_END.finditer(masked)), (len(masked), len(masked))]:
            if end[0] - start <= _LONGEST_SENTENCE:
                yield line[start : end[0]].lower(), masked[start : end[0]].lower()
            start = end[1]


def _is_rule(sentence: str) -> bool:
    if _NOT_STANDING.search(sentence):
        return False
    if _SYMPTOM.search(sentence) and not (_INSTRUCTION.search(sentence) or sentence.startswith("remember")):
        return False
    if _REMEMBER.match(sentence) and not sentence.endswith("?"):
        return True
    opening = _OPENING.match(sentence)
    sentence = sentence[opening.end() if opening else 0 :]
    if request := _REQUEST.match(sentence):
        sentence = sentence[request.end() :]
    elif sentence.endswith("?") or (_QUESTION.match(sentence) and not sentence.startswith("when ")):
        return False
    return bool(_RULE.search(sentence))


def _is_saved(notes: Notes, rule: str, sessions: Sequence[str]) -> bool:
    query = notes.memory.query(" ".join(_RULE_WORDS.sub(" ", rule).split()) or rule, NOTES)
    with notes.reading() as transaction:
        hits = notes.memory.recall.search(transaction.items, query, transaction.deliverable(sessions), _COMPARED_NOTES)
        alike = []
        for hit in hits:
            is_close = hit.semantic is not None and hit.semantic.calibrated_score >= _CLOSE_SCORE
            if hit.lexical.coverage >= (_ENOUGH_COVERAGE_IF_CLOSE if is_close else _ENOUGH_COVERAGE):
                alike.append(hit.id)
        return any(not _is_opposite(rule, note) for note in transaction.load(alike))


def _is_opposite(rule: str, note: Note) -> bool:
    """Whether one of them only forbids, and the other forbids nothing."""
    rule_forbids, note_forbids = _forbidding_clauses(rule), _forbidding_clauses(note.content[:_LONGEST_LINE].lower())
    return (all(rule_forbids) and not any(note_forbids)) or (all(note_forbids) and not any(rule_forbids))


def _forbidding_clauses(text: str) -> list[bool]:
    """For each clause that says something, whether it is negative."""
    clauses = re.split(r"[.,;:\n]\s", text)
    return [bool(_NEGATION.search(each)) for each in clauses if _RULE_WORDS.sub("", each).strip(" .!")]
