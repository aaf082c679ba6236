"""One small file in every language whose calls are matched by name, in by_name/NAME.txt.

Above the file stand all that it `defines`, and some `spellings` of `total`. In each, `run` calls `total`, and `total`
calls `reset`. A comment above `total` says "Adds up", and `run` names `reset` in a comment or a string.
"""

import re
from pathlib import Path

import pytest
from support.graph import edges, shared_index
from vectr.pipeline.languages import language_named, language_of
from vectr.pipeline.languages.registry import by_name_languages
from vectr.pipeline.parsing import chunk_definitions, extract_facts
from vectr.pipeline.text import split_lines

FIXTURES = Path(__file__).with_name("by_name")
every_language = pytest.mark.parametrize("name", sorted({language.name for language in by_name_languages()}))


class Fixture:
    def __init__(self, name):
        header, path, self.text = re.split(r"(?m)^--- (\S+)\n", (FIXTURES / f"{name}.txt").read_text())
        self.path = f"{name}/{path}"
        fields = dict(line.split(": ", 1) for line in header.replace("\n  ", " ").splitlines())
        self.defines = fields["defines"].split(", ")
        self.spellings = fields["spellings"].split(", ")


def facts_of(name, text):
    return extract_facts(language_named(name), text.encode(), split_lines(text))[0]


def defined(name, text):
    return [f"{each.kind} {each.symbol}" for each in facts_of(name, text).definitions]


def last_names(names):
    return [name.rstrip("?").rpartition(".")[2] for name in names]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    fixtures = [Fixture(file.stem) for file in FIXTURES.iterdir()]
    local = shared_index(
        tmp_path_factory.mktemp("by-name"), "".join(f"--- {each.path}\n{each.text}" for each in fixtures)
    )
    assert local.status()["warnings"] == []
    return local


def test_every_fixture_has_a_language():
    assert {file.stem for file in FIXTURES.iterdir()} == {language.name for language in by_name_languages()}


@every_language
def test_definitions_have_their_kinds_owners_and_comments(name):
    fixture = Fixture(name)
    assert language_of(fixture.path, fixture.text).name == name
    assert defined(name, fixture.text) == fixture.defines
    total = next(each for each in facts_of(name, fixture.text).definitions if each.name == "total")
    lines = split_lines(fixture.text)[total.first - 1 : total.last]
    assert "Adds up" in lines[0]
    assert any("reset" in line for line in lines)


@every_language
def test_trace_lists_callers_and_callees(index, name):
    path = Fixture(name).path
    assert last_names(edges(index, f"{path}::total")) == ["run"]
    assert last_names(edges(index, f"{path}::reset")) == ["total"]
    assert "total" in last_names(edges(index, f"{path}::run", "callees"))


@every_language
def test_locate_takes_the_spellings_of_the_language(index, name):
    fixture = Fixture(name)
    for spelling in fixture.spellings:
        reply = index.call("locate", name=spelling, limit=50)
        assert reply["exact"], spelling
        assert any(each["file_path"].endswith(fixture.path) for each in reply["results"]), spelling


@every_language
def test_a_file_that_is_cut_short_keeps_every_line_in_a_chunk(name):
    text = Fixture(name).text
    for length in range(20, len(text), 37):
        for part in (text[:length], text[length:]):
            lines = split_lines(part)
            chunks = chunk_definitions(lines, facts_of(name, part).definitions)
            covered = {line for chunk in chunks for line in range(chunk.first, chunk.last + 1)}
            assert covered == set(range(1, len(lines) + 1)), part
