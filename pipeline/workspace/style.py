"""How strongly a workspace's guidance steers an agent to Vectr."""

from pathlib import Path

from .files import Files

STYLES = ("additive", "directed", "memory-first", "memory-only")


def style_file(root: Path) -> Path:
    return root / ".vectr" / "style"


def guidance_style(root: Path, mode: str) -> str:
    if mode != "full":
        return mode
    try:
        saved = Files(root).read(style_file(root)).decode("utf-8-sig", "replace").strip()
    except OSError:
        saved = ""
    return saved if saved in STYLES else STYLES[0]
