"""A notebook is part of the graph of its kernel's language."""

import json

import pytest
from support.graph import edges, located, shared_index


def notebook(*cells, language="python"):
    listed = [
        {"cell_type": "markdown" if text.startswith("# ") else "code", "source": text.splitlines(keepends=True)}
        for text in cells
    ]
    return json.dumps({"cells": listed, "metadata": {"kernelspec": {"language": language}}}, indent=1) + "\n"


FILES = {
    "soil.py": "def dry(): pass\ndef prose(): pass\n",
    "field.ipynb": notebook(
        "%matplotlib inline\n!echo prose() \\\n  prose()\nfrom soil import dry, prose",
        "# Call prose() (or not",
        "%%time\ndef weigh():\n    found = !prose()\n    return dry()",
        "%%bash\nprose()",
        "prose?\ndef report():\n    weigh()",
    ),
    "soil.js": "export function dry() {}\n",
    "web.ipynb": notebook("import { dry } from './soil.js';\nfunction show() {\n  !dry();\n}", language="javascript"),
    "odd.ipynb": notebook("def hidden(): pass", language="wolfram"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(
        tmp_path_factory.mktemp("notebooks"), "".join(f"--- {path}\n{text}" for path, text in FILES.items())
    )


def test_code_cells_share_their_names(project):
    assert edges(project, "soil.py::dry") == ["weigh"]
    assert edges(project, "weigh") == ["report"]
    line = FILES["field.ipynb"].split("\n").index('    "def weigh():\\n",') + 1
    assert located(project, "weigh") == ("exact", [f"field.ipynb:{line}"])


def test_magics_shell_lines_and_markdown_are_not_code(project):
    assert edges(project, "prose") == []


def test_the_kernel_says_which_language_it_is(project):
    assert edges(project, "soil.js::dry") == ["show"]
    assert located(project, "hidden")[1] == []


def test_its_outline_is_its_cells(project):
    outline = project.call("locate", name="field.ipynb")["results"]
    assert [each["name"] for each in outline] == [f"cell {number}" for number in range(1, 6)]


def test_impact_compares_the_cells_of_two_versions(repo, local):
    repo.write("a.ipynb", notebook("def old(): pass", "def use():\n    old()"))
    repo.commit()
    repo.write("a.ipynb", notebook("x = 1", "def use():\n    old()"))
    assert "deleted: old" in local.sync().call("impact", limit=5)["formatted"]
