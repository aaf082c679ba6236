"""What the pipeline's processes want status to say."""

from enum import StrEnum
from sqlite3 import Connection

from ..database import transaction
from ..workspace.text import printable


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
