"""The post-commit hook, which leaves a note of each commit."""

import os
import re
from pathlib import Path

from ...pipeline.workspace import Files, git_output, top_folder
from .user_file import UserFile

_SHEBANG = "#!/bin/sh\n"
COMMAND = "(vectr hook post-commit >/dev/null 2>&1 &)"
_OUR_LINES = re.compile(
    r"^(?:# vectr-(?:start|end)|(?>[^#\n]*\bvectr hook post-commit\b)[^;\n]*+)\r?(?:\n|\Z)", re.MULTILINE
)


class SharedHooksError(ValueError):
    pass


def hook_script(root: Path) -> UserFile | None:
    """The post-commit script. None outside git. Raises SharedHooksError for one of other repositories too."""
    if (top := top_folder(root)) is None:
        return None
    found = git_output(root, "rev-parse", "--git-common-dir", "--git-path", "hooks/post-commit").splitlines()
    git_folder, script = Path(os.path.realpath(root / found[0])), root / found[-1]
    files = Files(top, git_folder)
    if not any(map(files.real_path(script).is_relative_to, (top, git_folder))):
        raise SharedHooksError(f"other repositories share the folder of {script}")
    return UserFile(files, Path(os.path.normpath(script)))


def add_git_hook(file: UserFile) -> bool:
    if "vectr hook post-commit" in file.text:
        return False
    first, _, rest = (file.text or _SHEBANG).partition("\n")
    if not re.match(r"#!.*\b(?:ba|da|z)?sh\b", first):
        raise ValueError("it is not a shell script")
    # At the top, since a script may end in `exit` or `exec`.
    file.save(f"{first}\n# vectr-start\n{COMMAND}\n# vectr-end\n{rest}")
    if not file.text:
        file.files.make_executable(file.path)
    return True


def remove_git_hook(file: UserFile) -> bool:
    return "# vectr-start" in file.text and file.save_rest(_OUR_LINES.sub("", file.text), _SHEBANG)
