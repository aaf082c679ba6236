"""NDCG@10 on labelled queries, and the size of replies, through a real daemon."""

import math
import os
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .corpora import EVALUATION, labelled_corpora
from .daemon import Daemon, fresh_daemon
from .table import Row

# By whether there are vectors.
TARGETS = {False: 0.85, True: 0.89}
STATES = {False: "before any vector exists", True: "with vectors"}
NO_LABELS = "skipped: no labelled queries; see --labels"
_REPLY_TOKENS = 1_200


def ndcg(ranked_files: list[str], relevant: list[str]) -> float:
    """Each labelled file gains at the rank of its first hit. Repeats take up a rank and gain nothing."""
    top = ranked_files[:10]
    gained = sum(1 / math.log2(top.index(file) + 2) for file in set(relevant) if file in top)
    return gained / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(set(relevant)))))


def corpus_score(daemon: Daemon, tree: Path, queries: list[dict], **arguments: Any) -> float:
    return statistics.mean(
        ndcg(
            [Path(os.path.relpath(hit["file"], tree)).as_posix() for hit in daemon.search(each["query"], **arguments)],
            each["relevant"],
        )
        for each in queries
    )


def described(scores: dict[str, float]) -> str:
    each = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
    return f"{statistics.mean(scores.values()):.3f} ({each})"


def rows(folder: Path = EVALUATION) -> Iterator[Row]:
    if not folder.exists():
        yield Row("NDCG@10", "", NO_LABELS)
        return
    replies: list[tuple[float, bool]] = []
    for has_vectors, target in TARGETS.items():
        scores = {}
        for corpus, queries in labelled_corpora(folder).items():
            tree = corpus.fetch().resolve()
            with fresh_daemon(tree, model=has_vectors, known_vectors=has_vectors) as daemon:
                daemon.start()
                daemon.wait_for("fully_ready" if has_vectors else "searchable", every=0.2)
                scores[corpus.name] = corpus_score(daemon, tree, queries)
                if has_vectors:
                    replies += [_default_reply(daemon, each["query"]) for each in queries]
        measure = f"NDCG@10 {STATES[has_vectors]}, shipped weights (fitted to these queries)"
        yield Row(measure, f"≥ {target}", described(scores), statistics.mean(scores.values()) >= target)

    tokens = [size for size, _ in replies]
    median, whole = statistics.median(tokens), statistics.mean(is_whole for _, is_whole in replies)
    result = f"{median:,.0f} tokens (largest {max(tokens):,.0f}; top hit whole in {whole:.0%})"
    yield Row("Default MCP search reply, median", f"≤ {_REPLY_TOKENS:,} tokens", result, median <= _REPLY_TOKENS)


def _default_reply(daemon: Daemon, query: str) -> tuple[float, bool]:
    """Its tokens, and whether it has the top hit whole."""
    result = daemon.client.request("/mcp/tools/call", {"name": "vectr_search", "arguments": {"query": query}})
    text = result["content"][0]["text"]
    return len(text) / 4, all(hit["content"] in text for hit in daemon.search(query, n_results=1))
