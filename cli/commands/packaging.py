"""The commands that describe Vectr to other programs: a shell's completion script, and the desktop bundle."""

import argparse
import io
import json
import re
import zipfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import tomlkit

from ...api import registry
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files
from ..arguments import Commands, build_parser
from ..launch_options import DESKTOP_TOOLSETS
from ..target import named_file

_DISTRIBUTION = "vectr-daemon"
_PACKAGES = ("api", "cli", "memory", "pipeline", "workers")
# A desktop user cannot add an extra later.
_WANTED_EXTRA = re.compile(r"""; *extra == ["'](?:pdf|encryption)["']$""")
_ENTRY_POINT = "src/server.py"
_SERVER = "from vectr.cli.desktop import serve\n\nserve()\n"


def _field(kind: str, title: str, description: str, default: Any = "", **more: Any) -> dict[str, Any]:
    """A field of the host's settings form."""
    return {"type": kind, "title": title, "description": description, "required": False, "default": default, **more}


_FOLDERS = _field("directory", "Document folders", "Files in these may be ingested.", [], multiple=True)
# The rest of the host's settings form, by the variable that each field sets.
_FORM = {
    "VECTR_WORKSPACE": _field("directory", "Project", "Also index this folder's code, and keep notes on it."),
    "VECTR_TOOLSETS": _field(
        "string", "Toolsets", "knowledge, records, or both with a comma between.", DESKTOP_TOOLSETS
    ),
    "VECTR_ENCRYPT_KEY": _field("string", "Passphrase", "Encrypts what is stored. Optional.", sensitive=True),
}


def add_commands(commands: Commands) -> None:
    parser = commands.add("completion", completion, "print a shell's completion script")
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], help="the shell")

    parser = commands.add("bundle", bundle, "build the .mcpb bundle that desktop hosts install")
    parser.add_argument("output", nargs="?", type=Path, help="the file or its folder (./vectr-VERSION.mcpb)")


def completion(arguments: Namespace) -> int:
    """Print a static script, so that a press of Tab starts no Python."""
    import shtab  # Not at the top, since `vectr --help` loads this module.

    parser = build_parser()
    for action in _path_arguments(parser):
        vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
    print(shtab.complete(parser, arguments.shell))
    return 0


def _path_arguments(parser: ArgumentParser) -> Iterator[argparse.Action]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _path_arguments(command)
        elif action.type is Path:
            yield action


def bundle(arguments: Namespace) -> int:
    """Pack the installed product as a .mcpb file. The host installs its dependencies, with uv."""
    facts = metadata.metadata(_DISTRIBUTION)
    output: Path = (arguments.output or Path()).expanduser()
    if output.is_dir():
        output /= f"vectr-{facts['Version']}.mcpb"
    if output.suffix != ".mcpb":
        raise VectrError(f"{output} is no folder, and its name does not end in .mcpb.")
    if not output.parent.is_dir():
        raise VectrError(f"The folder {output.parent} does not exist.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("manifest.json", json.dumps(_manifest(facts), indent=2))
        archive.writestr("pyproject.toml", tomlkit.dumps(_pyproject(facts)))
        archive.writestr(_ENTRY_POINT, _SERVER)
        for file, name in _source_files():
            archive.write(file, name)
    Files().write(named_file(output), packed.getvalue())
    print(f"Wrote {output}. Open it with a desktop host to install it.")
    return 0


def _manifest(facts: metadata.PackageMetadata) -> dict[str, Any]:
    run = {
        "command": "uv",
        "args": ["run", "--directory", "${__dirname}", _ENTRY_POINT, "${user_config.folders}"],
        "env": {variable: f"${{user_config.{variable.lower()}}}" for variable in _FORM},
    }
    tools = [
        {"name": name, "description": operation.description}
        for name, operation in registry.tools().items()
        if operation.tool and operation.tool.toolset
    ]
    return {
        "manifest_version": "0.4",
        "name": "vectr",
        "display_name": "Vectr",
        "version": facts["Version"],
        "description": "A local knowledge base and records, with code search and working memory for a project.",
        "author": {"name": "Vectr"},
        "server": {"type": "uv", "entry_point": _ENTRY_POINT, "mcp_config": run},
        "tools": tools,
        "tools_generated": True,  # A project brings more.
        "user_config": {"folders": _FOLDERS} | {variable.lower(): field for variable, field in _FORM.items()},
    }


def _pyproject(facts: metadata.PackageMetadata) -> dict[str, Any]:
    needed = [_WANTED_EXTRA.sub("", each) for each in facts.get_all("Requires-Dist") or []]
    return {
        "build-system": {"requires": ["setuptools>=77"], "build-backend": "setuptools.build_meta"},
        "project": {
            "name": _DISTRIBUTION,
            "version": facts["Version"],
            "requires-python": facts["Requires-Python"],
            "dependencies": [each for each in needed if "extra ==" not in each],
        },
        "tool": {"setuptools": {"packages": {"find": {"where": ["src"]}}, "package-data": {"*": ["*.*"]}}},
    }


def _source_files() -> Iterator[tuple[Path, str]]:
    """Each file of the product, with its name in the bundle."""
    for package in _PACKAGES:
        folder = Path(str(resources.files(f"vectr.{package}")))
        for file in sorted(folder.rglob("*")):
            parts = file.relative_to(folder).parts
            if file.is_file() and not any(part == "__pycache__" or part.startswith(".") for part in parts):
                yield file, "/".join(["src/vectr", package, *parts])
