"""Checkouts that share notes through git."""

from .notes import LocalMemory
from .repo import Repo

NOTES = ".vectr/notes"


class Member(Repo):
    """A checkout, with its API in this process."""

    def __init__(self, root):
        super().__init__(root)
        self.api = LocalMemory(self.root)

    def clone(self, path, *options):
        self.git("clone", *options, self.root, path)
        return Member(path)

    def worktree(self, path):
        self.git("worktree", "add", "-b", path.name, path)
        return Member(path)

    def pull(self, other):
        self.git("pull", "--no-rebase", "--no-edit", other.root, "HEAD")

    def share(self, content, **more):
        """Saves a shared note, and returns its id and its file."""
        reply = self.api.call("remember", content=content, share=True, **more)
        return reply["note_id"], self.root / reply["shared_file"]

    def by_hand(self, name, text):
        return self.write(f"{NOTES}/{name}", text)

    def files(self):
        return sorted(file for file in (self.root / NOTES).rglob("*") if not file.is_dir())

    def notes(self):
        """Every note as the dashboard gets it, by its text."""
        listed = self.api.http.get("/v1/notes", params={"state": "all", "limit": 100}).json
        assert listed["total"] == len(listed["notes"]) == len({note["content"] for note in listed["notes"]})
        return {note["content"]: note for note in listed["notes"]}

    def warnings(self):
        return "\n".join(self.api.status()["warnings"])

    def untracked(self):
        return self.git("ls-files", "-o", "--exclude-standard").decode().split()
