import ast
import re
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["pipeline", "memory", "workers", "api", "cli"]


def test_our_own_modules_are_imported_at_the_top_of_a_file():
    """An import inside a function hides a dependency. Only the hook's path has them: it must load nothing else."""
    files = set()
    for file in (file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")):
        functions = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.FunctionDef)]
        if any(isinstance(node, ast.ImportFrom) and node.level for each in functions for node in ast.walk(each)):
            files.add(file.relative_to(ROOT).as_posix())
    assert files == {"cli/main.py", "cli/hook_client.py"}


def test_no_two_classes_have_the_same_name():
    sources = "\n".join(file.read_text() for layer in LAYERS for file in (ROOT / layer).rglob("*.py"))
    counts = Counter(re.findall(r"^class ([A-Z]\w+)", sources, re.MULTILINE))
    assert [name for name, count in counts.items() if count > 1] == []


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
