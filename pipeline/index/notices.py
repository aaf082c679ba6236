"""What the pipeline's processes want status to say."""

import logging
import time
from enum import StrEnum
from sqlite3 import Connection

from ..database import transaction
from ..workspace import printable

_REPAIRS_SHOWN = 3

log = logging.getLogger(__name__)


class Topic(StrEnum):
    MODEL_PROGRESS = "model_progress"
    MODEL_ERROR = "model_error"
    MEMORY_MODEL_ERROR = "memory_model_error"
    QUEUE_ERROR = "queue_error"
    REMOTE_WORKERS = "remote_workers"
    REPAIRED = "repaired"
    POLLING = "polling"
    IGNORE_RULES = "ignore_rules"
    JOB_ERROR = "job_error"


def read_notices(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT topic, text FROM notices"))


def post_notice(db: Connection, topic: Topic, text: str) -> None:
    """An empty text takes the notice down."""
    text = printable(text)
    if read_notices(db).get(topic, "") != text:
        with transaction(db):
            db.execute("DELETE FROM notices WHERE topic = ?", (topic,))
            if text:
                db.execute("INSERT INTO notices VALUES (?, ?)", (topic, text))


def note_repair(db: Connection, part: str) -> None:
    text = f"The {part} was damaged, and Vectr has set about rebuilding it"
    log.warning("%s.", text)
    earlier = [line for line in read_notices(db).get(Topic.REPAIRED, "").splitlines() if not line.startswith(text)]
    lines = [*earlier, f"{text} ({time.strftime('%Y-%m-%d %H:%M')})."]
    post_notice(db, Topic.REPAIRED, "\n".join(lines[-_REPAIRS_SHOWN:]))
