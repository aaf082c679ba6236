"""No regular expression of ours takes more than linear time, however it is used."""

import re

import pytest
from support.backtracking import slow_input
from support.regexes import Module, regexes_in, source_files

# By the pattern's text, so that moving or renaming it changes nothing here, and editing it does.
EXEMPT = {
    r"mcp_.*?(vectr_(?!_)(?!vectr_)\w+)$": "it reads a tool's name, which is cut to 200 characters first",
}


@pytest.mark.parametrize("thorough", [False, pytest.param(True, marks=pytest.mark.full)])
def test_our_regexes_take_linear_time(thorough):
    regexes = [regex for file in source_files() for regex in regexes_in(file)]
    assert len(regexes) > 150
    assert set(EXEMPT) <= {regex.pattern.pattern for regex in regexes if regex.pattern}
    faults = []
    for regex in regexes:
        place = f"{regex.file}:{regex.line} {regex.owner}"
        if regex.pattern is None:
            faults.append(f"{place} is built from data: match it with pipeline/patterns.py")
            continue
        if regex.pattern.pattern in EXEMPT:
            continue
        for method in regex.methods:
            if slow := slow_input(regex.pattern, method, thorough):
                faults.append(f"{place} is slow in {method} on {slow}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("source", "method"),
    [
        (r"(?m)^\s*Tests: \d+ passed", "search"),
        pytest.param(rb"<[^>]*>", "findall", marks=pytest.mark.full),
        pytest.param(r"^([\w/]+_?)+\.gen\.py$", "match", marks=pytest.mark.full),
        pytest.param(r"(a|aa)+b", "fullmatch", marks=pytest.mark.full),
        pytest.param(r"\d*\.?\d+", "fullmatch", marks=pytest.mark.full),
        pytest.param(r"/\*.*?\*/", "findall", marks=pytest.mark.full),
        pytest.param(r"BEGIN [A-Z ]*KEY[A-Z ]*-", "search", marks=pytest.mark.full),
    ],
)
def test_a_slow_regex_is_caught(source, method):
    assert slow_input(re.compile(source), method)


def test_a_regex_is_judged_by_the_way_it_is_used():
    assert slow_input(re.compile(r"\s+$"), "search")
    assert slow_input(re.compile(r"\s+$"), "match") is None


def test_regexes_are_found_however_they_are_written():
    text = r"""
import re
from re import sub
_WORD = "w+"
_PLAIN = re.compile(f"a{_WORD}", re.IGNORECASE)
_TABLE = {"one": "b+", "two": "c+"}

def uses(line, name, typed):
    _PLAIN.fullmatch(line)
    sub(rf"{re.escape(name)}\s+", "", line)
    [re.match(pattern, line) for _, pattern in _TABLE.items()]
    re.search(typed, line)
"""
    namespace = {}
    exec(text, namespace)
    found = [(each.pattern, *each.methods) for each in Module("example.py", text, namespace).regexes()]
    assert found == [
        (re.compile("aw+", re.IGNORECASE), "fullmatch"),
        (re.compile(r"name\s+"), "findall"),
        (re.compile("b+"), "match"),
        (re.compile("c+"), "match"),
        (None, "search"),
    ]
