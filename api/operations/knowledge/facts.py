"""Remembering, recalling and forgetting facts."""

import time
from typing import Annotated

import msgspec
from msgspec import Meta

from ....memory.knowledge import LONGEST_TEXT
from ....pipeline.errors import VectrError
from ....pipeline.workspace import counted
from ...service import Call
from .common import Query, TopK, facts, filled, owed_lines, search_notices, tool, within_budget

_GENERAL = "general"
Category = Annotated[str, Meta(max_length=100, description="Such as preference, project, person or decision.")]


class RememberArguments(msgspec.Struct):
    text: Annotated[str, Meta(max_length=LONGEST_TEXT)]
    category: Category = _GENERAL
    allow_sensitive: Annotated[bool, Meta(description="Save it even though it looks like a secret.")] = False


class RecallArguments(msgspec.Struct):
    query: Query
    topk: TopK = 5
    category: Annotated[str, Meta(max_length=100, description="Only facts in this category.")] = ""


class ForgetArguments(msgspec.Struct):
    memory_id: Annotated[str, Meta(max_length=100, description="As memory_recall shows it.")]


class CategoryArguments(msgspec.Struct):
    category: Category


class Saved(msgspec.Struct):
    memory_id: str
    category: str
    is_new: bool
    vectors_owed: int


class Fact(msgspec.Struct):
    memory_id: str
    category: str
    created: str
    score: float
    text: str


class Recalled(msgspec.Struct):
    results: list[Fact]
    vectors_owed: int
    by_words_alone: bool


class Forgotten(msgspec.Struct):
    facts: int


def _category(typed: str) -> str:
    return " ".join(typed.lower().split())


def _remember(call: Call, given: RememberArguments) -> Saved:
    from ....memory.secrets import refuse_secrets

    text, shelf = filled("text", given.text).strip(), facts(call)
    if not given.allow_sensitive:
        refuse_secrets(text, override="--allow-sensitive" if call.surface == "cli" else "allow_sensitive")
    saved = shelf.remember(text, _category(given.category) or _GENERAL)
    call.audit("fact_remember", id=saved.id, new=saved.is_new)
    return Saved(*saved, shelf.vectors_owed())


def _render_saved(saved: Saved, _: Call) -> str:
    verb = "Remembered" if saved.is_new else "Already remembered"
    return "\n".join([f"{verb} as {saved.memory_id}, in {saved.category}.", *owed_lines(saved.vectors_owed, "fact")])


def _recall(call: Call, given: RecallArguments) -> Recalled:
    shelf = facts(call)
    query = shelf.query(filled("query", given.query))
    found = shelf.search(query, given.topk, _category(given.category) or None)
    call.audit("fact_recall", results=len(found))
    results = [
        Fact(fact.key, category.text, time.strftime("%Y-%m-%d", time.gmtime(fact.created)), round(score, 3), fact.text)
        for fact, category, score in found
    ]
    return Recalled(results, shelf.vectors_owed(), query.vector is None)


def _render_recalled(found: Recalled, call: Call) -> str:
    parts = [
        f"[{fact.memory_id}] {fact.category}, {fact.created} (score {fact.score:.2f})\n{fact.text}"
        for fact in found.results
    ]
    shown = within_budget(call, parts, "recall") or ["No fact matches."]
    return "\n\n".join([*shown, *search_notices(found.by_words_alone, found.vectors_owed, "fact")])


def _forget(call: Call, given: ForgetArguments) -> Forgotten:
    fact_id = filled("memory_id", given.memory_id).strip(" []")
    if not facts(call).forget(fact_id):
        raise VectrError(f"There is no fact {fact_id!r}. Recall shows each one's id.")
    call.audit("fact_forget", id=fact_id)
    return Forgotten(1)


def _forget_category(call: Call, given: CategoryArguments) -> Forgotten:
    name = _category(filled("category", given.category))
    if not (count := facts(call).forget_category(name)):
        raise VectrError(f"There is no category {name!r}. The stats list them.")
    call.audit("fact_forget", facts=count)
    return Forgotten(count)


def _render_forgotten(done: Forgotten, _: Call) -> str:
    return f"Forgot {counted(done.facts, 'fact')}."


REMEMBER = tool(
    "memory_remember",
    description="Keep a fact, preference or observation for every later conversation. The same text is kept once.",
    arguments=RememberArguments,
    run=_remember,
    render=_render_saved,
    effect="adds",
)
RECALL = tool(
    "memory_recall",
    description="Find facts that memory_remember kept, by meaning and by words.",
    arguments=RecallArguments,
    run=_recall,
    render=_render_recalled,
    aliases={"top_k": "topk"},
)
FORGET = tool(
    "memory_forget",
    description="Erase one fact.",
    arguments=ForgetArguments,
    run=_forget,
    render=_render_forgotten,
    effect="destroys",
)
FORGET_CATEGORY = tool(
    "memory_forget_category",
    description="Erase every fact in a category.",
    arguments=CategoryArguments,
    run=_forget_category,
    render=_render_forgotten,
    effect="destroys",
)
