import shutil
import subprocess
from pathlib import Path

import pytest
from support.processes import USERS_ENVIRONMENT

ROOT = Path(__file__).parents[2]


@pytest.mark.full
def test_actionlint_accepts_the_workflows(tmp_path):
    if shutil.which("actionlint"):
        actionlint = "actionlint"
    elif shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-p", tmp_path / "tools", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "actionlint"], env=USERS_ENVIRONMENT, check=True)
        actionlint = tmp_path / "tools/bin/actionlint"
    else:
        pytest.skip("It needs actionlint or micromamba on the PATH.")
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    done = subprocess.run([actionlint, *workflows], cwd=ROOT, capture_output=True, text=True)
    assert workflows and done.returncode == 0, done.stdout + done.stderr
