"""A note, the rules of its kind, and its form in the store."""

import time
from typing import Literal, NamedTuple

import msgspec

from ...pipeline.errors import VectrError
from ..anchors import Anchor
from ..store import Item, Scalar
from .triggers import Trigger

Kind = Literal["directive", "gotcha", "operational", "task", "finding", "reference", "decision"]
Priority = Literal["high", "medium", "low"]
Scope = Literal["workspace", "repo", "branch", "session", "path-subtree"]
Provenance = Literal["auto", "agent", "user-stated", "human"]
State = Literal["active", "superseded", "revoked", "expired"]
Actor = Literal["agent", "human", "system"]

PRIORITIES: tuple[Priority, ...] = ("high", "medium", "low")
# The tag of the note that the git hook saves for each commit.
COMMIT_TAG = "auto-provenance"
LARGEST_CONTENT_BYTES = 2**20
MOST_ANCHORS = 200
_TITLE_CHARS = 80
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


class HistoryEntry(msgspec.Struct, omit_defaults=True):
    """One event in a note's life, such as "created", "pinned" or "revoked"."""

    event: str
    actor: str
    at: float
    reason: str = ""
    # The note that superseded or contradicted this one.
    other_note: int | None = None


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
    def claims_a_person(self) -> bool:
        """Whether its provenance says that a person wrote or stated it."""
        return self.provenance in ("human", "user-stated")

    @property
    def delivery_order(self) -> tuple[int, int, int]:
        """A sort key: by kind, then by priority, then newest first."""
        return _KIND_ORDER.index(self.kind), PRIORITIES.index(self.priority), -self.id

    @property
    def flag(self) -> HistoryEntry | None:
        """An agent's open concern about a person's note. It is closed when a person next acts on the note."""
        if self.provenance != "human" or self.state != "active":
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
        if self.state == "active" and has_triggers:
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
