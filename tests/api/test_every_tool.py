"""Hard inputs whose right result is the same whichever tool gets them."""

import time

import pytest
from support.notes import LocalMemory

QUESTIONS = [
    ("search", {"query": "zeppelin"}),
    ("search", {"query": "zeppelin", "exact": True}),
    ("fetch", {"ids": ["zeppelin.py:1-2"]}),
    ("locate", {"name": "zeppelin"}),
    ("trace", {"name": "zeppelin"}),
    ("impact", {"name": "zeppelin"}),
    ("map", {}),
]


def test_no_answer_from_a_partial_index_is_a_bare_not_found(shop, local):
    local.scan()
    assert [name for name, arguments in QUESTIONS if "partial" not in local.tool(name, **arguments)] == []


def test_an_unknown_argument_is_said_to_be_ignored(shop, local):
    local.sync()
    for name, arguments in [*QUESTIONS, ("status", {}), ("remember", {"content": "Round once."}), ("recall", {})]:
        assert "no such argument: colour" in local.tool(name, colour="red", **arguments), name


@pytest.mark.parametrize(("tool", "argument"), [("recall", "query"), ("locate", "name"), ("trace", "name")])
def test_a_pasted_stack_trace_is_answered_quickly_and_not_echoed(shop, tool, argument):
    api = LocalMemory(shop.root).sync()
    api.remember("A TypeError in refund_invoice means that the total is missing.")
    frames = "".join(f'  File "lib/frame{number}.py", line {number}, in step{number}\n' for number in range(2500))
    started = time.process_time()
    text = api.tool(tool, **{argument: f"Traceback:\n{frames}  in refund_invoice\nTypeError: the total is missing"})
    assert time.process_time() - started < 2
    assert len(text) < 2000 and "step1200" not in text
    assert text.startswith("Error: name") == (tool == "trace")
