"""Finding the fix for an error that has occurred before, among the arcs that nobody has distilled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..shell import read_command
from ..store import Transaction
from .arcs import Arc, ArcRepair, Failure
from .episodes import Episode
from .repository import latest_arcs

_SEARCHED_ARCS = 1_000
# A signature has no numbers, but a status, an error code or a service's port says which error it is.
_TELLING_NUMBER = re.compile(
    r"(?i:\b(?:status|code|errno|http|port)\W{1,3}|localhost:|\.\d{1,3}\.\d{1,3}\.\d{1,3}:|::1\]?:)(\d{1,5})\b"
)
_FIRST_EPHEMERAL_PORT = 32_768
# A run that differs only in these shows more or less, or runs fewer tests. That fixes nothing.
_IDLE_FLAG = re.compile(
    r"-[vqsxk]{1,6}|-r[a-zA-Z]{1,9}|-run|--(?:verbose|quiet|silent|debug|info|stacktrace|tb|color|no-header|nocapture"
    r"|showlocals|log-level|maxfail|exitfirst|lf|last-failed|ff|deselect|ignore|testNamePattern)(?:=.*)?|--"
)
_TEST_RUNNERS = frozenset(f"{tool}.failed" for tool in ("pytest", "unittest", "jest", "go", "cargo"))
# These change no working file, so they repair no test.
_BOOKKEEPING = tuple(f"git {each} " for each in "add commit branch fetch push remote tag status diff log".split())
# Any code can fail in these ways, each time for another cause.
_ANYWHERE_ERROR = re.compile(
    r"^(?:Assertion|Indentation|Tab|Index|ZeroDivision|Recursion|UnboundLocal)Error\b|^assert "
    r"|^KeyError: '[a-z_]{0,40}'|invalid syntax|was never closed|unterminated "
    r"|Unexpected (?:token|identifier|end of)|(?i:syntax error)"
    r"|'(?:NoneType|str|int|float|bool|list|dict|tuple)' object |unsupported operand|values to unpack"
    r"|Cannot read propert|NullPointerException|NullReferenceException|nil pointer|for nil\b|on a `None` value"
    r"|out of (?:range|bounds)|mismatched types|is not assignable to|cannot find symbol|error: expected "
)


class ObservedFix(NamedTuple):
    """What was done between an error and the success that followed it."""

    arc: Arc
    failure: Failure
    repairs: list[ArcRepair]

    def is_like(self, other: "ObservedFix") -> bool:
        """Whether both did the same."""
        if self.repairs or other.repairs:
            return self.repairs == other.repairs
        return self.arc.success.cmd_raw == other.arc.success.cmd_raw


def observed_fix(stored: Transaction, failure: Episode) -> ObservedFix | None:
    """The latest fix for a failure's error, other than one that was dismissed or distilled."""
    if not failure.error_signatures:
        return None
    fixes = list(_fixes_for(failure, latest_arcs(stored, _SEARCHED_ARCS)))
    settled = [fix for fix in fixes if fix.arc.distilled_at]
    for fix in fixes:
        if not (_is_retry(fix) or any(map(fix.is_like, settled))):
            return fix
    return None


def _fixes_for(failure: Episode, arcs: list[Arc]) -> Iterator[ObservedFix]:
    """Of each arc that has the error, all that was done after the error was last seen."""
    signatures = set(failure.error_signatures)
    numbers = _telling_numbers(failure.errors)
    for arc in arcs:
        repairs = arc.mends
        for earlier in reversed(arc.failures):
            if earlier is not arc.failures[-1]:
                if earlier.mends is None:
                    break
                repairs = earlier.mends + repairs
            if _overlap_wholly(signatures, set(earlier.signatures)):
                if _is_nested(numbers, _telling_numbers(earlier.errors)) and _may_share_cause(failure, earlier):
                    yield ObservedFix(arc, earlier, repairs)
                break


def _may_share_cause(failure: Episode, earlier: Failure) -> bool:
    """An error that any code can have is the same only in the same files."""
    shared = set(failure.error_signatures).intersection(earlier.signatures)
    if not all(map(_ANYWHERE_ERROR.search, shared)):
        return True
    files, earlier_files = set(failure.files_in_output), set(earlier.files)
    if files or earlier_files:
        return _overlap_wholly(files, earlier_files)
    return failure.verb == earlier.verb


def _overlap_wholly(one: set[str], other: set[str]) -> bool:
    """Whether all errors of one failure are in the other. A shared line alone may be a wrapper around unlike causes."""
    return bool(one and other) and _is_nested(one, other)


def _is_nested(one: set, other: set) -> bool:
    return one <= other or other <= one


def _telling_numbers(errors: list[str]) -> set[int]:
    numbers = (int(number) for error in errors for number in _TELLING_NUMBER.findall(error))
    return {number for number in numbers if number < _FIRST_EPHEMERAL_PORT}


def _is_retry(fix: ObservedFix) -> bool:
    """Whether nothing was changed but git's records, how much the command shows, or which tests it runs."""
    changes = fix.arc.mutation_diff
    is_test_run = not _TEST_RUNNERS.isdisjoint(fix.arc.failures[-1].markers_matched)
    mends = [each for each in fix.arc.mends if not (is_test_run and _is_bookkeeping(each))]
    if mends or changes.keys() & {"env", "files", "runner"}:
        return False
    flags_before, flags_after = changes.get("flag", [[], []])
    changed_flags = set(flags_before) ^ set(flags_after)
    if not all(map(_IDLE_FLAG.fullmatch, changed_flags)):
        return False
    return is_test_run or not (changes.keys() & {"verb", "arg"})


def _is_bookkeeping(repair: ArcRepair) -> bool:
    commands = read_command(repair.command).commands
    return bool(commands) and all(f"{each.verb} ".startswith(_BOOKKEEPING) for each in commands)
