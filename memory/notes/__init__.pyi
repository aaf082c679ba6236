from .erasure import expire_recovery_copies as expire_recovery_copies, purge_expired as purge_expired, wipe as wipe
from .model import (
    COMMIT_TAG as COMMIT_TAG,
    KINDS as KINDS,
    LARGEST_CONTENT_BYTES as LARGEST_CONTENT_BYTES,
    MOST_ANCHORS as MOST_ANCHORS,
    Actor as Actor,
    EventName as EventName,
    HistoryEntry as HistoryEntry,
    Kind as Kind,
    Note as Note,
    NoteError as NoteError,
    NoteSnapshot as NoteSnapshot,
    Priority as Priority,
    Provenance as Provenance,
    Scope as Scope,
    SharedFile as SharedFile,
    State as State,
    Trigger as Trigger,
    parse_triggers as parse_triggers,
    split_tags as split_tags,
)
from .operations import Notes as Notes
from .read import (
    BrowseFilter as BrowseFilter,
    NoteQuery as NoteQuery,
    RecalledNotes as RecalledNotes,
    anchored_to as anchored_to,
)
from .render import NoteText as NoteText, age as age, body as body, date as date, inline as inline
from .repository import (
    CHECKOUTS as CHECKOUTS,
    NOTES as NOTES,
    PRIVATE as PRIVATE,
    SHARED as SHARED,
    TIMELINE as TIMELINE,
    NoteNotFoundError as NoteNotFoundError,
    NoteTransaction as NoteTransaction,
    existing_ids as existing_ids,
)
from .trust import authorize as authorize, distrust as distrust, typed_lines as typed_lines
from .write import SavedNote as SavedNote
