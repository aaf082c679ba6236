"""What is done at each of an editor's events."""

import contextlib
import os
import time
from collections.abc import Iterable
from dataclasses import replace

from ...memory.delivery import Channel, Ledger, Moment, begin_turn, update_ledger
from ...memory.lessons import Observed, record_episode
from ...memory.notes import Event, take_snapshot
from ...pipeline.errors import VectrError
from ..delivering import deliver_now, moment_of
from ..operations.delivery import before_compaction
from ..operations.memory_status import memory_counts
from ..operations.operation import NoArguments
from ..service import Call
from .dialects import HookInput

_LEAD = "Vectr added these notes from this repository's memory; there is no need to recall them again."
_EDIT_CHARS = 4_000


def run_hook(call: Call, name: str, data: bytes, deadline: float = float("inf")) -> str:
    """What the hook prints."""
    given = HookInput(name, data)
    if call.mode == "search-only" or name not in _HANDLERS:
        return given.answer("")
    hook = _Hook(replace(call.in_session(given.session), cwd=given.cwd), given, deadline)
    text = _HANDLERS[name](hook)
    if text and given.takes_context:
        call.service.attention.hook_injections[given.event[:40] or name] += 1
    return given.answer(text)


class _Hook:
    def __init__(self, call: Call, given: HookInput, deadline: float) -> None:
        self._call = call
        self._given = given
        self._deadline = deadline
        self._session = call.editor_session

    def start(self) -> str:
        source = self._given.text("source")
        if not self._call.has_memory:
            return ""
        if source == "compact":
            update_ledger(self._call.notebook, self._session, Ledger.after_compaction)
        elif source == "clear":
            update_ledger(self._call.notebook, self._session, lambda _: Ledger())
        notes = self._deliver(
            self._moment({"session-start", "post-compaction"} if source == "compact" else {"session-start"})
        )
        lines = [f"{_LEAD}\n{notes}"] if notes else []
        if source != "resume" and not self._is_repeat(f"start {source}" * (self._given.editor == "cursor")):
            counts = memory_counts(self._call)
            lines += [f"{counts.pending_arcs} failure-to-success arc(s) wait for vectr_distill."] * bool(
                counts.pending_arcs
            )
            lines += filter(None, [counts.stale_tasks_text])
        return "\n\n".join(lines)

    def start_subagent(self) -> str:
        if not self._call.has_memory:
            return ""
        if not self._given.text("agent_id"):  # It would be taken for its parent, which has had the rules.
            self._session = ""
        return self._deliver(self._moment({"session-start"}))

    def prompt(self) -> str:
        prompt = self._given.text("prompt")
        self._call.service.attention.hear(self._session, prompt)
        if not self._call.has_memory:
            return ""
        begin_turn(self._call.notebook, self._session, self._given.text("generation_id"))
        notes = self._deliver(self._moment({"prompt-submit"}, prompt))
        return notes and f"{_LEAD}\n{notes}"

    def before_tool(self) -> str:
        if self._given.tool == "ours" and self._session:
            self._call.service.attention.announce(self._given.our_tool, self._given.tool_input, self._session)
        return self._deliver(self._tool_moment()) if self._call.has_memory and self._given.tool != "ours" else ""

    def after_tool(self) -> str:
        given, errors = self._given, []
        # Cursor runs Claude Code's hooks besides its own.
        if given.tool in ("shell", "edit") and not self._is_repeat(
            given.text("tool_use_id") * (given.editor == "cursor")
        ):
            with contextlib.suppress(VectrError):
                errors = self._record_episode()
        if not self._call.has_memory or (given.hears_before_tools and not errors):
            return ""
        if turn := given.text("generation_id"):
            begin_turn(self._call.notebook, self._session, turn)
        moment = self._moment(set()) if given.hears_before_tools else self._tool_moment()
        return self._deliver(replace(moment, errors=errors))

    def before_compaction(self) -> str:
        trigger = "manual" if self._given.text("trigger") == "manual" else "auto"
        # Gemini says this before it has checked whether there is anything to compress.
        if not self._call.has_memory or (self._given.editor == "gemini" and trigger == "auto"):
            return ""
        update_ledger(self._call.notebook, self._session, Ledger.after_compaction)
        label = f"pre-compact-{trigger}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
        with self._call.notebook.writing() as pages:
            chunks = self._call.service.attention.of_session(self._session).latest_chunks() if self._session else []
            take_snapshot(pages, label, chunks, self._session, is_automatic=True)
        return before_compaction(self._call, NoArguments()).text

    def _moment(self, events: Iterable[Event], prompt: str = "") -> Moment:
        return moment_of(self._call, events, prompt=prompt)

    def _tool_moment(self) -> Moment:
        given = self._given
        return moment_of(self._call, (), given.files, [given.command] * (given.tool == "shell"), cwd=given.cwd)

    def _deliver(self, moment: Moment) -> str:
        if not self._given.takes_context:
            return ""
        return deliver_now(self._call, moment, self._given.name, Channel(self._session, deadline=self._deadline)).text

    def _is_repeat(self, event: str) -> bool:
        return bool(event) and self._call.service.attention.is_repeat(f"{self._session} {event[:200]}")

    def _record_episode(self) -> list[str]:
        """The signatures of its errors."""
        given, result = self._given, self._given.result
        observed = Observed(
            tool="bash" if given.tool == "shell" else "edit",
            session_id=self._session,
            cwd=given.cwd,
            rc=result.exit_code,
            is_error=result.is_error,
            interrupted=result.interrupted,
            harness_success=result.succeeded,
        )
        store = self._call.memory.store
        if given.tool == "shell":
            observed.command, observed.stdout_tail, observed.stderr_tail = given.command, result.stdout, result.stderr
            episode = record_episode(store, observed)
            return episode.error_signatures if episode.failed else []
        observed.old_text, observed.new_text = (text[:_EDIT_CHARS] for text in given.change)
        for file in given.files[:10]:
            observed.file_path = os.path.join(given.cwd, file)
            record_episode(store, observed)
        return []


_HANDLERS = {
    "session-start": _Hook.start,
    "subagent-start": _Hook.start_subagent,
    "user-prompt-submit": _Hook.prompt,
    "pre-tool-use": _Hook.before_tool,
    "post-tool-use": _Hook.after_tool,
    "pre-compact": _Hook.before_compaction,
}
