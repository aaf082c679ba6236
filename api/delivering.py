"""TEMPORARY: use api/delivery.py."""
# ruff: noqa: ANN001, ANN202

from dataclasses import replace

from ..memory import delivery
from .delivery import anchored_lines, count_retrieved, deliver, make_event, notes_section

__all__ = ["anchored_lines", "count_retrieved", "notes_section"]


def moment_of(call, events, files=(), commands=(), prompt="", cwd="", symbols=()):
    return make_event(call, events, files=files, commands=commands, prompt=prompt, cwd=cwd, symbols=symbols)


def deliver_now(call, moment, surface, channel=None):
    channel = channel or delivery.Channel(call.editor_session)
    style = "proxy" if callable(channel.style) else channel.style
    return deliver(call, moment, replace(channel, surface=surface, style=style), session=channel.surface)
