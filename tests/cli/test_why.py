import json
import os
import subprocess

from support.notes import command
from support.repo import Repo


def why(repo, path, code=1):
    return json.loads(command(repo.root, "why", path, "--json", code=code))


def rule(repo, path):
    answer = why(repo, path)
    return os.path.relpath(answer["rule_file"], repo.root), answer["rule_line"], answer["rule"]


def test_an_ignore_rule_is_named_with_its_file_and_line(repo):
    for path in ("a/out/deep/x.py", "a/debug.log", "a/keep.log", "b/made.py", "b/x_pb2.py", "mine.txt", "inner/x.tmp"):
        repo.write(path, "x = 1\n")
    repo.write(".gitignore", "# built\nout/\n")
    repo.write("a/.gitignore", "*.log\n!keep.log\n")
    repo.write("b/.vectrignore", "\nmade.py\nre:_pb2\\.py$\n")
    repo.write("inner/.gitignore", "*.tmp\n")
    for _ in ("outside git", "in git"):
        assert rule(repo, "a/out/deep/x.py") == (".gitignore", 2, "out/")
        assert rule(repo, "a/debug.log") == ("a/.gitignore", 1, "*.log")
        assert rule(repo, "b/made.py") == ("b/.vectrignore", 2, "made.py")
        assert rule(repo, "b/x_pb2.py") == ("b/.vectrignore", 3, r"re:_pb2\.py$")
        assert rule(repo, "inner/x.tmp") == ("inner/.gitignore", 1, "*.tmp")
        assert why(repo, "a/keep.log")["reason"] == "pending"
        repo.git("init")
        Repo(repo.root / "inner").git("init")
    repo.write(".git/info/exclude", "mine.*\n")
    assert rule(repo, "mine.txt") == (".git/info/exclude", 1, "mine.*")
    assert ".gitignore:2 ignores the folder a/out" in command(repo.root, "why", "a/out/deep/x.py", code=1)
    repo.git("add", "-f", "a/debug.log")
    assert why(repo, "a/debug.log")["reason"] == "pending"


def test_each_other_reason(repo, tmp_path):
    repo.write("data.txt", b"\0\1\2")
    repo.write("node_modules/left/pad.js", "x")
    repo.write("__pycache__/x.py", "x")
    repo.write(".vectr/style", "x")
    Repo(tmp_path / "elsewhere").write("x.py", "x")
    (repo.root / "linked").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(repo.root / "pipe.py")
    expected = {
        "data.txt": "binary",
        "node_modules/left/pad.js": "dependency_folder",
        "__pycache__/x.py": "tool_cache",
        ".vectr/style": "never_listed",
        "linked/x.py": "symlink",
        "pipe.py": "special_file",
        "typo.py": "missing",
        "../elsewhere/x.py": "outside",
    }
    assert {path: why(repo, path)["reason"] for path in expected} == expected


def test_the_answer_follows_the_index(shop, local, tmp_path):
    shop.write("odd [name]/.env", "MODE=test\n")
    local.sync()
    assert command(shop.root, "why", "shop/auth.py").startswith("shop/auth.py is indexed: python")
    assert "2 of its files" in command(shop.root, "why", "shop")
    (tmp_path / "link").symlink_to(shop.root)
    assert why(shop, tmp_path / "link/shop/auth.py", code=0)["reason"] == "indexed"
    shop.write("shop/auth.py", "changed = 1\n")
    assert why(shop, "shop/auth.py", code=0)["reason"] == "changed"

    subprocess.run(why(shop, "odd [name]/.env")["fix"], shell=True, cwd=shop.root, check=True)
    local.sync()
    assert why(shop, "odd [name]/.env", code=0)["indexed"]
    shop.commit()
    assert " is indexed" in command(tmp_path, "why", shop.root / "README.md")
