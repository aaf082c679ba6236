"""Recording commands and edits, and settling the arcs that they form."""

from ...memory import lessons
from ...memory.memory import Memory
from ...memory.secrets import refuse_secrets
from ..errors import ArgumentError, at_most, one_line
from ..renderers.lessons import dismissed_text, pending_arcs_text
from ..schemas.lessons import (
    ArcsArguments,
    ArcsReply,
    DismissArguments,
    DismissReply,
    DistillArguments,
    DistillReply,
    EpisodeReply,
    EpisodesArguments,
    EpisodesReply,
)

_MAX_DISMISSED_ARCS = 1_000


def distill(arguments: DistillArguments, memory: Memory) -> DistillReply:
    """Dismiss the arcs that are named, or else show those that are pending."""
    if arguments.dismiss:
        return DistillReply(dismissed_text(dismiss_arcs(DismissArguments(arguments.dismiss, arguments.reason), memory)))
    return DistillReply(pending_arcs_text(list_arcs(ArcsArguments(), memory)))


def add_episode(arguments: lessons.Observed, memory: Memory) -> EpisodeReply:
    if arguments.ts is not None and not 0 < arguments.ts < 10**11:
        raise ArgumentError("ts", "expected epoch seconds")
    return EpisodeReply(lessons.record_episode(memory.store, arguments).id)


def list_episodes(arguments: EpisodesArguments, memory: Memory) -> EpisodesReply:
    with memory.store.reading() as stored:
        episodes = lessons.list_episodes(
            stored,
            session_id=arguments.session_id,
            arc_id=arguments.arc_id,
            since=arguments.since_ts,
            until=arguments.until_ts,
            limit=arguments.limit,
        )
    return EpisodesReply(episodes)


def list_arcs(arguments: ArcsArguments, memory: Memory) -> ArcsReply:
    with memory.store.reading() as stored:
        _, pending = lessons.lesson_counts(stored)
        return ArcsReply(lessons.find_arcs(stored, arguments.status, arguments.limit), total_pending=pending)


def dismiss_arcs(arguments: DismissArguments, memory: Memory) -> DismissReply:
    reason = one_line("reason", arguments.reason)
    if not reason:
        raise ArgumentError("reason", "say why these arcs teach nothing")
    refuse_secrets(reason, override=None)
    arc_ids = at_most("arc_ids", arguments.arc_ids, _MAX_DISMISSED_ARCS)
    with memory.store.writing() as stored:
        resolved, unresolved, _ = lessons.resolve_arcs(stored, arc_ids, reason=reason)
    return DismissReply(resolved, unresolved)
