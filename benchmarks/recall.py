"""How well, how fast and how cheaply notes are recalled."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from vectr.memory.notes import NOTES, Asked, recall
from vectr.memory.recall import Query

from .corpora import DJANGO
from .notebooks import empty_project, fill, labelled_notes, notebook_of, serving, table, the_model
from .table import Row, percentile

_TARGETS = {10_000: 3, 100_000: 10}
_LINES_READ = 60
# A note, the question that it answers, and what one would grep for without it.
_DJANGO_FACTS = (
    (
        "Passwords are hashed by PBKDF2PasswordHasher in django/contrib/auth/hashers.py, with 1,000,000 iterations.",
        "password hashing iterations",
        "iterations =",
    ),
    (
        "The CSRF secret has 32 characters (CSRF_SECRET_LENGTH in django/middleware/csrf.py); a masked token has 64.",
        "csrf token length",
        "CSRF_TOKEN_LENGTH",
    ),
    (
        "QuerySet.get() fetches at most 21 rows (MAX_GET_RESULTS in django/db/models/query.py) to detect duplicates.",
        "how many rows get fetches",
        "MultipleObjectsReturned",
    ),
)


def _query_sets() -> dict[str, list[list[str]]]:
    """Both have the same identifier queries."""
    first = [row for row in table("recall/queries.tsv") if row[0] == "test"]
    everyday = [row for row in table("recall/everyday.tsv") if row[0] == "test"]
    return {
        "everyday wording": everyday + [row for row in first if row[1] == "identifier"],
        "paraphrases that avoid the note's words": first,
    }


def quality_rows() -> Iterator[Row]:
    with empty_project() as root:
        fill(root, labelled_notes())
        notebook = notebook_of(root)
        engine = notebook.memory.recall

        def firsts(text: str) -> tuple[list[int], int, int]:
            """What recall lists, and the first by words alone and by vectors alone."""
            query = notebook.memory.query(text, NOTES)
            assert query.meaning
            assert query.vector is not None
            with notebook.reading() as pages:
                vectors = engine.vectors(pages.items, query.meaning)
                nearest = int(vectors.ids[(vectors.rows @ query.meaning.asking(query.vector)).argmax()])
                by_words = pages.load(hit.id for hit in engine.search(pages.items, Query(text), limit=1))
                alone = by_words[0].id if by_words else 0, pages.load([nearest])[0].id
            return [note.id for note in recall(notebook, Asked(text)).notes], *alone

        for name, queries in _query_sets().items():
            outcomes = [(int(note), *firsts(text)) for _, _, note, text in queries]
            joined, listed, words, vectors = (
                sum(column) / len(outcomes)
                for column in zip(*((j[:1] == [n], n in j, w == n, v == n) for n, j, w, v in outcomes), strict=True)
            )
            result = f"{joined:.1%} of {len(queries)} (listed: {listed:.1%})"
            result += f"; words alone {words:.1%}, vectors alone {vectors:.1%}"
            yield Row(
                f"right note first, {name}",
                "≥ 85%, above either alone",
                result,
                joined >= 0.85 and joined > max(words, vectors),
            )
        unanswered = [text for split, text in table("recall/unanswered.tsv") if split == "test"]
        admitted = sum(not recall(notebook, Asked(text)).notes for text in unanswered)
        yield Row("no note listed for a query that none answers", "", f"{admitted} of {len(unanswered)}")


def speed_rows() -> Iterator[Row]:
    meaning, queries = the_model(), [row[3] for row in _query_sets()["everyday wording"]]
    for count, target in _TARGETS.items():
        with empty_project() as root:
            fill(root, labelled_notes(), count)
            with serving(root) as daemon:
                daemon.client.request("/v1/recall", {"query": "warm up"})
                recalls, embeddings = [], []
                for query in queries:
                    started = time.perf_counter()
                    meaning.embed_query(query)
                    between = time.perf_counter()
                    daemon.client.request("/v1/recall", {"query": query})
                    recalls.append(time.perf_counter() - between)
                    embeddings.append(between - started)
        whole, alone = percentile(recalls, 95), percentile(embeddings, 95)
        result = f"{whole / alone:.1f}× ({whole * 1000:.1f} against {alone * 1000:.1f} ms)"
        yield Row(
            f"recall among {count:,} notes over HTTP, p95",
            f"≤ {target}× embedding the query",
            result,
            whole <= target * alone,
        )


def cost_rows() -> Iterator[Row]:
    source = DJANGO.fetch() / "django"
    with empty_project() as root:
        fill(root, labelled_notes())
        with serving(root) as daemon:

            def tool(name: str, **arguments: object) -> str:
                return daemon.client.request("/mcp/tools/call", {"name": name, "arguments": arguments})["content"][0][
                    "text"
                ]

            for note, _, _ in _DJANGO_FACTS:
                tool("vectr_remember", content=note, tags=["django"])
            together = tool("vectr_recall", tags=["django"], detail="full")
            apart = "".join(tool("vectr_recall", query=question, detail="full") for _, question, _ in _DJANGO_FACTS)
    assert all(note in together and note in apart for note, _, _ in _DJANGO_FACTS)
    grepped = sum(len(_grep_and_read(source, note, pattern)) for note, _, pattern in _DJANGO_FACTS)
    result = f"{len(together) // 4} tokens in 1 call by tag, or {len(apart) // 4} in 3 by query"
    result += f", against {grepped // 4:,} in 6"
    yield Row("three facts about Django: recalled, against grep and reads", "", result)


def _grep_and_read(source: Path, note: str, pattern: str) -> str:
    """One grep with a good guess, and one read of the lines around the hit in the right file."""
    command = ["rg", "-n", "--sort=path", "-t", "py", "-F", pattern, "."]
    listed = subprocess.run(command, cwd=source, capture_output=True, text=True, check=True).stdout
    path, line = next(hit[:2] for each in listed.splitlines() if (hit := each.split(":", 2))[0][2:] in note)
    lines = (source / path).read_text("utf-8").splitlines()
    return listed + "\n".join(lines[max(0, int(line) - _LINES_READ // 2) :][:_LINES_READ])


def rows() -> Iterator[Row]:
    yield from quality_rows()
    yield from cost_rows()
    yield from speed_rows()
