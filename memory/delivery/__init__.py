"""Delivery: which notes reach an agent without being asked for.

Hooks, the proxy and tool replies all go through `Deliverer.deliver`, in deliverer.py. Start there. It finds the notes
that an event triggers (triggers.py), renders them (render.py), selects those that are due and fit (select.py), and
enters them in the session's ledger (ledger.py) and in the timeline (timeline.py).

What is no note comes as a notice (notices.py): the open tasks, a fix that was observed, or a hint to save a rule.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
