"""What a session has retrieved, and the reminders to save what it has learned from that."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..memory.delivery import DeliverySettings

_CODE_TOOLS = ("search", "locate", "trace")
_REMINDING_TOOLS = (*_CODE_TOOLS, "recall")

# A banner comes once much code has been retrieved, and a nudge once many calls have been made.
_BANNER = "─── Context management hint ───"
_TOKENS_BEFORE_A_BANNER = 8_000
_CHUNKS_BEFORE_A_BANNER = 3
_CALLS_BEFORE_A_NUDGE = 10
_CALLS_BETWEEN_NUDGES = 5
# Between two saves. A model that has ignored this many will not heed more.
_MAX_REMINDERS = 4

_CALLS_BEFORE_EVICTION = 10
_SECONDS_BEFORE_EVICTION = 180
_KEPT_CHUNKS = 500
_SNAPSHOT_CHUNKS = 100
_HINTED_FILES = 5
_HINTED_IDS = 20


@dataclass
class _SinceLastNote:
    """What a session has done since it last saved a note."""

    began: float = field(default_factory=time.time)
    calls: int = 0
    chunks: int = 0
    tokens: int = 0
    tokens_at_last_banner: int = 0
    reminders: int = 0


class Retrievals:
    """The code that one session has retrieved."""

    def __init__(self) -> None:
        # Each chunk's tokens, by id, the latest last.
        self.chunks: dict[str, int] = {}
        self.last_retrieved = 0.0
        self._began = time.monotonic()
        self._calls = 0
        self._retrievals = 0
        self._unsaved = _SinceLastNote()

    def retrieved(self, chunks: Iterable[tuple[str, int]]) -> None:
        """Count the chunks of one reply, each given as its id and its tokens."""
        kept = dict(self.chunks)  # A copy, since another request may be reading them.
        for chunk_id, tokens in chunks:
            if kept.pop(chunk_id, None) is None:
                self._unsaved.chunks += 1
            self._unsaved.tokens += tokens
            kept[chunk_id] = tokens
        self.chunks = dict(list(kept.items())[-_KEPT_CHUNKS:])
        self._retrievals += 1
        self.last_retrieved = time.monotonic()

    def saved(self) -> None:
        """The session has saved a note, so the reminders start over."""
        self._unsaved = _SinceLastNote()

    def latest_files(self) -> set[str]:
        """The files of the latest chunks, by their paths in the index."""
        return set(map(_file_of, self.latest_chunks()))

    def latest_chunks(self) -> list[str]:
        """The ids of the latest chunks, for a snapshot."""
        return list(self.chunks)[-_SNAPSHOT_CHUNKS:]

    @property
    def should_evict(self) -> bool:
        """Whether enough has been retrieved, or long enough ago, that dropping it from the context would pay."""
        if not self.chunks:
            return False
        return (
            sum(self.chunks.values()) >= DeliverySettings.evict_threshold()
            or self._calls > _CALLS_BEFORE_EVICTION
            or self._retrievals > 1
            or time.monotonic() - self._began > _SECONDS_BEFORE_EVICTION
        )

    def hint(self) -> str:
        """The text of vectr_evict_hint, which names the latest chunks."""
        chunks = self.chunks
        if not chunks:
            return "No retrieved chunks to evict."
        files = list(dict.fromkeys(map(_file_of, reversed(chunks))))[:_HINTED_FILES]
        ids = [chunk_id for chunk_id in reversed(chunks) if _file_of(chunk_id) in files][:_HINTED_IDS]
        return (
            f"{len(chunks)} chunks (about {sum(chunks.values())} tokens) were retrieved. They can leave the context, "
            f"since vectr_fetch returns any of them again. The latest: {', '.join(ids)}"
        )

    def reminder_after(self, tool: str, has_edited_since: Callable[[float], bool]) -> str | None:
        """Count a tool call, and return the reminder to add to its reply, if one is due. None is in read-only work."""
        self._calls += 1
        self._unsaved.calls += 1
        if tool not in _REMINDING_TOOLS or self._unsaved.reminders >= _MAX_REMINDERS:
            return None
        is_early = self._unsaved.calls < _CALLS_BEFORE_A_NUDGE and self._unsaved.tokens < _TOKENS_BEFORE_A_BANNER
        if is_early or not has_edited_since(self._unsaved.began):
            return None
        reminder = self._banner() or self._nudge(tool)
        if reminder:
            self._unsaved.reminders += 1
        return reminder

    def _banner(self) -> str | None:
        """The banner, if one is due. Any after the first is more insistent."""
        unsaved = self._unsaved
        if unsaved.chunks < _CHUNKS_BEFORE_A_BANNER or unsaved.tokens < _TOKENS_BEFORE_A_BANNER:
            return None
        if unsaved.tokens - unsaved.tokens_at_last_banner < DeliverySettings.evict_threshold():
            return None
        is_first = not unsaved.tokens_at_last_banner
        unsaved.tokens_at_last_banner = unsaved.tokens
        amount = f"About {unsaved.tokens} tokens of code were retrieved since the last note."
        if is_first:
            return f"{_BANNER}\n{amount} vectr_remember keeps what was learned; vectr_fetch brings the code back."
        return f"{_BANNER}\nACTION REQUIRED: {amount} Save the findings with vectr_remember.\nneeds_remember: true"

    def _nudge(self, tool: str) -> str | None:
        calls = self._unsaved.calls
        if tool in _CODE_TOOLS and calls >= _CALLS_BEFORE_A_NUDGE and calls % _CALLS_BETWEEN_NUDGES == 0:
            return f"{calls} calls since the last note. If they found something, vectr_remember keeps it."
        return None


def _file_of(chunk_id: str) -> str:
    return chunk_id.rpartition(":")[0]
