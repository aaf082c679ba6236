"""The one evaluator: for a moment and a note, which of its triggers hold, and why the others do not."""

import os
import posixpath
import zlib
from functools import lru_cache
from typing import NamedTuple

import msgspec

from ...pipeline.patterns import matches_wildcards
from ..anchors import Inspection, Place, PlaceMatcher, paths_in
from ..notes import Note, Trigger, date
from .moment import Moment

_AT_START = Trigger(event="session-start"), Trigger(event="post-compaction")
_BY_MEANING = (Trigger(event="prompt-submit", semantic=True),)
_MOST_FILES = 40


class Cue(NamedTuple):
    """A reason to deliver a note. The ledger spends each `key` once."""

    key: str
    why: str
    is_semantic: bool = False
    cooldown: float = 0


def effective_triggers(note: Note) -> tuple[Trigger, ...] | list[Trigger]:
    """A gotcha's default is its anchors, which follow renames as no glob does."""
    if note.triggers:
        return note.triggers
    if note.kind == "directive":
        return _AT_START
    if note.kind == "task" and note.priority == "high":
        return _AT_START[:1]
    return _BY_MEANING if note.kind == "operational" else ()


def follows_files(note: Note) -> bool:
    return note.kind == "gotcha" and not note.triggers


class Evaluator:
    def __init__(self, moment: Moment, inspection: Inspection, closeness: dict[int, float], least: float) -> None:
        """`closeness` is the prompt's to each note that has a vector, and `least` is enough."""
        self._moment = moment
        self._closeness = closeness
        self._least = least
        self._inspection = inspection
        checkout = inspection.checkout
        self._branch = checkout.repository.branch
        inside = [(file, path) for file in moment.files[:_MOST_FILES] if (path := checkout.relative(file))]
        self._matchers = {path: PlaceMatcher(inspection, Place(file)) for file, path in inside}
        self._spellings = {
            spelling: checkout.relative(file) or file
            for file in moment.files[:_MOST_FILES]
            for spelling in (checkout.relative(file), checkout.workspace.index_path(file), file.replace(os.sep, "/"))
            if spelling
        }

    def cues(self, note: Note) -> list[Cue]:
        cues = [self._cue(trigger, note) for trigger in effective_triggers(note) if not self.unmet(trigger, note)]
        if self._matchers and follows_files(note):
            cues += self._file_cues(note)
        if self._moment.errors and not set(note.errors).isdisjoint(self._moment.errors):
            cues.append(Cue("error", "the error that it was learned from has occurred again"))
        return cues if cues and not self.out_of_scope(note) else []

    def out_of_scope(self, note: Note) -> str:
        if note.scope == "branch" and note.branch != self._branch:
            return f"it belongs to branch {note.branch}"
        if note.scope == "session" and note.session not in self._moment.sessions:
            return "it belongs to another session"
        # At a moment with no file, such as a session's start, nothing lies under the folder.
        if note.scope == "path-subtree" and not any(path.startswith(self._subtrees(note)) for path in self._matchers):
            return "no file under its anchor's folder is touched"
        return ""

    def unmet(self, trigger: Trigger, note: Note) -> str:
        """The first condition that does not hold."""
        moment = self._moment
        if trigger.event and trigger.event not in moment.events:
            return f"it waits for {trigger.event}"
        if trigger.path and not self._touched(trigger.path):
            return f"no file matches {trigger.path}"
        if trigger.command and not self._run(trigger.command):
            return f"no command matches {trigger.command}"
        if trigger.symbol and not (moment.has_symbol and moment.has_symbol(trigger.symbol)):
            return f"no file in the index that is touched defines or uses {trigger.symbol}"
        if trigger.semantic and self._closeness.get(note.id, 0) < self._least:
            if note.id not in self._closeness:
                return "meaning is not available yet" if moment.prompt else "there is no prompt"
            return f"the prompt's closeness is {self._closeness[note.id]:.2f}, under {self._least:.2f}"
        if moment.now < trigger.not_before:
            return f"it is not due before {date(trigger.not_before, '%Y-%m-%d %H:%M')}"
        if 0 < trigger.expires_visibility <= moment.now:
            return f"it expired at {date(trigger.expires_visibility, '%Y-%m-%d %H:%M')}"
        return ""

    def _cue(self, trigger: Trigger, note: Note) -> Cue:
        reasons = [
            trigger.path and f"{self._touched(trigger.path)} matches path {trigger.path}",
            trigger.symbol and f"the file has symbol {trigger.symbol}",
            trigger.command and f"`{self._run(trigger.command)}` matches command {trigger.command}",
            trigger.semantic and "the prompt is close to it in meaning (semantic)",
            trigger.event and f"event {trigger.event}",
        ]
        why = ", and ".join(reason for reason in reasons if reason)
        return Cue(f"{zlib.crc32(msgspec.json.encode(trigger)):x}", why, trigger.semantic, trigger.cooldown)

    def _touched(self, glob: str) -> str:
        glob = f"{glob}*" if glob.endswith("/") else glob
        # As elsewhere, `**/` may stand for no folder at all.
        readings = {glob, glob.replace("**/", "")}
        for spelling, path in self._spellings.items():
            if any(matches_wildcards(spelling, each) for each in readings):
                return path
        return ""

    def _run(self, glob: str) -> str:
        return next((verb for verb in self._moment.verbs if matches_wildcards(verb, glob)), "")

    def _file_cues(self, note: Note) -> list[Cue]:
        cues = [
            Cue(anchor.name, f"it is anchored to path {anchor.name}")
            for anchor in note.anchors
            for matcher in self._matchers.values()
            if anchor.origin == "declared" and matcher.matches(anchor)
        ]
        if cues:
            return cues
        named = (path for name in _named_files(note.content) for path in self._matchers if f"/{path}".endswith(name))
        return [Cue(path, f"it names path {path}") for path in named]

    def _subtrees(self, note: Note) -> tuple[str, ...]:
        paths = [self._inspection.finding(anchor).path for anchor in note.declared_anchors]
        folders = (
            each if os.path.isdir(self._inspection.checkout.absolute(each)) else posixpath.dirname(each)
            for each in paths
        )
        return tuple(f"{folder}/" if folder else "" for folder in folders)


@lru_cache(maxsize=10_000)
def _named_files(content: str) -> tuple[str, ...]:
    return tuple(f"/{name.lstrip('/')}" for name in paths_in(content))
