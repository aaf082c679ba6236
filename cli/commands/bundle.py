"""bundle: the installed product as a .mcpb file. The host installs its dependencies, with uv."""

import io
import json
import re
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import tomlkit

from ...api.operations import TOOLS
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files
from ..desktop import TOOLSETS
from ..named_files import named_file

_DISTRIBUTION = "vectr-daemon"
_PACKAGES = ("api", "cli", "memory", "pipeline", "workers")
# A desktop user cannot add an extra later.
_WANTED_EXTRA = re.compile(r"""; *extra == ["'](?:pdf|encryption)["']$""")
_ENTRY_POINT = "src/server.py"
_SERVER = "from vectr.cli.desktop import serve\n\nserve()\n"


def _field(kind: str, title: str, description: str, default: Any = "", **more: Any) -> dict[str, Any]:
    return {"type": kind, "title": title, "description": description, "required": False, "default": default, **more}


_FOLDERS = _field("directory", "Document folders", "Files in these may be ingested.", [], multiple=True)
# The rest of the host's settings form, by the variable that each field sets.
_FORM = {
    "VECTR_WORKSPACE": _field("directory", "Project", "Also index this folder's code, and keep notes on it."),
    "VECTR_TOOLSETS": _field("string", "Toolsets", "knowledge, records, or both with a comma between.", TOOLSETS),
    "VECTR_ENCRYPT_KEY": _field("string", "Passphrase", "Encrypts what is stored. Optional.", sensitive=True),
}


def bundle(arguments: Namespace) -> int:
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
        archive.writestr("pyproject.toml", tomlkit.dumps(_project(facts)))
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
    return {
        "manifest_version": "0.4",
        "name": "vectr",
        "display_name": "Vectr",
        "version": facts["Version"],
        "description": "A local knowledge base and records, with code search and working memory for a project.",
        "author": {"name": "Vectr"},
        "server": {"type": "uv", "entry_point": _ENTRY_POINT, "mcp_config": run},
        "tools": [{"name": name, "description": tool.description} for name, tool in TOOLS.items() if tool.toolset],
        "tools_generated": True,  # A project brings more.
        "user_config": {"folders": _FOLDERS} | {variable.lower(): field for variable, field in _FORM.items()},
    }


def _project(facts: metadata.PackageMetadata) -> dict[str, Any]:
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
    for package in _PACKAGES:
        folder = Path(str(resources.files(f"vectr.{package}")))
        for file in sorted(folder.rglob("*")):
            parts = file.relative_to(folder).parts
            if file.is_file() and not any(part == "__pycache__" or part.startswith(".") for part in parts):
                yield file, "/".join(["src/vectr", package, *parts])
