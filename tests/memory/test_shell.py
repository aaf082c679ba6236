import random
import shlex

import pytest
from vectr.memory.shell import read_command
from vectr.memory.shell.tokenizer import split_commands


@pytest.mark.parametrize(
    ("line", "verb"),
    [
        ("pytest -x tests/a.py", "pytest"),
        ("cd api && CI=1 timeout -s KILL 60 python3.12 -m pytest | tail -5", "pytest"),
        ("uv run --with rich python -m mypy src/", "mypy"),
        (".venv/bin/ruff check . 2>&1; echo $?", "ruff check"),
        ("npx -y jest --watch", "jest"),
        ("npm run build:prod -- --fast", "npm run build:prod"),
        ("git -C sub -c a=b commit -m 'a | b && c'", "git commit"),
        ("bash -lc 'cd x && make lint'", "make lint"),
        ("cat > a.txt <<'EOF'\nrm -rf /\nEOF\ngo test ./...", "go test"),
        ("sudo -u me env A=1 \\\n  cargo build  # then deploy", "cargo build"),
        ("for f in *.py; do black $f; done", "done"),
    ],
)
def test_the_main_verb(line, verb):
    assert read_command(line).main.verb == verb
    assert verb in read_command(line).verbs


def test_quoted_text_and_documents_run_nothing():
    verbs = read_command("echo 'x; pytest' \"a && git commit\" && cat <<EOF\ngit commit\nEOF\nx=$(date +%s)").verbs
    assert verbs == ["echo", "cat", "date"]


@pytest.mark.parametrize(
    ("line", "touched"),
    [
        ("cat a.py missing.py | grep b.py", {"a.py": False}),
        ("cd sub && sed -n 1,5p 'c d.py'", {"sub/c d.py": False}),
        ("sed -i.bak s/a/b/ *.py", {"a.py": True, "b.py": True}),
        ("rg -n a.py b.py", {"b.py": False}),
        ("sort < a.py > new.txt 2> /dev/null", {"a.py": False, "new.txt": True}),
        ("cp a.py b.py; git diff -- a.py", {"a.py": False, "b.py": True}),
        ("echo a.py; ls b.py", {}),
        ("apply_patch <<'E'\n*** Update File: a.py\nE", {"a.py": True}),
    ],
)
def test_the_files_that_a_command_touches(repo, line, touched):
    for name in ("a.py", "b.py", "sub/c d.py"):
        repo.write(name)
    expected = {str(repo.root / path): is_edited for path, is_edited in touched.items()}
    assert read_command(line).touched_files(str(repo.root)) == expected


def test_quoted_words_come_back_as_they_were():
    chance = random.Random(0)
    for _ in range(1_000):
        commands = [
            ["".join(chance.choices("ab '\"\\|&;<>$()`#\n\té", k=chance.randint(1, 6))) for _ in range(3)]
            for _ in range(2)
        ]
        line = chance.choice([" && ", "|", ";", "\n"]).join(map(shlex.join, commands))
        assert [each.words for each in split_commands(line)] == commands
