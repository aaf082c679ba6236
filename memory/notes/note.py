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
COMMIT_TAG = "auto-provenance"
LARGEST_CONTENT_BYTES = 2**20
MOST_ANCHORS = 200
_TITLE_CHARS = 80


class NoteError(VectrError):
    code = "invalid_memory_object"


class KindRules(NamedTuple):
    heading: str
    scope: Scope
    # Up to this many tokens it is delivered whole; else as its index line.
    whole_tokens: int
    half_life_days: float


# In the order of delivery.
KINDS: dict[Kind, KindRules] = {
    "directive": KindRules("Directives", "workspace", 400, float("inf")),
    "gotcha": KindRules("Gotchas", "repo", 100, 30),
    "operational": KindRules("Operational Notes", "repo", 250, 14),
    "task": KindRules("Tasks", "branch", 0, 21),
    "finding": KindRules("Findings", "workspace", 0, 30),
    "reference": KindRules("References", "workspace", 0, 45),
    "decision": KindRules("Decisions", "workspace", 0, 60),
}


class Happening(msgspec.Struct, omit_defaults=True):
    event: str
    actor: str
    at: float
    reason: str = ""
    other_note: int | None = None


class Note(msgspec.Struct, omit_defaults=True):
    """This is the stored and the exported form, defaults included: add fields, and change none."""

    content: str = ""
    id: int = 0
    created: float = 0
    # Empty where the first line serves.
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
    history: list[Happening] = []

    @property
    def shown_title(self) -> str:
        return self.title or first_line(self.content)

    @property
    def declared_anchors(self) -> list[Anchor]:
        return [anchor for anchor in self.anchors if anchor.origin == "declared"]

    @property
    def is_commit(self) -> bool:
        return self.provenance == "auto" and COMMIT_TAG in self.tags

    @property
    def flag(self) -> Happening | None:
        """An agent's concern about a person's note. It stands until a person next acts on the note."""
        if self.provenance != "human" or self.state != "active":
            return None
        step = next((each for each in reversed(self.history) if each.event == "flagged" or each.actor == "human"), None)
        return step if step and step.event == "flagged" else None

    def last(self, event: str) -> Happening | None:
        return next((each for each in reversed(self.history) if each.event.startswith(event)), None)

    def record(self, event: str, actor: str, reason: str = "", other_note: int | None = None) -> None:
        self.history = [*self.history, Happening(event, actor, time.time(), reason, other_note)]

    def as_item(self) -> Item:
        details = msgspec.to_builtins(msgspec.structs.replace(self, content=""))
        heading = " ".join([self.title, *(tag for tag in self.tags if ":" not in tag and tag != "imported")]).strip()
        return Item(str(self.id), self.content, heading, details, self._labels(), self.created)

    @classmethod
    def of(cls, item: Item) -> "Note":
        return msgspec.convert(item.details | {"content": item.text}, cls)

    def _labels(self) -> dict[str, list[Scalar]]:
        has_defaults = self.kind in ("directive", "gotcha", "operational", "task")
        labels: dict[str, list[Scalar]] = {
            "class": [f"{self.kind}/{self.priority}"],
            "tag": [tag.casefold() for tag in self.tags],
            "state": [] if self.state == "active" else [self.state],
            "session": [self.session] if self.scope == "session" else [],
            "pinned": [1] * self.pinned,
            "flagged": [1] if self.flag else [],
            "commit": [1] * self.is_commit,
            # It may be shown unasked.
            "cued": [1]
            * bool(self.state == "active" and (has_defaults or self.anchors or self.triggers or self.errors)),
        }
        return {name: values for name, values in labels.items() if values}


def first_line(content: str) -> str:
    line = " ".join(content.lstrip()[:1_000].partition("\n")[0].split())
    return line if len(line) <= _TITLE_CHARS else line[: _TITLE_CHARS - 1].rstrip() + "…"


def split_tags(typed: list[str]) -> list[str]:
    tags = (" ".join(tag.split()) for each in typed for tag in each.split(","))
    return list(dict.fromkeys(filter(None, tags)))


def refuse_if_unsound(note: Note) -> None:
    if not note.content.strip():
        raise NoteError("A note needs some text.")
    if note.kind == "directive" and note.provenance == "auto":
        raise NoteError("A directive cannot have provenance auto: a standing rule needs someone's review.")
    if note.scope == "path-subtree" and not note.declared_anchors:
        raise NoteError("Scope path-subtree needs an anchor, whose folder is the subtree.")
    if note.scope == "session" and not note.session:
        raise NoteError("Scope session needs a session, and this call has none. Choose another scope.")
