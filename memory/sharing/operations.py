"""`CheckoutNotes`: the private notes together with one checkout's shared ones, and moving notes between the two."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from ...pipeline.errors import VectrError
from ..anchors import Checkout
from ..location import SHARED_NOTES
from ..memory import Memory
from ..notes import SHARED, Actor, Note, Notes, NoteTransaction, SharedFile, authorize
from ..store import StoreError, seconds_left, waiting_at_most
from .baselines import ignored_paths, portable_anchors
from .copies import RESERVED_SECONDS, CatchUp, original_of
from .folder import FolderListing, NotesFolder, Problem, SharingError
from .ignore_rules import show_to_git
from .note_format import default_scope, fields_of, tidy
from .transaction import SharingTransaction, checked_text

# A listing of more files than this serves reads for a multiple of the time that it took.
_FEW_FILES = 200
_REUSE_MULTIPLE = 50
_LONGEST_REUSE_SECONDS = 2
# Many new files are read in rounds of this length, and each round's notes are in use at once.
_ROUND_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass
class SharingOutcome:
    """What sharing or unsharing did."""

    # Each note as it is now, in the order asked for.
    notes: list[Note] = field(default_factory=list)
    # By the note's id, the file that was made or removed.
    paths: dict[int, str] = field(default_factory=dict)
    # The ids of those that changed.
    changed: list[int] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class CheckoutNotes(Notes):
    """Notes whose every transaction first catches up with the checkout's shared files."""

    def __init__(self, memory: Memory, checkout: Checkout) -> None:
        super().__init__(memory, checkout)
        self._folder = NotesFolder(checkout.repository.root)
        # The last listing, and until when it may be used again.
        self._listing = FolderListing(), 0.0
        self._catching_up = threading.Lock()
        self._has_more_rounds = False

    def share(self, note_ids: list[int], actor: Actor, is_author: bool = False) -> SharingOutcome:
        """Move private notes into files: all of them, or none. `is_author` says that this very call wrote them."""
        with self.reading() as transaction:
            asked = [transaction.get(note_id) for note_id in dict.fromkeys(note_ids)]
        outcome = SharingOutcome()
        published = {}
        for note in asked:
            if not note.shared:
                authorize(actor, "share new" if is_author else "share", note)
                published[note.id] = self.publishable(note, outcome.remarks)
                published[note.id].record("shared", actor)

        with self.writing() as transaction:
            assert isinstance(transaction, SharingTransaction)
            for note in asked:
                if note.id in published:
                    if transaction.get(note.id) != note:
                        raise SharingError(f"Nothing was shared: note #{note.id} was changed just now. Try again.")
                    note = transaction.share(note, published[note.id])
                    outcome.changed.append(note.id)
                assert note.shared
                outcome.notes.append(note)
                outcome.paths[note.id] = note.shared.path
            is_encrypted = transaction.stored.is_encrypted

        if is_encrypted and outcome.changed:
            outcome.remarks.append("Your memory is encrypted, but a shared note's file is plain text.")
        if self.checkout.repository.git_folder:
            outcome.remarks += show_to_git(self.checkout.repository.root, list(outcome.paths.values()))
        else:
            outcome.remarks.append("Warning: this folder is no git repository, so nothing travels until it is one.")
        return outcome

    def publishable(self, note: Note, remarks: list[str]) -> Note:
        """A private note as it would be shared, without what is this user's own. Raises if it cannot be shared."""
        name = f"note #{note.id}" if note.id else "the note"
        if note.scope == "session":
            raise SharingError(f"Nothing was shared: {name} belongs to one session. Save it with another scope.")
        if note.state not in ("active", "revoked"):
            raise SharingError(f"Nothing was shared: {name} is {note.state}.")
        if note.scope == "branch":
            remarks.append(f"A shared {note.kind} applies on every branch that has its file.")
        for path in sorted(ignored_paths(self.checkout, (anchor.path for anchor in note.declared_anchors))):
            remarks.append(f"Warning: git ignores {path}, so a note that is anchored to it is stale in other clones.")
        root = self.checkout.repository.root.as_posix()
        published = replace(
            note,
            content=tidy(note.content),
            scope=default_scope(note.kind) if note.scope == "branch" else note.scope,
            branch="",
            session="",
            agent="",
            provenance="repository",
            user_quote="",
            anchors=portable_anchors(self.checkout, note.anchors),
            triggers=[replace(each, path=each.path.removeprefix(f"{root}/")) for each in note.triggers],
            shared=SharedFile("draft", f"{SHARED_NOTES}/draft.md"),
        )
        self._folder.check_writable(f"{SHARED_NOTES}/draft.md")
        try:
            checked_text(published, "", fields_of(published, ""), is_rewritten=True)
        except VectrError as error:
            cause = str(error).removeprefix("Nothing was changed: ")
            lead = f"Nothing was shared, because of {name}" if note.id else "Nothing was saved or shared"
            raise type(error)(f"{lead}: {cause}") from None
        return published

    def unshare(self, note_ids: list[int], actor: Actor) -> SharingOutcome:
        """Make shared notes private, and remove their files. A note that was shared here comes back without one too."""
        outcome = SharingOutcome()
        with self.writing() as transaction:
            assert isinstance(transaction, SharingTransaction)
            for note_id in dict.fromkeys(note_ids):
                original = original_of(transaction, note_id)
                note = transaction.get_if_present(note_id) or original or transaction.get(note_id)
                if note.shared or original:
                    authorize(actor, "unshare", note)
                    shared = note.shared
                    note = _made_private(transaction, note, original, outcome.remarks)
                    note.record("unshared", actor)
                    transaction.unshare(note, shared)
                    outcome.changed.append(note_id)
                    if shared:
                        outcome.paths[note_id] = shared.path
                outcome.notes.append(note)
        return outcome

    def shared_without_files(self) -> list[Note]:
        """The private notes that were set aside for a file which is on another branch, or was deleted."""
        with self.reading() as transaction:
            assert isinstance(transaction, SharingTransaction)
            originals = transaction.set_aside_notes()
            present = transaction.get_many(note.id for note in originals)
            return [note for note in originals if note.id not in present]

    def shared_count(self) -> int:
        """How many shared notes the checkout has, in any state."""
        with self.reading() as transaction:
            return transaction.items.count(SHARED)

    def problems(self) -> list[Problem]:
        """What is wrong with the checkout's shared files."""
        catch_up = CatchUp(self.checkout, self._recent_listing())
        if failure := self._catch_up(catch_up):
            return [Problem(SHARED_NOTES, f"its files have changed, and {failure}")]
        with self.memory.store.reading() as stored:
            return catch_up.problems(stored)

    @contextlib.contextmanager
    def reading(self) -> Iterator[NoteTransaction]:
        # Copies that are behind their files may be revoked or gone, so they are not shown.
        failure = self._catch_up(CatchUp(self.checkout, self._recent_listing()))
        with self.memory.store.reading() as stored:
            yield SharingTransaction(stored, self.checkout, hides_shared=bool(failure))

    @contextlib.contextmanager
    def _write_transaction(self) -> Iterator[NoteTransaction]:
        catch_up = CatchUp(self.checkout, self._recent_listing())
        self._catch_up(catch_up)
        try:
            with self.memory.store.writing() as stored:
                catch_up.apply(stored)
                transaction = SharingTransaction(stored, self.checkout)
                yield transaction
                transaction.write_files()
            transaction.remove_files()
        finally:
            self._listing = FolderListing(), 0.0

    def _recent_listing(self) -> FolderListing:
        listing, valid_until = self._listing
        started = time.monotonic()
        if started >= valid_until:
            listing = self._folder.listing()
            took = time.monotonic() - started
            if len(listing.signatures) > _FEW_FILES:
                self._listing = listing, started + min(_REUSE_MULTIPLE * took, _LONGEST_REUSE_SECONDS)
        return listing

    def _catch_up(self, catch_up: CatchUp) -> str | None:
        """Bring the copies up to date. Returns the reason if they stay behind.

        That may take many rounds. A caller in a hurry, such as a hook, makes one and leaves the rest to a thread.
        """
        is_hurried = seconds_left() < _ROUND_SECONDS
        if is_hurried and self._has_more_rounds:
            return None
        failure = self._catch_up_round(catch_up, seconds=0)
        if catch_up.postponed and not failure:
            self._has_more_rounds = True
            if is_hurried:  # The thread waits, so that the caller is answered first.
                later = threading.Timer(_ROUND_SECONDS, self._read_postponed)
                later.daemon = True
                later.start()
            else:
                self._read_postponed()
        return failure

    def _read_postponed(self) -> None:
        try:
            while seconds_left() > _ROUND_SECONDS:
                catch_up = CatchUp(self.checkout, self._folder.listing())
                if self._catch_up_round(catch_up, _ROUND_SECONDS) or not catch_up.postponed:
                    break
        except (VectrError, OSError) as error:
            log.warning("Some shared notes are not read yet: %s", error)
        finally:
            self._has_more_rounds = False

    def _catch_up_round(self, catch_up: CatchUp, seconds: float) -> str | None:
        """Read files for about so long, and store their notes. Returns the reason if that fails."""
        store = self.memory.store
        with store.reading() as stored:
            if not catch_up.is_due(stored):
                return None
        self._listing = FolderListing(), 0.0
        # One thread reads the files, and the others find its work done.
        if not self._catching_up.acquire(timeout=max(0, seconds_left() - RESERVED_SECONDS / 2)):
            return None if self._has_more_rounds else "they are still being read"
        try:
            with store.reading() as stored:
                records = catch_up.records(stored)
            with waiting_at_most(seconds):
                catch_up.read_ahead(records)
            with store.writing(durable=False) as stored:
                catch_up.apply(stored)
        except StoreError as error:
            return f"memory cannot take that in: {str(error).removeprefix('Nothing was saved: ').rstrip('.')}"
        finally:
            self._catching_up.release()
        return None


def _made_private(transaction: NoteTransaction, note: Note, original: Note | None, remarks: list[str]) -> Note:
    """The private note to stand for a shared one. It is a person's again only if it still says what they said."""
    if note.shared is None:
        return note
    private = replace(note, provenance="agent", shared=None)
    if original is None:
        return private
    if (tidy(original.content), original.title, original.kind) != (note.content, note.title, note.kind):
        earlier = replace(original, id=0, state="superseded", superseded_by=note.id)
        earlier.record("superseded", "system", "its shared file was edited", other_note=note.id)
        transaction.save(earlier)
        remarks.append(
            f"Note #{note.id} was edited while it was shared. What you first shared is kept as #{earlier.id}."
        )
        return private
    names = {anchor.name for anchor in note.anchors}
    left_behind = [each for each in original.anchors if each.origin != "declared" and each.name not in names]
    since = max((entry.at for entry in original.history), default=0)
    return replace(
        private,
        content=original.content,
        created=original.created,
        scope=original.scope if original.scope == "branch" else note.scope,
        branch=original.branch,
        session=original.session,
        agent=original.agent,
        provenance=original.provenance,
        user_quote=original.user_quote,
        anchors=note.anchors + left_behind,
        history=original.history + [each for each in note.history if each.at > since and each.event != "created"],
    )
