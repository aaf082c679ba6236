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
from .repository import NOTES as NOTES, TIMELINE as TIMELINE, NoteTransaction as NoteTransaction
from .trust import distrust as distrust
from .write import SavedNote as SavedNote

# isort: split
# TEMPORARY: the former interface.
from .model import PRIORITIES as PRIORITIES
from .repository import ACTIVE as ACTIVE, COMMIT as COMMIT, of_class as of_class
from .temporary import (
    CAVEATS as CAVEATS,
    IN_VIEW as IN_VIEW,
    Asked as Asked,
    Event as Event,
    Happening as Happening,
    Notebook as Notebook,
    Pages as Pages,
    Recalled as Recalled,
    Relations as Relations,
    Remembered as Remembered,
    Wanted as Wanted,
    add_anchors as add_anchors,
    browse as browse,
    changing as changing,
    claims_a_person as claims_a_person,
    delivery_order as delivery_order,
    forget as forget,
    forget_all as forget_all,
    is_user_stated as is_user_stated,
    pin as pin,
    prepare as prepare,
    promote as promote,
    recall as recall,
    reinstate as reinstate,
    remaining_notes as remaining_notes,
    remember as remember,
    remove_anchors as remove_anchors,
    revise as revise,
    revoke as revoke,
    seen_by as seen_by,
    snapshots as snapshots,
    staleness as staleness,
    supersede as supersede,
    take_snapshot as take_snapshot,
    title_and_body as title_and_body,
)
