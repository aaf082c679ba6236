"""The hook client reads JSON with a private scanner, which must not be its only way."""

import _json
import json  # noqa: F401  It takes its own scanner at import, before any test replaces it.
import sys

import pytest
from vectr.cli.bare_client import parse_object


@pytest.fixture(params=["as it is", "changed", "gone"])
def scanner(request, monkeypatch):
    if request.param == "changed":
        monkeypatch.setattr(_json, "make_scanner", lambda options: options.a_new_option)
    elif request.param == "gone":
        monkeypatch.setitem(sys.modules, "_json", None)


def test_a_payload_is_read_whatever_has_become_of_the_scanner(scanner):
    data = '\ufeff {"cwd": "C:\\\\é", "roots": [1, 2.5], "prompt": "a\tb"}\r\n'.encode()
    assert parse_object(data) == {"cwd": "C:\\é", "roots": [1, 2.5], "prompt": "a\tb"}


@pytest.mark.parametrize("data", [b"", b"[1]", b'{"cwd": ', b"\xff\xfe", b'{"a":' * 100_000], ids=range(5))
def test_anything_but_an_object_is_an_empty_one(scanner, data):
    assert parse_object(data) == {}
