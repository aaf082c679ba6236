"""What a session has retrieved, and the reminders to save what it has learned from that."""

import time
from collections.abc import Iterable

from ..memory.delivery import settings

_REMINDING_TOOLS = ("search", "locate", "trace", "recall")
_RETRIEVING_TOOLS = _REMINDING_TOOLS[:3]
_BANNER = "─── Context management hint ───"
_TOKENS_BEFORE_A_BANNER = 8_000
_CHUNKS_BEFORE_A_BANNER = 3
_FIRST_NUDGE, _NUDGE_EVERY = 10, 5
# Between two saves. A model that has ignored this many will not heed more.
_MOST_REMINDERS = 4
_KEPT_CHUNKS = 500
_HINTED_FILES, _HINTED_IDS = 5, 20


class Retrievals:
    def __init__(self) -> None:
        # Each chunk's tokens, by id, the latest last.
        self.chunks: dict[str, int] = {}
        self.last_retrieved = 0.0
        self._began = time.monotonic()
        self._calls = self._retrievals = 0
        self.saved()

    def saved(self) -> None:
        self._unsaved_calls = self._unsaved_chunks = self._unsaved_tokens = 0
        self._tokens_at_banner = self._reminders = 0

    def retrieved(self, chunks: Iterable[tuple[str, int]]) -> None:
        kept = dict(self.chunks)
        for chunk_id, tokens in chunks:
            self._unsaved_chunks += kept.pop(chunk_id, None) is None
            self._unsaved_tokens += tokens
            kept[chunk_id] = tokens
        self.chunks = dict(list(kept.items())[-_KEPT_CHUNKS:])
        self._retrievals += 1
        self.last_retrieved = time.monotonic()

    def latest_chunks(self) -> list[str]:
        return list(self.chunks)[-100:]

    @property
    def should_evict(self) -> bool:
        is_much = sum(self.chunks.values()) >= settings.evict_threshold() or self._calls > 10 or self._retrievals > 1
        return bool(self.chunks) and (is_much or time.monotonic() - self._began > 180)

    def hint(self) -> str:
        if not (chunks := self.chunks):
            return "No retrieved chunks to evict."
        files = list(dict.fromkeys(each.rpartition(":")[0] for each in reversed(chunks)))[:_HINTED_FILES]
        ids = [each for each in reversed(chunks) if each.rpartition(":")[0] in files][:_HINTED_IDS]
        return (
            f"{len(chunks)} chunks (about {sum(chunks.values())} tokens) were retrieved. They can leave the context, "
            f"since vectr_fetch returns any of them again. The latest: {', '.join(ids)}"
        )

    def reminder_after(self, tool: str) -> str | None:
        self._calls += 1
        self._unsaved_calls += 1
        if tool not in _REMINDING_TOOLS or self._reminders >= _MOST_REMINDERS:
            return None
        is_much = self._unsaved_chunks >= _CHUNKS_BEFORE_A_BANNER and self._unsaved_tokens >= _TOKENS_BEFORE_A_BANNER
        is_nudge_due = self._unsaved_calls >= _FIRST_NUDGE and self._unsaved_calls % _NUDGE_EVERY == 0
        if is_much and self._unsaved_tokens - self._tokens_at_banner >= settings.evict_threshold():
            said = f"About {self._unsaved_tokens} tokens of code were retrieved since the last note."
            reminder = f"{_BANNER}\n{said} vectr_remember keeps what was learned; vectr_fetch brings the code back."
            if self._tokens_at_banner:
                reminder = (
                    f"{_BANNER}\nACTION REQUIRED: {said} Save the findings with vectr_remember.\nneeds_remember: true"
                )
            self._tokens_at_banner = self._unsaved_tokens
        elif is_nudge_due and tool in _RETRIEVING_TOOLS:
            reminder = (
                f"{self._unsaved_calls} calls since the last note. If they found something, vectr_remember keeps it."
            )
        else:
            return None
        self._reminders += 1
        return reminder
