"""What a command's output says of how it went, and the errors by which a failure is known again."""

import re
from typing import Literal, NamedTuple

Outcome = Literal["success", "failure", "soft_failure", "interrupted", "unknown"]

# How each tool's output reports a failure, and a success.
_FAILED = {
    "pytest": r"^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in \d|^(?:FAILED|ERROR) \S+(?:::|\.py)",
    "unittest": r"^FAILED \((?:failures|errors)=",
    "python": r"^Traceback \(most recent call last\):|^(?:Syntax|Indentation|Tab)Error: "
    r"|^\S*python[\w.]{0,9}: (?:can't open file|No module named) ",
    "node": r"^Node\.js v\d+\.\d",
    "ruby": r"^[^\s:]+:\d+:in [`'].* \([A-Z][\w:]*\)$",
    "php": r"^(?:PHP )?(?:Fatal|Parse) error: ",
    "java": r'^Exception in thread "main" ',
    "dotnet": r"^Unhandled exception\. ",
    "panic": r"^panic: |^thread 'main' (?:\(\d+\) )?panicked at ",
    "compiler": r"^[^\s:]+:\d+:(?:\d+:)? (?:fatal )?error: ",
    "jest": r"^[ \t]*+(?:Tests|Test Suites|Test Files):? +[1-9]\d* failed",
    "npm": r"^npm (?:ERR!|error) ",
    "tsc": r"\berror TS\d+:",
    "go": r"^(?:--- FAIL: |FAIL\t|FAIL$)",
    "cargo": r"^test result: FAILED|^error(?:\[E\d+\]|: could not compile)",
    "maven": r"\bBUILD FAILURE\b",
    "gradle": r"^BUILD FAILED\b",
    "make": r"^g?make(?:\[\d+\])?: \*\*\* ",
    "shell": r": (?:command )?not found$|^(?:\S*/)?(?:ba|z)?sh: .*(?:No such file or directory|Permission denied)$"
    r"| is not recognized as (?:the name|a name|an internal)|^ {4}\+ CategoryInfo +: ",
}
# A passing run may well print one of these.
_CRASHES = ("python", "node", "ruby", "php", "java", "dotnet", "panic", "compiler", "shell")
_PASSED = {
    "pytest": r"^(?:=+ )?\d+ passed\b.* in \d",
    "unittest": r"^Ran \d+ tests? in .*\n+OK\b",
    "jest": r"^[ \t]*+Tests:? +(?:\d+ skipped, )?\d+ passed",
    "go": r"^ok +\t",
    "cargo": r"^test result: ok\.",
    "maven": r"\bBUILD SUCCESS\b",
    "gradle": r"^BUILD SUCCESSFUL\b",
}
_ERROR_LINE = re.compile(
    r"^E {3}\S|\w(?:Error|Exception)\b(?::|$)|(?i:\b(?:error|fatal|panic|ERR!)(?:\[\w+\]| \w+\d)?[: ])|^--- FAIL: "
    r"|(?i:not found|no such |permission denied|connection refused|cannot |could not |undefined|No rule to make)"
    r"| is not recognized as |\wError\)$"
)
# These say only that something failed.
_SUMMARY = re.compile(
    r"^g?make(?:\[\d+\])?: \*\*\* \[|^npm (?:ERR!|error) (?:A complete log|code|path|command)|could not compile"
    r"|^error: aborting|^(?:>|raise |except |File \")|\b\d+ errors?\b|^Exit code|^\S+:\d+: \w+$"
    r"|^\+ (?:CategoryInfo|FullyQualifiedErrorId) "
    r"|^(?:FAILED|ERROR) [^\s:]{1,200}\.py(?:::\S{1,200})?$|^_+ ERROR (?:collecting|at) "
)
# How a program that gives up says so, as in `psql: error: …`.
_LAST_WORDS = re.compile(
    r"(?:[\w./-]{1,80}: )?(?i:error|fatal)(?:\[\w{1,20}\])?: |[\w.]{1,80}(?:Error|Exception): "
    r"|(?!(?i:warn|note|info|hint|debug))[\w./-]{1,80}: (?:(?i:cannot|could not) "
    r"|.{0,300}(?:No such file or directory|Permission denied|Connection refused)$)"
)
_LAST_LINES = 3
# What a test runner or a compiler puts before the error itself.
_ERROR_LEAD = re.compile(r"^E +|^(?:FAILED|ERROR) \S+ - |^\S+[:(]\d+(?:[:,]\d+)?\)?: +")
# The first release kept Windows folders in a signature, and its notes still have them.
_FIRST_VARYING = re.compile(r"0x[0-9a-f]+|\b[0-9a-f-]{12,}\b|(?<![A-Za-z\d])\d+(?:\.\d+)*|(?<![\w.])/(?:[\w.@-]+/)+")
_VARYING = re.compile(_FIRST_VARYING.pattern + r"|\b[A-Za-z]:\\++(?:[\w.@-]++\\++)++")
_FILE_AND_LINE = re.compile(r'(?<![\w.-])([\w.-]{1,80}\.[A-Za-z]\w{0,5})(?:", line |:line |[:(])\d')
_MAX_FILES = 20
_MAX_ERRORS = 3
# A signature with fewer words, such as a bare AssertionError, would match unrelated failures.
_MIN_WORDS = 2
_TOO_COMMON = re.compile(r"(?:AssertionError: )?assert (?:\W|True|False|None|is|not|in)*")


class Markers(NamedTuple):
    """The tools whose output reports a failure, and those whose output reports success."""

    failed: list[str]
    passed: list[str]


def markers_in(output: str) -> Markers:
    """Find the reports of known tools in a command's output."""
    failed = [tool for tool, pattern in _FAILED.items() if re.search(pattern, output, re.MULTILINE)]
    passed = [tool for tool, pattern in _PASSED.items() if re.search(pattern, output, re.MULTILINE)]
    if passed:
        failed = [tool for tool in failed if tool not in _CRASHES]
    return Markers(failed, passed)


def outcome_of(markers: Markers, exit_code: int | None, *, reported_error: bool, reported_success: bool) -> Outcome:
    """How a command went, by its output, its exit code, and what the editor has reported.

    Output outranks a zero exit code, which a pipe into `tail` gives to any failure.
    """
    if exit_code or reported_error:
        return "failure"
    if markers.failed:
        return "soft_failure"
    if markers.passed or reported_success or exit_code == 0:
        return "success"
    return "unknown"


def ends_in_error(output: str) -> bool:
    """Whether one of the output's last lines announces an error. That is all there is to go by with no exit code."""
    return any(_LAST_WORDS.match(line) for line in output.rstrip().splitlines()[-_LAST_LINES:])


def error_lines(output: str) -> list[str]:
    """The last few different errors in a command's output."""
    by_signature = {}
    for line in output.splitlines():
        line = line.strip()[:300]
        if _ERROR_LINE.search(line) and not _SUMMARY.search(line):
            by_signature[_signature(line)] = _ERROR_LEAD.sub("", line)
    errors = list(by_signature.values())
    return [error for error in errors if not _is_cut_copy(error, errors)][-_MAX_ERRORS:]


def _is_cut_copy(error: str, errors: list[str]) -> bool:
    """Whether it is the start of another error, as pytest's summary repeats it within the terminal's width."""
    return error.endswith("...") and any(other != error and other.startswith(error[:-3]) for other in errors[:50])


def signatures_of(errors: list[str]) -> list[str]:
    """The signatures of those errors that are specific enough to be known again. Notes store these."""
    return [signature for signature in map(_signature, errors) if _is_specific(signature)]


def signatures_in_any_release(errors: list[str]) -> list[str]:
    """The errors' signatures, and those that the first release gave them."""
    former = (_signature(error, _FIRST_VARYING) for error in errors)
    return list(dict.fromkeys([*signatures_of(errors), *filter(_is_specific, former)]))


def files_in(output: str) -> list[str]:
    """The names, without folders, of the files that an output gives with a line number."""
    return sorted(set(_FILE_AND_LINE.findall(output)))[:_MAX_FILES]


def _signature(error: str, varying: re.Pattern[str] = _VARYING) -> str:
    """An error line without what differs from run to run: numbers, addresses and folders."""
    return " ".join(varying.sub("#", _ERROR_LEAD.sub("", error)).split())[:160]


def _is_specific(signature: str) -> bool:
    return len(re.findall(r"[^\W\d]{2,}", signature)) >= _MIN_WORDS and not _TOO_COMMON.fullmatch(signature)
