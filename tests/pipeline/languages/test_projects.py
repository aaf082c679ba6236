"""One small project in every parsed language, in projects/FOLDER.txt.

In each, `run` calls the `load` and `total` that are under shop/, and `total` calls `reset`. Decoys are under other/.
"""

from pathlib import Path

import pytest
from support.graph import edges, lay_out
from vectr.pipeline.languages import language_of
from vectr.pipeline.languages.registry import language_folders

PROJECTS = Path(__file__).with_name("projects")


@pytest.mark.parametrize("folder", language_folders())
def test_calls_are_resolved_to_the_right_one_of_two_definitions(repo, local, folder):
    project = PROJECTS / f"{folder}.txt"
    assert project.exists(), "Every language needs a project: see docs/how-to/add-a-language.md"
    listing = project.read_text()
    lay_out(repo, listing)
    assert local.sync().status()["warnings"] == []

    for name in ("load", "total"):
        found = local.call("locate", name=name)["results"]
        # A header's declaration may follow the definition.
        (wanted,) = [each["file_path"] for each in found if "/shop/" in each["id"] and ".hpp" not in each["id"]]
        (decoy,) = [each["file_path"] for each in found if "/other/" in each["id"]]
        assert language_of(wanted, "") is language_folders()[folder]
        assert [caller.rpartition(".")[2] for caller in edges(local, f"{wanted}::{name}")] == ["run"]
        assert edges(local, f"{decoy}::{name}") == []

    callees = [name.rpartition(".")[2] for name in edges(local, "run", "callees", depth=2)]
    assert {"load", "total", "reset"} <= set(callees)
    assert not any("?" in name for name in callees), "A `?` marks a call that was matched by name only"
    for name in ("run", "total"):
        direct = [callee.rpartition(".")[2] for callee in edges(local, name, "callees")]
        assert not {name, f"{name}?"} & set(direct), f"`{name}` must not call itself. A `?` means by name only"

    if "Base" in listing:
        uses = local.call("trace", name="Base")["uses"]
        assert [(use["other"]["name"], use["resolved"]) for use in uses if use["use"] == "subclass"] == [("Cart", True)]


def test_every_project_has_a_language():
    assert {file.stem for file in PROJECTS.iterdir()} <= set(language_folders())
