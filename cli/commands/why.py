"""why."""

import contextlib
import os
import re
import shlex
import sqlite3
from argparse import Namespace
from pathlib import Path

import msgspec

from ...api.remote import Remote, RemoteClient
from ...pipeline.workspace import (
    CAN_BE_VOUCHED_FOR,
    VECTRIGNORE,
    Exclusion,
    StateFolder,
    Undecided,
    exclusion_of,
    listed_name,
    signature_now,
)
from ..doctor.subject import Subject, looking_into
from ..locating import named_roots, root_around
from ..output import print_json, print_styled, shown_path


class Answer(msgspec.Struct):
    indexed: bool
    reason: str
    explanation: str
    fix: str | None = None
    # The path itself or a folder above it, and the ignore rule that matches that.
    applies_to: str | None = None
    rule_file: str | None = None
    rule_line: int | None = None
    rule: str | None = None


def why(arguments: Namespace) -> int:
    typed = Path(os.path.abspath(os.path.expanduser(arguments.file)))
    real = Path(os.path.realpath(typed))
    subject = Subject(_with_workspace(arguments, typed))
    # A link may lead to the workspace, but one inside it is never followed.
    spellings = (os.path.join(os.path.realpath(up), typed.relative_to(up)) for up in reversed(typed.parents))
    inside = [path for each in (*spellings, str(real)) if (path := subject.workspace.index_path(each)) is not None]
    if not inside:
        roots = ", ".join(map(str, subject.workspace.roots))
        answer = Answer(False, "outside", f"it lies outside the workspace ({roots})")
    elif subject.remote and _is_served(subject.remote, inside[0]):
        answer = Answer(True, "indexed", f"{subject.remote.url} serves it")
    elif exclusion := exclusion_of(subject.workspace, inside[0]):
        answer = _excluded(exclusion, str(typed), subject)
    elif subject.remote:
        answer = Answer(False, "not_on_server", f"no rule here keeps it out, but {subject.remote.url} does not have it")
    else:
        answer = _from_catalog(subject, inside[0])
    if arguments.json:
        print_json({"path": str(typed), **msgspec.structs.asdict(answer)})
    else:
        verdict = ("indexed", "green") if answer.indexed else ("not indexed", "yellow")
        print_styled((shown_path(str(typed)), "cyan"), (" is ", ""), verdict, (f": {answer.explanation}.", ""))
        if answer.fix:
            print_styled(("fix: ", "dim"), (answer.fix, "bold"))
    return 0 if answer.indexed else 1


def _with_workspace(arguments: Namespace, file: Path) -> Namespace:
    """The working directory's workspace, unless the file lies in another."""
    given = Namespace(**vars(arguments), force=True)  # Nothing is indexed here, so no folder is too wide.
    if not named_roots(arguments):
        for folder in (Path.cwd(), next(each for each in (file, *file.parents) if os.path.isdir(each))):
            root = root_around(folder.resolve())
            is_workspace = os.path.exists(root / ".git") or StateFolder.of(root).path.exists()
            if is_workspace and any(each.is_relative_to(root) for each in (file, Path(os.path.realpath(file)))):
                given.path = [root]
                break
    return given


def _is_served(remote: Remote, path: str) -> bool:
    return RemoteClient(remote).request("/v1/fetch", {"ids": [f"{path}:1-1"]})["results"][0]["found"]


def _excluded(exclusion: Exclusion, file: str, subject: Subject) -> Answer:
    answer = Answer(False, exclusion.reason, exclusion.explanation, applies_to=exclusion.applies_to)
    is_above = os.path.basename(exclusion.applies_to) != os.path.basename(file)
    if cited := exclusion.cited:
        answer.rule_file, answer.rule_line, answer.rule = cited
        what = f"the folder {shown_path(exclusion.applies_to)}" if is_above else "it"
        answer.explanation = f"{shown_path(cited.file)}:{cited.line} ignores {what} with the rule `{cited.rule}`"
        if isinstance(cited, Undecided) and cited.rule:
            answer.explanation = (
                f"the rule `{cited.rule}` at {shown_path(cited.file)}:{cited.line} takes too long to try on {what}"
            )
        elif isinstance(cited, Undecided):
            answer.explanation = f"{shown_path(cited.file)} is too large to apply, so its whole folder is left out"
        return answer
    place = f"it lies in {shown_path(exclusion.applies_to)}: " * is_above
    answer.explanation = f"{place}{exclusion.explanation} ({exclusion.reason})"
    index_path = subject.workspace.index_path(exclusion.applies_to) or ""
    if exclusion.reason in CAN_BE_VOUCHED_FOR and (found := subject.workspace.split(index_path)):
        rule = "!/" + re.sub(r"[\[*?\\ ]", r"\\\g<0>", found[1])
        answer.fix = f"printf '\\n%s\\n' {shlex.quote(rule)} >> {shlex.quote(shown_path(str(found[0] / VECTRIGNORE)))}"
    return answer


def _from_catalog(subject: Subject, path: str) -> Answer:
    if subject.launch.mode == "memory-only":
        return Answer(False, "memory_only", "Vectr runs with --memory-only", subject.command("restart", "--full"))
    absolute, name, rows = subject.workspace.absolute(path), listed_name(path), []
    below = name.rstrip("/") + "/" * bool(name)
    if subject.catalog:
        with contextlib.suppress(sqlite3.Error), looking_into(subject.catalog) as db:
            rows = db.execute(
                """SELECT language, chunks, fallback, signature FROM files
                WHERE language IS NOT NULL AND (path = ?1 OR substr(path, 1, length(?2)) = ?2)""",
                (name, below),
            ).fetchall()
    if not rows:
        if os.path.isdir(absolute):
            return Answer(False, "no_files", "no rule keeps the folder out, but no file in it is indexed")
        return Answer(False, "pending", "no rule keeps it out, but it has not been read yet", subject.command("index"))
    if os.path.isdir(absolute):
        return Answer(True, "indexed", f"{len(rows):,} of its files")
    language, chunks, fallback, signature = rows[0]
    said = f"{language}, {chunks:,} chunk{'s' * (chunks != 1)}" + f", cut by lines ({fallback})" * bool(fallback)
    if signature != signature_now(absolute):
        return Answer(True, "changed", f"{said}; it has changed since", subject.command("index"))
    return Answer(True, "indexed", said)
