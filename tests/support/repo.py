import subprocess
import textwrap


class Repo:
    """A folder of files."""

    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()

    def write(self, path, content=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return file

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True).stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "state")


def function(name, body="return 1"):
    return f"def {name}():\n    {body}\n"
