"""One shell command or edit, as it is reported and as it is kept."""

import re
import time
from itertools import takewhile
from typing import Literal

import msgspec

from ..secrets import redacted, secrets_in
from ..shell import (
    Exposure,
    absolute,
    exposure_of,
    is_secret_file,
    patched_paths,
    program_of,
    read_command,
    without_file_content,
    without_secret_files,
)
from .outcomes import Outcome, error_lines, markers_in, outcome_of, signatures_of

EPISODES = "episodes"
_WHOLE_OUTPUT_CHARS, _KEPT_LINES = 2_000, 20
_READ_CHARS = 30_000
_LONGEST_COMMAND = 2_000
_LONGEST_CHANGE = 600
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What these print is a file's content, and says nothing of how they went.
_SHOWING = frozenset("cat head tail less grep rg sed awk ls find git echo printf diff wc jq".split())


class Observed(msgspec.Struct):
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


class Episode(msgspec.Struct, kw_only=True):
    """This is the stored form: add fields, and change none."""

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
    def failed(self) -> bool:
        return self.outcome in ("failure", "soft_failure")

    @property
    def error_signatures(self) -> list[str]:
        return signatures_of(self.errors)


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
        episode.file_path = redacted(observed.file_path[:1_000])
        episode.outcome = "failure" if observed.is_error else "success"
        episode.edited_files = [episode.file_path] * (not observed.is_error)
        # A patch is reported whole for each of its files.
        files = [observed.file_path[:1_000], *patched_paths(observed.new_text)]
        if not any(is_secret_file(absolute(observed.cwd, file)) for file in files):
            old, new = (redacted(_readable(text)) for text in (observed.old_text, observed.new_text))
            episode.old_text, episode.new_text = _differing(old, new)
    if observed.interrupted:
        episode.termination, episode.outcome = "cancelled", "interrupted"
    return episode


def _describe_command(episode: Episode, observed: Observed) -> None:
    typed = read_command(_readable(observed.command))
    exposure, known = exposure_of(typed, observed.cwd), secrets_in(typed.text)
    text = without_file_content(typed, observed.cwd) if exposure is Exposure.CONTENT else typed.text
    line = read_command(redacted(text, known))
    episode.cmd_raw = line.text[:_LONGEST_COMMAND]
    episode.edited_files = [path for path, is_edited in line.touched(observed.cwd) if is_edited][:10]
    if main := line.main:
        episode.verb = main.verb[:200]
        episode.flags = [word[:200] for word in main.after_verb if word.startswith("-")][:30]
        episode.args = [word[:200] for word in main.after_verb if not word.startswith("-")][:30]
        episode.env_delta_names = [each.partition("=")[0][:100] for each in main.settings][:30]
    streams = [_readable(observed.stdout_tail), _readable(observed.stderr_tail)]
    output = "\n".join(streams)
    failed, passed = ([], []) if main and program_of(main.words) in _SHOWING else markers_in(output)
    episode.markers_matched = [f"{name}.failed" for name in failed] + [f"{name}.passed" for name in passed]
    episode.outcome = outcome_of(failed, passed, observed.rc, observed.is_error, observed.harness_success)
    # Of a run that may have printed secrets, only a build's or a test's errors are kept, for the lessons' sake.
    if exposure is Exposure.NONE or (exposure is Exposure.OUTPUT and set(failed) - {"shell"}):
        streams = [redacted(without_secret_files(stream), known) for stream in streams]
        episode.errors = error_lines("\n".join(streams)) if episode.failed else []
    if exposure is Exposure.NONE:
        episode.stdout_digest, episode.stderr_digest = map(_digest, streams)
    if observed.rc is None and episode.outcome == "unknown":
        episode.termination = "unknown"
    elif observed.rc and not 0 < observed.rc < 128:
        episode.termination = "signal"


def _readable(text: str) -> str:
    """Plain text of bounded length. It is cut between lines, since half a secret matches no rule."""
    if len(text) > 2 * _READ_CHARS:
        head, tail = text[:_READ_CHARS].rpartition("\n")[0], text[-_READ_CHARS:].partition("\n")[2]
        text = f"{head}\n…\n{tail}"
    return _COLOURS.sub("", text.replace("\r\n", "\n"))


def _digest(output: str) -> str:
    if len(output) <= _WHOLE_OUTPUT_CHARS:
        return output
    lines = [line[:200] for line in output.splitlines()]
    if (omitted := len(lines) - 2 * _KEPT_LINES) > 0:
        lines[_KEPT_LINES:-_KEPT_LINES] = [f"… {omitted} lines …"]
    return "\n".join(lines)


def _differing(old: str, new: str) -> tuple[str, str]:
    """Without the lines that both begin and end with."""
    before, after = old.splitlines(), new.splitlines()
    for _ in range(2):
        shared = sum(1 for _ in takewhile(bool, map(str.__eq__, before, after)))
        before, after = before[shared:][::-1], after[shared:][::-1]
    return "\n".join(before)[:_LONGEST_CHANGE], "\n".join(after)[:_LONGEST_CHANGE]
