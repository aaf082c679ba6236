"""Windows, as near as Linux comes to it: the tests of `everywhere/`, run by Windows Python under Wine."""

import os
from pathlib import Path

import pytest
from huggingface_hub import constants
from support.wine import ROOT, Wine, why_unavailable, windows_path
from vectr.pipeline.embedding.builder.download import fetch_model
from vectr.pipeline.settings import embed_model

pytestmark = [pytest.mark.full, pytest.mark.skipif(bool(why_unavailable()), reason=str(why_unavailable()))]

FILES = sorted(Path(__file__).with_name("everywhere").glob("test_*.py"))


@pytest.fixture(scope="module")
def wine():
    fetch_model(embed_model.default)  # Windows Python builds the model itself, from this download.
    with Wine().running() as wine:
        yield wine


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_under_wine(wine, file, tmp_path):
    scratch = windows_path(tmp_path / "run")
    options = ["-m", "full or not full", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={scratch}"]
    environment = os.environ | {"HF_HUB_CACHE": windows_path(constants.HF_HUB_CACHE)}
    done = wine.run(wine.python, "-P", "-m", "pytest", *options, windows_path(file), cwd=ROOT, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout.splitlines()[-1]
