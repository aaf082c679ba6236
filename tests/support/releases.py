"""What a release offers and what it stores, as files that every later release is held to.

To record a release, run this with that release installed: `python -m support.releases tests/releases/COMMIT`
"""

import argparse
import inspect
import io
import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from unittest import mock

from vectr.api.mcp import list_tools
from vectr.api.openapi import description
from vectr.api.proxy import settings as _  # noqa: F401  Its variables join the list.
from vectr.cli.arguments import build_parser
from vectr.memory import ConversationMemory
from vectr.pipeline import settings
from vectr.pipeline.embedding import EmbeddingModel

from .notes import LocalMemory, command
from .repo import Repo

KEY = "the recorded passphrase"
PORT = 8799
EDITORS = ("claude", "cursor", "vscode", "codex", "gemini", "continue", "windsurf", "cline")
SOURCES = {
    "kiln/firing.py": (
        "def cool_slowly(pot):\n    return pot.rest(hours=12)\n\n\ndef fire(pot):\n    return pot.heat()\n"
    ),
    "README.md": "# Kiln\n\nFires pots overnight.\n",
}
_JSON_COMMANDS = ("init", "doctor", "why README.md", "cache status", "stop", "init --reset-config")


def interface(folder):
    """One line for each thing that a program may rely on. `folder` is an empty one."""
    root = project(folder).root
    lines = [*_commands(build_parser()), *_tools(), *_routes(), *_python_names(), *_json_fields(root)]
    return sorted({*lines, *(f"variable {each.variable}" for each in settings.ALL)})


def _commands(parser):
    yield parser.prog
    positionals = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from (line for each in action.choices.values() for line in _commands(each))
            continue
        positionals += not action.option_strings
        for name in action.option_strings or [f"<{positionals}>"]:
            yield f"{parser.prog} {name}" + ("" if action.nargs == 0 else f" VALUE{action.nargs or ''}")
            yield from (f"{parser.prog} {name} = {choice}" for choice in action.choices or ())
            if action.required and action.nargs != "*":
                yield f"{parser.prog} requires {name}"


def _tools():
    for tool in list_tools(["knowledge", "records"]):
        yield f"tool {tool['name']}"
        yield from _arguments(f"tool {tool['name']}", tool["inputSchema"])


def _routes():
    schemas = description()["components"]["schemas"]
    for path, methods in description()["paths"].items():
        for method, route in methods.items():
            yield (name := f"route {method.upper()} {path}")
            for each in route["parameters"]:
                required = [each["name"]] if each["required"] else []
                yield from _arguments(name, {"properties": {each["name"]: each["schema"]}, "required": required})
            if "requestBody" in route:
                yield from _arguments(name, route["requestBody"]["content"]["application/json"]["schema"])
            reply = route["responses"]["200"]["content"]["application/json"]["schema"]
            yield from _fields(f"{name} replies ", reply, schemas)


def _arguments(owner, schema):
    yield from (f"{owner} requires {name}" for name in schema.get("required", ()))
    for name, described in schema["properties"].items():
        for option in described.get("anyOf", [described]):
            if "enum" in option:
                yield from (f"{owner} takes {name} = {value}" for value in option["enum"])
            elif option.get("type") != "null":
                yield f"{owner} takes {name}: {option.get('type', 'any')}"


def _fields(path, schema, schemas, inside=()):
    if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in inside:
        yield from _fields(path, schemas[name], schemas, (*inside, name))
    for part in (*schema.get("anyOf", ()), *schema.get("allOf", ())):
        yield from _fields(path, part, schemas, inside)
    for field, described in schema.get("properties", {}).items():
        yield from _fields(f"{path}.{field}", described, schemas, inside)
    if schema.get("items"):
        yield from _fields(f"{path}[]", schema["items"], schemas, inside)
    elif "properties" not in schema and schema.get("type") not in (None, "null"):
        yield f"{path}: {schema['type']}"
    elif "enum" in schema:
        yield f"{path}: string"


def _python_names():
    for name, method in inspect.getmembers(ConversationMemory, inspect.isfunction):
        for position, each in enumerate(inspect.signature(method).parameters.values()):
            verb = "requires" if each.default is each.empty else "takes"
            yield f"python vectr.memory.ConversationMemory.{name} {verb} {position} {each.name}"


def _json_fields(root):
    def keys(value, path):
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield f"{path}.{key}"
            yield from keys(inner, f"{path}.{key}")
        for inner in value if isinstance(value, list) else ():
            yield from keys(inner, f"{path}[]")

    LocalMemory(root).sync()
    for line in _JSON_COMMANDS:
        printed = command(root, *line.split(), "--json", code=mock.ANY)
        reply = json.loads(next(each for each in printed.splitlines() if each.startswith(("{", "["))))
        yield from keys(reply, f"vectr {line} --json prints ")


def project(folder):
    repo = Repo(folder / "kiln")
    for path, text in SOURCES.items():
        repo.write(path, text)
    repo.commit()
    return repo


def _fill(notes):
    """Something of everything that a repository's store and the user's can hold."""
    notes.remember("Never open the kiln above 100 °C.", kind="directive", priority="high", pin=True, tags=["safety"])
    notes.call("promote", note_id=1, to="human")
    notes.remember("Cooling takes 12 hours.\n\n### Why\nGlaze cracks.  ", anchors=["kiln/firing.py::cool_slowly"])
    notes.remember("Run make glaze first.", kind="operational", title="Glaze", triggers=[{"command": "pytest*"}])
    notes.remember("Finish the second shelf.", kind="task", agent="potter")
    notes.remember("Finish the third shelf.", kind="task", supersedes=4)
    notes.remember("Clay dries in an hour.", kind="gotcha", anchors=["README.md"])
    notes.call("revoke", note_id=6, reason="It takes a week", actor="human")
    notes.call("snapshot", label="before the firing")
    notes.call("map", summary="A kiln that fires pots.")
    notes.call("ingest_traces", events=[{"caller": "fire", "callee": "cool_slowly"}])
    notes.call("episode", tool="bash", session_id="s", command="make pots", rc=2, stdout_tail="Error: no clay")
    notes.call("episode", tool="edit", session_id="s", file_path="README.md", old_text="a", new_text="b")
    notes.call("episode", tool="bash", session_id="s", command="make pots", rc=0)
    notes.hook("session-start")
    turns = [{"role": "user", "content": "My wheel is electric."}, {"role": "assistant", "content": "Noted."}]
    notes.call("conversations/pottery/compact", messages=turns)
    command(notes.root, "records", "save", "Cone 6 is 1,222 °C.", "--project", "kiln", "--metadata", '{"cone": 6}')
    command(notes.root, "knowledge", "ingest", "--text", "Bisque firing comes first.", "--source", "handbook")
    command(notes.root, "knowledge", "remember", "I prefer stoneware.", "--category", "taste")


def answers(notes):
    """All that `_fill` stored, as the public interface gives it back."""

    def printed(*arguments):
        return json.loads(command(notes.root, *arguments, "--json").splitlines()[-1])

    return {
        "notes": notes.http.get("/v1/notes", params={"state": "all"}).json["notes"],
        "by_words": notes.recalled("glaze cracks")[:2],
        "by_trigger": notes.running("pytest -x", session="another"),
        "snapshots": notes.call("snapshots")["snapshots"],
        "episodes": notes.call("episodes")["episodes"],
        "arcs": notes.call("arcs")["arcs"],
        "first_delivery": notes.call("timeline")["deliveries"][-1],
        "has_the_map": "A kiln that fires pots." in notes.tool("map"),
        "has_the_call": "fire" in notes.tool("trace", name="cool_slowly"),
        "turns": notes.call("conversations/pottery/search", query="electric wheel", limit=1)["messages"],
        "records": printed("records", "list"),
        "has_the_document": "Bisque firing comes first." in command(notes.root, "knowledge", "search", "bisque"),
        "has_the_fact": "I prefer stoneware." in command(notes.root, "knowledge", "recall", "stoneware"),
    }


def _record_stores(folder, target):
    data = folder / "data"
    os.environ["VECTR_DB_DIR"] = str(data)
    notes = LocalMemory(project(folder).root).sync().with_model()
    _fill(notes)
    target.mkdir(parents=True)
    command(notes.root, "memory", "backup", target / "repository.backup")
    command(notes.root, "memory", "backup", "--user", target / "user.backup")
    command(notes.root, "memory", "export", "--path", target / "MEMORY.md")
    # The stores as a running daemon has them, with their logs. Only what names this machine's paths is left out.
    shutil.copytree(data, target / "data", ignore=shutil.ignore_patterns("place-*", "*-shm", "*.lock"))
    shutil.copy(notes.root / ".git/vectr-memory", target)
    (target / "answers.json").write_text(json.dumps(answers(notes), indent=1))
    return notes


def _record_editor_configs(folder, target):
    os.environ["HOME"] = str(home := target / "home")
    home.mkdir(parents=True)
    root = project(folder).root
    command(root, "init", "--hooks", "--port", PORT, *(f"--editor={name}" for name in EDITORS))
    shutil.copytree(root, target / "workspace", ignore=shutil.ignore_patterns(".git", "kiln", "README.md"))
    shutil.copy(root / ".git/hooks/post-commit", target)


def record(target):
    with tempfile.TemporaryDirectory() as name:
        scratch, stored = Path(name), Path(name, "stored")
        os.environ["VECTR_CACHE_DIR"] = str(scratch / "cache")
        EmbeddingModel().prepare()
        notes = _record_stores(scratch / "plain", stored / "plain")
        command(notes.embed().root, "cache", "export", stored / "kiln.vectors")
        with mock.patch.dict(os.environ, VECTR_ENCRYPT_KEY=KEY):
            _record_stores(scratch / "encrypted", stored / "encrypted")
        _record_editor_configs(scratch / "editors", stored / "editors")
        target.mkdir(parents=True, exist_ok=True)
        (target / "interface.txt").write_text("\n".join(interface(scratch / "interface")) + "\n")
        with tarfile.open(target / "stored.tar.xz", "w:xz") as archive:
            for file in sorted(filter(Path.is_file, stored.rglob("*"))):
                content = file.read_bytes()
                assert name.encode() not in content, f"{file} names this machine's paths"
                member = tarfile.TarInfo(file.relative_to(stored).as_posix())
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
