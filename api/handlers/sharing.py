"""Moving notes into the repository, and back."""

from ...memory.notes import Actor
from ...memory.sharing import CheckoutNotes, SharingOutcome
from ..renderers.sharing import share_text, unshare_text, without_files_text
from ..schemas.sharing import MovedNote, SharingArguments, SharingReply, UnsharingArguments
from ..service import Audit


def share(arguments: SharingArguments, notes: CheckoutNotes, actor: Actor, audit: Audit) -> SharingReply:
    outcome = notes.share(arguments.note_ids, actor)
    audit("share", notes=",".join(map(str, outcome.changed)))
    return _reply(outcome, share_text(outcome))


def unshare(arguments: UnsharingArguments, notes: CheckoutNotes, actor: Actor, audit: Audit) -> SharingReply:
    if not arguments.note_ids:
        return SharingReply(notes=[], remarks=[], message=without_files_text(notes.shared_without_files()))
    outcome = notes.unshare(arguments.note_ids, actor)
    audit("unshare", notes=",".join(map(str, outcome.changed)))
    return _reply(outcome, unshare_text(outcome))


def _reply(outcome: SharingOutcome, message: str) -> SharingReply:
    moved = [
        MovedNote(
            note_id=note.id,
            shared=note.shared is not None,
            shared_file=outcome.paths.get(note.id, ""),
            changed=note.id in outcome.changed,
        )
        for note in outcome.notes
    ]
    return SharingReply(moved, outcome.remarks, message)
