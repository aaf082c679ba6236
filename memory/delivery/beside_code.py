"""The notes that ride along with code in a reply, so that editors with no hooks meet them too."""

from ...pipeline.workspace.text import CHARS_PER_TOKEN
from ..anchors.inspection import Inspection
from ..anchors.matching import Place
from ..notes.anchored import anchored_to
from ..notes.notebook import Notebook
from ..notes.rendering import NoteText
from .delivering import update_ledger
from .ledger import SESSION_TOKENS, Ledger, load_ledger

_MOST_NOTES = 5
_LONGEST_LINE = 300


def lines_beside(notebook: Notebook, places: list[Place], session: str, sessions: tuple[str, ...]) -> list[str]:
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

    def enter(ledger: Ledger) -> None:
        # Only a line was shown, so the note's own triggers may still bring it whole.
        ledger.fired |= {f"{note.id}:beside": ledger.turn for note in notes[:_MOST_NOTES]}
        ledger.tokens += sum(map(len, lines)) // CHARS_PER_TOKEN

    if lines:
        update_ledger(notebook, session, enter)
    rest = notes[_MOST_NOTES:]
    return lines + [f"… and {len(rest)} more: {', '.join(f'#{note.id}' for note in rest[:20])}"] * bool(rest)
