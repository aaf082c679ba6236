"""What is done at each hook: delivering the notes that apply, and recording what the agent did."""

import contextlib
import math
import os
import time
from dataclasses import replace

from ...memory.delivery import Channel, Delivery, Event, Notice, fix_notice, rule_notice, stated_rules, tasks_notice
from ...memory.lessons import Episode, Observed, record_episode
from ...memory.notes import EventName
from ...pipeline.errors import VectrError
from ..delivery import deliver, deliverer, make_event
from ..handlers.delivery import before_compaction
from ..handlers.status import memory_counts
from ..offers import offer_places
from ..service import Call
from .firings import record_firing
from .payload import HookPayload

_EDIT_CHARS = 4_000
_MOST_EDITED_FILES = 10


def run_hook(call: Call, name: str, data: bytes, editor: str = "", deadline: float = math.inf) -> str:
    """Serve one hook, and return what its command is to print. `editor` is the one that the command names."""
    payload = HookPayload(name, data, editor)
    call.service.wake_models()  # A conversation is going on, so a prompt or a search may come next.
    record_firing(call.workspace.state, payload.editor)
    if call.mode == "search-only" or name not in _HANDLERS:
        return payload.reply("")
    call = replace(call.in_session(payload.session), cwd=payload.cwd)
    text = _HANDLERS[name](_HookHandler(call, payload, deadline))
    if text and payload.takes_context:
        call.service.usage.hook_injections[payload.event[:40] or name] += 1
    return payload.reply(text)


class _HookHandler:
    """One run of a hook. Each public method serves one hook, and returns the text for the model."""

    def __init__(self, call: Call, payload: HookPayload, deadline: float) -> None:
        self._call = call
        self._payload = payload
        self._channel = Channel(payload.hook, deadline=deadline)
        self._session = call.service.sessions.get(call.editor_session)

    def session_start(self) -> str:
        """Deliver the standing rules, and mention the open tasks and the upkeep that memory needs."""
        if not self._call.has_memory:
            return ""
        source = self._payload.text("source")
        names: list[EventName] = ["session-start"]
        if source == "compact":
            deliverer(self._call).compacted()
            names.append("post-compaction")
        elif source == "clear":
            deliverer(self._call).cleared()
            self._session.take_missed_prompts()
        elif source == "resume" and not self._payload.dialect.resume_keeps_context:
            # The rules come with the next event. Put before a prompt, they would get it left out of a later resume.
            deliverer(self._call).compacted()
            return ""
        delivered = self._deliver(make_event(self._call, names))
        paragraphs = [delivered.text]
        if source != "resume" and not self._is_repeat(f"start {source}"):
            if source != "compact":
                paragraphs.append(self._notify(tasks_notice(self._call.notes, self._call.session_ids, delivered)))
            counts = memory_counts(self._call)
            if counts.pending_arcs:
                paragraphs.append(f"{counts.pending_arcs} failure-to-success arc(s) wait for vectr_distill.")
            if counts.stale_tasks_text:
                paragraphs.append(counts.stale_tasks_text)
        return _joined(*paragraphs)

    def subagent_start(self) -> str:
        """Deliver the standing rules."""
        if not self._call.has_memory:
            return ""
        # With no id it would be taken for its parent, which has had the rules.
        session = self._session.id if self._payload.text("agent_id") else ""
        return self._deliver(make_event(self._call, ["session-start"]), session).text

    def user_prompt_submit(self) -> str:
        """Begin a turn, and deliver the notes that the prompt calls for. Then, for a fault, say where it may lie."""
        prompt = self._payload.prompt
        self._session.hear(prompt)
        paragraphs = []
        if self._call.has_memory:
            deliverer(self._call).begin_turn(self._payload.turn)
            paragraphs.append(self._deliver(make_event(self._call, ["prompt-submit"], prompt=prompt)).text)
        # A repository with no memory yet is given one only for a prompt that has a rule.
        if rules := stated_rules(prompt):
            with contextlib.suppress(VectrError):
                paragraphs.append(self._notify(rule_notice(self._call.notes, rules, self._call.session_ids)))
        if self._payload.takes_context and (places := offer_places(self._call, prompt, self._channel)):
            paragraphs.append(places)
        return _joined(*paragraphs)

    def pre_tool_use(self) -> str:
        """Deliver the notes on the tool's files or command. A call of a Vectr tool is linked to the session instead."""
        payload = self._payload
        if payload.tool != "ours":
            return self._deliver(self._tool_event()).text if self._call.has_memory else ""
        if self._session.id:
            self._call.service.sessions.announce(payload.our_tool, payload.tool_input, self._session.id)
        return ""

    def post_tool_use(self) -> str:
        """Record the episode. Deliver what is known of its errors, and the notes that could not come before it."""
        payload = self._payload
        failure = None
        # A branch with an earlier release's hooks runs those too, so any editor may report a call twice.
        call_id = payload.text("tool_use_id")[:200]
        if payload.tool in ("shell", "edit") and not (call_id and self._session.is_repeat(call_id)):
            with contextlib.suppress(VectrError):
                failure = self._record_episode()
        errors = failure.lesson_signatures if failure else []
        was_delivered_before = "pre-tool-use" in payload.dialect.context_hooks
        if not self._call.has_memory or (was_delivered_before and not errors):
            return ""
        if payload.turn:
            deliverer(self._call).begin_turn(payload.turn)
        event = make_event(self._call, []) if was_delivered_before else self._tool_event()
        notes = self._deliver(replace(event, errors=errors)).text
        return _joined(notes, self._notify(fix_notice(self._call.notes, failure)) if failure else "")

    def pre_compact(self) -> str:
        """Take a snapshot, let notes be delivered again, and say what the summary should keep."""
        trigger = "manual" if self._payload.text("trigger") == "manual" else "auto"
        is_certain = trigger == "manual" or self._payload.dialect.auto_compaction_is_certain
        if not (self._call.has_memory and is_certain):
            return ""
        deliverer(self._call).compacted()
        label = f"pre-compact-{trigger}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
        chunks = self._session.retrievals.latest_chunks() if self._session.id else []
        self._call.notes.take_snapshot(label, chunks, self._session.id, is_automatic=True)
        return before_compaction(self._call).text

    def _tool_event(self) -> Event:
        payload = self._payload
        commands = [payload.command] if payload.tool == "shell" else []
        return make_event(self._call, [], files=payload.files, commands=commands, cwd=payload.cwd)

    def _deliver(self, event: Event, session: str | None = None) -> Delivery:
        """The notes for the event. A hook that cannot add context uses none of them up."""
        if not self._payload.takes_context:
            return Delivery(self._channel.surface)
        return deliver(self._call, event, self._channel, session=session)

    def _notify(self, notice: Notice | None) -> str:
        return deliverer(self._call).notify(notice, self._channel) if self._payload.takes_context else ""

    def _is_repeat(self, event: str) -> bool:
        """Whether the editor has reported this already, as one does that runs another's hooks besides its own."""
        if not (event and self._payload.dialect.runs_hooks_of):
            return False
        return self._session.is_repeat(event[:200])

    def _record_episode(self) -> Episode | None:
        """Record the command or the edit. Returns the episode of a command that failed."""
        payload = self._payload
        outcome = payload.outcome
        observed = Observed(
            tool="bash" if payload.tool == "shell" else "edit",
            session_id=self._session.id,
            cwd=payload.cwd,
            rc=outcome.exit_code,
            is_error=outcome.is_error,
            interrupted=outcome.interrupted,
            harness_success=outcome.succeeded,
        )
        store = self._call.memory.store
        if payload.tool == "shell":
            observed.command = payload.command
            observed.stdout_tail = outcome.stdout
            observed.stderr_tail = outcome.stderr
            episode = record_episode(store, observed)
            self._count_edit(episode)
            return episode if episode.failed else None
        old_text, new_text = payload.change
        observed.old_text = _leading_lines(old_text)
        observed.new_text = _leading_lines(new_text)
        for file in payload.files[:_MOST_EDITED_FILES]:
            observed.file_path = os.path.join(payload.cwd, file)
            self._count_edit(record_episode(store, observed))
        return None

    def _count_edit(self, episode: Episode) -> None:
        """A log or a plan that is written outside the workspace leaves the work read-only."""
        if any(self._call.workspace.index_path(os.path.realpath(file)) for file in episode.edited_files):
            self._call.service.sessions.record_edit(self._session.id)


def _leading_lines(text: str) -> str:
    """The start of an edit's text. It is cut between lines, since half a secret matches no rule."""
    return text if len(text) <= _EDIT_CHARS else text[:_EDIT_CHARS].rpartition("\n")[0]


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


_HANDLERS = {
    "session-start": _HookHandler.session_start,
    "subagent-start": _HookHandler.subagent_start,
    "user-prompt-submit": _HookHandler.user_prompt_submit,
    "pre-tool-use": _HookHandler.pre_tool_use,
    "post-tool-use": _HookHandler.post_tool_use,
    "pre-compact": _HookHandler.pre_compact,
}
