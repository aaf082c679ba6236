"""Delivery, measured by replaying editors' events through the real hook command."""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from vectr.memory.anchors import declared_anchors
from vectr.memory.notes import Trigger

from .daemon import Daemon
from .notebooks import empty_project, fill, labelled_notes, notebook_of, serving, table
from .table import Row

_COMPACTIONS = 138
_EVENTS = 1_000
_TIMED = 60
_FILES = {
    f"{folder}/{name}": (folder, name)
    for folder in ("api", "web", "db/sql")
    for name in ("a.py", "b.py", "c.js", "d.py")
}
# Each command line, with the plain commands that it runs.
_COMMANDS = {
    "pytest -q": ["pytest"],
    "uv run python -m pytest": ["pytest"],
    "CI=1 npx jest --watch && make lint": ["jest", "make lint"],
    "git commit -m 'run pytest'": ["git commit"],
    "echo make lint": ["echo"],
    "timeout 5 go test ./... | tail": ["go test", "tail"],
}


class Editor:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.root = daemon.roots[0]

    def run(self, command: list[str], given: dict) -> str:
        data = json.dumps({"cwd": str(self.root)} | given)
        return subprocess.run(
            command, input=data, env=self.daemon.environment, capture_output=True, text=True, check=True
        ).stdout

    def hook(self, name: str, session: str, **fields: object) -> str:
        printed = self.run(
            [str(Path(sys.executable).with_name("vectr")), "hook", name], {"session_id": session} | fields
        )
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed.startswith("{") else ""

    def arriving(self, name: str, session: str, **fields: object) -> list[int]:
        return [int(each) for each in re.findall(r"^\[#?(\d+)\] ", self.hook(name, session, **fields), re.MULTILINE)]

    def remember(self, content: str, **more: object) -> int:
        return self.daemon.client.request("/v1/remember", {"content": content, **more})["note_id"]


def _compactions() -> Row:
    rules = [note.content for note in labelled_notes() if note.kind == "directive"][:10]
    with empty_project() as root, serving(root) as daemon:
        editor, complete = Editor(daemon), 0
        for rule in rules:
            editor.remember(rule, kind="directive")
        editor.hook("session-start", "s", source="startup")
        for number in range(_COMPACTIONS):
            if number % 3 == 0:
                editor.hook("user-prompt-submit", "s", prompt="go on")
            editor.hook("pre-compact", "s", trigger="auto")
            text = editor.hook("session-start", "s", source="compact")
            complete += all(text.count(rule) == 1 for rule in rules)
    measure = f"{len(rules)} standing rules over {_COMPACTIONS} compactions"
    return Row(measure, "all, each time", f"all, whole, {complete} times", complete == _COMPACTIONS)


def _holds(trigger: dict, events: set[str], path: str | None, verbs: list[str]) -> bool:
    """The reference evaluator."""
    return (
        ("event" not in trigger or trigger["event"] in events)
        and ("path" not in trigger or (path is not None and fnmatchcase(path, trigger["path"])))
        and ("command" not in trigger or any(fnmatchcase(verb, trigger["command"]) for verb in verbs))
        and ("symbol" not in trigger or (path is not None and trigger["symbol"] == _symbol_in(path)))
        and trigger.get("not_before", 0) <= time.time() < trigger.get("expires_visibility", float("inf"))
    )


def _symbol_in(path: str) -> str:
    return "handle_" + re.sub(r"\W", "_", path)


def _random_trigger(chance: random.Random) -> dict:
    path = chance.choice(list(_FILES))
    trigger = chance.choice(
        [
            {"path": chance.choice([path, f"{_FILES[path][0]}/*", f"*/{_FILES[path][1]}"])},
            {"path": path, "event": "pre-run"},
            {"symbol": _symbol_in(path)},
            {"command": chance.choice(["pytest", "jest*", "make lint", "go *"])},
            {"event": chance.choice(["pre-commit", "post-compaction", "session-start", "prompt-submit"])},
        ]
    )
    return trigger | chance.choice([{}] * 6 + [{"not_before": 4e9}, {"expires_visibility": 1e9}])


def _structural() -> Row:
    chance = random.Random(0)
    with empty_project() as root:
        for path in _FILES:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            definition = "function {}() {{}}\n" if path.endswith(".js") else "def {}(): ...\n"
            (root / path).write_text(definition.format(_symbol_in(path)))
        with serving(root, memory_only=False) as daemon:
            editor = Editor(daemon)
            drawn = [[_random_trigger(chance) for _ in range(chance.randint(1, 2))] for _ in range(24)]
            notes = {
                editor.remember(f"N{number}", triggers=triggers): triggers for number, triggers in enumerate(drawn)
            }
            spent: dict[str, set] = {}
            in_turn: dict[str, set] = {}
            due = missed = false = twice = 0
            for _ in range(_EVENTS):
                session, roll, path, verbs = chance.choice("abc"), chance.random(), None, []
                if session not in spent or roll < 0.35:
                    events, in_turn[session] = {"prompt-submit"}, set()
                    got = editor.arriving("user-prompt-submit", session, prompt="")
                elif roll < 0.42:
                    events, spent[session], in_turn[session] = {"session-start", "post-compaction"}, set(), set()
                    got = editor.arriving("session-start", session, source="compact")
                elif roll < 0.7:
                    events, given = {"pre-edit"}, {"file_path": str(root / (path := chance.choice(list(_FILES))))}
                    got = editor.arriving(
                        "pre-tool-use", session, tool_name=chance.choice(["Read", "Edit"]), tool_input=given
                    )
                else:
                    line, verbs = chance.choice(list(_COMMANDS.items()))
                    events = {"pre-run", "pre-commit"} if "git commit" in verbs else {"pre-run"}
                    if roll > 0.9:
                        line, verbs = f"cat {(path := chance.choice(list(_FILES)))}", ["cat"]
                        events = {"pre-run", "pre-edit"}
                    got = editor.arriving("pre-tool-use", session, tool_name="Bash", tool_input={"command": line})
                for note, triggers in notes.items():
                    holding = {(note, str(each)) for each in triggers if _holds(each, events, path, verbs)}
                    is_due = bool(holding - spent.setdefault(session, set())) and note not in in_turn[session]
                    due, missed = due + is_due, missed + (is_due and note not in got)
                    false += note in got and not holding
                    twice += got.count(note) > 1 or (note in got and bool(holding) and not is_due)
                    if is_due:
                        spent[session] |= holding
                        in_turn[session].add(note)
    result = f"of {due} due: {missed} missed, {false} false, {twice} twice"
    return Row(
        f"structural triggers over {_EVENTS:,} events",
        "none missed, false or twice",
        result,
        not missed + false + twice,
    )


def _semantic() -> Row:
    labelled = [row for row in table("prompts/notes.tsv") if row[0] == "test"]
    with empty_project() as root, serving(root) as daemon:
        editor = Editor(daemon)
        ids = {row[1]: editor.remember(row[3], kind=row[2], triggers=[{"semantic": True}]) for row in labelled}
        outcomes = [
            (ids.get(note), editor.arriving("user-prompt-submit", f"s{number}", prompt=prompt))
            for number, (split, note, prompt) in enumerate(table("prompts/prompts.tsv"))
            if split == "test"
        ]
    fired = statistics.mean(note in got for note, got in outcomes if note)
    stray = statistics.mean(bool(got) for note, got in outcomes if not note)
    applying = sum(bool(note) for note, _ in outcomes)
    result = f"{fired:.1%} of {applying}; {stray:.1%} of {len(outcomes) - applying}"
    measure = f"semantic triggers of {len(ids)} notes: prompts that apply; unrelated ones that fire any"
    return Row(measure, "≥ 70%; ≤ 2%", result, fired >= 0.7 and stray <= 0.02)


def _hook_times() -> Iterator[Row]:
    notes = labelled_notes()
    with empty_project() as root:
        checkout = notebook_of(root).checkout
        for note in notes:
            (root / f"file{note.id % 200}.py").write_text(f"VALUE = {note.id % 200}\n")
            if note.kind == "gotcha" or note.id % 4 == 0:
                note.anchors = declared_anchors(checkout, [f"file{note.id % 200}.py"])
            elif note.kind == "operational":
                note.triggers = [Trigger(command=f"tool{note.id}*")]
        gotchas, tools = ([n.id for n in notes if n.kind == kind] for kind in ("gotcha", "operational"))
        fill(root, notes)
        with serving(root) as daemon:
            editor = Editor(daemon)
            for name, tool, inputs in (
                ("file", "Read", [{"file_path": str(root / f"file{each % 200}.py")} for each in gotchas]),
                ("command", "Bash", [{"command": f"uv run tool{each} --all"} for each in tools if each % 4]),
            ):
                hooks, bare = [], []
                for number, given in enumerate(inputs[:_TIMED]):
                    started = time.perf_counter()
                    editor.run([sys.executable, "-c", "pass"], {})
                    between = time.perf_counter()
                    assert editor.hook("pre-tool-use", f"{name}{number}", tool_name=tool, tool_input=given)
                    hooks.append(time.perf_counter() - between)
                    bare.append(between - started)
                whole, floor = statistics.median(hooks), statistics.median(bare)
                result = f"{whole / floor:.1f}× ({whole * 1000:.0f} against {floor * 1000:.0f} ms)"
                yield Row(
                    f"a {name} hook that delivers, among 1,000 notes, median",
                    "≤ 3× `python -c pass`",
                    result,
                    whole <= 3 * floor,
                )


def rows() -> Iterator[Row]:
    yield from _hook_times()
    yield _compactions()
    yield _structural()
    yield _semantic()
