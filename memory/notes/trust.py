"""Who may do what to a person's note, and what counts as the user's own words. docs/trust.md has the rules."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from ..store import normalized
from .model import Actor, Note, NoteError

# "share new" is sharing a note in the call that saves it.
Action = Literal[
    "anchor", "pin", "distill", "confirm", "unanchor", "unpin", "reinstate", "revoke", "supersede", "forget",
    "share", "share new", "unshare", "complete", "reopen",
]  # fmt: skip

# These can only make a note be seen more often.
_OPEN_TO_AGENTS = ("anchor", "pin", "distill")
_RETIRING = ("revoke", "supersede", "forget", "complete")

_SHORTEST_QUOTE = 12
_SHORTEST_SENTENCE = 30
_FEWEST_WORDS = 5
_LONGEST_COMPARED = 20_000
_SENTENCE_END = re.compile(r"(?<=[.!?:;])\s|(?<=[。！？])")
_PLAIN_WORD = re.compile(r"[(\"'“]?[^\W\d_]{1,200}(?:['’，、-][^\W\d_]{1,200}){0,5}[)\"'”]?[.,!:;。！]?")
# A quotation, indented code, a shell's line, markup, a log's line or an error message.
_PASTED_LINE = re.compile(
    r"[>$<\[\t]| {4}|\d{2,4}[-:/]\d|[\w.]{0,80}(?:Error|Exception|Warning)\b|(?:ERROR|WARN|FATAL|Traceback)"
    r"|(?:error|fatal|panic|warning)(?:\[\w{1,20}\])?:"
)


class HumanOnlyError(NoteError):
    """An agent tried to change a person's note."""

    def __init__(self, note: Note, action: Action, reason: str) -> None:
        self.note_id = note.id
        # The text with which to flag the note for the person. Empty if it is not to be flagged.
        self.concern = ""
        message = f"Note #{note.id} is a person's, and only a person may {action} it. Nothing was saved or changed"
        if action in _RETIRING and note.state == "active":
            self.concern = f"an agent wanted to {action} it"
            if reason:
                self.concern += f": {reason}"
            message += ", but it is flagged for them. Tell the user why, and follow it meanwhile"
        super().__init__(f"{message}.")


def is_allowed(actor: Actor, action: Action, note: Note) -> bool:
    """Whether the actor may do this. The one rule: only a person makes, changes or retires a person's note.

    Nor does an agent publish what the user said in private.
    """
    if actor == "human" or action in _OPEN_TO_AGENTS:
        return True
    if action == "share":
        return not note.claims_a_person
    return not note.is_protected and action != "confirm"


def authorize(actor: Actor, action: Action, note: Note, reason: str = "") -> None:
    """Raise HumanOnlyError unless the actor may do this."""
    if not is_allowed(actor, action, note):
        raise HumanOnlyError(note, action, reason)


def distrust(note: Note) -> None:
    """Lower a note's provenance to `agent`, because it comes from a file that anyone could have written."""
    if note.claims_a_person:
        note.record("lowered to agent", "system", f"the file that it came from said {note.provenance}")
        note.provenance = "agent"


def is_user_stated(note: Note, prompts: Sequence[str]) -> bool:
    """Whether the note holds the user's own words.

    It does if its quote is in a prompt, or if it shares a whole statement with one. `prompts` are this session's.
    Where they are unknown, and so empty, the quote is believed.
    """
    quote = normalized(note.user_quote)
    has_quote = len(quote) >= _SHORTEST_QUOTE and quote in normalized(note.content)
    if not prompts:
        return has_quote
    typed = [normalized(" ".join(typed_lines(prompt))).casefold() for prompt in prompts]
    if has_quote and any(quote.casefold() in prompt for prompt in typed):
        return True
    return _shares_a_statement(note.content[:_LONGEST_COMPARED], prompts)


def _shares_a_statement(content: str, prompts: Sequence[str]) -> bool:
    said = [sentence for prompt in prompts for line in typed_lines(prompt) for sentence in _statements(line)]
    all_noted = normalized(content).casefold()
    if any(sentence in all_noted for sentence in said):
        return True
    all_said = "\n".join(said)
    return any(sentence in all_said for line in content.splitlines() for sentence in _statements(line))


def typed_lines(prompt: str) -> Iterator[str]:
    """The lines of a prompt, without those that look pasted."""
    is_fenced = False
    for line in prompt.splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            is_fenced = not is_fenced
        elif not (is_fenced or _PASTED_LINE.match(line)):
            yield line


def _statements(line: str) -> Iterator[str]:
    """The line's sentences that say something in plain words: no question, and not mostly paths or code."""
    for sentence in _SENTENCE_END.split(normalized(line)):
        tokens = sentence.split()
        words = [token for token in tokens if _PLAIN_WORD.fullmatch(token)]
        # Chinese and Japanese have no spaces, and say more with each character.
        is_unspaced = len(tokens) == 1 and not sentence.isascii()
        shortest = _SHORTEST_QUOTE if is_unspaced else _SHORTEST_SENTENCE
        is_prose = 2 * len(words) > len(tokens) and (is_unspaced or len(words) >= _FEWEST_WORDS)
        if len(sentence) >= shortest and is_prose and not sentence.endswith(("?", "？")):
            yield sentence.rstrip(".!:;。！").casefold()
