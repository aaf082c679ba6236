"""`vectr memory check`: the shared notes that are stale or malformed. It needs no daemon, store or model."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..memory import anchors, sharing
from ..memory.location import SHARED_NOTES, Repository
from ..pipeline.errors import VectrError
from ..pipeline.text import counted
from ..pipeline.workspace import Workspace
from .output import print_json

# CI can tell a check that found something, which exits with 1, from one that could not be made.
_UNCHECKED = 2


def check(arguments: Namespace) -> int:
    folder = Path(os.path.realpath((arguments.workspace or Path()).expanduser()))
    try:
        if not folder.is_dir():
            raise VectrError(f"{folder} is not a folder.")
        repository = Repository(folder)
        found = sharing.review(anchors.Checkout(repository, Workspace([repository.root])), arguments.base)
    except (VectrError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return _UNCHECKED
    if arguments.json:
        print_json(_as_json(found))
    else:
        print(_as_text(found, arguments.base))
    return 1 if found.has_failed else 0


def _as_json(found: "sharing.Review") -> dict[str, Any]:
    def listed(notes: "list[sharing.StaleSharedNote]") -> list[dict[str, Any]]:
        return [
            {
                "id": each.file.identity,
                "file": each.file.path,
                "title": each.note.shown_title,
                "changes": [str(change) for change in each.changes],
            }
            for each in notes
        ]

    return {
        "ok": not found.has_failed,
        "checked": found.checked,
        "stale": listed(found.stale),
        "stale_before": listed(found.stale_before),
        "problems": [{"file": each.path, "cause": each.cause, "fails": not each.is_remark} for each in found.problems],
    }


def _as_text(found: "sharing.Review", base: str | None) -> str:
    lines = [str(problem) for problem in found.problems]
    for each in found.stale:
        lines.append(f"{each.file.path} is stale: {each.note.shown_title}")
        lines += [f"  {change}" for change in each.changes]
    if not (found.checked or lines):
        return f"There is no active shared note in {SHARED_NOTES}."
    summary = f"Checked {counted(found.checked, 'shared note')}: {len(found.stale) or 'none'} "
    summary += f"made stale since {base}" if base else "stale"
    if found.stale_before:
        summary += f", and {len(found.stale_before)} stale before that"
    if unread := sum(not problem.is_remark for problem in found.problems):
        summary += f"; {counted(unread, 'file')} not loaded"
    lines.append(f"{summary}.")
    if found.stale:
        lines.append("Correct or revoke each. If one still holds, `vectr anchor --id N PATH` records that.")
    return "\n".join(lines)
