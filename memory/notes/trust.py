"""Who may do what to a person's note, and what counts as the user's own words. docs/trust.md has the rules."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from ..store import normalized
from .note import Actor, Note, NoteError

Action = Literal["anchor", "pin", "unanchor", "unpin", "reinstate", "revoke", "supersede", "forget"]

# These only bring a note to more eyes.
_OPEN_TO_AGENTS = ("anchor", "pin")
_RETIRING = ("revoke", "supersede", "forget")

_SHORTEST_QUOTE = 12
_SHORTEST_SENTENCE, _FEWEST_WORDS = 30, 5
_LONGEST_COMPARED = 20_000
_SENTENCE_END = re.compile(r"(?<=[.!?:;])\s|(?<=[。！？])")
_PLAIN_WORD = re.compile(r"[(\"'“]?[^\W\d_]{1,200}(?:['’，、-][^\W\d_]{1,200}){0,5}[)\"'”]?[.,!:;。！]?")
# A quotation, indented code, a shell's line, markup, a log's line or an error message.
_PASTED_LINE = re.compile(
    r"[>$<\[\t]| {4}|\d{2,4}[-:/]\d|[\w.]{0,80}(?:Error|Exception|Warning)\b|(?:ERROR|WARN|FATAL|Traceback)"
    r"|(?:error|fatal|panic|warning)(?:\[\w{1,20}\])?:"
)


class PersonsNoteError(NoteError):
    """An agent tried what only a person may. `concern` is set where the note is to be flagged for the person."""

    def __init__(self, note: Note, action: Action, reason: str) -> None:
        self.note_id = note.id
        self.concern = ""
        message = f"Note #{note.id} is a person's, and only a person may {action} it. Nothing was saved or changed"
        if action in _RETIRING and note.state == "active":
            self.concern = f"an agent wanted to {action} it" + (f": {reason}" if reason else "")
            message += ", but it is flagged for them. Tell the user why, and follow it meanwhile"
        super().__init__(f"{message}.")


def may(actor: Actor, action: Action, note: Note) -> bool:
    """The one rule: a person's note is changed or retired only by a person."""
    return note.provenance != "human" or actor == "human" or action in _OPEN_TO_AGENTS


def authorize(actor: Actor, action: Action, note: Note, reason: str = "") -> None:
    """Raise unless the actor may. Whatever an agent can do to a stored note asks here."""
    if not may(actor, action, note):
        raise PersonsNoteError(note, action, reason)


def claims_a_person(note: Note) -> bool:
    return note.provenance in ("human", "user-stated")


def distrust(note: Note) -> None:
    """Lower a note from a file that anyone could have written to `agent`."""
    if claims_a_person(note):
        note.record("lowered to agent", "system", f"the file that it came from said {note.provenance}")
        note.provenance = "agent"


def is_user_stated(note: Note, prompts: Sequence[str]) -> bool:
    """Whether the note holds the user's own words. `prompts` are this session's, and empty where they are unknown."""
    content, quote = note.content[:_LONGEST_COMPARED], normalized(note.user_quote)
    has_quote = len(quote) >= _SHORTEST_QUOTE and quote in normalized(note.content)
    if not prompts:
        return has_quote
    prose = [normalized(" ".join(_typed_lines(prompt))).casefold() for prompt in prompts]
    if has_quote and any(quote.casefold() in each for each in prose):
        return True
    said = [sentence for prompt in prompts for line in _typed_lines(prompt) for sentence in _statements(line)]
    all_said, all_noted = "\n".join(said), normalized(content).casefold()
    noted = (sentence for line in content.splitlines() for sentence in _statements(line))
    return any(sentence in all_noted for sentence in said) or any(sentence in all_said for sentence in noted)


def _typed_lines(prompt: str) -> Iterator[str]:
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
        words = list(filter(_PLAIN_WORD.fullmatch, tokens))
        # Chinese and Japanese have no spaces, and say more with each character.
        is_unspaced = len(tokens) == 1 and not sentence.isascii()
        is_long = len(sentence) >= _SHORTEST_QUOTE if is_unspaced else len(sentence) >= _SHORTEST_SENTENCE
        is_prose = 2 * len(words) > len(tokens) and (is_unspaced or len(words) >= _FEWEST_WORDS)
        if is_long and is_prose and not sentence.endswith(("?", "？")):
            yield sentence.rstrip(".!:;。！").casefold()
