"""Passages: how many vectors a file gets, and what an edit costs."""

import random
from collections import Counter

import pytest
from support.repo import function
from vectr.pipeline.index import parse_file
from vectr.pipeline.index.passages import passage_head


def functions(count, seed=0):
    """Functions of many sizes."""
    sizes = random.Random(seed)
    return [function(f"step{number}", "return " + "a + " * sizes.randrange(200) + "1") for number in range(count)]


def passages(path, text):
    """How many chunks each passage has."""
    return Counter(parse_file(1, path, text)[0].passages)


def test_a_files_vectors_grow_with_the_root_of_its_size():
    few, some, many = (len(passages("lib.py", "".join(functions(count)))) for count in (5, 100, 1_600))
    assert few == 5 and 20 <= some <= 25 and 80 <= many <= 100


@pytest.mark.parametrize("path", ["tests/test_lib.py", "examples/lib.py", "vendor/lib.py"])
def test_tests_examples_and_vendored_code_get_fewer(path):
    assert 4 <= len(passages(path, "".join(functions(100)))) <= 6
    assert len(passages(path, "import os\n")) == 1


def test_a_table_of_constants_gets_few_but_some():
    table = "".join(f"#define REGISTER_{number}_OFFSET 0x{number:04x}\n" for number in range(8_000))
    of_table = passages("registers.h", table)
    assert of_table.total() >= 100 and 1 <= len(of_table) <= 10


def test_no_passage_takes_most_of_a_file_whose_large_functions_lie_together():
    text = "".join(functions(50)) + "".join(function(f"small{number}") for number in range(50))
    assert max(passages("lib.py", text).values()) < 20


@pytest.mark.parametrize("seed", range(5))
def test_adding_a_function_changes_few_passages(seed):
    texts = functions(100, seed)
    before = passages("lib.py", "".join(texts))
    texts.insert(17 * seed + 3, function("added", "return " + "b + " * 150 + "1"))
    assert 1 <= len(passages("lib.py", "".join(texts)).keys() - before.keys()) <= 6


def test_the_embedded_text_of_a_long_passage_is_short():
    symbols = [f"Owner.method{number}" for number in range(2_000)]
    head = passage_head("lib.py", symbols, ["text"] * 2_000)
    assert head.startswith("lib.py Owner.method0 method1 ") and len(head) < 1_000


def test_a_small_function_that_shares_its_vector_is_found_by_meaning(shop, local, model):
    texts = functions(40)
    texts.insert(20, function("water_the_garden"))
    shop.write("chores.py", "".join(texts))
    status = local.sync().embed().status()
    assert status["vectors_total"] < status["total_chunks"] / 2
    assert "water_the_garden" in [hit["symbol"] for hit in local.search("irrigate plants")[:5]]
