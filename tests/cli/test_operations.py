"""The commands that follow from operations' declarations."""

import json
from argparse import ArgumentParser
from importlib import import_module
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct
from support.processes import vectr_in_process as run
from vectr.api import registry
from vectr.api.operation import PATH, CliCommand, Operation, Positional, Text
from vectr.cli.arguments import COMMAND_MODULES, Commands


class GlazeArguments(Struct):
    path: Annotated[str, PATH]
    coats: Annotated[int, Meta(description="How many coats, each 100% dry.")] = 2
    finish: Literal["matt", "gloss"] = "matt"
    colours: list[str] = []
    json_only: bool = False


class GlazeReply(Struct):
    message: Text
    glazed: bool


@pytest.fixture(params=["glaze", "memory glaze", "kiln glaze"])
def glaze(request, monkeypatch):
    """A new operation, whose command is alone, in a group of the CLI's, or in a new group. Gives its words."""
    command = CliCommand(
        request.param, arguments={"path": Positional()}, has_failed=lambda _, reply: not reply["glazed"]
    )
    operation = Operation("glaze", "Glaze a pot.", GlazeArguments, GlazeReply, needs="notes", command=command)
    operations = [*registry.operations(), operation]
    monkeypatch.setattr(registry, "operations", lambda: operations)
    monkeypatch.setattr(registry, "run", lambda _, call, given: GlazeReply(repr(given), glazed=given.coats > 0))
    return request.param.split()


def test_a_new_operations_command_needs_no_code_in_the_cli(repo, glaze):
    pot = repo.write("pot.txt", "clay")
    assert "how many coats, each 100% dry (default 2)" in run(*glaze, "--help").stdout
    printed = run(*glaze, "pot.txt", "--finish=gloss", "--colours=red", "--colours=tan", "--json-only", cwd=repo.root)
    assert printed.stdout == f"{GlazeArguments(str(pot), 2, 'gloss', ['red', 'tan'], True)!r}\n"
    assert json.loads(run(*glaze, "a", "--coats", "0", "--json", cwd=repo.root, code=1).stdout)["glazed"] is False
    assert "invalid choice" in run(*glaze, "a", "--finish", "shiny", code=2).stderr


def test_the_table_names_only_commands_that_their_modules_add():
    for module, names in COMMAND_MODULES.items():
        commands = Commands(ArgumentParser())
        import_module(f"vectr.cli.commands.{module}").add_commands(commands)
        assert set(names.split()) <= set(commands.parser.format_help().split())


def test_a_note_is_named_by_position_or_by_flag(repo):
    run("remember", "Round", "once", cwd=repo.root)
    assert json.loads(run("pin", "#1", "--json", cwd=repo.root).stdout)["pinned"]
    assert not json.loads(run("pin", "--id", "1", "--unpin", "--json", cwd=repo.root).stdout)["pinned"]
    assert "Name the note, as in `vectr pin --id 12`." in run("pin", cwd=repo.root, code=1).stderr
    run("forget", "7", cwd=repo.root, code=1)


def test_forgetting_everywhere_says_how_to_restore_each_workspace(repo, tmp_path):
    run("remember", "Round once", cwd=repo.root)
    assert f"--workspace {repo.root}\n" in run("forget", "--all", cwd=tmp_path).stdout
