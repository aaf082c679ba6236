"""A note and its parts: its kind, its triggers, its history, and its form in the store."""

import difflib
import math
import re
import time
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from ...pipeline.errors import VectrError
from ..anchors import Anchor
from ..store import Item, Scalar

Kind = Literal["directive", "gotcha", "operational", "task", "finding", "reference", "decision"]
Priority = Literal["high", "medium", "low"]
Scope = Literal["workspace", "repo", "branch", "session", "path-subtree"]
# A note has `repository` exactly while it is shared.
Provenance = Literal["auto", "agent", "user-stated", "human", "repository"]
# Only a task can be `done`.
State = Literal["active", "superseded", "revoked", "expired", "done"]
Actor = Literal["agent", "human", "system"]
EventName = Literal["session-start", "prompt-submit", "pre-edit", "pre-run", "pre-commit", "post-compaction"]

PRIORITIES: tuple[Priority, ...] = ("high", "medium", "low")
# The tag of the note that the git hook saves for each commit.
COMMIT_TAG = "auto-provenance"
LARGEST_CONTENT_BYTES = 2**20
MOST_ANCHORS = 200
_TITLE_CHARS = 80
_MAX_TRIGGER_CHARS = 500
_EVENT_NAMES: tuple[EventName, ...] = get_args(EventName)
_LATEST_TIME = 10**11
_KINDS_WITH_DEFAULT_TRIGGERS = ("directive", "gotcha", "operational", "task")


class NoteError(VectrError):
    """A note, or a change to one, is not valid."""

    code = "invalid_memory_object"


class KindRules(NamedTuple):
    """The defaults and limits of one kind of note."""

    # Its section in MEMORY.md.
    heading: str
    scope: Scope
    # A note of up to this many tokens is delivered whole, and a longer one as its index line.
    whole_tokens: int
    half_life_days: float


# In the order of delivery.
KINDS: dict[Kind, KindRules] = {
    "directive": KindRules("Directives", "workspace", whole_tokens=400, half_life_days=float("inf")),
    "gotcha": KindRules("Gotchas", "repo", whole_tokens=100, half_life_days=30),
    "operational": KindRules("Operational Notes", "repo", whole_tokens=250, half_life_days=14),
    "task": KindRules("Tasks", "branch", whole_tokens=0, half_life_days=21),
    "finding": KindRules("Findings", "workspace", whole_tokens=0, half_life_days=30),
    "reference": KindRules("References", "workspace", whole_tokens=0, half_life_days=45),
    "decision": KindRules("Decisions", "workspace", whole_tokens=0, half_life_days=60),
}
_KIND_ORDER = list(KINDS)


class Trigger(msgspec.Struct, frozen=True, omit_defaults=True):
    """When to deliver a note: conditions that must all hold. The last three only restrict it, and never fire it."""

    path: str = ""
    symbol: str = ""
    semantic: bool = False
    event: EventName | None = None
    command: str = ""
    not_before: float = 0
    expires_visibility: float = 0
    cooldown: float = 0

    @classmethod
    def parse(cls, typed: Any) -> "Trigger":
        """Read one trigger from decoded JSON. Raises ValueError, with a message for the user."""
        if not isinstance(typed, dict):
            raise ValueError('expected an object, such as {"path": "src/*.py"}')
        fields = {}
        for name, value in typed.items():
            _refuse_unknown("key", name, cls.__struct_fields__)
            if isinstance(value, str):
                fields[name] = _parse_text_field(name, value)
            elif value is not None:
                fields[name] = value
        try:
            return msgspec.convert(fields, cls, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(str(error).replace("`", "").replace("$.", "").replace("Expected", "expected")) from None


class HistoryEntry(msgspec.Struct, omit_defaults=True):
    """One event in a note's life, such as "created", "pinned" or "revoked"."""

    event: str
    actor: str
    at: float
    reason: str = ""
    # The note that superseded or contradicted this one.
    other_note: int | None = None


class SharedFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """The file in the repository that holds a shared note."""

    # The same in every clone, unlike the note's id.
    identity: str
    # From the repository's root.
    path: str
    # Whether the file says that an agent wrote the note. Any other counts as some person's.
    is_by_agent: bool = False


class Note(msgspec.Struct, omit_defaults=True):
    """A saved piece of knowledge. This is the stored and exported form: add fields, and change no name or default."""

    content: str = ""
    # 0 until it is saved.
    id: int = 0
    created: float = 0
    # Empty if the first line serves as the title.
    title: str = ""
    kind: Kind = "finding"
    priority: Priority = "medium"
    tags: list[str] = []
    scope: Scope = "workspace"
    branch: str = ""
    session: str = ""
    agent: str = ""
    provenance: Provenance = "agent"
    user_quote: str = ""
    pinned: bool = False
    state: State = "active"
    superseded_by: int | None = None
    anchors: list[Anchor] = []
    # Empty for the kind's defaults.
    triggers: list[Trigger] = []
    # Signatures of the errors that it was distilled from.
    errors: list[str] = []
    history: list[HistoryEntry] = []
    # None for a private note.
    shared: SharedFile | None = None

    @property
    def shown_title(self) -> str:
        """The title, or the default title if it has none."""
        return self.title or self.default_title

    @property
    def default_title(self) -> str:
        """The first line of the content, shortened."""
        line = " ".join(self.content.lstrip()[:1_000].partition("\n")[0].split())
        if len(line) <= _TITLE_CHARS:
            return line
        return line[: _TITLE_CHARS - 1].rstrip() + "…"

    @property
    def declared_anchors(self) -> list[Anchor]:
        """The anchors that someone gave it, without those inferred from its text and triggers."""
        return [anchor for anchor in self.anchors if anchor.origin == "declared"]

    @property
    def is_commit(self) -> bool:
        """Whether the git hook saved it to record a commit."""
        return self.provenance == "auto" and COMMIT_TAG in self.tags

    @property
    def is_imported_section(self) -> bool:
        """Whether an import made it from a section of a file such as CLAUDE.md, or it is a person's version of one."""
        return self.agent == "import" and any(tag.startswith("src-lines:") for tag in self.tags)

    @property
    def claims_a_person(self) -> bool:
        """Whether its provenance says that a person wrote or stated it."""
        return self.provenance in ("human", "user-stated")

    @property
    def is_protected(self) -> bool:
        """Whether only a person may change it: it is this user's own, or some person's in the repository."""
        return not self.shared.is_by_agent if self.shared else self.provenance == "human"

    @property
    def delivery_order(self) -> tuple[int, bool, int, int]:
        """A sort key: by kind, then private before shared, then by priority, then newest first.

        So a repository cannot use up the budget before the user's own rules have come.
        """
        return _KIND_ORDER.index(self.kind), self.shared is not None, PRIORITIES.index(self.priority), -self.id

    @property
    def flag(self) -> HistoryEntry | None:
        """An agent's open concern about a person's note. It is closed when a person next acts on the note."""
        if not self.is_protected or self.state != "active":
            return None
        for entry in reversed(self.history):
            if entry.event == "flagged":
                return entry
            if entry.actor == "human":
                break
        return None

    def last(self, event: str) -> HistoryEntry | None:
        """The latest history entry whose event starts with `event`."""
        return next((entry for entry in reversed(self.history) if entry.event.startswith(event)), None)

    def record(self, event: str, actor: str, reason: str = "", other_note: int | None = None) -> None:
        """Add an entry to the history. The list is replaced, since copies of the note share it."""
        self.history = [*self.history, HistoryEntry(event, actor, time.time(), reason, other_note)]

    def validate(self) -> None:
        """Raise NoteError if it is empty, or if its fields contradict each other."""
        if not self.content.strip():
            raise NoteError("A note needs some text.")
        if self.kind == "directive" and self.provenance == "auto":
            raise NoteError("A directive cannot have provenance auto: a standing rule needs someone's review.")
        if self.scope == "path-subtree" and not self.declared_anchors:
            raise NoteError("Scope path-subtree needs an anchor, whose folder is the subtree.")
        if self.scope == "session" and not self.session:
            raise NoteError("Scope session needs a session, and this call has none. Choose another scope.")

    def as_item(self) -> Item:
        """The note as the store keeps it."""
        searched_tags = [tag for tag in self.tags if ":" not in tag and tag != "imported"]
        return Item(
            key=str(self.id),
            text=self.content,
            heading=" ".join([self.title, *searched_tags]).strip(),
            details=msgspec.to_builtins(msgspec.structs.replace(self, content="")),
            labels=self._labels(),
            created=self.created,
        )

    @classmethod
    def of(cls, item: Item) -> "Note":
        """The note that a stored item holds."""
        return msgspec.convert(item.details | {"content": item.text}, cls)

    def _labels(self) -> dict[str, list[Scalar]]:
        """What the filters in repository.py test. The names are stored, so they cannot change."""
        labels: dict[str, list[Scalar]] = {"class": [f"{self.kind}/{self.priority}"]}
        if self.tags:
            labels["tag"] = [tag.casefold() for tag in self.tags]
        if self.state != "active":
            labels["state"] = [self.state]
        if self.scope == "session":
            labels["session"] = [self.session]
        if self.pinned:
            labels["pinned"] = [1]
        if self.flag:
            labels["flagged"] = [1]
        if self.is_commit:
            labels["commit"] = [1]
        has_triggers = self.kind in _KINDS_WITH_DEFAULT_TRIGGERS or self.anchors or self.triggers or self.errors
        if self.state == "active" and (has_triggers or self.is_imported_section):
            labels["cued"] = [1]
        return labels


class NoteSnapshot(NamedTuple):
    """A named checkpoint: which notes were active, and which code had been retrieved. It holds only ids."""

    id: str
    label: str
    created: float
    notes: list[int]
    chunks: list[str]
    session: str = ""


def split_tags(typed: list[str]) -> list[str]:
    """Split tags at commas and tidy their spaces, dropping empty and repeated ones."""
    tags = (" ".join(tag.split()) for each in typed for tag in each.split(","))
    return list(dict.fromkeys(tag for tag in tags if tag))


def parse_triggers(typed: list[Any]) -> list[Trigger]:
    """Read a note's triggers, without repeats. Raises NoteError for one that is malformed or can never fire."""
    triggers = []
    for number, each in enumerate(typed, 1):
        try:
            trigger = Trigger.parse(each)
            _refuse_if_it_cannot_fire(trigger)
        except ValueError as error:
            raise NoteError(f"Trigger {number} is not valid: {error}. Nothing was saved.") from None
        triggers.append(trigger)
    return list(dict.fromkeys(triggers))


def _parse_text_field(name: str, value: str) -> str | float:
    value = value.strip()
    if not value or len(value) > _MAX_TRIGGER_CHARS or not value.isprintable():
        raise ValueError(f"{name} must be one line of 1 to {_MAX_TRIGGER_CHARS} characters")
    if name == "event":
        event = value.lower().replace("_", "-")
        _refuse_unknown("event", event, _EVENT_NAMES)
        return event
    if name == "path":
        return re.sub(r"^(?:\./+ *)+", "", value.replace("\\", "/"))
    if name in ("not_before", "expires_visibility") and not re.fullmatch(r"[\d.]+", value):
        try:
            when = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"{name} must be epoch seconds, or a date such as 2027-01-31") from None
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return value


def _refuse_unknown(what: str, name: str, known: tuple[str, ...]) -> None:
    if name in known:
        return
    closest = difflib.get_close_matches(name[:60], known, n=1)
    guess = f" (did you mean {closest[0]}?)" if closest else ""
    raise ValueError(f"there is no {what} {name[:60]!r}{guess}; the {what}s are {', '.join(known)}")


def _refuse_if_it_cannot_fire(trigger: Trigger) -> None:
    # Once saved, such a trigger is a mistake that nobody would notice.
    if not (trigger.path or trigger.symbol or trigger.semantic or trigger.event or trigger.command):
        raise ValueError("it needs a path, symbol, semantic, event or command")
    for name in ("not_before", "expires_visibility", "cooldown"):
        seconds = getattr(trigger, name)
        if not (math.isfinite(seconds) and 0 <= seconds < _LATEST_TIME):
            raise ValueError(f"{name} must be in seconds, and not negative")
    if 0 < trigger.expires_visibility <= trigger.not_before:
        raise ValueError("it expires before its not_before")
    if trigger.command and trigger.event not in (None, "pre-run", "pre-commit"):
        raise ValueError(f"no command runs at {trigger.event}; leave the event out")
    if (trigger.path or trigger.symbol) and trigger.event in ("session-start", "post-compaction"):
        raise ValueError(f"no file is touched at {trigger.event}; leave the event out")
