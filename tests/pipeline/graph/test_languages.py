"""One small project in every language: `run` calls the shop's `load` and `total`, and `total` calls `reset`."""

import re
from pathlib import Path

import pytest
from support.graph import edges, lay_out
from vectr.pipeline.languages import all_languages, language_of

_, *PARTS = re.split(r"^=== (\w+)\n", Path(__file__).with_name("languages.txt").read_text(), flags=re.MULTILINE)
PROJECTS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def test_every_language_with_a_graph_has_a_project():
    assert {language_of(f"a.{suffix}", "") for suffix in PROJECTS} == {each for each in all_languages() if each.queries}


@pytest.mark.parametrize("suffix", PROJECTS)
def test_calls_are_resolved_to_the_right_one_of_two_definitions(repo, local, suffix):
    lay_out(repo, PROJECTS[suffix])
    assert local.sync().status()["warnings"] == []
    for name in ("load", "total"):
        found = local.call("locate", name=name)["results"]
        (wanted,), (decoy,) = ([each for each in found if f"/{folder}/" in each["id"]] for folder in ("shop", "other"))
        callers = edges(local, f"{wanted['file_path']}::{name}")
        assert [caller.rpartition(".")[2] for caller in callers] == ["run"]
        assert edges(local, f"{decoy['file_path']}::{name}") == []
    callees = [name.rpartition(".")[2] for name in edges(local, "run", "callees", depth=2)]
    assert {"load", "total", "reset"} <= set(callees) and not any("?" in name for name in callees)
    if "Base" in PROJECTS[suffix]:
        uses = local.call("trace", name="Base")["uses"]
        assert [(use["other"]["name"], use["resolved"]) for use in uses if use["use"] == "subclass"] == [("Cart", True)]
