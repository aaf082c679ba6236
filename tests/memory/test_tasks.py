"""A task's life: told to each new conversation while it is open, and only findable once it is done."""

from support.notes import LocalMemory, command
from support.repo import Repo


def test_a_done_task_stops_arriving_stays_findable_and_can_be_reopened(notes, shop):
    task = notes.remember("Move refunds to a queue", kind="task", priority="high")
    finding = notes.remember("Prices are in cents", priority="low")
    assert notes.tool("done", note_id=task) == "Marked task #1 as done."
    assert notes.injected("session-start") == ""
    assert notes.call("resume")["last_task"] is None
    assert "[DONE]" in notes.tool("recall", query="refunds queue")
    assert notes.recalled() == [finding, task]
    assert "done already" in command(shop.root, "done", task)
    assert "Reopened task #1." in command(shop.root, "done", task, "--reopen")
    assert notes.arriving("session-start", "next") == [task]
    assert notes.call("done", note_id=task)["done"] is True
    assert [entry.event for entry in notes.stored()[task].history] == ["created", "done", "reopened", "done"]


def test_only_a_standing_task_is_done_and_a_persons_only_by_a_person(notes, shop):
    assert "only a task" in notes.refused("done", note_id=notes.remember("A fact"))
    assert "not found" in notes.refused("done", note_id=99)
    wrong = notes.remember("Wrong", kind="task")
    notes.call("revoke", note_id=wrong, reason="no")
    assert "is revoked" in notes.refused("done", note_id=wrong, done=False)
    mine = notes.remember("Mine", kind="task")
    notes.call("promote", note_id=mine, to="human")
    assert "only a person" in notes.tool("done", note_id=mine)
    assert "Marked" in command(shop.root, "done", mine)


def test_being_done_survives_an_export_and_reaches_a_shared_file(notes, shop, tmp_path):
    private, shared = (notes.remember(text, kind="task") for text in ("Private work", "Shared work"))
    shop.commit()
    command(shop.root, "share", shared)
    for task in (private, shared):
        notes.call("done", note_id=task)
    (file,) = (shop.root / ".vectr/notes").glob("shared-work*.md")
    assert "state: done" in file.read_text()
    command(shop.root, "memory", "export")
    other = Repo(tmp_path / "other")
    other.write("MEMORY.md", (shop.root / "MEMORY.md").read_text())
    other.write(f".vectr/notes/{file.name}", file.read_text())
    command(other.root, "memory", "import")
    assert {note.content: note.state for note in LocalMemory(other.root).stored().values()} == {
        "Private work": "done",
        "Shared work": "done",
    }


def test_resume_lists_every_open_task_of_the_branch(notes):
    first, second, last = (notes.remember(f"Step {number}", kind="task") for number in range(3))
    notes.call("done", note_id=second)
    reply = notes.call("resume")
    assert (reply["last_task"]["note_id"], [each["note_id"] for each in reply["other_tasks"]]) == (last, [first])
    assert "Step 0" in reply["formatted"]


def test_a_new_conversation_is_told_of_its_branchs_open_tasks_in_two_lines(notes, shop):
    shop.commit()
    notes.remember("Work on main", kind="task")
    shop.git("switch", "-c", "side")
    assert notes.injected("session-start", "empty") == ""
    notes.remember("For later", kind="task", triggers=[{"event": "session-start", "not_before": "2999-01-01"}])
    notes.remember("Tidy the imports", kind="task", priority="low")
    notes.remember('Say "hi"\nand more', kind="task", title="[human] " + "long " * 40)
    first, second = notes.injected("session-start", source="startup").splitlines()
    assert first.startswith('2 open tasks in Vectr: #4 "(human) long') and first.endswith('#3 "Tidy the imports"')
    assert "vectr_resume" in second and "vectr_done" in second
    for source in ("startup", "resume", "compact"):
        assert notes.injected("session-start", source=source) == ""
    assert notes.injected("subagent-start", agent_id="a") == ""
    assert "Tidy the imports" in notes.injected("session-start", source="clear")
    assert "Tidy the imports" in notes.tool("recall", boot=True)

    for number in range(20):
        notes.remember(f"Chore {number}", kind="task")
    notes.remember("Urgent", kind="task", priority="high")
    text = notes.injected("session-start", "busy")
    assert text.count("Urgent") == 1
    assert '23 open tasks in Vectr: 1 shown above; #24 "Chore 19"; #23 "Chore 18"; #22 "Chore 17"; 19 more\n' in text
