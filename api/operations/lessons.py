"""Episodes, arcs, and distilling lessons from them."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ...memory.lessons import (
    EPISODES,
    Arc,
    Episode,
    Observed,
    find_arcs,
    find_episodes,
    lesson_counts,
    record_episode,
    resolve_arcs,
)
from ...memory.secrets import refuse_secrets
from ...memory.store import EVERYTHING, created, label_is
from ...pipeline.workspace import CHARS_PER_TOKEN
from ..errors import ArgumentError
from ..service import Call
from .notes.parts import at_most, field_as_text, one_line
from .operation import Operation

_SHOWN_ARCS = 10
_BUDGET = 2_000 * CHARS_PER_TOKEN
_GUIDANCE = (
    "Each arc is a command that failed, and then passed. If it teaches something that will hold next time, save that "
    'with vectr_remember(kind="operational", distilled_from=[N]): it arrives when the error occurs again. '
    "Otherwise call vectr_distill(dismiss=[N], reason)."
)
Limit = Annotated[int, Meta(ge=1, le=1_000)]


class EpisodeReply(msgspec.Struct):
    episode_id: int


def _record(call: Call, observed: Observed) -> EpisodeReply:
    if observed.ts is not None and not 0 < observed.ts < 10**11:
        raise ArgumentError("ts", "expected epoch seconds")
    return EpisodeReply(record_episode(call.memory.store, observed).id)


class EpisodesArguments(msgspec.Struct):
    session_id: str | None = None
    arc_id: int | None = None
    since_ts: float | None = None
    until_ts: float | None = None
    limit: Limit = 100


class EpisodesReply(msgspec.Struct):
    episodes: list[Episode]


def _episodes(call: Call, asked: EpisodesArguments) -> EpisodesReply:
    where = EVERYTHING
    where &= EVERYTHING if asked.session_id is None else label_is("session", asked.session_id)
    where &= EVERYTHING if asked.arc_id is None else label_is("arc", asked.arc_id)
    where &= EVERYTHING if asked.since_ts is None else created(">=", asked.since_ts)
    where &= EVERYTHING if asked.until_ts is None else created("<=", asked.until_ts)
    with call.memory.store.reading() as stored:
        return EpisodesReply(find_episodes(stored.collection(EPISODES), where, asked.limit))


class ArcsArguments(msgspec.Struct):
    status: Literal["pending", "resolved", "all"] = "pending"
    limit: Limit = _SHOWN_ARCS


class ArcsReply(msgspec.Struct):
    arcs: list[Arc]
    total_pending: int


def _arcs(call: Call, asked: ArcsArguments) -> ArcsReply:
    with call.memory.store.reading() as stored:
        return ArcsReply(find_arcs(stored, asked.status, asked.limit), lesson_counts(stored)[1])


class DismissArguments(msgspec.Struct):
    arc_ids: list[int]
    reason: str


class DismissReply(msgspec.Struct):
    resolved: list[int]
    unresolved: list[int]


def _dismiss(call: Call, asked: DismissArguments) -> DismissReply:
    if not (reason := one_line("reason", asked.reason)):
        raise ArgumentError("reason", "say why these arcs teach nothing")
    refuse_secrets(reason, override=None)
    with call.memory.store.writing() as stored:
        return DismissReply(*resolve_arcs(stored, at_most("arc_ids", asked.arc_ids, 1_000), reason=reason)[:2])


class DistillArguments(msgspec.Struct):
    dismiss: list[int] = []
    reason: str = ""


class DistillReply(msgspec.Struct):
    text: str


def _distill(call: Call, asked: DistillArguments) -> DistillReply:
    if asked.dismiss:
        done = _dismiss(call, DismissArguments(asked.dismiss, asked.reason))
        lines = [f"Dismissed arcs {done.resolved}."] * bool(done.resolved)
        return DistillReply("\n".join(lines + [f"Not pending: {done.unresolved}"] * bool(done.unresolved)))
    pending, blocks, room = _arcs(call, ArcsArguments()), [], _BUDGET - len(_GUIDANCE) - 100
    for block in map(_arc_text, pending.arcs):
        if blocks and len(block) > room:
            break
        blocks.append(block[:room])
        room -= len(block) + 2
    if rest := pending.total_pending - len(blocks):
        blocks.append(f"({rest} more follow once these are settled)")
    return DistillReply("\n\n".join([_GUIDANCE, *blocks]) if blocks else "No arcs pending distillation.")


def _arc_text(arc: Arc) -> str:
    def brief(command: str) -> str:
        return " ".join(command.split())[:200]

    times = f" {len(arc.failures)} times" if len(arc.failures) > 1 else ""
    lines = [f"[arc #{arc.id}] `{brief(arc.failures[-1].cmd_raw)}` failed{times}"]
    lines += [f"  error: {error}" for error in dict.fromkeys([*arc.failures[0].errors, *arc.failures[-1].errors])]
    for mend in arc.mends:
        lines.append(f"  then ran: {brief(mend.command)}" if mend.command else f"  then edited {mend.file}")
        for sign, text in (("-", mend.old_text), ("+", mend.new_text)):
            lines += [f"    {sign} {line[:160]}" for line in text.splitlines()[:5]]
    return "\n".join([*lines, f"  passed: `{brief(arc.success.cmd_raw)}`"])


OPERATIONS = (
    Operation(
        "distill",
        None,
        "Review commands that failed and then passed, to keep the lessons. dismiss drops arcs, with a reason.",
        DistillArguments,
        _distill,
        field_as_text("text"),
        effect="adds",
    ),
    Operation("episode", "POST", "Record a shell command or an edit.", Observed, _record, effect="repeats"),
    Operation("episodes", "GET", "The recorded commands and edits, newest first.", EpisodesArguments, _episodes),
    Operation("arcs", "GET", "Failures with the success that followed, oldest first.", ArcsArguments, _arcs),
    Operation("arcs/dismiss", "POST", "Settle arcs that teach nothing.", DismissArguments, _dismiss, effect="adds"),
)
