"""What a moment would deliver, and why each other note stays quiet. Nothing is entered in any ledger."""

from ..anchors import Inspection
from ..notes import Note, Notebook, NoteText
from .delivering import Channel, Delivery, choose, held_back
from .evaluation import Evaluator, effective_triggers, follows_files
from .ledger import load_cooldowns, load_ledger
from .matching import Matcher
from .moment import Moment


def explain(notebook: Notebook, moment: Moment, session: str) -> tuple[Delivery, list[tuple[Note, str]]]:
    text = NoteText(Inspection(notebook.checkout))
    matcher = Matcher(notebook, moment, text.inspection)
    applying = matcher.applying()
    with notebook.reading() as pages:
        notes, ledger, cooldowns = pages.find(), load_ledger(pages.stored, session), load_cooldowns(pages.stored)
    if "prompt-submit" in moment.events:
        ledger.begin_turn()
    delivery = choose(moment, applying, ledger, cooldowns, text, Channel(session))
    kept_back = {
        note.id: held_back(note, cues, ledger, cooldowns) or "the budget is used up" for note, cues in applying
    }
    arriving = {parcel.note.id for parcel in delivery.parcels}
    quiet = [note for note in notes if note.id not in arriving]
    return delivery, [(note, kept_back.get(note.id) or _why_quiet(note, matcher.evaluator)) for note in quiet]


def _why_quiet(note: Note, evaluator: Evaluator) -> str:
    if note.state != "active":
        return f"it is {note.state}"
    if reason := evaluator.out_of_scope(note):
        return reason
    reasons = [evaluator.unmet(trigger, note) for trigger in effective_triggers(note)]
    reasons += ["no file that it is anchored to or names is touched"] * follows_files(note)
    reasons += ["its error has not occurred"] * bool(note.errors)
    return "; ".join(dict.fromkeys(reasons)) or "it has no trigger, and no prompt is close enough to it"
