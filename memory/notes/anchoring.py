"""Adding anchors to a note, confirming them, and taking them away."""

from typing import NamedTuple

from msgspec.structs import replace

from ..anchors import Anchor, Finding, Inspection, absence_warnings, fingerprinted, named_anchor
from .lifecycle import changing
from .note import MOST_ANCHORS, Actor, NoteError, refuse_if_unsound
from .notebook import Notebook
from .trust import authorize


class Anchored(NamedTuple):
    attached: list[str]
    already_present: list[str]
    # Those that were stale, and for which the note is now said to hold.
    confirmed: list[str]
    warnings: list[str]


def _is_named(finding: Finding, asked: Anchor) -> bool:
    """By its present path or its first. A path alone also names the symbols in it."""
    symbol = finding.anchor.symbol
    return asked.path in (finding.path, finding.anchor.path) and asked.symbol in ("", symbol, symbol.rpartition(".")[2])


def _findings(notebook: Notebook, note_id: int) -> list[Finding]:
    """Files are read and parsed before the write lock is taken."""
    with notebook.reading() as pages:
        anchors = pages.get(note_id).anchors
    return list(map(Inspection(notebook.checkout).finding, anchors))


def add_anchors(notebook: Notebook, note_id: int, typed: list[str], actor: Actor) -> Anchored:
    checkout, findings = notebook.checkout, _findings(notebook, note_id)
    outcome, renewed, added = Anchored([], [], [], []), dict[Anchor, Anchor | None](), dict[str, Anchor]()

    def renew(finding: Finding) -> Anchor:
        renewed[finding.anchor] = now = fingerprinted(checkout, replace(finding.anchor, path=finding.path))
        if finding.change and now.subject:
            outcome.confirmed.append(now.name)
        return now

    for asked in dict.fromkeys(named_anchor(checkout, each) for each in typed):
        named = [each for each in findings if each.anchor.origin == "declared" and _is_named(each, asked)]
        if not any(each.change or asked.symbol or not each.anchor.symbol for each in named):
            anchor = fingerprinted(checkout, asked)
            added[anchor.name] = anchor
            outcome.warnings.extend(absence_warnings(checkout, [anchor]))
            continue
        for finding in named:
            outcome.already_present.append(finding.name)
            if finding.change == "deleted":
                outcome.warnings.append(f"{finding}, so the note stays stale. Unanchor it.")
            elif finding.change == "unknown":
                outcome.warnings.append(f"{finding}.")
            elif finding.change or finding.path != finding.anchor.path:
                outcome.warnings.extend(absence_warnings(checkout, [renew(finding)]))
    # Whoever anchors a note has just read it, which settles what it merely mentions.
    for finding in findings:
        if finding.anchor.origin != "declared" and finding.change and not renew(finding).subject:
            renewed[finding.anchor] = None
        if finding.anchor.origin == "mentioned" and finding.path in {each.path for each in added.values()}:
            renewed[finding.anchor] = None

    with changing(notebook, note_id) as (note, _):
        authorize(actor, "anchor", note)
        present = {each.name for each in note.declared_anchors}
        outcome.attached.extend(name for name in added if name not in present)
        kept = filter(None, (renewed.get(each, each) for each in note.anchors))
        note.anchors = [*kept, *(added[name] for name in outcome.attached)]
        if len(note.anchors) > MOST_ANCHORS:
            raise NoteError(f"A note has at most {MOST_ANCHORS} anchors. Anchor it to a folder instead.")
        if outcome.confirmed:
            note.record("checked", actor)
    others = [each for each in findings if each.change not in ("", "deleted") and each.anchor not in renewed]
    outcome.warnings.extend(f"Still stale: {each}." for each in others)
    return outcome


def remove_anchors(notebook: Notebook, note_id: int, typed: list[str], actor: Actor) -> tuple[list[str], list[str]]:
    """The names that were removed, and those that the note did not have."""
    findings, removed, absent = _findings(notebook, note_id), dict[Anchor, str](), []
    for asked in dict.fromkeys(named_anchor(notebook.checkout, each) for each in typed):
        named = [each for each in findings if _is_named(each, asked)]
        exactly = [each for each in named if each.anchor.symbol == asked.symbol]
        removed |= {each.anchor: each.name for each in exactly or named}
        absent += [] if named else [asked.name]
    with changing(notebook, note_id) as (note, _):
        authorize(actor, "unanchor", note)
        note.anchors = [each for each in note.anchors if each not in removed]
        if removed and note.scope == "path-subtree":
            refuse_if_unsound(note)
    return list(removed.values()), absent
