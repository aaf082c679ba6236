import time
from unittest import mock

import pytest


@pytest.mark.parametrize(("query", "sort_by"), [("", "relevance"), ("", "priority"), ("pool", "recency")])
def test_a_note_dated_in_the_future_keeps_its_place(notes, query, sort_by):
    notes.remember("The pool is small")
    with mock.patch("time.time", return_value=time.time() + 300 * 86_400):
        notes.remember("The pool is shared")
    notes.remember("The pool is lazy")
    assert notes.recalled(query, sort_by=sort_by) == [3, 2, 1]
