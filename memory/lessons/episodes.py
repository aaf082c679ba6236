"""An episode: one shell command or edit, as it is reported, and as it is stored with its secrets removed."""

import time
from collections import deque
from typing import Literal

import msgspec

from ...pipeline.text import without_colours
from ..secrets import redacted, secrets_in, without_continued_secrets
from ..shell import (
    Exposure,
    absolute_path,
    exposure_of,
    is_secret_file,
    patched_paths,
    read_command,
    without_file_content,
    without_secret_files,
)
from .outcomes import (
    Outcome,
    ends_in_error,
    error_lines,
    files_in,
    markers_in,
    outcome_of,
    signatures_in_any_release,
    signatures_of,
)

# Output up to this size is stored whole. Of any longer, this many lines at each end are.
_WHOLE_OUTPUT_CHARS = 2_000
_KEPT_LINES = 20
# Of a very long text, this much at each end is looked at.
_SCANNED_CHARS = 30_000
_MAX_COMMAND_CHARS = 2_000
_MAX_CHANGE_CHARS = 600
# What these print is a file's content, and says nothing of how they went.
_VIEWERS = frozenset("cat head tail less grep rg sed awk ls find git echo printf diff wc jq".split())


class Observed(msgspec.Struct):
    """A command or an edit, as a hook or `POST /v1/episode` reports it."""

    tool: Literal["bash", "edit"]
    session_id: str = ""
    ts: float | None = None
    cwd: str = ""
    command: str = ""
    description: str = ""
    file_path: str = ""
    rc: int | None = None
    is_error: bool = False
    interrupted: bool = False
    harness_success: bool = False
    stdout_tail: str = ""
    stderr_tail: str = ""
    old_text: str = ""
    new_text: str = ""


# This is the stored form too: add fields, and change none.
class Episode(msgspec.Struct, kw_only=True):
    """A command or an edit that was recorded."""

    id: int = 0
    session_id: str
    ts: float
    cwd: str
    tool: str
    cmd_raw: str = ""
    verb: str = ""
    flags: list[str] = []
    args: list[str] = []
    rc: int | None = None
    termination: str = "normal"
    outcome: Outcome = "unknown"
    stdout_digest: str = ""
    stderr_digest: str = ""
    markers_matched: list[str] = []
    env_delta_names: list[str] = []
    file_path: str | None = None
    arc_id: int | None = None
    errors: list[str] = []
    edited_files: list[str] = []
    old_text: str = ""
    new_text: str = ""

    @property
    def program(self) -> str:
        """The first word of its verb."""
        return self.verb.partition(" ")[0]

    @property
    def failed(self) -> bool:
        return self.outcome in ("failure", "soft_failure")

    @property
    def passed(self) -> bool:
        """Whether it succeeded. Where the editor gives no exit code, as Codex does, it is enough to print no error."""
        if self.outcome == "unknown":
            return not error_lines(f"{self.stdout_digest}\n{self.stderr_digest}")
        return self.outcome == "success"

    @property
    def error_signatures(self) -> list[str]:
        """What its errors will be known again by."""
        return signatures_of(self.errors)

    @property
    def lesson_signatures(self) -> list[str]:
        """What a note may have stored for its errors."""
        return signatures_in_any_release(self.errors)

    @property
    def files_in_output(self) -> list[str]:
        """The names of the files in which its output places an error."""
        return files_in(f"{self.stdout_digest}\n{self.stderr_digest}")


def episode_of(observed: Observed) -> Episode:
    """The episode to store, with no secret in it."""
    episode = Episode(
        session_id=observed.session_id[:200],
        ts=observed.ts or time.time(),
        cwd=observed.cwd[:1_000],
        tool=observed.tool,
        rc=observed.rc,
    )
    if observed.tool == "bash":
        _describe_command(episode, observed)
    else:
        _describe_edit(episode, observed)
    if observed.interrupted:
        episode.termination = "cancelled"
        episode.outcome = "interrupted"
    return episode


def _describe_edit(episode: Episode, observed: Observed) -> None:
    file = observed.file_path[:1_000]
    episode.file_path = redacted(file)
    if observed.is_error:
        episode.outcome = "failure"
    else:
        episode.outcome = "success"
        episode.edited_files = [episode.file_path]
    # A patch is reported whole for each of its files.
    files = [file, *patched_paths(observed.new_text)]
    if not any(is_secret_file(absolute_path(observed.cwd, each)) for each in files):
        old = without_continued_secrets(redacted(_plain_text(observed.old_text)))
        new = without_continued_secrets(redacted(_plain_text(observed.new_text)))
        episode.old_text, episode.new_text = _changed_lines(old, new)


def _describe_command(episode: Episode, observed: Observed) -> None:
    typed = read_command(_plain_text(observed.command))
    exposure = exposure_of(typed, observed.cwd)
    # These are hidden in the output too, where no rule might know them.
    typed_secrets = secrets_in(typed.text)
    text = without_file_content(typed, observed.cwd) if exposure is Exposure.CONTENT else typed.text
    line = read_command(redacted(text, typed_secrets))
    episode.cmd_raw = line.text[:_MAX_COMMAND_CHARS]
    episode.edited_files = [path for path, is_edited in line.touched_files(observed.cwd).items() if is_edited][:10]
    main = line.main
    if main:
        episode.verb = main.verb[:200]
        episode.flags = [word[:200] for word in main.after_verb if word.startswith("-")][:30]
        episode.args = [word[:200] for word in main.after_verb if not word.startswith("-")][:30]
        episode.env_delta_names = [each.partition("=")[0][:100] for each in main.assignments][:30]

    stdout = _plain_text(observed.stdout_tail)
    stderr = _plain_text(observed.stderr_tail)
    telling = "" if main and main.program in _VIEWERS else f"{stdout}\n{stderr}"
    markers = markers_in(telling)
    episode.markers_matched = [f"{tool}.failed" for tool in markers.failed]
    episode.markers_matched += [f"{tool}.passed" for tool in markers.passed]
    episode.outcome = outcome_of(
        markers, observed.rc, reported_error=observed.is_error, reported_success=observed.harness_success
    )
    if observed.rc is None and episode.outcome == "unknown":
        episode.termination = "unknown"
        if ends_in_error(telling):
            episode.outcome = "soft_failure"
    elif observed.rc and not 0 < observed.rc < 128:
        episode.termination = "signal"

    # Of a run that may have printed secrets, only a build's or a test's errors are kept, for the lessons' sake.
    has_failed_build = any(tool != "shell" for tool in markers.failed)
    if exposure is Exposure.NONE or (exposure is Exposure.OUTPUT and has_failed_build):
        stdout = redacted(without_secret_files(stdout), typed_secrets)
        stderr = redacted(without_secret_files(stderr), typed_secrets)
        if episode.failed:
            episode.errors = error_lines(f"{stdout}\n{stderr}")
        if exposure is Exposure.NONE:
            episode.stdout_digest = _abridge(stdout)
            episode.stderr_digest = _abridge(stderr)


def _plain_text(text: str) -> str:
    """The text without colours, and of bounded length. It is cut between lines, since half a secret matches no rule."""
    if len(text) > 2 * _SCANNED_CHARS:
        head = text[:_SCANNED_CHARS].rpartition("\n")[0]
        tail = text[-_SCANNED_CHARS:].partition("\n")[2]
        text = f"{head}\n…\n{tail}"
    return without_colours(text.replace("\r\n", "\n"))


def _abridge(output: str) -> str:
    """Short output whole, and long output as its first and last lines."""
    if len(output) <= _WHOLE_OUTPUT_CHARS:
        return output
    lines = [line[:200] for line in output.splitlines()]
    omitted = len(lines) - 2 * _KEPT_LINES
    if omitted > 0:
        lines[_KEPT_LINES:-_KEPT_LINES] = [f"… {omitted} lines …"]
    return "\n".join(lines)


def _changed_lines(old: str, new: str) -> tuple[str, str]:
    """The two texts without the lines that both begin or end with."""
    before = deque(old.splitlines())
    after = deque(new.splitlines())
    while before and after and before[0] == after[0]:
        before.popleft()
        after.popleft()
    while before and after and before[-1] == after[-1]:
        before.pop()
        after.pop()
    return "\n".join(before)[:_MAX_CHANGE_CHARS], "\n".join(after)[:_MAX_CHANGE_CHARS]
