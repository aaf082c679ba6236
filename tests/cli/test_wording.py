"""What the command line says: the nearest command for a mistyped one, and commands in place of tools."""

import argparse
import ast
import re
from pathlib import Path

import pytest
from support.notes import command
from support.processes import Daemon
from vectr.api import registry
from vectr.api.client import Client
from vectr.cli.arguments import build_parser

ROOT = Path(__file__).parents[2]
# The other tools' names, such as `get`, are plain words.
TOOL = re.compile(r"\b(?:{})\b".format("|".join(name for name in registry.tools() if "_" in name)))
# Only an agent reads what these write.
FOR_AGENTS = (
    "api/editors/",
    "api/hooks/",
    "api/mcp/",
    "api/reminders.py",
    "api/renderers/lessons.py",
    "cli/setup/guidance.py",
)
AGENTS_FUNCTIONS = ("before_compaction",)
# Their text is for the reference and for agents. A command prints it only as its help.
DECLARATIONS = ("Operation", "McpTool", "Meta", "Setting")


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                yield from parsers(each)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("serach refunds", "search"),
        ("stpo", "stop"),
        ("stats", "status"),
        ("Recall", "recall"),
        ("rem", "remember"),
        ("vectr_snapshot_list", "snapshot-list"),
        ("prune", "cache prune"),
        ("memory exprot", "memory export"),
        ("knowledge serch x", "knowledge search"),
        ("run wroker", "run worker"),
    ],
)
def test_a_mistyped_command_suggests_the_nearest(tmp_path, typed, meant):
    assert f"Did you mean `vectr {meant}`" in command(tmp_path, *typed.split(), code=2)


@pytest.mark.parametrize("typed", ["xyzzy", ""])
def test_a_word_like_no_command_suggests_none(tmp_path, typed):
    assert "is not a command. `vectr cache --help` lists them" in command(tmp_path, "cache", typed, code=2)


def test_no_help_names_a_tool():
    assert {each.prog: named for each in parsers(build_parser()) if (named := TOOL.findall(each.format_help()))} == {}


def is_choice_of_wording(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tool_or_command"


def sentences_naming_tools(node):
    """The strings under a node that name a tool among other words, and offer no command in its place."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_declaration = isinstance(node, ast.Call) and ast.unparse(node.func).partition("[")[0] in DECLARATIONS
    if is_docstring or is_declaration or is_choice_of_wording(node) or getattr(node, "name", "") in AGENTS_FUNCTIONS:
        return
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    if is_text and TOOL.search(node.value) and not node.value.isidentifier():
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from sentences_naming_tools(child)


@pytest.fixture(scope="module")
def sources():
    folders = ("api", "cli", "memory", "pipeline", "workers")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    return {file.relative_to(ROOT).as_posix(): ast.parse(file.read_text("utf-8")) for file in files}


def test_no_reply_or_error_that_a_command_can_print_names_a_tool(sources):
    naming = {path: found for path, tree in sources.items() if (found := list(sentences_naming_tools(tree)))}
    assert "api/reminders.py" in naming
    assert {path: found for path, found in naming.items() if not path.startswith(FOR_AGENTS)} == {}


def test_each_command_that_stands_for_a_tool_exists(sources):
    choices = [node for tree in sources.values() for node in ast.walk(tree) if is_choice_of_wording(node)]
    by_name = {each.prog: each for each in parsers(build_parser())}
    assert choices
    for tool, typed in ([argument.value for argument in node.args] for node in choices):
        name, *flags = typed.split(" --")
        assert tool.split()[0] in registry.tools()
        assert all(f"--{flag.split()[0]}" in by_name[name]._option_string_actions for flag in flags) and name in by_name


def test_a_command_hears_of_commands_and_an_agent_of_tools_and_users_text_stays(shop):
    shop.write("shop/agent.py", 'def ask_agent():\n    return "Try vectr_search."\n')
    daemon = Daemon(shop.root).wait()
    daemon.call("remember", content="Call vectr_recall first.", kind="gotcha", anchors=["shop/agent.py"])

    def told(name):
        call = {"name": "vectr_locate", "arguments": {"name": name}}
        return Client(daemon.port).request("/mcp/tools/call", call)["content"][0]["text"]

    assert "Try `vectr search`." in command(shop.root, "locate", "qqqqzzzz", code=1)
    assert "Try vectr_search." in told("qqqqzzzz")
    assert "Try vectr_search." in daemon.call("locate", name="qqqqzzzz")["formatted"]
    located = command(shop.root, "locate", "ask_agent")
    assert "(`vectr recall --id N` expands one)" in located
    assert 'return "Try vectr_search."' in located and "Call vectr_recall first." in located
    assert "(vectr_recall note_id=N expands one)" in told("ask_agent")
