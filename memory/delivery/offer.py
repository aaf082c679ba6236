"""An offer: a few places in the code that arrive with a prompt, unasked. Which are due, and their text."""

import json
import math
import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from ...pipeline.budget import CHARS_PER_TOKEN, Budget
from ..notes import inline
from .ledger import Ledger
from .select import tokens_left
from .timeline import TimelineEntry

if TYPE_CHECKING:
    from ...pipeline.search import Suspect

_OFFER_TOKENS = 120
# Paths and symbols take far more tokens for their length than sentences do, so their pieces are counted.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,3}|[0-9]{1,2}|[^ ]")
_LEAD = "Vectr's search suggests these places; verify them:"
_PLAIN_PATH = re.compile(r"[\w./@+~$-]+")
# Any other symbol, such as a test's description or a heading, may be a sentence, and is left out.
_PLAIN_SYMBOL = re.compile(r"[\w.:#$@~?!=-]{1,80}")


@dataclass(frozen=True)
class Offer:
    """The places that were selected for one prompt, best first."""

    places: "list[Suspect]"

    @classmethod
    def fitting(cls, places: "list[Suspect]", tokens: int = _OFFER_TOKENS) -> Self:
        """The leading places that fit into so many tokens."""
        budget = Budget(tokens - _tokens(_LEAD))
        return cls(budget.take(places, cost=lambda place: _tokens(_line(place)), separator=1))

    @property
    def text(self) -> str:
        """What a hook shows. Empty with no places."""
        return "\n".join([_LEAD, *map(_line, self.places)]) if self.places else ""

    @property
    def tokens(self) -> int:
        return _tokens(self.text)

    @property
    def keys(self) -> list[str]:
        """What the ledger knows the places by."""
        return [_key(place) for place in self.places]

    def timeline_entries(self, session: str, surface: str) -> list[TimelineEntry]:
        """An entry for each place. The first bears the cost of the line above them."""
        costs = [_tokens(_line(place)) for place in self.places]
        costs[0] = self.tokens - sum(costs[1:])
        now = time.time()
        return [
            TimelineEntry(now, session, surface, note_id=0, why=place.reason.value, tokens=cost, place=_name(place))
            for place, cost in zip(self.places, costs, strict=True)
        ]


def select_offer(places: "list[Suspect]", ledger: Ledger) -> Offer:
    """The places that the session has not had, as far as they fit. The lesser ones never come without the best."""
    if not places or _key(places[0]) in ledger.offered:
        return Offer([])
    due = [place for place in places if _key(place) not in ledger.offered]
    return Offer.fitting(due, min(_OFFER_TOKENS, tokens_left(ledger, within_turn=True)))


def _key(place: "Suspect") -> str:
    """It has no line, since an edit may move the place."""
    return f"{place.path}::{place.symbol}"


def _line(place: "Suspect") -> str:
    return f"- {_name(place)} ({place.reason})"


def _name(place: "Suspect") -> str:
    """Its `path:line` and symbol. Both are the repository's text, which must not pass for ours."""
    path = place.path
    if not _PLAIN_PATH.fullmatch(path):  # As a string, it can neither end its line nor hold a tag.
        path = json.dumps(inline(path), ensure_ascii=False).replace("<", "\\u003c")
    return f"{path}:{place.line} {place.symbol}" if _PLAIN_SYMBOL.fullmatch(place.symbol) else f"{path}:{place.line}"


def _tokens(text: str) -> int:
    return max(len(_TOKEN.findall(text)), math.ceil(len(text) / CHARS_PER_TOKEN))
