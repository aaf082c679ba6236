"""Delivery of notes, measured by replaying editors' events through the real hook command and the real proxy."""

import contextlib
import http.client
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
from vectr.memory.delivery import stated_rules
from vectr.memory.notes import Trigger

from .daemon import VECTR, Daemon, free_port
from .model_api import ModelApi
from .notes import empty_project, everyday_queries, labelled_notes, notes_of, read_tsv, save_notes, serving
from .results import Baseline, Row, timed

_TIMED_HOOKS = 60
_ANCHORED_FILES = 200
_COMPACTIONS = 138
_EVENTS = 1_000
_RULE = "Never push to the main branch; open a pull request and wait for one review."
_PATHS = [f"{folder}/{name}" for folder in ("api", "web", "db/sql") for name in ("a.py", "b.py", "c.js", "d.py")]
# Each command line, with the plain commands that it runs.
_COMMAND_LINES = {
    "pytest -q": ["pytest"],
    "uv run python -m pytest": ["pytest"],
    "CI=1 npx jest --watch && make lint": ["jest", "make lint"],
    "git commit -m 'run pytest'": ["git commit"],
    "echo make lint": ["echo"],
    "timeout 5 go test ./... | tail": ["go test", "tail"],
}
_PROXY_SESSIONS = 8
_PROXY_TURNS = 25
_TOOL_RESULT = "    total = sum(line.amount for line in invoice.lines)\n" * 80


def rows() -> Iterator[Row]:
    yield from _hook_time_rows()
    yield _compaction_row()
    yield _structural_row()
    yield _semantic_row()
    yield _framing_row()
    yield _rule_suggestion_row()


class Editor:
    """Runs hook commands as an editor does."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    def run(self, command: list[str], **payload: object) -> str:
        data = json.dumps({"cwd": str(self._daemon.roots[0])} | payload)
        environment = self._daemon.environment
        return subprocess.run(command, input=data, env=environment, capture_output=True, text=True, check=True).stdout

    def hook(self, name: str, session: str, **payload: object) -> str:
        """Run a hook, and return the text that it adds to the model's context."""
        vectr = str(Path(sys.executable).with_name("vectr"))
        printed = self.run([vectr, "hook", name], session_id=session, **payload)
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed.startswith("{") else ""

    def delivered_ids(self, name: str, session: str, **payload: object) -> list[int]:
        """Run a hook, and return the ids of the notes that it delivers."""
        text = self.hook(name, session, **payload)
        return [int(note_id) for note_id in re.findall(r"^\[#?(\d+)\] ", text, re.MULTILINE)]


def _hook_time_rows() -> Iterator[Row]:
    notes = labelled_notes()
    reads, commands = [], []
    with empty_project() as root:
        checkout = notes_of(root).checkout
        for note in notes:
            file = root / f"file{note.id % _ANCHORED_FILES}.py"
            file.write_text(f"VALUE = {note.id % _ANCHORED_FILES}\n")
            if note.kind == "gotcha" or note.id % 4 == 0:
                note.anchors = checkout.declared_anchors([file.name])
            elif note.kind == "operational":
                note.triggers = [Trigger(command=f"tool{note.id}*")]
                commands.append({"command": f"uv run tool{note.id} --all"})
            if note.kind == "gotcha":
                reads.append({"file_path": str(file)})
        save_notes(root, notes)
        with serving(root) as daemon:
            line = _installed_hook(daemon, "PreToolUse")
            yield _hook_time_row(Editor(daemon), line, "file", "Read", reads)
            yield _hook_time_row(Editor(daemon), line, "command", "Bash", commands)


def _installed_hook(daemon: Daemon, event: str) -> str:
    """Set Claude Code up under a home folder of the daemon's own, and return the line that it would run."""
    daemon.environment["HOME"] = daemon.environment["VECTR_CACHE_DIR"]
    daemon.vectr("init", "--hooks", "--editor=claude")
    settings = json.loads((daemon.roots[0] / ".claude" / "settings.local.json").read_text())
    return settings["hooks"][event][0]["hooks"][0]["command"]


def _hook_time_row(editor: Editor, line: str, name: str, tool: str, tool_inputs: list[dict]) -> Row:
    def deliver(session: str, tool_input: dict) -> None:
        assert editor.run(["sh", "-c", line], session_id=session, tool_name=tool, tool_input=tool_input)

    empty_runs, hooks = [], []
    for number, tool_input in enumerate(tool_inputs[:_TIMED_HOOKS]):
        empty_runs.append(timed(editor.run, [sys.executable, "-c", "pass"]))
        hooks.append(timed(deliver, f"{name}{number}", tool_input))
    baseline = Baseline("`python -c pass`", statistics.median(empty_runs))
    return baseline.row(f"a {name} hook that delivers, among 1,000 notes, median", statistics.median(hooks), at_most=3)


def _compaction_row() -> Row:
    rules = [note.content for note in labelled_notes() if note.kind == "directive"][:10]
    complete = 0
    with empty_project() as root, serving(root) as daemon:
        for rule in rules:
            daemon.remember(rule, kind="directive")
        editor = Editor(daemon)
        editor.hook("session-start", "s", source="startup")
        for number in range(_COMPACTIONS):
            if number % 3 == 0:
                editor.hook("user-prompt-submit", "s", prompt="go on")
            editor.hook("pre-compact", "s", trigger="auto")
            text = editor.hook("session-start", "s", source="compact")
            complete += all(text.count(rule) == 1 for rule in rules)
    measure = f"{len(rules)} standing rules over {_COMPACTIONS} compactions"
    return Row(measure, "all, each time", f"all, whole, {complete} times", complete == _COMPACTIONS)


def _semantic_row() -> Row:
    note_ids = {}
    applying, unrelated = [], []
    with empty_project() as root, serving(root) as daemon:
        for split, label, kind, text in read_tsv("prompts/notes.tsv"):
            if split == "test":
                note_ids[label] = daemon.remember(text, kind=kind, triggers=[{"semantic": True}])
        for number, (split, label, prompt) in enumerate(read_tsv("prompts/prompts.tsv")):
            if split != "test":
                continue
            delivered = Editor(daemon).delivered_ids("user-prompt-submit", f"s{number}", prompt=prompt)
            if label in note_ids:
                applying.append(note_ids[label] in delivered)
            else:
                unrelated.append(bool(delivered))
    hit_rate = statistics.mean(applying)
    false_rate = statistics.mean(unrelated)
    return Row(
        f"semantic triggers of {len(note_ids)} notes: prompts that apply; unrelated ones that fire any",
        "≥ 70%; ≤ 3%",
        f"{hit_rate:.1%} of {len(applying)}; {false_rate:.1%} of {len(unrelated)}",
        hit_rate >= 0.7 and false_rate <= 0.03,
    )


def _framing_row() -> Row:
    with empty_project() as root, serving(root) as daemon:
        daemon.remember(_RULE, kind="directive")
        at_start = Editor(daemon).hook("session-start", "s", source="startup")
    with empty_project() as root, serving(root) as daemon:
        daemon.remember(_RULE, kind="operational")
        with_prompt = Editor(daemon).hook("user-prompt-submit", "s", prompt="can I push this to the main branch?")
    assert _RULE in at_start and _RULE in with_prompt
    return Row(
        f"all that a hook adds for an agent's rule of {len(_RULE)} characters: at the start; with a prompt",
        "≤ 180 characters",
        f"{len(at_start)}; {len(with_prompt)}",
        max(len(at_start), len(with_prompt)) <= 180,
    )


def _rule_suggestion_row() -> Row:
    ordinary = [prompt for _split, _label, prompt in read_tsv("prompts/prompts.tsv")] + everyday_queries()
    rules = [prompt for (prompt,) in read_tsv("prompts/rules.tsv")]
    noticed = sum(bool(stated_rules(prompt)) for prompt in rules)
    mistaken = sum(bool(stated_rules(prompt)) for prompt in ordinary)
    return Row(
        "prompts taken for a standing rule: those that lay one down; ordinary ones",
        "≥ 70%; ≤ 1%",
        f"{noticed} of {len(rules)}; {mistaken} of {len(ordinary):,}",
        noticed >= 0.7 * len(rules) and mistaken <= 0.01 * len(ordinary),
    )


# Structural triggers, against a reference evaluator


class EditorEvent(NamedTuple):
    """A hook with its payload, and what the reference evaluator is told that it means."""

    hook: str
    payload: dict
    event_names: set[str]
    path: str | None = None
    commands: tuple[str, ...] = ()

    def matches(self, trigger: dict) -> bool:
        if "event" in trigger and trigger["event"] not in self.event_names:
            return False
        if "path" in trigger and not (self.path and fnmatchcase(self.path, trigger["path"])):
            return False
        if "symbol" in trigger and not (self.path and trigger["symbol"] == _symbol_in(self.path)):
            return False
        if "command" in trigger and not any(fnmatchcase(command, trigger["command"]) for command in self.commands):
            return False
        return trigger.get("not_before", 0) <= time.time() < trigger.get("expires_visibility", float("inf"))


@dataclass
class ReferenceSession:
    """The rules of repetition: a trigger fires once between compactions, and a note arrives once in a turn."""

    fired: dict[int, list[dict]] = field(default_factory=lambda: defaultdict(list))
    notes_in_turn: set[int] = field(default_factory=set)

    def due_notes(self, event: EditorEvent, matching: dict[int, list[dict]]) -> set[int]:
        """The notes that this event must deliver, given each note's triggers that match it."""
        if event.hook == "session-start":
            self.fired.clear()
        if event.hook in ("session-start", "user-prompt-submit"):
            self.notes_in_turn.clear()
        due = set()
        for note, triggers in matching.items():
            if note not in self.notes_in_turn and any(trigger not in self.fired[note] for trigger in triggers):
                due.add(note)
                self.fired[note] += triggers
        self.notes_in_turn |= due
        return due


def _structural_row() -> Row:
    rng = random.Random(0)
    counts: Counter[str] = Counter()
    sessions: dict[str, ReferenceSession] = defaultdict(ReferenceSession)
    with empty_project() as root:
        _write_sources(root)
        with serving(root, memory_only=False) as daemon:
            notes = {}
            for number in range(24):
                triggers = [_random_trigger(rng) for _ in range(rng.randint(1, 2))]
                notes[daemon.remember(f"N{number}", triggers=triggers)] = triggers
            for _ in range(_EVENTS):
                session = rng.choice("abc")
                event = _random_event(rng, root, is_first=session not in sessions)
                delivered = Editor(daemon).delivered_ids(event.hook, session, **event.payload)
                matching = {note: list(filter(event.matches, triggers)) for note, triggers in notes.items()}
                due = sessions[session].due_notes(event, matching)
                counts["due"] += len(due)
                counts["missed"] += len(due.difference(delivered))
                for note, times in Counter(delivered).items():
                    if not matching[note]:
                        counts["false"] += 1
                    elif times > 1 or note not in due:
                        counts["twice"] += 1
    return Row(
        f"structural triggers over {_EVENTS:,} events",
        "none missed, false or twice",
        f"of {counts['due']} due: {counts['missed']} missed, {counts['false']} false, {counts['twice']} twice",
        counts["missed"] == counts["false"] == counts["twice"] == 0,
    )


def _write_sources(root: Path) -> None:
    for path in _PATHS:
        definition = "function {}() {{}}\n" if path.endswith(".js") else "def {}(): ...\n"
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(definition.format(_symbol_in(path)))


def _symbol_in(path: str) -> str:
    return "handle_" + re.sub(r"\W", "_", path)


def _random_trigger(rng: random.Random) -> dict:
    path = rng.choice(_PATHS)
    folder, _, name = path.rpartition("/")
    conditions = [
        {"path": rng.choice([path, f"{folder}/*", f"*/{name}"])},
        {"path": path, "event": "pre-run"},
        {"symbol": _symbol_in(path)},
        {"command": rng.choice(["pytest", "jest*", "make lint", "go *"])},
        {"event": rng.choice(["pre-commit", "post-compaction", "session-start", "prompt-submit"])},
    ]
    # One in four is not yet visible, or no longer.
    periods = [{}] * 6 + [{"not_before": 4e9}, {"expires_visibility": 1e9}]
    return rng.choice(conditions) | rng.choice(periods)


def _random_event(rng: random.Random, root: Path, is_first: bool) -> EditorEvent:
    """A prompt, a compaction, a file tool or a shell command. A session's first event is a prompt."""
    roll = rng.random()
    if is_first or roll < 0.35:
        return EditorEvent("user-prompt-submit", {"prompt": ""}, {"prompt-submit"})
    if roll < 0.42:
        return EditorEvent("session-start", {"source": "compact"}, {"session-start", "post-compaction"})
    if roll < 0.7:
        path = rng.choice(_PATHS)
        payload = {"tool_name": rng.choice(["Read", "Edit"]), "tool_input": {"file_path": str(root / path)}}
        return EditorEvent("pre-tool-use", payload, {"pre-edit"}, path=path)
    line, commands = rng.choice(list(_COMMAND_LINES.items()))
    if roll > 0.9:
        path = rng.choice(_PATHS)
        payload = {"tool_name": "Bash", "tool_input": {"command": f"cat {path}"}}
        return EditorEvent("pre-tool-use", payload, {"pre-run", "pre-edit"}, path=path, commands=("cat",))
    event_names = {"pre-run", "pre-commit"} if "git commit" in commands else {"pre-run"}
    payload = {"tool_name": "Bash", "tool_input": {"command": line}}
    return EditorEvent("pre-tool-use", payload, event_names, commands=tuple(commands))


# The proxy


def proxy_rows() -> Iterator[Row]:
    """What the proxy adds before a reply's first byte, in conversations that grow."""
    prompts = iter(everyday_queries())
    added, recalls = [], []
    with empty_project() as root, ModelApi() as api:
        save_notes(root, labelled_notes())
        with serving(root) as daemon, _running_proxy(daemon, api.url) as port:
            for session in range(_PROXY_SESSIONS):
                messages = []
                for turn in range(_PROXY_TURNS):
                    prompt = next(prompts)
                    messages.append({"role": "user", "content": prompt})
                    proxied = _seconds_to_first_byte(port, messages, session=str(session))
                    direct = _seconds_to_first_byte(api.server_port, messages, session="")
                    added.append(proxied - direct)
                    recalls.append(timed(daemon.recall, prompt))
                    messages += _rest_of_turn(turn)
        assert any(b"[vectr memory" in body for _, _, body in api.received)
    baseline = Baseline("one recall", np.percentile(recalls, 95))
    yield baseline.row("what the proxy adds before the first byte, p95", np.percentile(added, 95), at_most=2)


@contextlib.contextmanager
def _running_proxy(daemon: Daemon, upstream: str) -> Iterator[int]:
    """Run `vectr proxy` for the block, which gets its port."""
    port = free_port()
    command = [*VECTR, "proxy", f"--port={port}", f"--upstream={upstream}"]
    with subprocess.Popen(
        command, cwd=daemon.roots[0], env=daemon.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as proxy:
        try:
            proxy.stdout.readline()  # It prints a line once it listens.
            yield port
        finally:
            proxy.terminate()


def _seconds_to_first_byte(port: int, messages: list[dict], session: str) -> float:
    body = json.dumps({"model": "m", "stream": True, "tools": [{"name": "Read"}], "messages": messages})
    connection = http.client.HTTPConnection("127.0.0.1", port)
    started = time.perf_counter()
    connection.request("POST", "/v1/messages", body, {"x-claude-code-session-id": session})
    response = connection.getresponse()
    response.read(1)
    seconds = time.perf_counter() - started
    assert response.status == 200
    response.read()
    return seconds


def _rest_of_turn(turn: int) -> list[dict]:
    """The model reads one file, and answers."""
    call = {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": f"f{turn}.py"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": _TOOL_RESULT}
    return [
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": "Done."},
    ]
