"""How strongly a workspace's guidance steers an agent to Vectr."""

from pathlib import Path

STYLES = ("additive", "directed", "memory-first", "memory-only")


def style_file(root: Path) -> Path:
    return root / ".vectr" / "style"


def guidance_style(root: Path, mode: str) -> str:
    if mode != "full":
        return mode
    try:
        saved = style_file(root).read_text("utf-8-sig", "replace").strip()
    except OSError:
        saved = ""
    return saved if saved in STYLES else STYLES[0]
