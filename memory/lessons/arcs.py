"""An arc: a command's failures, what repaired them, and its success.

Detecting one means telling a repair from a flaky retry, and from an unrelated command.
"""

import os
import re
from difflib import SequenceMatcher

import msgspec

from ..shell import ShellCommand, read_command
from .episodes import Episode

_MIN_SIMILARITY = 0.55
_MAX_REPAIRS = 5
# When these fail they have only found nothing.
_LOOKUPS = frozenset("ls cat head tail grep rg find dir test [ which diff cmp wc stat sed".split())
# Running one of these between a failure and its retry changes nothing.
_HARMLESS = _LOOKUPS | frozenset(
    """cd pwd echo printf sleep wait true date ps tree less awk env printenv jq sort uniq cut nl file du df id whoami
    uname hostname lsof ss netstat pgrep ping dig nslookup pg_isready""".split()
)
_ASKING_SUBCOMMANDS = frozenset(
    """status diff log logs show blame grep ls-files rev-parse ps ls list freeze images info inspect describe tree view
    version help search lint typecheck vet clippy""".split()
)
_CHECKERS = frozenset("mypy pyright flake8 pylint eslint shellcheck".split())
_ASKING_VERBS = ("ruff check", "kubectl get", "vectr recall", "vectr locate", "vectr trace", "vectr fetch")
# A log, and an agent's own plans and notes.
_SCRATCH_FILE = re.compile(r"\.log$|(?:^|[/\\])\.(?:claude|codex|gemini|cursor)[/\\].{0,999}\.md$")
_GROUPS = ("compose", "container", "image", "pip", "services", "stash", "mod", "pr", "issue")
_ASKING_FLAGS = frozenset(["--version", "--help"])
_CURL_CHANGES = ("-o", "-O", "-X", "-d", "-F", "-T", "--output", "--request", "--data", "--json")


class ArcRepair(msgspec.Struct, omit_defaults=True):
    """An edit or a command between a failure and the next attempt."""

    file: str = ""
    old_text: str = ""
    new_text: str = ""
    command: str = ""


class Failure(msgspec.Struct):
    """One failed run of an arc's command."""

    episode_id: int
    verb: str
    outcome: str
    markers_matched: list[str]
    cmd_raw: str
    errors: list[str]
    signatures: list[str]
    # What was done before the next failure. None for the last one, and in an arc of an earlier release.
    mends: list[ArcRepair] | None = None
    # The names of the files in which its output places the error.
    files: list[str] = []


class Success(msgspec.Struct):
    """The run that ends an arc."""

    episode_id: int
    verb: str
    cmd_raw: str


# This is the stored form too, with its parts: add fields, and change none.
class Arc(msgspec.Struct, kw_only=True):
    """A failure that was repaired. It is pending until a note is distilled from it, or it is dismissed."""

    id: int = 0
    ts: float
    cwd: str
    # "low" where the success is known only by the lack of an error.
    confidence: str = "normal"
    # Each thing that differs between the last failure and the success, as `[before, after]`.
    mutation_diff: dict[str, list]
    # Oldest first.
    failures: list[Failure]
    success: Success
    mends: list[ArcRepair]
    distilled_at: float | None = None
    distilled_note_id: int | None = None
    dismissed_reason: str | None = None


def arc_ending_with(success: Episode, earlier: list[Episode]) -> tuple[Arc, list[Episode]] | None:
    """The arc that a successful command ends, with the episodes of its failures. None if it ends no arc.

    `earlier` holds the session's latest episodes, newest first.
    """
    failures = _failures_before(success, earlier)
    if not failures:
        return None
    last_failure = failures[0]
    between = _lasting(earlier[: earlier.index(last_failure)][::-1])
    described = [_as_failure(episode) for episode in failures]
    for failure, episode, following in zip(described[1:], failures[1:], failures, strict=False):
        before_next = earlier[earlier.index(following) + 1 : earlier.index(episode)]
        failure.mends = _repairs_among(_lasting(before_next[::-1]), success.cwd)

    changes = _changes_to_command(last_failure, success)
    edited = [path for episode in between for path in episode.edited_files]
    if _edits_before_running(success):
        edited += success.edited_files
    if edited:
        changes["files"] = [[], list(dict.fromkeys(_relative(path, success.cwd) for path in edited))]
    repairs = _repairs_among(between, success.cwd)
    if not changes and not repairs:  # A flaky retry.
        return None

    arc = Arc(
        ts=success.ts,
        cwd=success.cwd,
        confidence="normal" if success.outcome == "success" else "low",
        mutation_diff=changes,
        failures=described[::-1],
        success=Success(success.id, success.verb, success.cmd_raw),
        mends=repairs,
    )
    return arc, failures


def _failures_before(success: Episode, earlier: list[Episode]) -> list[Episode]:
    """The failed attempts at the same job since it last succeeded, newest first."""
    if not success.verb or success.program in _LOOKUPS:
        return []
    failures = []
    for episode in earlier:
        if episode.tool != "bash" or not _is_same_job(episode, success):
            continue
        if episode.passed or episode.arc_id:
            break
        if episode.failed:
            failures.append(episode)
    return failures


def _is_same_job(one: Episode, other: Episode) -> bool:
    """Whether two commands are attempts at the same thing."""
    if one.cwd != other.cwd or one.program != other.program:
        return False
    verbs = SequenceMatcher(None, one.verb.split(), other.verb.split()).ratio()
    arguments = SequenceMatcher(None, " ".join(one.args)[:300], " ".join(other.args)[:300]).ratio()
    all_flags = {*one.flags, *other.flags}
    flags = len(set(one.flags) & set(other.flags)) / len(all_flags) if all_flags else 1

    is_typo = SequenceMatcher(None, one.verb, other.verb).ratio() >= 0.85
    if is_typo and arguments == 1:
        return True
    # Two subcommands, or tests in two unlike files, are two jobs, however alike the rest is.
    if verbs < 0.6 or (one.args and other.args and arguments < 0.9):
        return False
    return 0.5 * verbs + 0.3 * flags + 0.2 * arguments >= _MIN_SIMILARITY


def _edits_before_running(episode: Episode) -> bool:
    """Whether a line edits a file before its main command, as in `sed -i … && pytest`. Writing a log is no edit."""
    before = episode.cmd_raw.rpartition(episode.program)[0]
    return any(os.path.basename(path) in before for path in episode.edited_files)


def _lasting(episodes: list[Episode]) -> list[Episode]:
    """The episodes, oldest first, without the edits of scratch files and those that were undone."""
    kept: list[Episode] = []
    for episode in episodes:
        previous = next((each for each in reversed(kept) if each.edited_files == episode.edited_files), None)
        if previous and _undoes(episode, previous):
            kept.remove(previous)
        elif not _edits_only_scratch(episode):
            kept.append(episode)
    return kept


def _undoes(edit: Episode, earlier: Episode) -> bool:
    return edit.old_text != edit.new_text and (edit.old_text, edit.new_text) == (earlier.new_text, earlier.old_text)


def _edits_only_scratch(episode: Episode) -> bool:
    is_scratch = bool(episode.edited_files) and all(map(_SCRATCH_FILE.search, episode.edited_files))
    return is_scratch and not _may_have_repaired(episode)


def _repairs_among(episodes: list[Episode], cwd: str) -> list[ArcRepair]:
    """The last few of the episodes that changed something."""
    repairs = [episode for episode in episodes if episode.edited_files or _may_have_repaired(episode)]
    return [_as_repair(episode, cwd) for episode in repairs[-_MAX_REPAIRS:]]


def _may_have_repaired(episode: Episode) -> bool:
    """Whether it is a command that succeeded, and may have changed something."""
    if episode.tool != "bash" or not episode.passed:
        return False
    return not all(map(_only_looks, read_command(episode.cmd_raw).commands))


def _only_looks(command: ShellCommand) -> bool:
    subcommands = command.verb.split()[1:]
    if command.program in _HARMLESS or not command.verb or not _ASKING_FLAGS.isdisjoint(command.after_verb):
        return True
    if any(word.startswith("--fix") for word in command.after_verb):
        return False
    if command.program in _CHECKERS or command.verb.startswith(_ASKING_VERBS) or command.words[1:] == ["-V"]:
        return True
    if command.program == "curl":
        return not any(word.startswith(_CURL_CHANGES) for word in command.after_verb)
    # The second counts only after a group, as in `docker compose ps`: in `pip install tree` it is an argument.
    if subcommands and (subcommands[0] in _GROUPS or subcommands[:2] in (["run", "lint"], ["run", "typecheck"])):
        subcommands = subcommands[1:]
    return bool(subcommands) and subcommands[0] in _ASKING_SUBCOMMANDS


def _changes_to_command(failure: Episode, success: Episode) -> dict[str, list]:
    parts = {
        "verb": (failure.verb, success.verb),
        "flag": (sorted(failure.flags), sorted(success.flags)),
        "arg": (failure.args, success.args),
        "runner": (_runner(failure), _runner(success)),
        "env": (_assignments(failure), _assignments(success)),
    }
    return {name: [before, after] for name, (before, after) in parts.items() if before != after}


def _runner(episode: Episode) -> list[str]:
    """The words that run the command, such as `uv run` or `sudo`, and its folder."""
    main = read_command(episode.cmd_raw).main
    if main is None or not main.words:
        return []
    typed = main.layers[0]
    folder = os.path.dirname(main.words[0])
    return typed[: max(0, len(typed) - len(main.words))] + ([folder] if folder else [])


def _assignments(episode: Episode) -> list[str]:
    """The command's `NAME=value` words."""
    return sorted(word for word in episode.cmd_raw.split() if word.partition("=")[0] in episode.env_delta_names)


def _as_failure(episode: Episode) -> Failure:
    output = episode.stderr_digest.strip() or episode.stdout_digest.strip()
    last_lines = [line[:300] for line in output.splitlines()[-2:]]
    return Failure(
        episode_id=episode.id,
        verb=episode.verb,
        outcome=episode.outcome,
        markers_matched=episode.markers_matched,
        cmd_raw=episode.cmd_raw,
        errors=episode.errors or last_lines,
        signatures=episode.error_signatures,
        files=episode.files_in_output,
    )


def _as_repair(episode: Episode, cwd: str) -> ArcRepair:
    if episode.tool == "bash":
        return ArcRepair(command=episode.cmd_raw)
    return ArcRepair(file=_relative(episode.file_path or "", cwd), old_text=episode.old_text, new_text=episode.new_text)


def _relative(path: str, cwd: str) -> str:
    return path.removeprefix(os.path.join(cwd, ""))
