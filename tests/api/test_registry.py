"""Everything about an operation follows from its declaration."""

import inspect
import json
import re
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest
from support.local import LocalIndex
from support.notes import command
from vectr.api import registry
from vectr.api.client import Client
from vectr.api.mcp import list_tools
from vectr.api.remote import Remote, RemoteClient

HOW_TO = Path(__file__).parents[2] / "docs/how-to/add-a-tool.md"


def test_every_operation_has_a_handler_and_its_text():
    operations = list(registry.operations())
    assert len({each.name for each in operations}) == len(operations)
    for area in registry.areas():
        for operation in registry.operations_in(area):
            packages = {"handlers": ["arguments", "actor"]}
            if operation.tool and not operation.text_field:
                packages["renderers"] = ["reply"]
            for package, given in packages.items():
                function = getattr(import_module(f"vectr.api.{package}.{area}"), operation.name)
                parameters = inspect.signature(function).parameters.values()
                assert {each.name for each in parameters if each.default is each.empty} <= {
                    *given,
                    *registry._PROVIDERS,
                }


def test_a_command_names_only_arguments_that_exist():
    for operation in registry.operations():
        if operation.command:
            named = {*operation.command.arguments, *operation.command.hidden}
            assert named <= set(operation.arguments.__struct_fields__), operation.name


@pytest.fixture
def example_tool(tmp_path, monkeypatch):
    """The three files of the how-to, as if they were in api/."""
    files = re.findall(r"in `api/(\w+)/todos\.py`:\n\n```python\n(.*?)```", HOW_TO.read_text(), re.DOTALL)
    assert [name for name, _ in files] == ["schemas", "handlers", "renderers"]
    for name, source in files:
        (tmp_path / name).mkdir()
        (tmp_path / name / "todos.py").write_text(source)
        package = import_module(f"vectr.api.{name}")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / name)])
    registry.tools.cache_clear()
    yield
    registry.tools.cache_clear()
    for name, _ in files:
        sys.modules.pop(f"vectr.api.{name}.todos", None)


def test_the_how_to_gives_a_tool_a_route_a_command_and_paths_for_a_team(example_tool, repo, monkeypatch):
    repo.write("shop/billing.py", "def refund():\n    # TODO: round to cents\n    pass\n")
    local = LocalIndex(repo.root).sync()
    assert local.tool("todos") == "shop/billing.py:2  # TODO: round to cents\n1 of 1"
    assert local.call("todos", limit=1)["total"] == 1
    assert "--limit" in command(repo.root, "todos", "--help")

    request = mock.Mock(side_effect=lambda route, body, timeout: local.http.post(route, json=body).json)
    monkeypatch.setattr(Client, "request", request)
    client = RemoteClient(Remote("http://127.0.0.1:1", root="/checkout", server_root=str(repo.root)))
    reply = client.request("/v1/todos", {"path": ["/checkout/shop"]})
    assert request.call_args.args[1] == {"path": ["shop"]}
    assert reply["todos"][0]["file"] == "/checkout/shop/billing.py"


def test_the_tools_that_are_always_loaded_fit_in_1500_tokens():
    """As Claude Code sends them, at three characters a token. tests/agents checks its real request."""
    sent = [
        {"name": f"mcp__vectr__{tool['name']}", "description": tool["description"], "input_schema": tool["inputSchema"]}
        for tool in list_tools()
        if "_meta" in tool
    ]
    assert len(sent) == 4
    assert len(json.dumps(sent)) / 3 <= 1_500
