"""How well notes are recalled, and what that costs in time and in tokens."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from vectr.memory.memory import Memory
from vectr.memory.notes import NOTES, NoteQuery, Notes
from vectr.memory.recall import RecallQuery
from vectr.memory.store import Collection

from .corpora import DJANGO
from .notes import embedding_model, empty_project, labelled_notes, notes_of, read_tsv, save_notes, serving
from .results import Baseline, Row, timed


class QuerySet(NamedTuple):
    """The `test` queries of one type in one file."""

    description: str
    file: str
    type: str

    def read(self) -> list[tuple[str, int]]:
        """Each query, with the id of its note."""
        rows = read_tsv(self.file)
        return [(text, int(note)) for split, type_, note, text in rows if split == "test" and type_ == self.type]


_EVERYDAY = QuerySet("in everyday wording", "recall/everyday.tsv", "paraphrase")
_PARAPHRASES = QuerySet("by a paraphrase that avoids the note's words", "recall/queries.tsv", "paraphrase")
_IDENTIFIERS = QuerySet("by an identifier in the note", "recall/queries.tsv", "identifier")

# By the number of notes: the most that a recall may take, in times the embedding of its query.
_TIME_TARGETS = {10_000: 3, 100_000: 10}
_LINES_READ = 60


class Fact(NamedTuple):
    """A note about Django, the question that it answers, and what one would grep for without it."""

    note: str
    question: str
    pattern: str


_FACTS = (
    Fact(
        "Passwords are hashed by PBKDF2PasswordHasher in django/contrib/auth/hashers.py, with 1,000,000 iterations.",
        "password hashing iterations",
        "iterations =",
    ),
    Fact(
        "The CSRF secret has 32 characters (CSRF_SECRET_LENGTH in django/middleware/csrf.py); a masked token has 64.",
        "csrf token length",
        "CSRF_TOKEN_LENGTH",
    ),
    Fact(
        "QuerySet.get() fetches at most 21 rows (MAX_GET_RESULTS in django/db/models/query.py) to detect duplicates.",
        "how many rows get fetches",
        "MultipleObjectsReturned",
    ),
)


def quality_rows() -> Iterator[Row]:
    with empty_project() as root:
        save_notes(root, labelled_notes())
        notes = notes_of(root)
        for query_set in (_EVERYDAY, _PARAPHRASES, _IDENTIFIERS):
            yield _quality_row(notes, query_set)
        unanswered = [text for split, text in read_tsv("recall/unanswered.tsv") if split == "test"]
        empty = sum(not notes.recall(NoteQuery(query=text)).notes for text in unanswered)
        yield Row("no note listed for a query that none answers", "", f"{empty} of {len(unanswered)}")


def _quality_row(notes: Notes, query_set: QuerySet) -> Row:
    queries = query_set.read()
    outcomes = [_outcome(notes, text, wanted) for text, wanted in queries]
    first, listed, lexical, semantic = map(statistics.mean, zip(*outcomes, strict=True))
    return Row(
        f"right note first, asked {query_set.description}",
        "≥ 85%, above either signal alone",
        f"{first:.1%} of {len(queries)} (listed: {listed:.1%}); lexical alone {lexical:.1%}, semantic {semantic:.1%}",
        first >= 0.85 and first > max(lexical, semantic),
    )


def _outcome(notes: Notes, text: str, wanted: int) -> tuple[bool, bool, bool, bool]:
    """Whether the wanted note is recalled first, is listed, is first by lexical search, and is the nearest vector."""
    listed = [note.id for note in notes.recall(NoteQuery(query=text)).notes]
    query = notes.memory.query(text, NOTES)
    with notes.reading() as transaction:

        def is_wanted(item_ids: list[int]) -> bool:
            return [note.id for note in transaction.load(item_ids)] == [wanted]

        lexical = is_wanted(lexical_search(notes.memory, transaction.items, text, limit=1))
        semantic = is_wanted(semantic_search(notes.memory, transaction.items, query, limit=1))
    return listed[:1] == [wanted], wanted in listed, lexical, semantic


def lexical_search(memory: Memory, items: Collection, text: str, limit: int) -> list[int]:
    """A baseline: the best items' ids by the recall engine with no model."""
    return [hit.id for hit in memory.recall.search(items, RecallQuery(text), limit=limit)]


def semantic_search(memory: Memory, items: Collection, query: RecallQuery, limit: int) -> list[int]:
    """A baseline: the ids of the items whose vectors are nearest."""
    assert query.model
    assert query.vector is not None
    vectors = memory.recall.vectors(items, query.model)
    similarities = vectors.rows @ query.model.scale_query(query.vector)
    return vectors.ids[np.argsort(-similarities)[:limit]].tolist()


def cost_rows() -> Iterator[Row]:
    yield _token_row()
    for count, target in _TIME_TARGETS.items():
        yield _time_row(count, target)


def _time_row(count: int, target: float) -> Row:
    embeddings, recalls = [], []
    with empty_project() as root:
        save_notes(root, labelled_notes(), count)
        with serving(root) as daemon:
            daemon.recall("warm up")
            for text, _ in _EVERYDAY.read() + _IDENTIFIERS.read():
                embeddings.append(timed(embedding_model().embed_query, text))
                recalls.append(timed(daemon.recall, text))
    baseline = Baseline("embedding the query", np.percentile(embeddings, 95))
    return baseline.row(f"recall among {count:,} notes over HTTP, p95", np.percentile(recalls, 95), at_most=target)


def _token_row() -> Row:
    with empty_project() as root:
        save_notes(root, labelled_notes())
        with serving(root) as daemon:
            for fact in _FACTS:
                daemon.call_tool("vectr_remember", content=fact.note, tags=["django"])
            by_tag = daemon.call_tool("vectr_recall", tags=["django"], detail="full")
            by_query = "".join(daemon.call_tool("vectr_recall", query=fact.question, detail="full") for fact in _FACTS)
    assert all(fact.note in by_tag and fact.note in by_query for fact in _FACTS)
    by_grep = "".join(_grep_and_read(DJANGO.fetch() / "django", fact) for fact in _FACTS)
    return Row(
        "three facts about Django: recalled, against grep and reads",
        "",
        f"{len(by_tag) // 4} tokens in 1 call by tag, or {len(by_query) // 4} in 3 by query, "
        f"against {len(by_grep) // 4:,} in 6",
    )


def _grep_and_read(source: Path, fact: Fact) -> str:
    """The output of one grep with a good guess, and of one read of the lines around the hit in the right file."""
    command = ["rg", "-n", "--sort=path", "-t", "py", "-F", fact.pattern, "."]
    grepped = subprocess.run(command, cwd=source, capture_output=True, text=True, check=True).stdout
    for hit in grepped.splitlines():
        path, line, _ = hit.removeprefix("./").split(":", 2)
        if path in fact.note:
            start = max(0, int(line) - _LINES_READ // 2)
            lines = (source / path).read_text("utf-8").splitlines()
            return grepped + "\n".join(lines[start : start + _LINES_READ])
    raise LookupError(f"{fact.pattern!r} is not in the file that its note names.")
