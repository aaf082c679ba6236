"""The labelled queries through a real daemon: NDCG@10 with the shipped weights, and what the default reply holds."""

import math
import os
import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .corpora import LabelledCorpora, LabelledQuery
from .daemon import Daemon, fresh_daemon
from .results import Row

TOP_K = 10
# Both are by whether there are vectors.
STATES = {False: "before any vector exists", True: "with vectors"}
_TARGETS = {False: 0.85, True: 0.89}

# In a tool's reply: the two lines that begin a hit, and the line that ends one whose code was cut.
_HIT_HEADING = re.compile(r"^\[\d+\] (.+):\d+-\d+  score [\d.]+\n.*language: .*$", re.MULTILINE)
_ABRIDGED = "\n(abridged; "


def rows(corpora: LabelledCorpora) -> Iterator[Row]:
    replies: list[Reply] = []
    for has_vectors, state in STATES.items():
        scores = {}
        for corpus, queries in corpora.items():
            with fresh_daemon(corpus.fetch(), model=has_vectors, cached_vectors=has_vectors) as daemon:
                daemon.start()
                daemon.wait_for("fully_ready" if has_vectors else "searchable", every=0.2)
                scores[corpus.name] = statistics.mean(_score(daemon, query) for query in queries)
                if has_vectors:
                    replies += [_default_reply(daemon, query) for query in queries]
        yield score_row(f"NDCG@10 {state}, shipped weights (fitted to these queries)", scores, has_vectors)
    yield from _reply_rows(replies)


def ndcg(ranked_files: list[str], relevant: list[str]) -> float:
    """NDCG@10 by file. A labelled file gains at the rank of its first hit; repeats take up a rank and gain nothing."""
    top = ranked_files[:TOP_K]
    gained = sum(1 / math.log2(top.index(file) + 2) for file in set(relevant) if file in top)
    ideal = sum(1 / math.log2(rank + 2) for rank in range(min(TOP_K, len(set(relevant)))))
    return gained / ideal


def score_row(measure: str, scores: dict[str, float], has_vectors: bool) -> Row:
    """The row for each corpus's score, with their mean held against the target."""
    target = _TARGETS[has_vectors]
    return Row(measure, f"≥ {target}", describe_scores(scores), statistics.mean(scores.values()) >= target)


def describe_scores(scores: dict[str, float]) -> str:
    """The mean of the corpora's scores, then each of them."""
    each = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
    return f"{statistics.mean(scores.values()):.3f} ({each})"


def _score(daemon: Daemon, query: LabelledQuery) -> float:
    files = [Path(os.path.relpath(hit["file"], daemon.roots[0])).as_posix() for hit in daemon.search(query.text)]
    return ndcg(files, query.relevant)


class Reply(NamedTuple):
    """A tool's reply, and which of the query's labelled files it lists, shows any code of, and shows a whole hit of."""

    tokens: float
    labelled: set[str]
    listed: set[str]
    with_code: set[str]
    with_whole_hit: set[str]


def _default_reply(daemon: Daemon, query: LabelledQuery) -> Reply:
    """Read the text that an editor's model gets for this query."""
    text = daemon.call_tool("vectr_search", query=query.text)
    reply = Reply(len(text) / 4, set(query.relevant), listed=set(), with_code=set(), with_whole_hit=set())
    _opening, *pieces = _HIT_HEADING.split(text)
    for path, body in zip(pieces[::2], pieces[1::2], strict=True):
        if path not in reply.labelled:
            continue
        reply.listed.add(path)
        code, abridged, _remarks = body.partition(_ABRIDGED)
        if code.strip():
            reply.with_code.add(path)
        if not abridged:
            reply.with_whole_hit.add(path)
    return reply


def _reply_rows(replies: list[Reply]) -> Iterator[Row]:
    files_by_measure = {
        "has a whole hit from": [reply.with_whole_hit for reply in replies],
        "has code, whole or abridged, from": [reply.with_code for reply in replies],
        "lists": [reply.listed for reply in replies],
    }
    for measure, files in files_by_measure.items():
        some = statistics.mean(bool(found) for found in files)
        every = statistics.mean(found == reply.labelled for found, reply in zip(files, replies, strict=True))
        result = f"{some:.1%}; {every:.1%} of {len(replies)} queries"
        yield Row(f"the default MCP reply {measure} a labelled file; every labelled file", "", result)
    yield Row("its size, median", "", f"{statistics.median(reply.tokens for reply in replies):,.0f} tokens")
