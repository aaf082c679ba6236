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
    """An import inside a function hides a dependency. Only the quick starts have them: they load nothing else."""
    files = set()
    for file in (file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")):
        functions = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.FunctionDef)]
        if any(isinstance(node, ast.ImportFrom) and node.level for each in functions for node in ast.walk(each)):
            files.add(file.relative_to(ROOT).as_posix())
    assert files == {"cli/main.py", "cli/hook_client.py"}


def test_import_linter_guards_every_package_that_has_a_public_list():
    stubs = [stub for layer in LAYERS for stub in (ROOT / layer).rglob("__init__.pyi")]
    packages = {".".join(stub.parent.relative_to(ROOT).parts) for stub in stubs}
    guarded = re.findall(r"protected_modules = vectr\.(.+)\.\*", (ROOT / ".importlinter").read_text())
    # The list of `memory` itself is the public Python API.
    assert set(guarded) == packages - {"memory"}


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


def test_the_docs_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_files_that_the_docs_name_exist():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    folders = "|".join([*LAYERS, "benchmarks", "tests"])
    named = {path for page in pages for path in re.findall(rf"`((?:{folders})/[\w./-]*)`", page.read_text())}
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", ["reference", "limits"])
def test_a_generated_page_is_current(page):
    made = subprocess.run([sys.executable, ROOT / f"docs/make_{page}.py"], capture_output=True, text=True, check=True)
    assert made.stdout == (ROOT / f"docs/{page}.md").read_text(), "run `make docs`"


def test_a_start_checks_every_variable_of_the_daemons():
    script = (
        "from vectr.cli.launch_options import load_settings; from vectr.pipeline import settings; "
        "load_settings(); print(*(each.variable for each in settings.ALL))"
    )
    checked = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True).stdout
    documented = re.findall(r"^\| `([A-Z]+_[A-Z_]+)` \|", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    proxys_own = (ROOT / "api/proxy/settings.py").read_text()
    assert len(documented) > 30
    assert [name for name in documented if name not in checked.split() and name not in proxys_own] == []
