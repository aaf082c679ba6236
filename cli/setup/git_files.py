"""What Vectr adds to git's own files: a command in the post-commit hook, and rules that ignore files."""

import os
import re
from pathlib import Path

from ...pipeline.workspace import GITIGNORE, Files, Git, checkout_around
from .launcher import hook_command
from .user_file import UserFile

_SHEBANG = "#!/bin/sh\n"
_OUR_GIT_LINES = re.compile(
    r"^(?:# vectr-(?:start|end)|(?>[^#\n]*\bvectr hook post-commit\b)[^;\n]*+)\r?(?:\n|\Z)", re.MULTILINE
)
_FORMER_COMMAND = "(vectr hook post-commit >/dev/null 2>&1 &)"
_RULE_COMMENT = "# Vectr keeps this file, which it has written, out of git:"


class SharedHooksError(ValueError):
    """Other repositories use the same folder of git hooks."""


class GitHook:
    """A repository's post-commit script, whose command leaves a note of each commit."""

    # Every release's line holds this.
    COMMAND = "vectr hook post-commit"

    def __init__(self, root: Path) -> None:
        self._root = root

    @staticmethod
    def line() -> str:
        return f"({hook_command('post-commit')} >/dev/null 2>&1 &)"

    def script(self) -> UserFile | None:
        """The script, or None outside git. Raises SharedHooksError if it is other repositories' too."""
        top = Git(self._root).top_folder()
        if top is None:
            return None
        found = Git(self._root).output("rev-parse", "--git-common-dir", "--git-path", "hooks/post-commit").splitlines()
        git_folder = Path(os.path.realpath(self._root / found[0]))
        path = self._root / found[-1]
        files = Files(top, git_folder)
        real = files.real_path(path)
        if not (real.is_relative_to(top) or real.is_relative_to(git_folder)):
            raise SharedHooksError(f"other repositories share the folder of {path}")
        return UserFile(files, Path(os.path.normpath(path)))

    def add(self) -> Path | None:
        """Add our command, and return the script's path if it changed."""
        file = self.script()
        if file is None or self.COMMAND in file.text:
            return self.update()
        first, _, rest = (file.text or _SHEBANG).partition("\n")
        if not re.match(r"#!.*\b(?:ba|da|z)?sh\b", first):
            raise ValueError("it is not a shell script")
        # At the top, since a script may end in `exit` or `exec`.
        file.save(f"{first}\n# vectr-start\n{self.line()}\n# vectr-end\n{rest}")
        if not file.text:
            file.files.make_executable(file.path)
        return file.path

    def update(self) -> Path | None:
        """Replace the command of an earlier release, and return the script's path if it changed."""
        file = self.script()
        return file.path if file and file.save(file.text.replace(_FORMER_COMMAND, self.line())) else None

    def remove(self) -> Path | None:
        """Remove our command, and return the script's path if it changed."""
        file = self.script()
        if file is None or "# vectr-start" not in file.text:
            return None
        return file.path if file.save_or_delete(_OUR_GIT_LINES.sub("", file.text), _SHEBANG) else None


class IgnoreRule:
    """A rule that keeps one file out of git, and is not committed itself."""

    def __init__(self, file: Path, root: Path, is_beside_file: bool = False) -> None:
        """It goes into the exclude file, which all worktrees share, or else into a .gitignore that ignores itself."""
        self._file = file
        self._root = root
        self._is_beside_file = is_beside_file

    def exists(self) -> bool:
        rules = self._rules_file()
        return rules is not None and rules.join(self._lines()) in rules.text

    def add(self) -> None:
        """Add it, unless git ignores the file already. Raises ValueError if its place is the project's own file."""
        rules = self._rules_file()
        if rules is None or self.exists() or Git(self._root).ignored([self._file.relative_to(self._root).as_posix()]):
            return
        if self._is_beside_file and rules.data and not rules.text.startswith(_RULE_COMMENT):
            raise ValueError(f"{rules.path} is the project's own")
        rules.save(rules.with_lines(self._lines()))

    def remove(self) -> None:
        if rules := self._rules_file():
            rules.save_or_delete(rules.text.replace(rules.join(self._lines()), ""))

    def _lines(self) -> list[str]:
        if self._is_beside_file:
            return [_RULE_COMMENT, f"/{self._file.name}", f"/{GITIGNORE}"]
        relative = self._file.relative_to(Git(self._root).top_folder() or self._root).as_posix()
        return [_RULE_COMMENT, "/" + re.sub(r"[\[*?\\]", r"\\\g<0>", relative).replace("\n", "?")]

    def _rules_file(self) -> UserFile | None:
        checkout = checkout_around(self._root)
        if checkout is None:
            return None
        path = self._file.with_name(GITIGNORE) if self._is_beside_file else checkout[1] / "info" / "exclude"
        return UserFile(Files(*checkout), path)
