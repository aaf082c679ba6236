"""Delivering notes to callers that are not an editor's hook, and looking into what is delivered."""

import secrets

from ...memory.delivery import Channel, Deliverer, DeliverySettings, Event, tasks_notice
from ...memory.notes import EventName
from ..delivery import deliver, deliverer, make_event
from ..errors import ArgumentError
from ..schemas.delivery import (
    BoundaryReply,
    CountsReset,
    EvictReply,
    ProactiveArguments,
    ProactiveReply,
    ResetReply,
    SessionArguments,
    TriggerTestArguments,
    TriggerTestReply,
    TriggerVerdict,
)
from ..service import Call
from ..session import UsageCounts
from .status import memory_counts

_MAX_COMMANDS = 20


def evict_hint(call: Call) -> EvictReply:
    """A REST caller that names no session is told about the one that retrieved code last."""
    has_session = call.surface == "mcp" or call.session_id
    session = call.session if has_session else call.service.sessions.latest_retriever()
    return EvictReply(session.retrievals.hint(), session.retrievals.should_evict)


def proactive(arguments: ProactiveArguments, call: Call) -> ProactiveReply:
    """The notes to add to a model's request. With `defer_charge`, they count only once a later call confirms them."""
    call.service.wake_models()
    call = call.in_session(arguments.session_id)
    if not call.has_memory or not (DeliverySettings.proactive() or arguments.channel == "proxy"):
        return ProactiveReply()
    if unconfirmed := call.service.sessions.take_unconfirmed(arguments.confirm_token):
        session, delivery = unconfirmed
        Deliverer(call.notes, session).confirm(delivery)

    has_files = DeliverySettings.match_structural() and (arguments.edited_file_paths or arguments.file_paths)
    if not (arguments.text or has_files or arguments.commands or arguments.symbols):
        return ProactiveReply()
    deliverer(call).follow(arguments.opening[:100], arguments.turn[:100])
    delivery = deliver(call, _proactive_event(call, arguments), Channel.for_proxy(deferred=arguments.defer_charge))
    if not delivery.notes:
        return ProactiveReply()

    call.service.usage.proactive_injections[arguments.channel[:40]] += 1
    token = ""
    if arguments.defer_charge:
        token = secrets.token_hex(8)
        call.service.sessions.await_confirmation(token, call.editor_session, delivery)
    return ProactiveReply(
        context=delivery.proxy_text,
        item_count=len(delivery.notes),
        anchor_ids=[f"note:{note_id}" for note_id in delivery.note_ids],
        scores=[1] * len(delivery.notes),
        delivery_token=token,
        charge_deferred=arguments.defer_charge,
    )


def _proactive_event(call: Call, arguments: ProactiveArguments) -> Event:
    """The event for a model's request, without what the settings say not to match."""
    names: set[EventName] = set()
    if not DeliverySettings.exclude_directives():
        names.add("session-start")
    # A prompt that came too early or too late for its notes gets them with the turn's next request.
    if arguments.text:
        names.add("prompt-submit")
    matches_prompt = DeliverySettings.match_semantic() and not arguments.structural_only
    matches_structure = DeliverySettings.match_structural()
    return make_event(
        call,
        names,
        files=[*arguments.edited_file_paths, *arguments.file_paths] if matches_structure else [],
        commands=arguments.commands[-_MAX_COMMANDS:] if matches_structure else [],
        prompt=arguments.text if matches_prompt else "",
        symbols=arguments.symbols,
    )


def trigger_test(arguments: TriggerTestArguments, call: Call) -> TriggerTestReply:
    call = call.in_session(arguments.session_id)
    names: set[EventName] = set(arguments.events)
    if arguments.prompt:
        names.add("prompt-submit")
    event = make_event(
        call,
        names,
        files=arguments.file_paths,
        commands=[arguments.command],
        prompt=arguments.prompt,
        cwd=arguments.cwd,
    )
    if not event.names:
        raise ArgumentError("events", "name an event, a file, a command or a prompt")
    delivery, quiet = deliverer(call).explain(event)
    reply = TriggerTestReply(
        text=delivery.text,
        delivered=[TriggerVerdict(each.note.id, each.note.shown_title, each.why) for each in delivery.notes],
        quiet=[TriggerVerdict(note.id, note.shown_title, reason) for note, reason in quiet],
    )
    is_new_conversation = event.names == {"session-start"} and not arguments.session_id
    if is_new_conversation and (notice := tasks_notice(call.notes, call.session_ids, delivery)):
        reasons = {subject.note_id: subject.why for subject in notice.subjects}
        named = [each for each in reply.quiet if each.note_id in reasons]
        reply.text = "\n\n".join(filter(None, [reply.text, notice.forms[0]]))
        reply.delivered += [TriggerVerdict(each.note_id, each.title, reasons[each.note_id]) for each in named]
        reply.quiet = [each for each in reply.quiet if each not in named]
    return reply


def trigger_reset(arguments: SessionArguments, call: Call) -> ResetReply:
    deliverer(call.in_session(arguments.session_id)).reset()
    return ResetReply(reset=True)


def before_compaction(call: Call) -> BoundaryReply:
    """What a model is asked to keep when it summarizes its context."""
    text = (
        "In the summary, keep what this session learned the hard way: each failure with what fixed it, the user's "
        "corrections, and exact names, paths and commands. Notes saved in Vectr return by themselves."
    )
    pending_arcs = memory_counts(call).pending_arcs
    if pending_arcs:
        text += f" {pending_arcs} failure-to-success arc(s) wait for vectr_distill."
    return BoundaryReply(text, arcs_pending=pending_arcs)


def call_counts(usage: UsageCounts) -> dict[str, int]:
    return dict(usage.tool_calls)


def reset_call_counts(usage: UsageCounts) -> CountsReset:
    previous = dict(usage.tool_calls)
    usage.tool_calls.clear()
    return CountsReset(reset=True, previous_counts=previous)
