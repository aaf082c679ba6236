"""Conversation memory: whether it finds the turns that answer a question, and the time of `compact`."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import stats
from vectr.memory.conversations import Conversation, Limits
from vectr.memory.memory import Memory
from vectr.memory.recall import put_vector

from .notes import (
    NOISE,
    embed_documents,
    embedding_model,
    empty_project,
    everyday_queries,
    labelled_notes,
    read_tsv,
    user_memory_of,
)
from .recall import lexical_search, semantic_search
from .results import Baseline, Row, timed
from .workload import with_noise

_DIALOGUES = {
    "assistant": "a user and an assistant, with no names",
    "test": "two named friends",
    "tune": "two named friends, on which the weights were set",
}
_TOP_K = 10
_SHORT, _LONG = 100, 10_000
_TIMED_CALLS = 40

Message = dict[str, str]


def ranking_rows() -> Iterator[Row]:
    embedding_model()
    with empty_project() as root:
        memory = user_memory_of(root)
        for dialogue in _DIALOGUES:
            yield _ranking_row(memory, dialogue)


def _ranking_row(memory: Memory, dialogue: str) -> Row:
    conversation = Conversation(memory, dialogue)
    conversation.compact(_read_dialogue(dialogue), Limits(top_k=0))
    shares = defaultdict(list)
    for numbers, question in read_tsv(f"dialogues/{dialogue}-questions.tsv"):
        evidence = set(numbers.split(","))
        found = {"Vectr": conversation.search(question, _TOP_K)} | _baselines(memory, conversation, question)
        for method, messages in found.items():
            shares[method].append(len(evidence & {message["number"] for message in messages}) / len(evidence))

    means = ", ".join(f"{method} {statistics.mean(values):.3f}" for method, values in shares.items())
    gains = np.subtract(shares["Vectr"], shares["plain hybrid"])
    low, high = stats.ttest_1samp(gains, 0).confidence_interval(0.95)
    result = f"{means}; gain over the hybrid {gains.mean():+.3f} (95%: {low:+.2f} to {high:+.2f})"
    return Row(f"evidence turns in the top ten, over {len(gains)} questions: {_DIALOGUES[dialogue]}", "", result)


def _read_dialogue(dialogue: str) -> list[Message]:
    messages = []
    for number, speaker, text in read_tsv(f"dialogues/{dialogue}-turns.tsv"):
        message = {"role": "user" if int(number) % 2 else "assistant", "content": text, "number": number}
        if speaker:
            message["name"] = speaker
        messages.append(message)
    return messages


def _baselines(memory: Memory, conversation: Conversation, question: str) -> dict[str, list[Message]]:
    """The best turns when each is scored alone, with no regard to its neighbours or its speaker."""
    query = memory.recall.query(question)
    with memory.store.reading() as stored:
        items = stored.collection(conversation.collection_name)
        item_ids = {
            "plain hybrid": [hit.id for hit in memory.recall.search(items, query, limit=_TOP_K)],
            "semantic alone": semantic_search(memory, items, query, _TOP_K),
            "lexical alone": lexical_search(memory, items, question, _TOP_K),
        }
        return {method: [item.details["message"] for item in items.load(ids)] for method, ids in item_ids.items()}


def compact_rows() -> Iterator[Row]:
    """The whole call is timed, from the caller's messages to its result."""
    for passes_history, how in ((True, "the whole history"), (False, "only the new turn")):
        seconds: dict[int, list[float]] = {_SHORT: [], _LONG: []}
        with empty_project() as root:
            memory = user_memory_of(root)
            histories = {length: _store_history(memory, length) for length in seconds}
            for query in everyday_queries()[:_TIMED_CALLS]:
                # The two take turns, so that a change in the machine's speed falls on both.
                for length, history in histories.items():
                    history.append({"role": "user", "content": query})
                    messages = history if passes_history else history[-1:]
                    conversation = Conversation(memory, str(length))
                    seconds[length].append(timed(conversation.compact, messages, Limits(max_tokens=4_000)))
        baseline = Baseline(f"that at {_SHORT} turns", statistics.median(seconds[_SHORT]))
        measure = f"`compact` on one new turn at {_LONG:,} turns, given {how}, median"
        yield baseline.row(measure, statistics.median(seconds[_LONG]), at_most=2)


def _store_history(memory: Memory, length: int) -> list[Message]:
    """Store a conversation whose id is its length. Its turns are the labelled notes, with their vectors plus noise."""
    noise = np.random.default_rng(0)
    texts = tuple(note.content for note in labelled_notes())
    vectors = embed_documents(texts)
    history = [
        {"role": "assistant" if number % 2 else "user", "content": f"{texts[number % len(texts)]} ({number})"}
        for number in range(length)
    ]
    conversation = Conversation(memory, str(length), embedding_seconds=0)
    conversation.compact(history, Limits(top_k=0))
    with memory.store.writing() as stored:
        items = stored.collection(conversation.collection_name)
        for number, item in enumerate(items.find(order="key")):
            vector = with_noise(vectors[number % len(texts)], NOISE, noise)
            put_vector(items, item, embedding_model().fingerprint, vector)
    return history
