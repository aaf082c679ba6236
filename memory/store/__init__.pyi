from .analyzer import analyze as analyze
from .backups import back_up as back_up, restore as restore
from .collection import (
    Collection as Collection,
    Item as Item,
    Order as Order,
    Transaction as Transaction,
    normalized as normalized,
)
from .connections import change_mark as change_mark
from .encryption import (
    LockedError as LockedError,
    cipher_for as cipher_for,
    configured_passphrase as configured_passphrase,
)
from .files import (
    StoreError as StoreError,
    automatic_backups as automatic_backups,
    connect_read_only as connect_read_only,
    refuse_if_newer as refuse_if_newer,
)
from .filters import (
    EVERYTHING as EVERYTHING,
    Comparison as Comparison,
    Filter as Filter,
    Scalar as Scalar,
    created as created,
    has_label as has_label,
    label_compares as label_compares,
    label_is as label_is,
    with_ids as with_ids,
)
from .locks import (
    MOST_STUCK_WRITERS as MOST_STUCK_WRITERS,
    STUCK_SECONDS as STUCK_SECONDS,
    Lock as Lock,
    LockTimeoutError as LockTimeoutError,
    seconds_left as seconds_left,
    waiting_at_most as waiting_at_most,
)
from .migrations import version_of as version_of
from .recovery import KEPT_DAYS as KEPT_DAYS, RecoveryCopy as RecoveryCopy
from .store import FILE_NAME as FILE_NAME, Store as Store
