"""On Windows, the commands that Vectr shows are for PowerShell."""

import shutil
import subprocess
import sys

import pytest
from support.notes import command
from vectr.pipeline import shown_commands, system

POWERSHELL = shutil.which("pwsh") or shutil.which("powershell")
AWKWARD = "it's ’a’ $(name) [1]; `b` & c"


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch):
    monkeypatch.setattr(system, "USES_POWERSHELL", True)


def test_doctor_speaks_powershell(repo, monkeypatch):
    monkeypatch.setenv("VECTR_WORKERS", "many")
    assert "fix: Remove-Item Env:VECTR_WORKERS\n" in command(repo.root, "doctor", code=1)


def test_a_path_keeps_its_backslashes_and_a_quoted_program_is_called():
    line = shown_commands.command_line(r"C:\Program Files\python.exe", "-m", r"C:\code\o'neil", r"C:\code")
    assert line == r"& 'C:\Program Files\python.exe' -m 'C:\code\o''neil' C:\code"


@pytest.mark.full
@pytest.mark.skipif(not POWERSHELL, reason="It needs PowerShell on the PATH.")
def test_the_commands_do_what_they_say(tmp_path):
    for name in ("removed", "moved"):
        (tmp_path / f"{name} {AWKWARD}" / "inner").mkdir(parents=True)
    lines = tmp_path / f"lines {AWKWARD}"
    echo = "import os, sys; print(sys.argv[1] == os.environ['SET'], 'UNSET' in os.environ)"
    works = shown_commands.in_turn(
        shown_commands.command_to_remove(tmp_path / f"removed {AWKWARD}"),
        shown_commands.command_to_move_aside(tmp_path / f"moved {AWKWARD}"),
        shown_commands.command_to_append(AWKWARD, lines),
        shown_commands.command_to_set("SET", AWKWARD),
        shown_commands.command_to_set("UNSET", "1"),
        shown_commands.command_to_unset("UNSET"),
        shown_commands.command_line(sys.executable, "-c", echo, AWKWARD),
    )
    stops = shown_commands.in_turn(
        shown_commands.command_line(sys.executable, "-c", "exit(1)"), "echo second", "echo third"
    )
    done = subprocess.run([POWERSHELL, "-NoProfile", "-Command", f"{works}; {stops}"], capture_output=True, text=True)

    assert (done.stdout.split(), done.stderr) == (["True", "False"], "")
    assert lines.read_text("utf-8-sig").splitlines() == ["", AWKWARD]
    assert not list(tmp_path.glob("removed*"))
    assert [".unused-" in each.name for each in tmp_path.glob("moved*")] == [True]
