"""The conditions under which a note is delivered, and reading them as they are typed."""

import difflib
import math
import re
from datetime import UTC, datetime
from typing import Any, Literal, get_args

import msgspec

from ...pipeline.errors import VectrError

Event = Literal["session-start", "prompt-submit", "pre-edit", "pre-run", "pre-commit", "post-compaction"]
EVENTS: tuple[Event, ...] = get_args(Event)
_LATEST_MOMENT = 10**11


class TriggerError(VectrError):
    code = "invalid_memory_object"


class Trigger(msgspec.Struct, frozen=True, omit_defaults=True):
    """All of its conditions must hold. The last three only guard: they never fire it."""

    path: str = ""
    symbol: str = ""
    semantic: bool = False
    event: Event | None = None
    command: str = ""
    not_before: float = 0
    expires_visibility: float = 0
    cooldown: float = 0


def parse_triggers(typed: list[Any]) -> list[Trigger]:
    triggers = []
    for number, each in enumerate(typed, 1):
        try:
            triggers.append(_refuse_if_dead(parse_trigger(each)))
        except ValueError as error:
            raise TriggerError(f"Trigger {number} is not valid: {error}. Nothing was saved.") from None
    return list(dict.fromkeys(triggers))


def parse_trigger(typed: Any) -> Trigger:
    if not isinstance(typed, dict):
        raise ValueError('expected an object, such as {"path": "src/*.py"}')
    fields = {}
    for name, value in typed.items():
        _refuse_unknown("key", name, Trigger.__struct_fields__)
        if value is not None:
            fields[name] = _understood(name, value)
    try:
        return msgspec.convert(fields, Trigger, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`", "").replace("$.", "").replace("Expected", "expected")) from None


def _understood(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    value = value.strip()
    if not value or len(value) > 500 or not value.isprintable():
        raise ValueError(f"{name} must be one line of 1 to 500 characters")
    if name == "event":
        _refuse_unknown("event", value := value.lower().replace("_", "-"), EVENTS)
    elif name == "path":
        value = re.sub(r"^(?:\./+ *)+", "", value.replace("\\", "/"))
    elif name in ("not_before", "expires_visibility") and not re.fullmatch(r"[\d.]+", value):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"{name} must be epoch seconds, or a date such as 2027-01-31") from None
        value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return value


def _refuse_unknown(what: str, name: str, known: tuple[str, ...]) -> None:
    if name not in known:
        guess = "".join(f" (did you mean {each}?)" for each in difflib.get_close_matches(name[:60], known, 1))
        raise ValueError(f"there is no {what} {name[:60]!r}{guess}; the {what}s are {', '.join(known)}")


def _refuse_if_dead(trigger: Trigger) -> Trigger:
    """A trigger that can never fire is a mistake that nobody would notice."""
    if not (trigger.path or trigger.symbol or trigger.semantic or trigger.event or trigger.command):
        raise ValueError("it needs a path, symbol, semantic, event or command")
    for name in ("not_before", "expires_visibility", "cooldown"):
        if not (math.isfinite(value := getattr(trigger, name)) and 0 <= value < _LATEST_MOMENT):
            raise ValueError(f"{name} must be in seconds, and not negative")
    if 0 < trigger.expires_visibility <= trigger.not_before:
        raise ValueError("it expires before its not_before")
    if trigger.command and trigger.event not in (None, "pre-run", "pre-commit"):
        raise ValueError(f"no command runs at {trigger.event}; leave the event out")
    if (trigger.path or trigger.symbol) and trigger.event in ("session-start", "post-compaction"):
        raise ValueError(f"no file is touched at {trigger.event}; leave the event out")
    return trigger
