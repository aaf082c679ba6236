"""Why a path is or is not in the index."""

import contextlib
import os
import re
import sqlite3
from pathlib import Path

import msgspec

from ...api.remote import Remote, RemoteClient
from ...pipeline import shown_commands
from ...pipeline.state import StateFolder
from ...pipeline.text import counted
from ...pipeline.workspace import VECTRIGNORE, Exclusion, Workspace, current_signature, listed_name
from ..output import shown_path
from ..target import Target, root_around, warn_if_outdated
from .examination import Examination, inspect_catalog


class PathVerdict(msgspec.Struct):
    """The answer for one path, as `vectr why --json` prints it."""

    path: str
    indexed: bool
    reason: str
    explanation: str
    fix: str | None = None
    # The path itself or a folder above it, and the ignore rule that matches that.
    applies_to: str | None = None
    rule_file: str | None = None
    rule_line: int | None = None
    rule: str | None = None


def explain_path(target: Target, typed: Path) -> PathVerdict:
    """Say whether a file or folder is indexed, and if not, what keeps it out."""
    file = Path(os.path.abspath(os.path.expanduser(typed)))
    paths = target.paths if target.named_roots() else _workspace_holding(file)
    exam = Examination(Target(paths, force=True))  # Nothing is indexed here, so no folder is too wide.
    if exam.instance and not exam.remote:
        warn_if_outdated(exam.instance)

    path = str(file)
    index_path = _index_path(file, exam.workspace)
    if index_path is None:
        roots = ", ".join(map(str, exam.workspace.roots))
        return PathVerdict(path, False, "outside", f"it lies outside the workspace ({roots})")
    if exam.remote and _is_served(exam.remote, index_path):
        return PathVerdict(path, True, "indexed", f"{exam.remote.url} serves it")
    if exclusion := Exclusion.of(exam.workspace, index_path):
        return _explain_exclusion(path, exclusion, exam.workspace)
    if exam.remote:
        explanation = f"no rule here keeps it out, but {exam.remote.url} does not have it"
        return PathVerdict(path, False, "not_on_server", explanation)
    return _look_up(path, index_path, exam)


def _workspace_holding(file: Path) -> list[Path]:
    """The root of the working directory's workspace if the file lies in it, or else of the file's own. Or none."""
    nearest_folder = next(each for each in (file, *file.parents) if os.path.isdir(each))
    for folder in (Path.cwd(), nearest_folder):
        root = root_around(folder.resolve())
        is_workspace = os.path.exists(root / ".git") or StateFolder.of(root).path.exists()
        if is_workspace and (file.is_relative_to(root) or Path(os.path.realpath(file)).is_relative_to(root)):
            return [root]
    return []


def _index_path(file: Path, workspace: Workspace) -> str | None:
    """The file's path in the index. A link may lead to the workspace, but one inside it is never followed."""
    spellings = [os.path.join(os.path.realpath(parent), file.relative_to(parent)) for parent in reversed(file.parents)]
    for spelling in (*spellings, os.path.realpath(file)):
        if (path := workspace.index_path(spelling)) is not None:
            return path
    return None


def _is_served(remote: Remote, index_path: str) -> bool:
    return RemoteClient(remote).request("/v1/fetch", {"ids": [f"{index_path}:1-1"]})["results"][0]["found"]


def _explain_exclusion(path: str, exclusion: Exclusion, workspace: Workspace) -> PathVerdict:
    verdict = PathVerdict(path, False, exclusion.reason, exclusion.explanation, applies_to=exclusion.applies_to)
    is_folder_above = os.path.basename(exclusion.applies_to) != os.path.basename(path)
    if cited := exclusion.rule_source:
        verdict.rule_file, verdict.rule_line, verdict.rule = cited
        what = f"the folder {shown_path(exclusion.applies_to)}" if is_folder_above else "it"
        place = f"{shown_path(cited.file)}:{cited.line}"
        if not exclusion.is_undecided:
            verdict.explanation = f"{place} ignores {what} with the rule `{cited.rule}`"
        elif cited.rule:
            verdict.explanation = f"the rule `{cited.rule}` at {place} takes too long to try on {what}"
        else:
            verdict.explanation = f"{shown_path(cited.file)} is too large to apply, so its whole folder is left out"
        return verdict
    where = f"it lies in {shown_path(exclusion.applies_to)}: " if is_folder_above else ""
    verdict.explanation = f"{where}{exclusion.explanation} ({exclusion.reason})"
    if exclusion.can_be_force_included:
        verdict.fix = _fix_by_force_including(exclusion.applies_to, workspace)
    return verdict


def _fix_by_force_including(path: str, workspace: Workspace) -> str | None:
    """The command that adds a `!` rule for the path to its root's .vectrignore."""
    found = workspace.split(workspace.index_path(path) or "")
    if not found:
        return None
    root, relative = found
    rule = "!/" + re.sub(r"[\[*?\\ ]", r"\\\g<0>", relative)
    return shown_commands.command_to_append(rule, shown_path(root / VECTRIGNORE))


def _look_up(path: str, index_path: str, exam: Examination) -> PathVerdict:
    """The catalog's answer, for a path that no rule keeps out."""
    if exam.launch.mode == "memory-only":
        fix = exam.command("restart", "--full")
        return PathVerdict(path, False, "memory_only", "Vectr runs with --memory-only", fix=fix)
    files = []
    if exam.catalog_path:
        with contextlib.suppress(sqlite3.Error), inspect_catalog(exam.catalog_path) as catalog:
            files = catalog.files.under(listed_name(index_path))

    absolute = exam.workspace.absolute(index_path)
    if os.path.isdir(absolute):
        if files:
            return PathVerdict(path, True, "indexed", f"{len(files):,} of its files")
        return PathVerdict(path, False, "no_files", "no rule keeps the folder out, but no file in it is indexed")
    if not files:
        explanation = "no rule keeps it out, but it has not been read yet"
        return PathVerdict(path, False, "pending", explanation, fix=exam.command("index"))
    file = files[0]
    explanation = f"{file.language}, {counted(file.chunks, 'chunk')}"
    if file.fallback:
        explanation += f", cut by lines ({file.fallback})"
    if file.signature != current_signature(absolute):
        return PathVerdict(path, True, "changed", f"{explanation}; it has changed since", fix=exam.command("index"))
    return PathVerdict(path, True, "indexed", explanation)
