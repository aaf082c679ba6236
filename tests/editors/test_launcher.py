"""The command in editors' configs: it finds this machine's Vectr, and does no harm where there is none."""

import contextlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support.editor import hook_commands, run_hook
from support.notes import command
from vectr.api.editors import EDITORS
from vectr.cli.doctor.examination import Examination
from vectr.cli.doctor.startup import check_startup
from vectr.cli.setup import Launcher
from vectr.cli.target import Target
from vectr.pipeline import system

RULE = "Round every price once"


@pytest.fixture
def project(shop):
    shop.commit()
    command(shop.root, "init")
    command(shop.root, "remember", RULE, "--kind", "directive")
    return shop


def test_what_a_team_commits_is_the_same_on_every_machine(repo, tmp_path):
    repo.commit()
    facts = json.loads(command(repo.root, "init", "--json", "--no-ide-config"))
    assert not (Path.home() / ".vectr").exists()
    command(repo.root, "init", "--hooks", *(f"--editor={name}" for name in EDITORS))
    repo.git("add", "-A")
    committed = repo.git("diff", "--cached").decode()
    assert committed.count("mcp-stdio") == sum(not editor.mcp.is_per_user for editor in EDITORS.values())
    for local in (str(facts["port"]), str(tmp_path), sys.prefix, "settings.local.json"):
        assert local not in committed


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish", "pwsh"])
def test_a_hook_runs_from_a_subfolder_in_any_shell_and_is_silent_without_vectr(project, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    assert RULE in run_hook(project.root, "session-start", project.root / "web", shell)
    Launcher().path.unlink()
    assert run_hook(project.root, "session-start", project.root / "web", shell) == ""


def test_odd_paths_work_and_an_installation_that_is_gone_is_silent(project, tmp_path, monkeypatch):
    home = tmp_path / "Zoë's home"
    home.mkdir()
    installation = tmp_path / 'my "tools" #1; $HOME\\'
    installation.symlink_to(sys.prefix)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(sys, "executable", str(installation / "bin/python"))
    command(project.root, "init")
    assert RULE in run_hook(project.root, "session-start", project.root)
    installation.unlink()
    assert run_hook(project.root, "session-start", project.root) == ""


def test_a_repository_cannot_have_its_own_program_run(project, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    for name in ("vectr/__init__.py", "vectr/cli/__main__.py", "sitecustomize.py", "json.py"):
        project.write(name, trap)
    project.git("config", "alias.vectr", f"!touch {tmp_path / 'ran'}")
    assert RULE in run_hook(project.root, "session-start", project.root, env={"PYTHONPATH": f".:{project.root}"})
    Launcher().path.unlink()
    run_hook(project.root, "session-start", project.root)
    assert not (tmp_path / "ran").exists()


def test_without_git_the_command_names_this_installation(shop, monkeypatch, tmp_path):
    shell, usual_path = shutil.which("sh"), os.environ["PATH"]
    monkeypatch.setenv("PATH", str(tmp_path))
    command(shop.root, "init")
    command(shop.root, "remember", RULE, "--kind", "directive")
    assert RULE in run_hook(shop.root, "session-start", shop.root, shell)

    file = shop.root / ".claude/settings.local.json"
    count = len(hook_commands(file))
    monkeypatch.setenv("PATH", usual_path)
    command(shop.root, "init")
    assert [line.split()[0] for line in hook_commands(file)] == ["git"] * count


def test_on_windows_a_program_with_a_space_is_run_through_cmd(monkeypatch):
    monkeypatch.setattr(system, "_WINDOWS", True)
    assert system.command_for_any_shell([r"C:\My Tools\python.exe", "-P"]) == r'cmd /c call "C:\My Tools\python.exe" -P'


def startup_findings(root, folder=None):
    with contextlib.chdir(folder or root):
        return [f"{each.level}: {each.message}" for each in check_startup(Examination(Target()))]


def test_doctor_tells_whether_editors_find_vectr_and_where_to_start_them(project):
    command(project.root, "init", "--editor", "gemini")
    assert [each.split()[0] for each in startup_findings(project.root)] == ["ok:", "ok:"]
    assert startup_findings(project.root, project.root / "web")[1].startswith("warning: Gemini CLI reads only the")
    Launcher().path.write_text("[alias]\n")
    assert "another installation" in startup_findings(project.root)[0]
    shutil.rmtree(Path.home() / ".vectr")
    assert "failure: Hooks cannot find Vectr" in startup_findings(project.root)[0]
