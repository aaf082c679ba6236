from .anchored import anchored_to as anchored_to, delivery_order as delivery_order
from .anchoring import add_anchors as add_anchors, remove_anchors as remove_anchors
from .browsing import Wanted as Wanted, browse as browse, staleness as staleness
from .forgetting import (
    erase_notes as erase_notes,
    expire_recovery_copies as expire_recovery_copies,
    purge_expired as purge_expired,
    wipe as wipe,
)
from .lifecycle import (
    changing as changing,
    forget as forget,
    forget_all as forget_all,
    pin as pin,
    promote as promote,
    reinstate as reinstate,
    revoke as revoke,
    supersede as supersede,
)
from .note import (
    COMMIT_TAG as COMMIT_TAG,
    KINDS as KINDS,
    LARGEST_CONTENT_BYTES as LARGEST_CONTENT_BYTES,
    MOST_ANCHORS as MOST_ANCHORS,
    PRIORITIES as PRIORITIES,
    Actor as Actor,
    Happening as Happening,
    Kind as Kind,
    Note as Note,
    NoteError as NoteError,
    Priority as Priority,
    Provenance as Provenance,
    Scope as Scope,
    State as State,
    first_line as first_line,
    split_tags as split_tags,
)
from .notebook import Notebook as Notebook
from .pages import (
    ACTIVE as ACTIVE,
    COMMIT as COMMIT,
    IN_VIEW as IN_VIEW,
    NOTES as NOTES,
    Pages as Pages,
    of_class as of_class,
    seen_by as seen_by,
)
from .recalling import Asked as Asked, Recalled as Recalled, recall as recall
from .remembering import Relations as Relations, Remembered as Remembered, prepare as prepare, remember as remember
from .rendering import (
    CAVEATS as CAVEATS,
    NoteText as NoteText,
    age as age,
    body as body,
    date as date,
    deterrent as deterrent,
    inline as inline,
    title_and_body as title_and_body,
)
from .revising import revise as revise, revised as revised
from .snapshot import (
    Snapshot as Snapshot,
    put_snapshot as put_snapshot,
    remaining_notes as remaining_notes,
    snapshots as snapshots,
    take_snapshot as take_snapshot,
)
from .triggers import (
    Event as Event,
    Trigger as Trigger,
    parse_trigger as parse_trigger,
    parse_triggers as parse_triggers,
)
from .trust import claims_a_person as claims_a_person, distrust as distrust, is_user_stated as is_user_stated
