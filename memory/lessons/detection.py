"""Telling a mended failure from a flaky retry and from an unrelated command."""

import os
from difflib import SequenceMatcher

from .arcs import Arc, Failure, Mend, Success
from .episode import Episode

WINDOW_CALLS, WINDOW_SECONDS = 20, 600
_LEAST_SIMILARITY = 0.55
_MOST_MENDS = 5
# When these fail they have only found nothing.
_LOOKING = frozenset("ls cat head tail grep rg find test [ which diff cmp wc stat sed".split())
# Running one of these between a failure and its retry changes nothing.
_HARMLESS = _LOOKING | frozenset("cd pwd echo printf sleep true date ps tree less awk env".split())
_HARMLESS_GIT = ("git status", "git diff", "git log", "git show", "git blame", "git grep")


def arc_ending_with(success: Episode, earlier: list[Episode]) -> tuple[Arc, list[Episode]] | None:
    """`earlier` is the session's latest episodes, newest first. The arc comes with its failures."""
    failures = []
    for episode in earlier if success.verb and _program(success) not in _LOOKING else []:
        if episode.tool == "bash" and _is_same_attempt(episode, success):
            if episode.outcome == "success" or episode.arc_id:
                break
            failures += [episode] * episode.failed
    if not failures:
        return None
    between = earlier[: earlier.index(failures[0])][::-1]
    edits = [each for each in [*between, success] if each.edited_files and (each is not success or _edits_first(each))]
    changes = _changes(failures[0], success)
    if files := list(dict.fromkeys(_shown(path, success.cwd) for each in edits for path in each.edited_files)):
        changes["files"] = [[], files]
    remedies = [each for each in between if each in edits or _may_have_mended(each)]
    if not changes and not remedies:
        return None
    arc = Arc(
        ts=success.ts,
        cwd=success.cwd,
        mutation_diff=changes,
        failures=[_failure(each) for each in reversed(failures)],
        success=Success(success.id, success.verb, success.cmd_raw),
        mends=[_mend(each, success.cwd) for each in remedies[-_MOST_MENDS:]],
    )
    return arc, failures


def _program(episode: Episode) -> str:
    return episode.verb.partition(" ")[0]


def _is_same_attempt(one: Episode, other: Episode) -> bool:
    if (one.cwd, _program(one)) != (other.cwd, _program(other)):
        return False
    verbs = SequenceMatcher(None, one.verb.split(), other.verb.split()).ratio()
    arguments = SequenceMatcher(None, " ".join(one.args)[:300], " ".join(other.args)[:300]).ratio()
    flags = len({*one.flags} & {*other.flags}) / len({*one.flags, *other.flags}) if one.flags or other.flags else 1
    # Two subcommands, or tests in two unlike files, are two jobs, however alike the rest is.
    is_other_job = verbs < 0.6 or (one.args and other.args and arguments < 0.9)
    is_typo = SequenceMatcher(None, one.verb, other.verb).ratio() >= 0.85
    return (is_typo and arguments == 1) or (
        not is_other_job and 0.5 * verbs + 0.3 * flags + 0.2 * arguments >= _LEAST_SIMILARITY
    )


def _edits_first(episode: Episode) -> bool:
    """As in `sed -i … && pytest`. A command that only writes its own log has edited nothing."""
    before = episode.cmd_raw.rpartition(_program(episode))[0]
    return any(os.path.basename(path) in before for path in episode.edited_files)


def _may_have_mended(episode: Episode) -> bool:
    is_harmless = _program(episode) in _HARMLESS or episode.verb.startswith(_HARMLESS_GIT)
    return episode.tool == "bash" and episode.outcome == "success" and bool(episode.verb) and not is_harmless


def _changes(failure: Episode, success: Episode) -> dict[str, list]:
    pairs = {
        "verb": [failure.verb, success.verb],
        "flag": [sorted(failure.flags), sorted(success.flags)],
        "arg": [failure.args, success.args],
        "env": [_settings(failure), _settings(success)],
    }
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _settings(episode: Episode) -> list[str]:
    return sorted(word for word in episode.cmd_raw.split() if word.partition("=")[0] in episode.env_delta_names)


def _failure(episode: Episode) -> Failure:
    last_words = (episode.stderr_digest.strip() or episode.stdout_digest.strip()).splitlines()[-2:]
    shown = episode.errors or [line[:300] for line in last_words]
    return Failure(
        episode.id,
        episode.verb,
        episode.outcome,
        episode.markers_matched,
        episode.cmd_raw,
        shown,
        episode.error_signatures,
    )


def _mend(episode: Episode, cwd: str) -> Mend:
    if episode.tool == "bash":
        return Mend(command=episode.cmd_raw)
    return Mend(_shown(episode.file_path or "", cwd), episode.old_text, episode.new_text)


def _shown(path: str, cwd: str) -> str:
    return path.removeprefix(os.path.join(cwd, ""))
