"""What was learned, and when to deliver it. `ConversationMemory` is the one public name."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .conversations import ConversationMemory

__all__ = ["ConversationMemory"]


def __getattr__(name: str) -> Any:
    """Every command imports this package, and few need numpy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .conversations import ConversationMemory

    return ConversationMemory
