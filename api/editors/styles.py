"""The guidance styles: how strongly a workspace's guidance steers an agent to Vectr."""

from pathlib import Path

from ...pipeline.workspace import Files

# The first is the default.
STYLES = ("additive", "directed", "memory-first", "memory-only")


def style_file(root: Path) -> Path:
    """Where `vectr init --style` saves its choice."""
    return root / ".vectr" / "style"


def guidance_style(root: Path, mode: str) -> str:
    """The workspace's style. A mode that serves only search or only memory is a style of its own."""
    if mode != "full":
        return mode
    try:
        saved = Files(root).read(style_file(root)).decode("utf-8-sig", "replace").strip()
    except OSError:
        saved = ""
    return saved if saved in STYLES else STYLES[0]
