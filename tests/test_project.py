import ast
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["pipeline", "memory", "workers", "api", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_those_above_it(layer):
    imported = set()
    for file in (ROOT / layer).rglob("*.py"):
        depth = len(file.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                imported.add(node.module.split(".")[0])
            elif isinstance(node, ast.ImportFrom):
                assert node.level or not node.module.startswith("vectr"), file
    assert imported <= set(LAYERS[: LAYERS.index(layer)])


def test_commands_start_without_the_heavy_libraries():
    script = "import sys, vectr.cli.commands.code, vectr.api.mcp.stdio; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "onnxruntime", "falcon", "tantivy", "tree_sitter", "rich"}.isdisjoint(loaded.split())


@pytest.mark.full
def test_the_wheel_holds_every_source_file(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = [file for layer in LAYERS for file in (ROOT / layer).rglob("*.*") if file.suffix != ".pyc"]
    assert {f"vectr/{file.relative_to(ROOT).as_posix()}" for file in sources} <= packed


def test_the_reference_page_is_current():
    made = subprocess.run([sys.executable, ROOT / "docs/make_reference.py"], capture_output=True, text=True, check=True)
    assert made.stdout == (ROOT / "docs/reference.md").read_text(), "run `make docs`"
