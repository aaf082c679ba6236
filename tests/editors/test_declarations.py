"""What must hold for every editor that api/editors declares."""

import re
import runpy
from pathlib import Path

import pytest
from vectr.api.editors import EDITORS
from vectr.pipeline.workspace import Skip, editor_files, skip_by_name


def test_the_indexers_list_of_editors_files_is_current(capsys):
    runpy.run_module("vectr.api.editors")
    assert capsys.readouterr().out == Path(editor_files.__file__).read_text(), "run `make docs`"


@pytest.mark.parametrize("editor", EDITORS.values(), ids=EDITORS)
def test_an_editor_has_a_plain_name_and_its_files_are_not_indexed(editor):
    assert re.fullmatch(r"[a-z0-9-]+", editor.name)
    assert all(skip_by_name(file) is Skip.EDITOR_CONFIG for file in editor.config_files)
    assert all(skip_by_name(file) is Skip.SECRET for file in editor.secret_files)
