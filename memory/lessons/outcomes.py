"""What a command's output says of how it went, and the errors by which a failure is known again."""

import re
from typing import Literal

Outcome = Literal["success", "failure", "soft_failure", "interrupted", "unknown"]

_FAILED = {
    "pytest": r"^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in \d|^(?:FAILED|ERROR) \S+(?:::|\.py)",
    "unittest": r"^FAILED \((?:failures|errors)=",
    "python": r"^Traceback \(most recent call last\):",
    "jest": r"^[ \t]*+(?:Tests|Test Suites|Test Files):? +[1-9]\d* failed",
    "npm": r"^npm (?:ERR!|error) ",
    "tsc": r"\berror TS\d+:",
    "go": r"^(?:--- FAIL: |FAIL\t|FAIL$)",
    "cargo": r"^test result: FAILED|^error(?:\[E\d+\]|: could not compile)",
    "maven": r"\bBUILD FAILURE\b",
    "gradle": r"^BUILD FAILED\b",
    "make": r"^g?make(?:\[\d+\])?: \*\*\* ",
    "shell": r": (?:command )?not found$|^(?:\S*/)?(?:ba|z)?sh: .*(?:No such file or directory|Permission denied)$",
}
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
)
# These say only that something failed.
_SUMMARY = re.compile(
    r"^g?make(?:\[\d+\])?: \*\*\* \[|^npm (?:ERR!|error) (?:A complete log|code|path|command)|could not compile"
    r"|^error: aborting|^(?:>|raise |except |File \")|\b\d+ errors?\b|^Exit code|^\S+:\d+: \w+$"
)
_ERROR_LEAD = re.compile(r"^E +|^(?:FAILED|ERROR) \S+ - |^\S+[:(]\d+(?:[:,]\d+)?\)?: +")
_VARYING = re.compile(r"0x[0-9a-f]+|\b[0-9a-f-]{12,}\b|(?<![A-Za-z\d])\d+(?:\.\d+)*|(?<![\w.])/(?:[\w.@-]+/)+")
_MOST_ERRORS = 3
# A signature with fewer words, such as a bare AssertionError, would match unrelated failures.
_FEWEST_WORDS = 2
_TOO_COMMON = re.compile(r"(?:AssertionError: )?assert (?:\W|True|False|None|is|not|in)*")


def markers_in(output: str) -> tuple[list[str], list[str]]:
    """The tools whose output reports a failure, and those whose output reports success."""
    failed, passed = (
        [name for name, pattern in markers.items() if re.search(pattern, output, re.MULTILINE)]
        for markers in (_FAILED, _PASSED)
    )
    # A passing run may well print a traceback.
    return [name for name in failed if not (passed and name in ("python", "shell"))], passed


def outcome_of(failed: list[str], passed: list[str], exit_code: int | None, is_error: bool, vouched: bool) -> Outcome:
    """Output outranks a zero exit code, which a pipe into `tail` gives to any failure."""
    if exit_code or is_error:
        return "failure"
    if failed:
        return "soft_failure"
    return "success" if passed or vouched or exit_code == 0 else "unknown"


def error_lines(output: str) -> list[str]:
    lines = (line.strip()[:300] for line in output.splitlines())
    telling = (line for line in lines if _ERROR_LINE.search(line) and not _SUMMARY.search(line))
    return list({signature_of(line): _ERROR_LEAD.sub("", line) for line in telling}.values())[-_MOST_ERRORS:]


def signature_of(error: str) -> str:
    """The line without what differs from run to run: numbers, addresses and folders. Notes store these."""
    return " ".join(_VARYING.sub("#", _ERROR_LEAD.sub("", error)).split())[:160]


def signatures_of(errors: list[str]) -> list[str]:
    telling = (each for each in map(signature_of, errors) if len(re.findall(r"[^\W\d]{2,}", each)) >= _FEWEST_WORDS)
    return [each for each in telling if not _TOO_COMMON.fullmatch(each)]
