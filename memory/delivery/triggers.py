"""Which notes an event triggers, and why each of the others stays quiet.

Neither the ledger nor the budget has a say here: see select.py.
"""

import os
import posixpath
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import msgspec

from ...pipeline.patterns import matches_wildcards
from ..anchors import CodeLocation, Inspection, LocationMatcher, paths_in
from ..notes import NOTES, EventName, Note, Notes, Trigger, anchored_to, date
from .relevance import PromptRelevance, threshold_among
from .settings import DeliverySettings

_MAX_FILES = 40
_MINUTE_FORMAT = "%Y-%m-%d %H:%M"

_AT_SESSION_START = Trigger(event="session-start")
_AFTER_COMPACTION = Trigger(event="post-compaction")
_AT_SIMILAR_PROMPT = Trigger(event="prompt-submit", semantic=True)


@dataclass
class Event:
    """Something that is happening in an editor's session."""

    # What it counts as. A `git commit` is both pre-run and pre-commit.
    names: set[EventName] = field(default_factory=set)
    # Real, absolute paths of the files that it touches.
    files: list[str] = field(default_factory=list)
    # Every spelling of the shell commands that it runs.
    verbs: list[str] = field(default_factory=list)
    prompt: str = ""
    # Earlier prompts that came while there was no model. The notes that they call for are still due.
    missed_prompts: list[str] = field(default_factory=list)
    # Signatures of the errors that a command has just printed.
    errors: list[str] = field(default_factory=list)
    # The code that a tool's reply shows. Such an event fires no trigger: it brings the notes anchored there.
    shown_code: list[CodeLocation] = field(default_factory=list)
    # Whether the files define or use a symbol. None with no graph to ask.
    has_symbol: Callable[[str], bool] | None = None
    # Every id under which this session is known.
    sessions: tuple[str, ...] = ()
    now: float = field(default_factory=time.time)

    @property
    def prompts(self) -> list[str]:
        """Its own prompt and the missed ones, newest first."""
        stripped = (prompt.strip() for prompt in (self.prompt, *self.missed_prompts))
        return list(dict.fromkeys(filter(None, stripped)))

    @property
    def opens_context(self) -> bool:
        """Whether the agent's context is new: at a session's start, or after a compaction."""
        return not self.names.isdisjoint(("session-start", "post-compaction"))

    @property
    def precedes_work(self) -> bool:
        """Whether the agent is about to begin: at a session's start, or at a prompt."""
        return not self.names.isdisjoint(("session-start", "prompt-submit"))


class TriggerMatch(NamedTuple):
    """One reason to deliver a note."""

    # Stored in the ledger, which lets each key fire once.
    key: str
    # In full, for a person, and in a word or two, for the model. Some reasons go without saying.
    why: str
    brief: str = ""
    is_semantic: bool = False
    cooldown: float = 0


# The reasons that come from no trigger of the note's own.
ERROR_RECURRED = TriggerMatch("error", "the error that it was learned from has occurred again", "same error")
RELATED_TO_PROMPT = TriggerMatch("related", "the prompt is close to it in meaning", "prompt", is_semantic=True)
BESIDE_CODE = TriggerMatch("beside", "it is anchored to code in a reply")


class TriggeredNote(NamedTuple):
    """A note that applies to an event, with the reasons."""

    note: Note
    matches: list[TriggerMatch]


class TriggerEvaluator:
    """Evaluates a repository's notes against one event."""

    def __init__(self, notes: Notes, event: Event, inspection: Inspection) -> None:
        self._event = event
        self._inspection = inspection
        checkout = inspection.checkout
        self._branch = checkout.repository.branch

        # For each touched file in the checkout, by its relative path.
        self._anchor_matchers: dict[str, LocationMatcher] = {}
        # Each way in which a glob may spell a touched file, with the path to show for it.
        self._spellings: dict[str, str] = {}
        for file in event.files[:_MAX_FILES]:
            relative = checkout.relative(file)
            if relative:
                self._anchor_matchers[relative] = LocationMatcher(inspection, CodeLocation(file))
            for spelling in (relative, checkout.workspace.index_path(file), file.replace(os.sep, "/")):
                if spelling:
                    self._spellings[spelling] = relative or file

        # The closest prompt's relevance to each note that has a semantic trigger and a vector, by note id.
        self._relevance: dict[int, float] = {}
        self._related: list[Note] = []
        queries = {prompt: notes.memory.query(prompt, NOTES) for prompt in event.prompts}
        self.unjudged_prompts = [prompt for prompt, query in queries.items() if not query.model]
        with notes.reading() as transaction:
            triggerable = notes.triggerable(transaction)
            for query in queries.values():
                if query.model:
                    self._judge(PromptRelevance(notes.memory.recall, transaction, query), triggerable)
        self._triggerable = [note for _, note in triggerable]
        self._threshold = threshold_among(len(self._relevance))

    def _judge(self, relevance: PromptRelevance, triggerable: Sequence[tuple[int, Note]]) -> None:
        """Add what one prompt calls for. The notes come with their items' ids."""
        semantic = {item: note.id for item, note in triggerable if any(each.semantic for each in triggers_of(note))}
        for note_id, score in relevance.of_notes(semantic).items():
            self._relevance[note_id] = max(score, self._relevance.get(note_id, score))
        known = {note.id for note in self._related}
        self._related += [note for note in relevance.related_notes(self._event.sessions) if note.id not in known]

    def triggered_notes(self) -> list[TriggeredNote]:
        """The notes that apply to the event, in the order of delivery."""
        if self._event.shown_code:
            return self._notes_on_shown_code()

        triggered = []
        for note in self._triggerable:
            matches = self._matches(note)
            if matches and not self._out_of_scope(note):
                triggered.append(TriggeredNote(note, matches))
        triggered.sort(key=lambda each: each.note.delivery_order)

        taken = {each.note.id for each in triggered}
        related = [note for note in self._related if note.id not in taken and not self._out_of_scope(note)]
        limit = DeliverySettings.related_limit()
        return triggered + [TriggeredNote(note, [RELATED_TO_PROMPT]) for note in related[:limit]]

    def usual_match(self, note: Note) -> TriggerMatch:
        """The first reason for which a note can arrive, whether or not it holds now."""
        if triggers := triggers_of(note):
            return self._describe(triggers[0])
        if follows_files(note) and note.anchors:
            return _anchor_match(note.anchors[0].name)
        return RELATED_TO_PROMPT

    def why_quiet(self, note: Note) -> str:
        """Why a note does not apply to the event."""
        if note.state != "active":
            return f"it is {note.state}"
        if reason := self._out_of_scope(note):
            return reason
        reasons = [self._unmet_condition(trigger, note) for trigger in triggers_of(note)]
        if follows_files(note):
            reasons.append("no file that it is anchored to or names is touched")
        if note.errors:
            reasons.append("its error has not occurred")
        return "; ".join(dict.fromkeys(reasons)) or "it has no trigger, and no prompt is close enough to it"

    def _notes_on_shown_code(self) -> list[TriggeredNote]:
        with_anchors = [note for note in self._triggerable if note.anchors]
        anchored = anchored_to(with_anchors, self._event.shown_code, self._inspection)
        return [TriggeredNote(note, [BESIDE_CODE]) for note in anchored if not self._belongs_elsewhere(note)]

    def _matches(self, note: Note) -> list[TriggerMatch]:
        holding = [trigger for trigger in triggers_of(note) if not self._unmet_condition(trigger, note)]
        matches = [self._describe(trigger) for trigger in holding]
        if self._anchor_matchers and follows_files(note):
            matches += self._section_matches(note) if note.is_imported_section else self._file_matches(note)
        if self._event.errors and not set(note.errors).isdisjoint(self._event.errors):
            matches.append(ERROR_RECURRED)
        return matches

    def _unmet_condition(self, trigger: Trigger, note: Note) -> str:
        """The first of the trigger's conditions that does not hold, in words. Empty if all hold."""
        event = self._event
        is_overdue = trigger.semantic and trigger.event == "prompt-submit" and event.missed_prompts
        if trigger.event and trigger.event not in event.names and not is_overdue:
            return f"it waits for {trigger.event}"
        if trigger.path and not self._file_matching(trigger.path):
            return f"no file matches {trigger.path}"
        if trigger.command and not self._command_matching(trigger.command):
            return f"no command matches {trigger.command}"
        if trigger.symbol and not (event.has_symbol and event.has_symbol(trigger.symbol)):
            return f"no file in the index that is touched defines or uses {trigger.symbol}"
        if trigger.semantic:
            relevance = self._relevance.get(note.id)
            if relevance is None:
                return "meaning is not available yet" if event.prompt else "there is no prompt"
            if relevance < self._threshold:
                return f"the prompt's closeness is {relevance:.2f}, under {self._threshold:.2f}"
        if event.now < trigger.not_before:
            return f"it is not due before {date(trigger.not_before, _MINUTE_FORMAT)}"
        if 0 < trigger.expires_visibility <= event.now:
            return f"it expired at {date(trigger.expires_visibility, _MINUTE_FORMAT)}"
        return ""

    def _describe(self, trigger: Trigger) -> TriggerMatch:
        """The match of a trigger whose conditions all hold."""
        reasons, briefs = [], []
        if trigger.path:
            reasons.append(f"{self._file_matching(trigger.path)} matches path {trigger.path}")
            briefs.append(f"path {trigger.path}")
        if trigger.symbol:
            reasons.append(f"the file has symbol {trigger.symbol}")
            briefs.append(f"symbol {trigger.symbol}")
        if trigger.command:
            reasons.append(f"`{self._command_matching(trigger.command)}` matches command {trigger.command}")
            briefs.append(f"command {trigger.command}")
        if trigger.semantic:
            reasons.append("the prompt is close to it in meaning (semantic)")
            briefs.append("prompt")
        if not briefs and trigger.event in ("pre-edit", "pre-run", "pre-commit"):
            briefs.append(trigger.event)
        if trigger.event == "session-start" and "post-compaction" in self._event.names:
            reasons.append("event post-compaction")  # A compaction counts as a start, but is not one.
        elif trigger.event:
            reasons.append(f"event {trigger.event}")
        key = f"{zlib.crc32(msgspec.json.encode(trigger)):x}"
        return TriggerMatch(
            key, ", and ".join(reasons), ", ".join(briefs), is_semantic=trigger.semantic, cooldown=trigger.cooldown
        )

    def _file_matching(self, glob: str) -> str:
        """The first touched file that matches the glob. Empty if none does."""
        if glob.endswith("/"):
            glob += "*"
        # As elsewhere, `**/` may stand for no folder at all.
        globs = {glob, glob.replace("**/", "")}
        for spelling, path in self._spellings.items():
            if any(matches_wildcards(spelling, each) for each in globs):
                return path
        return ""

    def _command_matching(self, glob: str) -> str:
        """The first of the event's commands that matches the glob. Empty if none does."""
        return next((verb for verb in self._event.verbs if matches_wildcards(verb, glob)), "")

    def _file_matches(self, note: Note) -> list[TriggerMatch]:
        """The touched files that the note is anchored to or, failing that, that its text names."""
        anchored = [
            _anchor_match(anchor.name)
            for anchor in note.declared_anchors
            for matcher in self._anchor_matchers.values()
            if matcher.matches(anchor)
        ]
        return anchored or [
            TriggerMatch(path, f"it names path {path}", f"path {path}")
            for ending in _path_endings_in(note.content)
            for path in self._anchor_matchers
            if f"/{path}".endswith(ending)
        ]

    def _section_matches(self, note: Note) -> list[TriggerMatch]:
        """The first touched file that an imported section names. It arrives only once, however many it names."""
        endings = _path_endings_in(f"{note.title}\n{note.content}")
        for path, matcher in self._anchor_matchers.items():
            if f"/{path}".endswith(endings) or any(map(matcher.matches, note.anchors)):
                return [TriggerMatch("named file", f"it names path {path}", f"path {path}")]
        return []

    def _out_of_scope(self, note: Note) -> str:
        """Why the note's scope excludes this event. Empty if it does not."""
        if reason := self._belongs_elsewhere(note):
            return reason
        # In an event with no file, such as a session's start, nothing lies under the folder.
        if note.scope == "path-subtree" and not any(
            path.startswith(self._anchor_folders(note)) for path in self._anchor_matchers
        ):
            return "no file under its anchor's folder is touched"
        return ""

    def _belongs_elsewhere(self, note: Note) -> str:
        """Says so if the note is for another branch or session. Empty otherwise."""
        if note.scope == "branch" and note.branch != self._branch:
            return f"it belongs to branch {note.branch}"
        if note.scope == "session" and note.session not in self._event.sessions:
            return "it belongs to another session"
        return ""

    def _anchor_folders(self, note: Note) -> tuple[str, ...]:
        """The folder of each of the note's anchors, as a prefix of relative paths."""
        prefixes = []
        for anchor in note.declared_anchors:
            path = self._inspection.status(anchor).path
            is_folder = os.path.isdir(self._inspection.checkout.absolute(path))
            folder = path if is_folder else posixpath.dirname(path)
            prefixes.append(f"{folder}/" if folder else "")
        return tuple(prefixes)


def _anchor_match(name: str) -> TriggerMatch:
    return TriggerMatch(name, f"it is anchored to path {name}", f"path {name}")


def triggers_of(note: Note) -> Sequence[Trigger]:
    """The note's own triggers, or else the defaults of its kind."""
    if note.triggers:
        return note.triggers
    if note.kind == "directive":
        return _AT_SESSION_START, _AFTER_COMPACTION
    if note.kind == "task" and note.priority == "high":
        return (_AT_SESSION_START,)
    if note.kind == "operational":
        return (_AT_SIMILAR_PROMPT,)
    return ()


def follows_files(note: Note) -> bool:
    """Whether touching its files delivers the note. By default that holds for a gotcha and an imported section."""
    return (note.kind == "gotcha" or note.is_imported_section) and not note.triggers


@lru_cache(maxsize=10_000)
def _path_endings_in(content: str) -> tuple[str, ...]:
    """The paths that a note's text names, each led by a slash."""
    return tuple(f"/{name.lstrip('/')}" for name in paths_in(content))
