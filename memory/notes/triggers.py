"""Triggers: the conditions under which a note is delivered, and parsing them from what was typed."""

import difflib
import math
import re
from datetime import UTC, datetime
from typing import Any, Literal, get_args

import msgspec

from ...pipeline.errors import VectrError

EventName = Literal["session-start", "prompt-submit", "pre-edit", "pre-run", "pre-commit", "post-compaction"]
_EVENT_NAMES: tuple[EventName, ...] = get_args(EventName)
_LATEST_TIME = 10**11


class TriggerError(VectrError):
    """A trigger is not valid."""

    code = "invalid_memory_object"


class Trigger(msgspec.Struct, frozen=True, omit_defaults=True):
    """A set of conditions that must all hold. The last three fields only restrict it, and never fire it."""

    path: str = ""
    symbol: str = ""
    semantic: bool = False
    event: EventName | None = None
    command: str = ""
    not_before: float = 0
    expires_visibility: float = 0
    cooldown: float = 0

    @classmethod
    def parse(cls, typed: Any) -> "Trigger":
        """Read one trigger from decoded JSON. Raises ValueError, with a message for the user."""
        if not isinstance(typed, dict):
            raise ValueError('expected an object, such as {"path": "src/*.py"}')
        fields = {}
        for name, value in typed.items():
            _refuse_unknown("key", name, cls.__struct_fields__)
            if isinstance(value, str):
                fields[name] = _parse_text_field(name, value)
            elif value is not None:
                fields[name] = value
        try:
            return msgspec.convert(fields, cls, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(str(error).replace("`", "").replace("$.", "").replace("Expected", "expected")) from None


def parse_triggers(typed: list[Any]) -> list[Trigger]:
    """Read a note's triggers, without repeats. Raises TriggerError for one that is malformed or can never fire."""
    triggers = []
    for number, each in enumerate(typed, 1):
        try:
            trigger = Trigger.parse(each)
            _refuse_if_it_cannot_fire(trigger)
        except ValueError as error:
            raise TriggerError(f"Trigger {number} is not valid: {error}. Nothing was saved.") from None
        triggers.append(trigger)
    return list(dict.fromkeys(triggers))


def _parse_text_field(name: str, value: str) -> str | float:
    value = value.strip()
    if not value or len(value) > 500 or not value.isprintable():
        raise ValueError(f"{name} must be one line of 1 to 500 characters")
    if name == "event":
        event = value.lower().replace("_", "-")
        _refuse_unknown("event", event, _EVENT_NAMES)
        return event
    if name == "path":
        return re.sub(r"^(?:\./+ *)+", "", value.replace("\\", "/"))
    if name in ("not_before", "expires_visibility") and not re.fullmatch(r"[\d.]+", value):
        try:
            when = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"{name} must be epoch seconds, or a date such as 2027-01-31") from None
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return value


def _refuse_unknown(what: str, name: str, known: tuple[str, ...]) -> None:
    if name in known:
        return
    closest = difflib.get_close_matches(name[:60], known, n=1)
    guess = f" (did you mean {closest[0]}?)" if closest else ""
    raise ValueError(f"there is no {what} {name[:60]!r}{guess}; the {what}s are {', '.join(known)}")


def _refuse_if_it_cannot_fire(trigger: Trigger) -> None:
    # Once saved, such a trigger is a mistake that nobody would notice.
    if not (trigger.path or trigger.symbol or trigger.semantic or trigger.event or trigger.command):
        raise ValueError("it needs a path, symbol, semantic, event or command")
    for name in ("not_before", "expires_visibility", "cooldown"):
        seconds = getattr(trigger, name)
        if not (math.isfinite(seconds) and 0 <= seconds < _LATEST_TIME):
            raise ValueError(f"{name} must be in seconds, and not negative")
    if 0 < trigger.expires_visibility <= trigger.not_before:
        raise ValueError("it expires before its not_before")
    if trigger.command and trigger.event not in (None, "pre-run", "pre-commit"):
        raise ValueError(f"no command runs at {trigger.event}; leave the event out")
    if (trigger.path or trigger.symbol) and trigger.event in ("session-start", "post-compaction"):
        raise ValueError(f"no file is touched at {trigger.event}; leave the event out")
