"""TEMPORARY: the old names, until their users have switched."""
# ruff: noqa: ANN001, ANN201

import contextlib
from types import SimpleNamespace

import msgspec

from ...pipeline.errors import VectrError
from .deliverer import Deliverer
from .ledger import Cost, load_ledger, read_timeline, save_ledger
from .render import Delivery
from .triggers import Event

Moment, Charge, latest_deliveries, for_the_proxy = Event, Cost, read_timeline, None


def charge(notebook, surface, session, charges, opens_context=False):
    notes = [SimpleNamespace(cost=each) for each in charges]
    Deliverer(notebook, session).confirm(Delivery(surface, notes, [], opens_context))


def update_ledger(notebook, session, change):
    if session:
        with contextlib.suppress(VectrError), notebook.memory.store.writing(durable=False) as stored:
            ledger = load_ledger(stored, session)
            before = msgspec.json.encode(ledger)
            if msgspec.json.encode(ledger := change(ledger) or ledger) != before:
                save_ledger(stored, session, ledger)


def begin_turn(notebook, session, name=""):
    Deliverer(notebook, session).begin_turn(name)


def count_as_read(notebook, session, notes):
    Deliverer(notebook, session).mark_read(notes)


def explain(notebook, moment, session):
    return Deliverer(notebook, session).explain(moment)
