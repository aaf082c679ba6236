"""Ignore files in gitignore syntax, at any depth of a tree.

Where a rule cannot be applied in time, the path counts as ignored and the rule is reported: to guess the other way
would index what the user left out.
"""

import os
import re
import time
from collections import defaultdict
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..patterns import MATCH_SECONDS, Pattern, PatternError, PatternTimeoutError, fold_case, gitignore_regex
from .files import Files, RefusedFileError
from .skips import Skip
from .text import decode, split_lines

VECTRIGNORE = ".vectrignore"
GITIGNORE = ".gitignore"

_MOST_RULES = 250_000
# Expressions and globs with brackets are parsed at once, to report those that are not valid. Other globs wait.
_MOST_PARSED_CHARS = 2**20
_LONGEST_RULE_CHARS = 50_000
_MOST_PROBLEMS = 20
# One walk of a tree may spend this much CPU time on rules, and a little more for each path.
_SECONDS_AT_FIRST = 2.0
_SECONDS_PER_PATH = 0.0003
# A short glob with few wildcards is charged this, since reading the clock would cost more than matching it.
_SIMPLE_GLOB_SECONDS = 0.000_005
# A file with more rules finds them by a few characters of their plain text, instead of looking at each.
_MOST_UNINDEXED_RULES = 200
_KEY_CHARS = 4

# To git, `a/**` is all that is inside `a`. To pathspec it is `a` too, unless it is spelt `a/**/*`.
_ALL_INSIDE = re.compile(r"/\*\*(/?) *$")


class Cited(NamedTuple):
    """Where a rule stands."""

    file: str
    line: int
    rule: str


class Undecided(Cited):
    """A rule that could not be applied within the limits, so the path is left out."""


class _Rule:
    __slots__ = ("_pattern", "is_expression", "is_simple", "line", "text")

    def __init__(self, text: str, line: int, is_expression: bool) -> None:
        self.text = text
        self.line = line
        self.is_expression = is_expression
        # Known once it has been matched, and so compiled.
        self.is_simple = False
        self._pattern: Pattern | None = None

    @property
    def ignores(self) -> bool:
        return not self.text.startswith("!")

    @property
    def vouches(self) -> bool:
        """`!src/**` brings a folder back, but only a rule that names the file vouches for a secret."""
        return not self.ignores and bool(self.text[1:].rstrip().rstrip("/").rpartition("/")[2].strip("*"))

    @property
    def precedence(self) -> tuple[int, int]:
        """No `!` rule overrules an expression. Among globs, the last decides."""
        return (0, self.line) if self.is_expression else (1, -self.line)

    def pattern(self) -> Pattern:
        if self._pattern is None:
            if len(self.text) > _LONGEST_RULE_CHARS:
                raise PatternTimeoutError
            if self.is_expression:
                self._pattern = Pattern(self.text.removeprefix("re:").strip())
            else:
                # The folders above a path have had their own turn.
                source = gitignore_regex(_ALL_INSIDE.sub(r"/**/*\1", self.text), ends_at_folder=True)
                self._pattern = Pattern(source or "(?!)")
        return self._pattern

    def matches(self, path: str, seconds: float) -> bool:
        try:
            found = self.pattern().search(path, seconds)
        except PatternError:  # Git, too, passes over a glob that is not valid.
            return False
        if not self.is_expression and path.isascii():
            self.is_simple = len(self.text) <= 100 and sum(map(self.text.count, "*?[")) <= 4
        return found

    def required_text(self) -> str:
        """Plain text that every matching path holds, once folded."""
        if _needs_parsing(self.text, self.is_expression):
            return self.pattern().required_text
        if self.is_expression or "[" in self.text or "\\" in self.text:
            return ""
        pieces = self.text.removeprefix("!").rstrip().replace("?", "*").split("*")
        return fold_case(max((piece.strip("/") for piece in pieces), key=len))


def _needs_parsing(text: str, is_expression: bool) -> bool:
    return len(text) <= _LONGEST_RULE_CHARS and (is_expression or "[" in text or "\\" in text or text.rstrip() == "!")


class IgnoreFile:
    """One file's rules. A line that is no valid rule is left out and described in `problems`."""

    def __init__(self, text: str, allows_expressions: bool) -> None:
        self.problems: list[str] = []
        self.is_too_large = False
        self.is_indexed = False
        self._vouching_texts: list[str] = []
        self._rules: list[_Rule] = []
        # Each rule comes with its required text.
        self._unindexed: list[tuple[str, _Rule]] = []
        self._indexed: dict[str, list[tuple[str, _Rule]]] = defaultdict(list)
        # Of equal lines, the last stands for all.
        lines = {line: number for number, line in enumerate(split_lines(text), 1) if line.strip() and line[0] != "#"}
        first_lines = islice(lines.items(), _MOST_RULES)
        rules = [_Rule(line, number, allows_expressions and line.startswith("re:")) for line, number in first_lines]
        parsed_chars = sum(len(rule.text) for rule in rules if _needs_parsing(rule.text, rule.is_expression))
        if len(lines) > _MOST_RULES or parsed_chars > _MOST_PARSED_CHARS:
            self.is_too_large = True
            return
        self.is_indexed = len(rules) > _MOST_UNINDEXED_RULES
        self._rules = rules
        for rule in rules:
            try:
                self._add(rule)
            except PatternError as error:
                if len(self.problems) < _MOST_PROBLEMS:
                    self.problems.append(f"line {rule.line}: {rule.text[:200]!r} is not a valid rule ({error!s:.200})")

    @property
    def last_rule(self) -> _Rule:
        return self._rules[-1]

    def _add(self, rule: _Rule) -> None:
        required = rule.required_text()
        if rule.vouches:
            self._vouching_texts.append(required)
        if self.is_indexed and len(required) >= _KEY_CHARS:
            # The key that is least used so far. Generated rules mostly differ near their ends.
            key = min(_keys_in(required[-24:]), key=lambda each: len(self._indexed.get(each, ())))
            self._indexed[key].append((required, rule))
        else:
            self._unindexed.append((required, rule))

    def may_vouch_for(self, relative: str) -> bool:
        """A quick test that spares most paths a second look at every rule."""
        if len(self._vouching_texts) > _MOST_UNINDEXED_RULES:
            return True
        return any(map(fold_case(relative).__contains__, self._vouching_texts))

    def candidates(self, relative: str) -> list[_Rule]:
        """The rules that may match the path, those that take precedence first."""
        folded = fold_case(relative)
        found = [rule for required, rule in self._unindexed if required in folded]
        if self.is_indexed:
            for key in self._indexed.keys() & _keys_in(folded):
                found += [rule for required, rule in self._indexed[key] if required in folded]
        return sorted(found, key=lambda rule: rule.precedence) if len(found) > 1 else found


def _keys_in(text: str) -> list[str]:
    return [text[start : start + _KEY_CHARS] for start in range(len(text) - _KEY_CHARS + 1)]


@lru_cache(maxsize=1024)
def _parsed(data: bytes, name: str) -> IgnoreFile:
    return IgnoreFile(decode(data), allows_expressions=name == VECTRIGNORE)


class _PlacedFile(NamedTuple):
    # None for a file that is too large to apply.
    rules: IgnoreFile | None
    path: str
    # Its folder, from the root.
    folder: str
    problems: list[str]


class _Budget:
    """The CPU time that is left to one walk of a tree."""

    def __init__(self) -> None:
        self.seconds = _SECONDS_AT_FIRST
        self.reported: set[tuple[str, int]] = set()
        self._spender: tuple[_PlacedFile, _Rule] | None = None

    def spend(self, seconds: float, file: _PlacedFile, rule: _Rule) -> None:
        self.seconds -= seconds
        self._spender = file, rule

    def check(self) -> None:
        """While it is overdrawn, blames the rule that ran last."""
        if self.seconds <= 0 and self._spender:
            raise _OutOfTimeError(*self._spender)


class _OutOfTimeError(Exception):
    def __init__(self, file: _PlacedFile, rule: _Rule) -> None:
        self.file, self.rule = file, rule


class IgnoreRules:
    """The ignore files of one name that govern a folder, innermost first. Each walk of a tree starts a new one."""

    def __init__(self, name: str, files: tuple[_PlacedFile, ...] = (), budget: _Budget | None = None) -> None:
        self.name = name
        self._files = files
        self._budget = budget or _Budget()

    def inside(self, folder: str, relative: str, problems: list[str]) -> "IgnoreRules":
        """These rules, and those of `folder`'s own file. A rule that runs out of time later joins `problems` then."""
        path = os.path.join(folder, self.name)
        if not os.path.lexists(path) or os.path.isdir(path):
            return self
        root = Path(os.path.realpath(Path(path).parents[relative.count("/")]))
        try:
            own = _parsed(Files(root).read(root / relative / self.name), self.name)
        except OSError as error:
            if not (isinstance(error, RefusedFileError) and error.skip is Skip.TOO_LARGE):
                problems.append(f"{path} could not be read: {error.strerror}")
                return self
            own = None
        if own is None or own.is_too_large:
            own = None
            problems.insert(0, f"{path} is too large to apply, so nothing in its folder is indexed")
        elif self.name == VECTRIGNORE:  # Git passes over bad lines silently, so users' files have them.
            problems += [f"{path}, {problem}" for problem in own.problems]
        return IgnoreRules(self.name, (_PlacedFile(own, path, relative, problems), *self._files), self._budget)

    def ignores(self, relative: str) -> bool:
        return self.ignoring(relative) is not None

    def ignoring(self, relative: str) -> Cited | None:
        """The rule that leaves it out, in a file that is named from the root.

        A folder's path ends in a slash, and the folders above it are not ignored.
        """
        self._budget.seconds += _SECONDS_PER_PATH
        for file in self._files:
            if file.rules is None:
                return Undecided(file.folder + self.name, 1, "")
            try:
                rule = self._deciding_rule(file, file.rules, relative, with_expressions=True)
            except _OutOfTimeError as error:
                return self._reported(error.file, error.rule)
            if rule:
                return Cited(file.folder + self.name, rule.line, rule.text) if rule.ignores else None
        return None

    def vouches_for(self, relative: str) -> bool:
        for file in self._files:
            if file.rules and file.rules.may_vouch_for(relative):
                try:
                    rule = self._deciding_rule(file, file.rules, relative, with_expressions=False)
                except _OutOfTimeError as error:
                    self._reported(error.file, error.rule)
                    return False
                if rule and rule.vouches:
                    return True
        return False

    def _deciding_rule(
        self, file: _PlacedFile, rules: IgnoreFile, relative: str, with_expressions: bool
    ) -> _Rule | None:
        budget, path = self._budget, relative[len(file.folder) :]
        if rules.is_indexed:
            budget.check()
            clock = time.thread_time()
            candidates = rules.candidates(path)
            budget.spend(time.thread_time() - clock, file, rules.last_rule)
        else:  # Finding them costs less than reading the clock.
            candidates = rules.candidates(path)
        for rule in candidates:
            if rule.is_expression and not with_expressions:
                continue
            budget.check()
            if rule.is_simple and path.isascii():
                budget.spend(_SIMPLE_GLOB_SECONDS, file, rule)
                if rule.pattern().search(path):
                    return rule
            elif self._matches_in_time(file, rule, path):
                return rule
        return None

    def _matches_in_time(self, file: _PlacedFile, rule: _Rule, path: str) -> bool:
        clock = time.thread_time()
        try:
            # Half, so that a slow match leaves time for the paths after it.
            return rule.matches(path, min(MATCH_SECONDS, self._budget.seconds / 2))
        except PatternTimeoutError:
            raise _OutOfTimeError(file, rule) from None
        finally:
            self._budget.spend(time.thread_time() - clock, file, rule)

    def _reported(self, file: _PlacedFile, rule: _Rule) -> Undecided:
        reported = self._budget.reported
        if (file.path, rule.line) not in reported and len(reported) < _MOST_PROBLEMS:
            reported.add((file.path, rule.line))
            shown = f"`{rule.text[:200]}`" if rule.text.isprintable() else repr(rule.text[:200])
            # First, since status shows only a few.
            file.problems.insert(
                0,
                f"{file.path}, line {rule.line}: {shown} takes too long to match, "
                "so the paths that it could not be tried on are not indexed",
            )
        return Undecided(file.folder + self.name, rule.line, rule.text[:200])
