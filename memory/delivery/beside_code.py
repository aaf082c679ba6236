"""The notes that ride along with code in a reply, so that editors with no hooks meet them too."""

import contextlib

from ...pipeline.errors import VectrError
from ...pipeline.workspace import CHARS_PER_TOKEN
from ..anchors import Inspection, Place
from ..notes import Notebook, NoteText, anchored_to
from .evaluation import Cue
from .ledger import SESSION_TOKENS, Charge, load_ledger, save_ledger
from .timeline import record_deliveries

_MOST_NOTES = 5
_LONGEST_LINE = 300
_BESIDE = Cue("beside", "it is anchored to code in a reply")


def lines_beside(
    notebook: Notebook, places: list[Place], session: str, sessions: tuple[str, ...], is_agent: bool
) -> list[str]:
    """With no editor's session to go by, they are shown each time."""
    text, branch = NoteText(Inspection(notebook.checkout)), notebook.checkout.repository.branch
    with notebook.reading() as pages:
        cued, ledger = [note for _, note in notebook.cued(pages) if note.anchors], load_ledger(pages.stored, session)
    notes = [
        note
        for note in anchored_to(cued, places if ledger.tokens < SESSION_TOKENS else [], text.inspection)
        if not ledger.has_had(note.id)
        and (note.scope != "session" or note.session in sessions)
        and (note.scope != "branch" or note.branch == branch)
    ]
    lines = [text.line(note)[:_LONGEST_LINE] for note in notes[:_MOST_NOTES]]
    if lines and is_agent:
        charges = [
            Charge(note.id, [_BESIDE], len(line) // CHARS_PER_TOKEN) for note, line in zip(notes, lines, strict=False)
        ]
        with contextlib.suppress(VectrError), notebook.memory.store.writing(durable=False) as stored:
            ledger = load_ledger(stored, session)
            # Only a line was shown, so the note's own triggers may still bring it whole.
            ledger.fired |= {f"{each.note}:{_BESIDE.key}": ledger.turn for each in charges}
            ledger.tokens += sum(each.tokens for each in charges)
            save_ledger(stored, session, ledger)
            record_deliveries(stored, session or sessions[0], "beside-code", charges)
    rest = notes[_MOST_NOTES:]
    return lines + [f"… and {len(rest)} more: {', '.join(f'#{note.id}' for note in rest[:20])}"] * bool(rest)
