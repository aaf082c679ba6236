"""Ignore files in gitignore syntax, at any depth of a tree."""

import os
import re
import warnings
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from .text import decode, split_lines

VECTRIGNORE = ".vectrignore"
GITIGNORE = ".gitignore"
# To git, `a/**` is all that is inside `a`. To pathspec it is `a` too, unless it is spelt `a/**/*`.
_ALL_INSIDE = re.compile(r"/\*\*(/?) *$")


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    line: int
    text: str
    # Its last part. `literal` is the plain text that a matching name must hold.
    name: str = ""
    literal: str = ""


class Cited(NamedTuple):
    """Where a rule stands."""

    file: str
    line: int
    rule: str


class IgnoreFile:
    """One file's rules. A line that is no valid rule is left out and described in `problems`."""

    def __init__(self, text: str, allows_expressions: bool) -> None:
        self.problems: list[str] = []
        self._expressions: list[_Rule] = []
        self._rules: list[_Rule] = []
        for number, line in enumerate(split_lines(text), 1):
            try:
                with warnings.catch_warnings(action="ignore"):
                    if allows_expressions and line.startswith("re:"):
                        self._expressions.append(_Rule(re.compile(line[3:].strip()), True, number, line))
                    elif (pattern := GitIgnoreSpecPattern(_ALL_INSIDE.sub(r"/**/*\1", line))).regex is not None:
                        name = line.removeprefix("!").rstrip().rstrip("/").rpartition("/")[2]
                        rule = _Rule(pattern.regex, bool(pattern.include), number, line, name, _required_text(name))
                        self._rules.insert(0, rule)
            except (ValueError, re.error, OverflowError, RecursionError) as error:
                self.problems.append(f"line {number}: {line!r} is not a valid rule ({error})")

    def rule_for(self, relative: str) -> _Rule | None:
        """A folder's path ends in a slash, and the folders above it are not ignored."""
        for expression in self._expressions:
            if expression.regex.search(relative):
                return expression
        return self._deciding_rule(relative)

    def vouches_for(self, relative: str) -> bool:
        """`!src/**` brings a folder back, but only a rule that names the file vouches for a secret."""
        rule = self._deciding_rule(relative)
        return rule is not None and not rule.ignores and bool(rule.name.strip("*"))

    def _deciding_rule(self, relative: str) -> _Rule | None:
        name = relative.rstrip("/").rpartition("/")[2]
        for rule in [rule for rule in self._rules if rule.literal in name]:
            # A match that ends before the path does is a match of a folder above it.
            if any(not match.lastgroup or match.end() == len(relative) for match in rule.regex.finditer(relative)):
                return rule
        return None


def _required_text(glob: str) -> str:
    """Testing for it first spares most rules their regular expression."""
    return "" if "\\" in glob else max(re.split(r"\[.*\]|[*?]", glob), key=len)


@lru_cache(maxsize=1024)
def _parsed(data: bytes, name: str) -> IgnoreFile:
    return IgnoreFile(decode(data), allows_expressions=name == VECTRIGNORE)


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
            own = _parsed(Path(path).read_bytes(), self.name)
        except OSError as error:
            problems.append(f"{path} could not be read: {error.strerror}")
            return self
        if self.name == VECTRIGNORE:  # Git passes over bad lines silently, so users' files have them.
            problems += [f"{path}, {problem}" for problem in own.problems]
        return IgnoreRules(self.name, ((len(relative), own), *self._files))

    def ignores(self, relative: str) -> bool:
        return self.ignoring(relative) is not None

    def ignoring(self, relative: str) -> Cited | None:
        """The rule that leaves it out, in a file that is named from the root."""
        for offset, file in self._files:
            if rule := file.rule_for(relative[offset:]):
                return Cited(relative[:offset] + self.name, rule.line, rule.text) if rule.ignores else None
        return None

    def vouches_for(self, relative: str) -> bool:
        return any(file.vouches_for(relative[offset:]) for offset, file in self._files)
