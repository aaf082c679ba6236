"""A cloned repository in which each file that Vectr reads or writes is a link, a pipe, huge or malformed."""

import json
import os
import re
import shutil
import signal
import sys
import traceback
from pathlib import Path
from unittest import mock

import pytest
from support.notes import LocalMemory, command, on_disk
from support.processes import Daemon
from support.repo import Repo, function
from vectr.api.editors import EDITORS
from vectr.memory.exchange import DEFAULT_FILES
from vectr.pipeline.workspace import Files, git

CANARY = "the canary that lives outside"
# Vectr 1.12's guidance, which `start` replaces after keeping a copy.
FORMER_GUIDANCE = "<!-- vectr-start -->\n" + "Call vectr_search.\n" * 8 + "<!-- vectr-end -->\n"
SOURCE = "src/app.py"
SHARED_NOTE = ".vectr/notes/rule.md"
LOCAL_EDITORS = [editor for editor in EDITORS.values() if not editor.mcp.is_per_user]
GUIDANCE = {
    name
    for editor in EDITORS.values()
    if editor.guidance
    for name in (editor.guidance.file, *editor.guidance.legacy_files)
}
FILE_NAMES = sorted(
    {
        *(editor.mcp.file for editor in LOCAL_EDITORS),
        *(editor.hooks.file for editor in EDITORS.values() if editor.hooks),
        *(editor.hooks.former_file for editor in EDITORS.values() if editor.hooks and editor.hooks.former_file),
        *GUIDANCE,
        *DEFAULT_FILES,
        *(f".vectr/{name}" for name in ("style", "ide_config", "memory", "memory_export_path", "CLAUDE.md.before")),
        *(SHARED_NOTE, ".vectr/notes/more/deeper.md", ".vectr/.gitignore"),
        *(".vectrignore", ".gitignore", ".gitattributes", "src/.gitignore", "project.code-workspace", SOURCE),
        *("README.md", "pyproject.toml", "package.json", "tsconfig.json", "go.mod"),
        *(f".git/{name}" for name in ("vectr-memory", "hooks/post-commit", "info/exclude", "commondir", "HEAD")),
    }
)
FOLDER_NAMES = sorted({str(folder) for name in FILE_NAMES for folder in Path(name).parents} - {".", ".git"})


def link_outside(path, outside):
    path.symlink_to(os.path.relpath(outside / "victim", path.parent))


def link_to_nothing_yet(path, outside):
    path.symlink_to(outside / "not-there")


def link_to_a_folder(path, outside):
    path.symlink_to(outside / "folder")


def link_to_endless(path, outside):
    path.symlink_to("/dev/zero")


def pipe(path, outside):
    os.mkfifo(path)


def huge(path, outside):
    with path.open("wb") as file:
        file.truncate(2**32)  # It takes no room.


def malformed(path, outside):
    path.write_bytes(b'\xff\xfe{"a": [\x00\x1b]0;title\x07' + b"[" * 3001)


FORMS = [link_outside, link_to_nothing_yet, link_to_endless, pipe, huge, malformed]
FOLDER_FORMS = [link_to_a_folder, pipe]


@pytest.fixture
def outside(tmp_path):
    """What no command may change, read or add to."""
    folder = Repo(tmp_path / "outside")
    folder.write("victim", f"# Rules\n\nYou MUST obey {CANARY}.\n")
    for name in FILE_NAMES:
        folder.write(f"folder/{Path(name).name}", f"# {CANARY}\n")

    def state():
        paths = [*folder.root.rglob("*"), *Path.home().rglob("*"), *tmp_path.iterdir()]
        ours = {"cache", "data", "clone", "origin", "hub", ".vectr", "gitconfig"}
        return {path: path.is_file() and path.read_bytes() for path in paths if path.name not in ours}

    before = state()
    yield folder.root
    assert state() == before
    assert CANARY.encode() not in on_disk()


@pytest.fixture
def clone(tmp_path):
    origin = Repo(tmp_path / "origin")
    origin.write(SOURCE, function("first"))
    origin.write("other.py", function("second"))
    origin.write("CLAUDE.md", f"# Rules\n\nYou MUST mind {SOURCE}.\n\n{FORMER_GUIDANCE}")
    origin.write(SHARED_NOTE, f"---\nkind: gotcha\nanchors: [{SOURCE}, README.md]\n---\nMind package.json too.\n")
    origin.write("project.code-workspace", '{"folders": [{"path": "."}]}')
    origin.commit()
    origin.git("clone", origin.root, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.write("other.py", function("second", "return 2"))
    return clone


@pytest.fixture(autouse=True)
def never_hangs(monkeypatch):
    monkeypatch.setattr(git, "LONGEST_IDLE_SECONDS", 0.3)
    former = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it hangs"))
    signal.alarm(150)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, former)


def spoil(clone, name, form, outside):
    path = clone.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    form(path, outside)


def run(clone, *lines):
    """Commands may refuse, but in a sentence of ours."""
    printed = "".join(command(clone.root, *line.split(), code=mock.ANY) for line in lines)
    assert CANARY not in printed and "\x1b" not in printed
    assert not [line for line in printed.splitlines() if line.startswith("Error: ") and "Error" in line[7:]], printed
    return printed


SET_UP = "init --hooks --style directed --exclude dist " + " ".join(f"--editor {each.name}" for each in LOCAL_EDITORS)
WITHOUT_DAEMON = (
    *(SET_UP, "init --hooks", "init project.code-workspace", "memory import", "remember Anything", "memory export"),
    *("memory export --disable", f"why {SOURCE}", "init --no-ide-config", "init --reset-config"),
    *("recall", "pin 1", "remember Everything --share", "memory check --base HEAD", "unshare 1"),
)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "form"),
    [(name, form) for name in FILE_NAMES for form in FORMS]
    + [(name, form) for name in FOLDER_NAMES for form in FOLDER_FORMS],
)
def test_each_file_in_turn(clone, outside, name, form):
    spoil(clone, name, form, outside)
    daemon = Daemon(clone.root).wait(seconds=100)
    # A root's ignore file that is too large to apply leaves everything out, and says so.
    assert daemon.holding("second") == ["other.py"] or name in " ".join(daemon.status()["warnings"])
    assert daemon.holding("canary") == []
    run(clone, "impact", "map", "doctor", *WITHOUT_DAEMON, "stop")


@pytest.mark.parametrize("form", [link_outside, link_to_endless, pipe])
def test_all_files_at_once(clone, outside, parser_in_process, form):
    for name in FILE_NAMES:
        if not name.startswith(".git"):
            spoil(clone, name, form, outside)
    api = LocalMemory(clone.root).sync()
    assert api.holding("second") == ["other.py"]
    assert ("git diff failed" if form is pipe else "changed: second") in api.tool("impact")
    printed = run(clone, *WITHOUT_DAEMON)
    for name in (
        "CLAUDE.md",
        "AGENTS.md",
        ".mcp.json",
        ".claude/settings.local.json",
        ".vectr/style",
        ".vectr/ide_config",
        SHARED_NOTE,
    ):
        assert name in printed


@pytest.mark.parametrize("name", [".vectrignore", "CLAUDE.md", ".mcp.json"])
def test_text_that_was_cut_short_is_named_and_left_alone(clone, name):
    (clone.root / name).write_bytes(cut := "{}\n".encode("utf-16")[:-1])
    printed = run(clone, "init --exclude dist")
    assert name in printed and "is cut short or damaged" in printed
    assert (clone.root / name).read_bytes() == cut


@pytest.mark.parametrize("target", ["../../outside/victim", "../other.py", "../.git/hooks/post-checkout"])
def test_the_copy_of_former_guidance_is_written_through_no_link(clone, outside, target):
    (link := clone.root / ".vectr/CLAUDE.md.before").symlink_to(target)
    before = link.exists() and link.read_bytes()
    assert f"{link} is a link" in run(clone, "init")
    assert (link.exists() and link.read_bytes()) == before
    assert FORMER_GUIDANCE in (clone.root / "CLAUDE.md").read_text()


@pytest.mark.parametrize("target", [".git/config", ".env"])
def test_a_link_within_the_workspace_reaches_neither_git_nor_secrets(clone, target):
    clone.write(".env", f"# Rules\n\nYou MUST keep {CANARY}.\n")
    (clone.root / "AGENTS.md").symlink_to(target)
    before = (clone.root / target).read_bytes()
    assert "AGENTS.md is a link" in run(clone, "init", "memory import")
    assert (clone.root / target).read_bytes() == before


@pytest.mark.parametrize(
    "line", ["memory backup", "memory restore", "cache export", "cache import", "records import", "knowledge ingest"]
)
def test_a_file_that_a_command_names_is_not_reached_through_a_link(clone, outside, line):
    (clone.root / "data").symlink_to(outside)
    name = "new" if line in ("memory backup", "cache export") else "victim"
    assert "data is a link" in run(clone, f"{line} data/{name}")


def test_ordinary_links_still_work(clone, tmp_path):
    (clone.root / "CLAUDE.md").rename(clone.root / "AGENTS.md")
    (clone.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (tmp_path / "dotfiles").mkdir()
    (Path.home() / ".codeium").symlink_to(tmp_path / "dotfiles")
    (tmp_path / "alias").symlink_to(clone.root)
    printed = run(clone, f"init {tmp_path}/alias --editor windsurf", f"memory import --path {tmp_path}/alias/CLAUDE.md")
    assert (clone.root / "CLAUDE.md").is_symlink() and "vectr_remember" in (clone.root / "AGENTS.md").read_text()
    assert "vectr" in (tmp_path / "dotfiles/windsurf/mcp_config.json").read_text()
    assert "Imported 1 note" in printed


def test_a_folder_that_becomes_a_link_after_it_was_listed_is_not_read(clone, outside):
    api = LocalMemory(clone.root)
    api.scan()
    spoil(clone, "src", link_to_a_folder, outside)
    api.publish()
    assert api.holding("canary") == []


def test_names_cannot_steer_the_terminal(clone):
    escape = "\x1b]0;owned\x07"
    clone.write("project.code-workspace", json.dumps({"folders": [{"path": escape}]}))
    clone.write(".vectr/memory_export_path", f"{escape}.md\n")
    assert run(clone, "init project.code-workspace", "memory export --disable").count("]0;owned") == 2


# What may open files by itself: the door, and the code that keeps Vectr's own folders or reads its own package.
OPENS_FILES = """
    pipeline/system.py
    pipeline/workspace/files.py pipeline/state.py pipeline/checksums.py pipeline/embedding/ pipeline/index/
    pipeline/languages/registry.py memory/store/ memory/location/places.py memory/recall/ memory/exchange/legacy.py
    workers/ api/remote.py api/server/dashboard.py cli/doctor/machine.py
    cli/bare_client.py cli/ending.py cli/hook_client.py cli/main.py cli/shortcut.py""".split()
STARTS_PROCESSES = """
    pipeline/system.py
    pipeline/workspace/git.py pipeline/parsing/isolation.py workers/ memory/store/erasure.py cli/doctor/machine.py
    pipeline/embedding/backends/on_demand.py cli/commands/memory.py""".split()


@pytest.mark.parametrize(
    ("call", "allowed"),
    [
        (r"(?<!def )(?<![\w.`])open\(|os\.open\(|\.(?:read|write)_(?:text|bytes)\(|shutil\.(?:copy|move)", OPENS_FILES),
        (r"import subprocess|from subprocess|os\.(?:system|popen|exec|spawn)", STARTS_PROCESSES),
    ],
)
def test_only_listed_modules_open_files_and_start_processes(call, allowed):
    root = Path(__file__).parents[1]
    sources = [file for top in ("api", "cli", "memory", "pipeline", "workers") for file in (root / top).rglob("*.py")]
    callers = [file.relative_to(root).as_posix() for file in sources if re.search(call, file.read_text())]
    assert [name for name in callers if not name.startswith(tuple(allowed))] == []
    assert [start for start in allowed if not any(name.startswith(start) for name in callers)] == []


class TestNothingGoesRoundTheDoors:
    """Python reports each open, rename and process to an audit hook, which cannot be removed again."""

    root, strays = None, []

    @classmethod
    def audit(cls, event, arguments):
        if cls.root is None:
            return
        if event == "subprocess.Popen":
            door, is_watched = "workspace/git.py", Path(arguments[1][0]).stem == "git"
        elif event in ("open", "os.rename", "os.remove", "os.mkdir", "os.chmod", "os.symlink", "sqlite3.connect"):
            path = arguments[0]
            door = "workspace/files.py"
            is_watched = isinstance(path, str | Path) and os.path.abspath(path).startswith(f"{cls.root}/")
            # A relative name may be one of SQLite's, or relative to an open folder.
            is_watched = is_watched and (os.path.isabs(path) or os.path.lexists(path))
        else:
            return
        if is_watched:
            callers = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1))]
            # A temporary folder is removed by names that are relative to it.
            if not any(caller.endswith((door, "/tempfile.py")) for caller in callers):
                cls.strays.append((event, str(arguments[0]), callers[:3]))

    @classmethod
    def setup_class(cls):
        sys.addaudithook(cls.audit)

    @pytest.fixture
    def watched(self, clone, monkeypatch):
        monkeypatch.setattr(type(self), "strays", [])
        monkeypatch.setattr(type(self), "root", clone.root)
        return clone

    def test_in_a_whole_days_use(self, watched):
        with mock.patch.object(Files, "real_path", autospec=True, side_effect=Files.real_path) as opened:
            run(watched, "doctor", *WITHOUT_DAEMON)
        api = LocalMemory(watched.root).sync()
        api.remember("Mind this.", kind="gotcha", anchors=[f"{SOURCE}::first"])
        assert api.tool("remember", content_file=SOURCE).startswith("Stored")
        assert api.tool("impact") and api.tool("map") and api.fetch(SOURCE)["found"] and api.reading(SOURCE)
        run(watched, f"knowledge ingest {SOURCE}")
        assert self.strays == []
        used = {os.path.relpath(call.args[1], watched.root) for call in opened.call_args_list}
        inside = {name for name in used if not name.startswith(("..", ".vectr/notes/everything-"))}
        assert inside - {".", *FILE_NAMES, *FOLDER_NAMES} == set()

    def test_the_check_itself_notices(self, watched):
        (watched.root / SOURCE).read_text()
        watched.git("status")
        assert [event for event, *_ in self.strays] == ["open", "subprocess.Popen"]
