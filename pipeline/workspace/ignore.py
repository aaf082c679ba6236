"""Ignore files in gitignore syntax, at any depth of a tree. A .vectrignore may also hold `re:` expressions.

`IgnoreRules` is the interface. The files come from an untrusted repository, so their size and their CPU time are
limited. Where a rule cannot be applied in time, the path counts as ignored and the rule is reported: to guess the other
way would index what the user left out.
"""

import os
import re
import string
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..patterns import MATCH_SECONDS, Pattern, PatternError, PatternTimeoutError, fold_case, gitignore_regex
from ..text import decode, split_lines
from .files import Files, RefusedFileError
from .skips import Skip

VECTRIGNORE = ".vectrignore"
GITIGNORE = ".gitignore"

_MAX_RULES = 250_000
_MAX_RULE_CHARS = 50_000
# Expressions and globs with brackets are parsed at once, to report those that are not valid. Other globs wait.
_MAX_PARSED_CHARS = 2**20
_MAX_PROBLEMS = 20
# One walk of a tree may spend this much CPU time on rules, and a little more for each path.
_SECONDS_AT_FIRST = 2.0
_SECONDS_PER_PATH = 0.0003
# A short glob with few wildcards is charged this, since reading the clock would cost more than matching it.
_SIMPLE_GLOB_SECONDS = 0.000_005
# A file with more rules finds them by an n-gram of their plain text, instead of looking at each.
_MAX_UNINDEXED_RULES = 200
_NGRAM_CHARS = 4
# Outside brackets, each of these stands for itself in a glob.
_PLAIN_CHARS = string.ascii_letters + string.digits + "._-~#+"

# To git, `a/**` is all that is inside `a`. To pathspec it is `a` too, unless it is spelt `a/**/*`.
_ALL_INSIDE = re.compile(r"/\*\*(/?) *$")


class RuleSource(NamedTuple):
    """An ignore rule's file, line number and text."""

    file: str
    line: int
    rule: str


class UndecidedRule(RuleSource):
    """A rule that could not be applied within the limits. With no text, it stands for a file that is too large."""


class IgnoreRules:
    """The ignore files of one name that govern a folder, innermost first.

    Each walk of a tree starts with an empty one, and calls `inside` on its way down. Paths are from the root, and a
    folder's path ends in a slash.
    """

    def __init__(
        self, name: str, files: tuple["_IgnoreFile", ...] = (), budget: "_MatchingBudget | None" = None
    ) -> None:
        self.name = name
        self._files = files
        self._budget = budget or _MatchingBudget()

    def inside(self, folder: str, relative: str, problems: list[str]) -> "IgnoreRules":
        """These rules, and those of `folder`'s own file. `relative` is that folder's path from the root.

        What is wrong with the file is added to `problems`: now, or later when one of its rules runs out of time.
        """
        path = os.path.join(folder, self.name)
        if not os.path.lexists(path) or os.path.isdir(path):
            return self
        root = Path(os.path.realpath(Path(path).parents[relative.count("/")]))
        try:
            rules = _parse(Files(root).read(root / relative / self.name), self.name)
        except OSError as error:
            if not (isinstance(error, RefusedFileError) and error.skip is Skip.TOO_LARGE):
                problems.append(f"{path} could not be read: {error.strerror}")
                return self
            rules = None
        if rules is None:
            problems.insert(0, f"{path} is too large to apply, so nothing in its folder is indexed")
        elif self.name == VECTRIGNORE:  # Git skips bad lines silently, so users' .gitignore files have them.
            problems += [f"{path}, {problem}" for problem in rules.problems]
        file = _IgnoreFile(rules=rules, path=path, folder=relative, problems=problems)
        return IgnoreRules(self.name, (file, *self._files), self._budget)

    def ignores(self, relative: str) -> bool:
        return self.ignoring(relative) is not None

    def ignoring(self, relative: str) -> RuleSource | None:
        """The rule that ignores a path, or None. The caller has already checked the folders above the path."""
        self._budget.seconds += _SECONDS_PER_PATH
        for file in self._files:
            if file.rules is None:
                return UndecidedRule(file.folder + self.name, line=1, rule="")
            try:
                rule = self._deciding_rule(file, file.rules, relative, with_expressions=True)
            except _RuleTimeoutError as error:
                self._report(error.file, error.rule)
                return UndecidedRule(error.file.folder + self.name, error.rule.line, error.rule.text[:200])
            if rule:
                return None if rule.is_negated else RuleSource(file.folder + self.name, rule.line, rule.text)
        return None

    def force_includes(self, relative: str) -> bool:
        """Whether a `!` rule names the path, which overrules most reasons for skipping it."""
        for file in self._files:
            if file.rules and file.rules.may_force_include(relative):
                try:
                    rule = self._deciding_rule(file, file.rules, relative, with_expressions=False)
                except _RuleTimeoutError as error:
                    self._report(error.file, error.rule)
                    return False
                if rule and rule.force_includes:
                    return True
        return False

    def _deciding_rule(
        self, file: "_IgnoreFile", rules: "_RuleSet", relative: str, with_expressions: bool
    ) -> "_IgnoreRule | None":
        """The matching rule of one file that takes precedence. Raises _RuleTimeoutError if time runs out first."""
        budget = self._budget
        path = relative[len(file.folder) :]
        if rules.is_indexed:
            budget.check()
            started = time.thread_time()
            candidates = rules.candidates(path)
            budget.spend(time.thread_time() - started, file, rules.last_rule)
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

    def _matches_in_time(self, file: "_IgnoreFile", rule: "_IgnoreRule", path: str) -> bool:
        started = time.thread_time()
        try:
            # Half, so that a slow match leaves time for the paths after it.
            return rule.matches(path, min(MATCH_SECONDS, self._budget.seconds / 2))
        except PatternTimeoutError:
            raise _RuleTimeoutError(file, rule) from None
        finally:
            self._budget.spend(time.thread_time() - started, file, rule)

    def _report(self, file: "_IgnoreFile", rule: "_IgnoreRule") -> None:
        """Tell the user of a rule that ran out of time, once in each walk."""
        reported = self._budget.reported
        if (file.path, rule.line) in reported or len(reported) >= _MAX_PROBLEMS:
            return
        reported.add((file.path, rule.line))
        shown = f"`{rule.text[:200]}`" if rule.text.isprintable() else repr(rule.text[:200])
        # First, since status shows only a few.
        file.problems.insert(
            0,
            f"{file.path}, line {rule.line}: {shown} takes too long to match, "
            "so the paths that it could not be tried on are not indexed",
        )


class _IgnoreRule:
    """One line of an ignore file: a glob, or a regular expression after `re:`."""

    __slots__ = ("_pattern", "is_expression", "is_simple", "line", "text")

    def __init__(self, text: str, line: int, is_expression: bool) -> None:
        self.text = text
        self.line = line
        self.is_expression = is_expression
        # Whether it is too cheap to be worth timing. That is known once it has been matched, and so compiled.
        self.is_simple = False
        self._pattern: Pattern | None = None

    @property
    def is_negated(self) -> bool:
        return self.text.startswith("!")

    @property
    def force_includes(self) -> bool:
        """Whether it is a `!` rule that names something. `!src/**` brings a folder back, but not its secrets."""
        if not self.is_negated:
            return False
        last_name = self.text[1:].rstrip().rstrip("/").rpartition("/")[2]
        return bool(last_name.strip("*"))

    @property
    def precedence(self) -> tuple[int, int]:
        """A sort key, lowest first. No `!` rule overrules an expression, and among globs the last decides."""
        return (0, self.line) if self.is_expression else (1, -self.line)

    @property
    def is_parsed_at_once(self) -> bool:
        """Whether it may be invalid, which the user should hear of even if no path ever reaches it."""
        text = self.text
        if len(text) > _MAX_RULE_CHARS:
            return False
        return self.is_expression or "[" in text or "\\" in text or text.rstrip() == "!"

    def pattern(self) -> Pattern:
        if self._pattern is None:
            if len(self.text) > _MAX_RULE_CHARS:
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
            is_match = self.pattern().search(path, seconds)
        except PatternError:  # Git, too, skips a glob that is not valid.
            return False
        if not self.is_expression and path.isascii():
            wildcards = sum(self.text.count(wildcard) for wildcard in "*?[")
            self.is_simple = len(self.text) <= 100 and wildcards <= 4
        return is_match

    def required_text(self) -> str:
        """Plain text that every matching path holds, once its case is folded."""
        if self.is_parsed_at_once:
            return self.pattern().required_text
        if self.is_expression or "[" in self.text or "\\" in self.text:
            return ""
        pieces = self.text.removeprefix("!").rstrip().replace("?", "*").split("*")
        return fold_case(max((piece.strip("/") for piece in pieces), key=len))

    def name_edges(self) -> tuple[str, str]:
        """The plain text with which the last name of every matching path begins, and that with which it ends."""
        if self.is_expression:
            return "", ""
        name = self.text.removeprefix("!").removesuffix("/").rpartition("/")[2]
        start = "" if "[" in self.text else name.removesuffix(name.lstrip(_PLAIN_CHARS))
        return start, name.removeprefix(name.rstrip(_PLAIN_CHARS))


class _RuleSet:
    """One file's rules, arranged so that a path is tried against few. Invalid rules are described in `problems`."""

    def __init__(self, rules: list[_IgnoreRule]) -> None:
        self.problems: list[str] = []
        self.is_indexed = len(rules) > _MAX_UNINDEXED_RULES
        self._rules = rules
        # Each rule comes with its required text.
        self._unindexed: list[tuple[str, _IgnoreRule]] = []
        self._by_ngram: dict[str, list[tuple[str, _IgnoreRule]]] = defaultdict(list)
        # The required texts of the rules that force-include.
        self._forcing_texts: list[str] = []
        for rule in rules:
            try:
                self._add(rule)
            except PatternError as error:
                if len(self.problems) < _MAX_PROBLEMS:
                    self.problems.append(f"line {rule.line}: {rule.text[:200]!r} is not a valid rule ({error!s:.200})")
        # Most rules fix how a name begins or ends, so that one look shows that none of them matches.
        edges = [(*rule.name_edges(), required, rule) for required, rule in self._unindexed]
        self._name_ends = tuple(end for _, end, _, _ in edges if end)
        self._name_starts = tuple(start for start, end, _, _ in edges if start and not end)
        self._without_edges = [(required, rule) for start, end, required, rule in edges if not (start or end)]

    @property
    def last_rule(self) -> _IgnoreRule:
        return self._rules[-1]

    def candidates(self, path: str) -> list[_IgnoreRule]:
        """The rules that may match the path, those that take precedence first."""
        folded = fold_case(path)
        name = path.removesuffix("/").rpartition("/")[2]
        has_an_edge = name.endswith(self._name_ends) or name.startswith(self._name_starts)
        possible = self._unindexed if has_an_edge else self._without_edges
        found = [rule for required, rule in possible if required in folded]
        if self.is_indexed:
            for ngram in self._by_ngram.keys() & _ngrams(folded):
                found += [rule for required, rule in self._by_ngram[ngram] if required in folded]
        if len(found) > 1:
            found.sort(key=lambda rule: rule.precedence)
        return found

    def may_force_include(self, path: str) -> bool:
        """A quick test that spares most paths a second look at every rule."""
        if not self._forcing_texts:
            return False
        if len(self._forcing_texts) > _MAX_UNINDEXED_RULES:
            return True
        folded = fold_case(path)
        return any(required in folded for required in self._forcing_texts)

    def _add(self, rule: _IgnoreRule) -> None:
        required = rule.required_text()
        if rule.force_includes:
            self._forcing_texts.append(required)
        if self.is_indexed and len(required) >= _NGRAM_CHARS:
            # The n-gram that is least used so far. Generated rules mostly differ near their ends.
            ngram = min(_ngrams(required[-24:]), key=lambda each: len(self._by_ngram.get(each, ())))
            self._by_ngram[ngram].append((required, rule))
        else:
            self._unindexed.append((required, rule))


def _ngrams(text: str) -> list[str]:
    return [text[start : start + _NGRAM_CHARS] for start in range(len(text) - _NGRAM_CHARS + 1)]


@lru_cache(maxsize=1024)
def _parse(data: bytes, file_name: str) -> _RuleSet | None:
    """Parse the content of an ignore file. None if it is too large to apply."""
    numbered = enumerate(split_lines(decode(data)), 1)
    # Of equal lines, the last stands for all.
    lines = {line: number for number, line in numbered if line.strip() and not line.startswith("#")}
    if len(lines) > _MAX_RULES:
        return None
    allows_expressions = file_name == VECTRIGNORE
    rules = [
        _IgnoreRule(line, number, is_expression=allows_expressions and line.startswith("re:"))
        for line, number in lines.items()
    ]
    if sum(len(rule.text) for rule in rules if rule.is_parsed_at_once) > _MAX_PARSED_CHARS:
        return None
    return _RuleSet(rules)


class _IgnoreFile(NamedTuple):
    """An ignore file at its place in a tree."""

    # None for a file that is too large to apply.
    rules: _RuleSet | None
    path: str
    # Its folder, from the root.
    folder: str
    # Where to report a rule that runs out of time.
    problems: list[str]


class _MatchingBudget:
    """The CPU time that one walk of a tree has left for matching rules."""

    def __init__(self) -> None:
        self.seconds = _SECONDS_AT_FIRST
        # The file and line of each rule that the user has been told of.
        self.reported: set[tuple[str, int]] = set()
        self._last_spender: tuple[_IgnoreFile, _IgnoreRule] | None = None

    def spend(self, seconds: float, file: _IgnoreFile, rule: _IgnoreRule) -> None:
        self.seconds -= seconds
        self._last_spender = file, rule

    def check(self) -> None:
        """Raise _RuleTimeoutError, blaming the rule that ran last, if no time is left."""
        if self.seconds <= 0 and self._last_spender:
            raise _RuleTimeoutError(*self._last_spender)


class _RuleTimeoutError(Exception):
    def __init__(self, file: _IgnoreFile, rule: _IgnoreRule) -> None:
        self.file = file
        self.rule = rule
