"""Ignore files in gitignore syntax, at any depth of a tree."""

import os
import re
import warnings
from pathlib import Path

from pathspec import GitIgnoreSpec

from .text import decode, split_lines

VECTRIGNORE = ".vectrignore"
GITIGNORE = ".gitignore"


class IgnoreFile:
    """One file's rules. A line that is no valid rule is left out and described in `problems`."""

    def __init__(self, path: Path) -> None:
        self.problems: list[str] = []
        self._expressions: list[re.Pattern[str]] = []
        patterns = []
        for number, line in enumerate(split_lines(decode(path.read_bytes())), 1):
            try:
                with warnings.catch_warnings(action="ignore"):
                    if path.name == VECTRIGNORE and line.startswith("re:"):
                        self._expressions.append(re.compile(line[3:].strip()))
                    else:
                        patterns += GitIgnoreSpec.from_lines([line]).patterns
            except (ValueError, re.error) as error:
                self.problems.append(f"{path}, line {number}: {line!r} is not a valid rule ({error})")
        self._rules = GitIgnoreSpec(patterns)
        # `!src/**` brings a folder back, but only a rule that names the file vouches for a secret.
        self._named = GitIgnoreSpec([rule for rule in patterns if _names_a_file(str(rule.pattern))])

    def ignores(self, relative: str) -> bool | None:
        """None where no rule matches. A folder's path ends in a slash."""
        if any(expression.search(relative) for expression in self._expressions):
            return True
        return self._rules.check_file(relative, separators=()).include

    def vouches_for(self, relative: str) -> bool:
        return self._named.check_file(relative, separators=()).include is False


def _names_a_file(rule: str) -> bool:
    return rule.startswith("!") and bool(rule[1:].rpartition("/")[2].strip("* "))


class IgnoreRules:
    """The ignore files of one name that govern a folder, innermost first."""

    def __init__(self, name: str, files: tuple[tuple[int, IgnoreFile], ...] = ()) -> None:
        self.name = name
        self._files = files

    def inside(self, folder: str, relative: str, problems: list[str]) -> "IgnoreRules":
        """These rules, and those of `folder`'s own file."""
        path = os.path.join(folder, self.name)
        if not os.path.isfile(path):
            return self
        try:
            own = IgnoreFile(Path(path))
        except OSError as error:
            problems.append(f"{path} could not be read: {error.strerror}")
            return self
        if self.name == VECTRIGNORE:  # Git passes over bad lines silently, so users' files have them.
            problems += own.problems
        return IgnoreRules(self.name, ((len(relative), own), *self._files))

    def ignores(self, relative: str) -> bool:
        for offset, file in self._files:
            verdict = file.ignores(relative[offset:])
            if verdict is not None:
                return verdict
        return False

    def vouches_for(self, relative: str) -> bool:
        return any(file.vouches_for(relative[offset:]) for offset, file in self._files)
