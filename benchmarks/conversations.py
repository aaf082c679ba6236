"""How many of the turns that answer a question are found in a long dialogue."""

import statistics
from collections.abc import Iterator

from vectr.api.service import Service
from vectr.memory.conversations import Conversation, Limits, collection_name
from vectr.memory.memory import Memory
from vectr.memory.recall import Query
from vectr.pipeline.workspace import Workspace

from .notebooks import empty_project, table, the_model
from .table import Row

_TOP = 10


def _row(memory: Memory, split: str) -> Row:
    messages = [
        {"role": ("assistant", "user")[int(number) % 2], "name": speaker, "content": text, "number": number}
        for number, speaker, text in table(f"dialogues/{split}-turns.tsv")
    ]
    (conversation := Conversation(memory, split)).compact(messages, Limits(top_k=0))
    ranked, by_words = [], []
    for numbers, question in table(f"dialogues/{split}-questions.tsv"):
        with memory.store.reading() as stored:
            items = stored.collection(collection_name(split))
            plain = items.load(hit.id for hit in memory.recall.search(items, Query(question), limit=_TOP))
        evidence = set(numbers.split(","))
        for shares, found in (
            (ranked, conversation.search(question, _TOP)),
            (by_words, [item.details["message"] for item in plain]),
        ):
            shares.append(len(evidence & {message["number"] for message in found}) / len(evidence))
    share = statistics.mean(ranked)
    result = f"{share:.3f} over {len(ranked)} questions; by each turn's own words {statistics.mean(by_words):.3f}"
    return Row(f"evidence turns in the top ten of {len(messages)}, `{split}` dialogue", "", result)


def rows() -> Iterator[Row]:
    the_model()
    with empty_project() as root:
        memory = Service(Workspace([root])).user_memory
        yield from (_row(memory, split) for split in ("tune", "test"))
