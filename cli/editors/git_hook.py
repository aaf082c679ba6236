"""The post-commit hook, which leaves a note of each commit."""

import re
from pathlib import Path

from ...pipeline.workspace.git import run_git
from .user_file import UserFile

_SHEBANG = "#!/bin/sh\n"
COMMAND = "(vectr hook post-commit >/dev/null 2>&1 &)"
_OUR_LINES = re.compile(
    r"^(?:# vectr-(?:start|end)|[^#\n]*\bvectr hook post-commit\b[^;\n]*)\r?(?:\n|\Z)", re.MULTILINE
)


def hook_file(root: Path) -> Path | None:
    """None outside git."""
    found = run_git(root, "rev-parse", "--git-path", "hooks/post-commit")
    return (root / found.strip()).resolve() if found else None


def add_git_hook(root: Path, path: Path) -> bool:
    own_folders = (run_git(root, "rev-parse", "--show-toplevel", "--git-common-dir") or "").splitlines()
    if not any(path.is_relative_to((root / each).resolve()) for each in own_folders):
        raise ValueError("other repositories share that folder of hooks")
    file = UserFile(path)
    if "vectr hook post-commit" in file.text:
        return False
    first, _, rest = (file.text or _SHEBANG).partition("\n")
    if not re.match(r"#!.*\b(?:ba|da|z)?sh\b", first):
        raise ValueError("it is not a shell script")
    # At the top, since a script may end in `exit` or `exec`.
    file.save(f"{first}\n# vectr-start\n{COMMAND}\n# vectr-end\n{rest}")
    if not file.text:
        path.chmod(0o755)
    return True


def remove_git_hook(path: Path) -> bool:
    file = UserFile(path)
    return "# vectr-start" in file.text and file.save_rest(_OUR_LINES.sub("", file.text), _SHEBANG)
