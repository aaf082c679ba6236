"""What is said after erasing many notes. The other changes have a line each, which their handlers write."""

from pathlib import Path

from ...memory.store import KEPT_DAYS
from ...pipeline import shown_commands
from ...pipeline.text import counted


def clear_text(deleted: int, spared: int, shared: int, copy: Path | None, root: Path) -> str:
    lines = [f"Deleted {deleted} working-memory notes. This covers every worktree of the repository."]
    if spared:
        lines.append(f"Kept {counted(spared, 'note')} of a person's, which only a person may forget.")
    if shared:
        lines.append(f"Kept {counted(shared, 'shared note')}, in the repository's files. Forget one by its id.")
    if copy:
        lines.append(recovery_text(copy, root))
    return "\n".join(lines)


def recovery_text(copy: Path, root: Path | None) -> str:
    """Where the recovery copy is, and how to use it. `root` is its workspace, where that is known."""
    restore = ["vectr", "memory", "restore", str(copy)]
    if root:
        restore += ["--workspace", str(root)]
    return (
        f"Nobody confirmed this, so a recovery copy is kept for {KEPT_DAYS} days: {copy}\n"
        f"To restore it{'' if root else ', in its workspace'}: {shown_commands.command_line(*restore)}\n"
        f"To erase it now: {shown_commands.command_to_remove(copy)}"
    )
