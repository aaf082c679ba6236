"""Three clones write, change, branch, merge and rebase at random, and must always show what a plain model says.

In the model a branch is a dict of notes, and a merge takes the later version of each. A note is changed only on a
branch that has its latest version, so no two authors change the same note, and git must never report a conflict.
"""

import itertools
import random
from typing import NamedTuple

import pytest
from support.repo import Repo
from support.sharing import Member


class Version(NamedTuple):
    number: int
    text: str
    # "gone" once its file is deleted.
    state: str = "active"
    successor: int | None = None
    pinned: bool = False


def merged(ours, theirs):
    return {key: max(side[key] for side in (ours, theirs) if key in side) for key in ours.keys() | theirs.keys()}


class Team:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.counter = itertools.count(1)
        # The latest version of each note anywhere, and what the server's main branch has.
        self.latest, self.pushed = {}, {}
        first = Repo(folder / "first")
        first.commit()
        first.git("clone", "--bare", first.root, folder / "server.git")
        for name in "abc":
            first.git("clone", folder / "server.git", folder / name)
        self.authors = [Author(self, Member(folder / name)) for name in "abc"]


class Author:
    def __init__(self, team, member):
        self.team, self.member, self.api = team, member, member.api
        self.branches, self.branch = {"main": {}}, "main"
        # The id that each note has had here, and the texts of this author's private notes.
        self.ids, self.private = {}, set()

    def record(self, key, **fields):
        number = next(self.team.counter)
        version = self.team.latest.get(key, Version(0, ""))._replace(number=number, **fields)
        self.team.latest[key] = self.branches[self.branch][key] = version

    def choose(self):
        """An active note that nobody has changed out of this branch's sight."""
        notes = self.branches[self.branch]
        free = [key for key in sorted(notes) if notes[key] == self.team.latest[key] and notes[key].state == "active"]
        return self.team.random.choice(free) if free else self.write()

    def new_text(self):
        return f"Rule {next(self.team.counter)} of the team."

    def write(self, **more):
        key, text = next(self.team.counter), self.new_text()
        self.ids[key], _ = self.member.share(text, title="A rule", **more)
        self.record(key, text=text)
        return key

    def write_privately(self):
        self.private.add(text := self.new_text())
        self.api.remember(text)

    def write_by_hand(self):
        key, text = next(self.team.counter), self.new_text()
        self.member.by_hand(f"rule-{key}.md", f"---\nkind: directive\n---\n{text}\n")
        self.record(key, text=text)

    def revoke(self):
        key = self.choose()
        self.api.call("revoke", note_id=self.ids[key], reason="It is wrong.")
        self.record(key, state="revoked")

    def supersede(self):
        key = self.choose()
        self.record(key, state="superseded", successor=self.write(supersedes=self.ids[key]))

    def edit(self):
        key, text = self.choose(), self.new_text()
        self.api.call("notes/edit", note_id=self.ids[key], content=text)
        self.record(key, text=text)

    def pin(self):
        key = self.choose()
        self.api.call("pin", note_id=self.ids[key])
        self.record(key, pinned=True)

    def forget(self):
        key = self.choose()
        self.api.call("forget", note_id=self.ids[key])
        self.record(key, state="gone")

    def switch(self):
        other = "topic" if self.branch == "main" else "main"
        self.member.git("switch", *([] if other in self.branches else ["-c"]), other)
        self.branches.setdefault(other, dict(self.branches[self.branch]))
        self.branch = other

    def finish_topic(self):
        if "topic" in self.branches:
            if self.team.random.random() < 0.5:
                self.member.git("rebase", "main", "topic")
            self.member.git("switch", "main")
            self.member.git("merge", "--no-edit", "topic")
            self.member.git("branch", "-D", "topic")
            self.branches, self.branch = {"main": merged(self.branches["main"], self.branches["topic"])}, "main"

    def sync(self):
        if self.branch != "main":
            self.switch()
        # Commits from which a branch starts are not rewritten, as in any team.
        rebases = "topic" not in self.branches and self.team.random.random() < 0.5
        self.member.git("pull", "--no-edit", "--rebase" if rebases else "--no-rebase")
        self.member.git("push")
        self.branches["main"] = merged(self.branches["main"], self.team.pushed)
        self.team.pushed = dict(self.branches["main"])

    def check(self):
        shown = self.member.notes()
        expected = {key: each for key, each in self.branches[self.branch].items() if each.state != "gone"}
        assert {text for text, note in shown.items() if not note["shared"]} == self.private
        assert {text for text, note in shown.items() if note["shared"]} == {each.text for each in expected.values()}
        for key, version in expected.items():
            note = shown[version.text]
            assert (note["state"], note["pinned"]) == (version.state, version.pinned)
            assert note["id"] == self.ids.setdefault(key, note["id"])
        for version in expected.values():
            if version.successor in expected:
                assert shown[version.text]["superseded_by"] == self.ids[version.successor]
        assert self.api.service.notes().problems() == []


CHANGES = [Author.write, Author.write_by_hand, Author.write_privately, Author.revoke, Author.supersede]
CHANGES += [Author.edit, Author.pin, Author.forget]
MOVES = [Author.switch, Author.switch, Author.finish_topic, Author.sync, Author.sync, Author.sync]


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 60), *(pytest.param(seed, 200, marks=pytest.mark.full) for seed in range(1, 6))]
)
def test_all_clones_end_with_the_same_shared_notes(tmp_path, seed, steps):
    team = Team(tmp_path, seed)
    for _ in range(steps):
        author = team.random.choice(team.authors)
        step = team.random.choice(CHANGES + MOVES)
        step(author)
        if step in CHANGES:
            author.member.commit()
        author.check()

    for author in team.authors * 2:
        author.finish_topic()
        author.sync()
    for author in team.authors:
        assert author.branches == {"main": team.latest}
        author.check()
    assert {"active", "revoked", "superseded", "gone"} == {each.state for each in team.latest.values()}
    assert len({tuple(file.read_bytes() for file in author.member.files()) for author in team.authors}) == 1
