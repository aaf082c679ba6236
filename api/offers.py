"""Search that arrives by itself: the places in the code that a prompt's trace, error or bug report leads to.

It runs after the prompt's notes are selected, in the time that they leave. Whatever goes wrong, they still arrive.
"""

import logging
import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..memory import delivery
from ..memory.store import seconds_left
from ..pipeline import search
from ..pipeline.errors import VectrError
from ..pipeline.workspace import enclosing_folders, is_linked_worktree
from .delivery import deliverer
from .service import Call

# On threads of their own, so that a slow search can be left behind.
_searches = ThreadPoolExecutor(2, thread_name_prefix="offer")

log = logging.getLogger(__name__)


def offer_places(call: Call, prompt: str, channel: "delivery.Channel") -> str:
    """The text of the places that are due for a prompt. Mostly there are none."""
    try:
        is_wanted = call.has_index and prompt.strip() and delivery.DeliverySettings.offers_code()
        places = _suspects_in_time(call, prompt) if is_wanted and not _is_from_other_worktree(call) else []
        if not places:
            return ""
        offer = deliverer(call).offer(places, channel) if call.has_memory else _first_offer(call, places, channel)
        if offer.places:
            facts = {"places": len(offer.places), "tokens": offer.tokens}
            call.audit("offer", surface=channel.surface, session=call.editor_session, **facts)
        return offer.text
    except Exception as error:
        log.warning("No places are offered for a prompt: %s", error, exc_info=not isinstance(error, VectrError))
        return ""


def _first_offer(call: Call, places: "list[search.Suspect]", channel: "delivery.Channel") -> "delivery.Offer":
    """The offer where there is no store yet. With no ledger every place is due, so it need not wait for one."""
    recording = _searches.submit(lambda: deliverer(call).offer(places, replace(channel, deadline=math.inf)))
    try:
        return recording.result(timeout=seconds_left())
    except TimeoutError:
        return delivery.Offer.fitting(places)


def _is_from_other_worktree(call: Call) -> bool:
    """Whether the agent's code is not what is indexed here. A worktree's hooks come here until it has an instance."""
    top = enclosing_folders(Path(os.path.realpath(call.cwd)))[-1] if call.cwd else None
    return bool(top and is_linked_worktree(top) and not any(root.is_relative_to(top) for root in call.workspace.roots))


def _suspects_in_time(call: Call, prompt: str) -> "list[search.Suspect]":
    """None, if the search outlasts the time for which the hook may wait."""
    if not seconds_left():
        return []
    searching = _searches.submit(_suspects, call, prompt)
    try:
        return searching.result(timeout=seconds_left())
    except TimeoutError:
        searching.cancel()
        return []


def _suspects(call: Call, prompt: str) -> "list[search.Suspect]":
    with call.replica.view() as view:
        # Among only some of the files, the wrong one looks sure.
        if view.damaged_shards or not view.catalog.progress().searchable:
            return []
        return search.find_suspects(view, prompt).confident()
