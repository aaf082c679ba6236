"""The notes that apply to a moment, before the ledger and the budget have their say."""

from ..anchors import Inspection
from ..notes import ACTIVE, COMMIT, NOTES, Note, Notebook, Pages, delivery_order, seen_by
from . import settings
from .evaluation import Cue, Evaluator, effective_triggers
from .moment import Moment
from .semantic import LARGEST_BONUS, relevance, threshold


class Matcher:
    def __init__(self, notebook: Notebook, moment: Moment, inspection: Inspection) -> None:
        query = None
        if prompt := moment.prompt.strip():
            query = notebook.memory.query(prompt, NOTES)
        self._related: list[Note] = []
        closeness: dict[int, float] = {}
        with notebook.reading() as pages:
            cued = notebook.cued(pages)
            if query and query.meaning:
                asking = {item: n.id for item, n in cued if any(each.semantic for each in effective_triggers(n))}
                near = notebook.memory.recall.nearness(pages.items, query, list(asking))
                in_reach = [item for item, each in near.items() if each.fit + LARGEST_BONUS >= threshold(len(near))]
                closeness = {asking[item]: each.fit for item, each in near.items()}
                for hit in notebook.memory.recall.scored(pages.items, query, in_reach):
                    closeness[asking[hit.id]] = relevance(prompt, hit)
                hits = notebook.memory.recall.search(pages.items, query, ACTIVE & ~COMMIT & seen_by(moment.sessions))
                least = threshold(pages.items.tally("size"), is_triggered=False)
                close = (
                    h.id
                    for h in hits
                    if h.near and relevance(prompt, h) >= least and h.near.cosine >= settings.least_cosine()
                )
                self._related = _untriggered(pages, list(close))
        self._notes = [note for _, note in cued]
        self.evaluator = Evaluator(moment, inspection, closeness, threshold(len(closeness)))

    def applying(self) -> list[tuple[Note, list[Cue]]]:
        """In the order of delivery."""
        triggered = [(note, cues) for note in self._notes if (cues := self.evaluator.cues(note))]
        taken = {note.id for note, _ in triggered}
        related = [note for note in self._related if note.id not in taken and not self.evaluator.out_of_scope(note)]
        cue = Cue("related", "the prompt is close to it in meaning", is_semantic=True)
        triggered.sort(key=lambda each: delivery_order(each[0]))
        return triggered + [(note, [cue]) for note in related[: settings.related_limit()]]


def _untriggered(pages: Pages, items: list[int]) -> list[Note]:
    """A note with triggers of its own comes only when they say, and a standing rule is there already."""
    return [note for note in pages.load(items) if not note.triggers and note.kind != "directive"]
