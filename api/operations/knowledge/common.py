"""What the knowledge tools share: their store, their reach, and the parts of their replies."""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from ....memory.knowledge import settings
from ....memory.location import user_store
from ....memory.recall import ModelLoader
from ....pipeline.workspace import Files, RefusedFileError, counted
from ....workers import is_our_folder
from ...errors import ArgumentError
from ...service import Call
from ..operation import Operation
from ..partial import REPLY_BUDGET

if TYPE_CHECKING:
    from ....memory.knowledge import Documents, Facts
    from ....memory.memory import Memory

tool = partial(Operation, method=None, toolset="knowledge")

Query = Annotated[str, Meta(description="A question, or words to look for.")]
TopK = Annotated[int, Meta(ge=1, le=100, description="How many results.")]
# Room for the lines around a list.
_FRAME = 2_000


def documents(call: Call) -> "Documents":
    from ....memory.knowledge import Documents

    return Documents(_memory(call))


def facts(call: Call) -> "Facts":
    from ....memory.knowledge import Facts

    return Facts(_memory(call))


def _memory(call: Call) -> "Memory":
    folder = settings.knowledge_store()
    return (
        call.user_memory
        if folder == user_store() or call.mode == "search-only"
        else _memory_in(call.workspace.files.real_path(folder), call.service.loader)
    )


@lru_cache(maxsize=1)
def _memory_in(folder: Path, loader: ModelLoader) -> "Memory":
    from ....memory.memory import Memory

    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        Files().write_own(folder.parent / ".gitignore", b"*\n")
        folder.mkdir(mode=0o700, exist_ok=True)
    except RefusedFileError:
        raise
    except OSError:
        pass  # A read-only folder can still be read, and a write says why it fails.
    return Memory(folder, loader)


def readable_folders(call: Call) -> list[Path]:
    return [*(root for root in call.workspace.roots if not is_our_folder(root)), *settings.allowed_folders()]


def filled(argument: str, text: str) -> str:
    if not text.replace("\ufeff", "").strip():
        raise ArgumentError(argument, "must not be empty")
    return text


def owed_lines(owed: int, noun: str) -> list[str]:
    return [f"Vectors are still owed for {counted(owed, noun)}, found by words alone until then."] * bool(owed)


def search_notices(by_words: bool, owed: int, noun: str) -> list[str]:
    return owed_lines(owed, noun) or ["Only words were compared, since the model is not ready."] * by_words


def within_budget(call: Call, parts: list[str], command: str, budget: int = REPLY_BUDGET) -> list[str]:
    """The first parts that fit, and how to get the rest. The user's own commands print everything."""
    room = budget - _FRAME
    for number, part in enumerate(parts):
        room -= len(part) + 2
        if room < 0 and call.surface != "cli":
            return [*parts[:number], f"{len(parts) - number:,} more did not fit. `vectr knowledge {command}` has all."]
    return parts
