"""The opt-in audit log: one line for each event, `TIME EVENT key=value …`."""

import json
import logging
import re
import time
from contextlib import closing

from ..pipeline import settings
from . import secrets

_LARGEST_BYTES = 10 * 2**20
_KEPT_FILES = 3
_LONGEST_VALUE = 500

log = logging.getLogger(__name__)


def audit(event: str, **facts: object) -> None:
    """Append a line to the audit log, if there is one.

    Never pass it a note's text or a reason: the log is neither encrypted nor erased.
    """
    if (path := settings.audit_log()) is None:
        return
    from logging.handlers import RotatingFileHandler

    if "query" in facts:
        facts["query"] = secrets.redacted(str(facts["query"])[: 10 * _LONGEST_VALUE])
    pairs = [f"{name}={_on_one_line(value)}" for name, value in facts.items() if value not in (None, "")]
    line = " ".join([time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), event.upper(), *pairs])
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        # Opened for each line, since another process may have rotated it.
        with closing(RotatingFileHandler(path, "a", _LARGEST_BYTES, _KEPT_FILES, "utf-8", errors="replace")) as file:
            file.emit(logging.makeLogRecord({"msg": line}))
        if path.is_file():
            path.chmod(0o600)
    except OSError as error:
        log.warning("Could not write the audit log %s: %s", path, error.strerror)


def _on_one_line(value: object) -> str:
    """The value, shortened, and quoted as JSON unless it is one plain word."""
    text = str(value)[:_LONGEST_VALUE]
    return text if re.fullmatch(r"[\w.,:/#@+-]+", text) else json.dumps(text, ensure_ascii=not text.isprintable())
