"""Finding the fix for an error that has occurred before, among the arcs that nobody has distilled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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
                if _is_nested(numbers, _telling_numbers(earlier.errors)):
                    yield ObservedFix(arc, earlier, repairs)
                break


def _overlap_wholly(one: set[str], other: set[str]) -> bool:
    """Whether all errors of one failure are in the other. A shared line alone may be a wrapper around unlike causes."""
    return bool(one and other) and _is_nested(one, other)


def _is_nested(one: set, other: set) -> bool:
    return one <= other or other <= one


def _telling_numbers(errors: list[str]) -> set[int]:
    numbers = (int(number) for error in errors for number in _TELLING_NUMBER.findall(error))
    return {number for number in numbers if number < _FIRST_EPHEMERAL_PORT}


def _is_retry(fix: ObservedFix) -> bool:
    """Whether nothing was changed but how much the command shows, or which tests it runs."""
    changes = fix.arc.mutation_diff
    if fix.arc.mends or changes.keys() & {"env", "files", "runner"}:
        return False
    flags_before, flags_after = changes.get("flag", [[], []])
    changed_flags = set(flags_before) ^ set(flags_after)
    if not all(map(_IDLE_FLAG.fullmatch, changed_flags)):
        return False
    last_failure = fix.arc.failures[-1]
    return not (changes.keys() & {"verb", "arg"}) or not _TEST_RUNNERS.isdisjoint(last_failure.markers_matched)
