"""Files as users really have them."""

import os
import random
import shutil
import time

import pytest
from support.local import LocalIndex
from support.repo import Repo, function
from vectr.pipeline.errors import VectrError
from vectr.pipeline.index import publisher
from vectr.pipeline.workspace import Listing, Workspace, expand_roots, read_file

SOURCE = "# café\n\x0c\nX = 'a\u2028b'\n\ndef greet():\n    return 'naïve'\n"
PEM = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAnotarealkey\n-----END RSA PRIVATE KEY-----\n"


def test_encodings_and_line_ends_give_the_lines_that_an_editor_shows(repo, local):
    names = []
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        for label, newline in {"lf": "\n", "crlf": "\r\n", "cr": "\r"}.items():
            names.append(f"{encoding}-{label}.py")
            repo.write(names[-1], SOURCE.replace("\n", newline).encode(encoding))
    local.sync()
    for name in names:
        hit = local.search("greet", path=[name])[0]
        found = (hit["lines"], hit["symbol"], hit["content"])
        assert found == ("5-6", "greet", "def greet():\n    return 'naïve'"), name
        assert local.fetch(f"{name}:1-6")["content"] + "\n" == SOURCE, name


def test_legacy_encodings(repo, local):
    latin = "# Vérifie que l'élève a déjà payé. Après ça, le reçu est créé et envoyé à l'école.\n"
    korean = "# 사용자의 결제를 확인합니다. 결제가 완료되면 영수증을 만들어서 보냅니다.\n"
    repo.write("declared_latin.py", "# -*- coding: latin-1 -*-\nname = 'crème'\n".encode("latin-1"))
    repo.write("guessed_latin.py", latin.encode("latin-1"))
    repo.write("declared_korean.py", "# coding: cp949\nname = '환불'\n".encode("cp949"))
    repo.write("guessed_korean.py", korean.encode("cp949"))
    local.sync()
    assert local.holding("crème") == ["declared_latin.py"]
    assert local.holding("élève") == ["guessed_latin.py"]
    assert local.holding("환불") == ["declared_korean.py"]
    assert local.holding("영수증") == ["guessed_korean.py"]


def test_odd_names_are_indexed_or_skipped_with_a_reason(repo, local):
    good = ["with space/é.py", "日本語.py", "a:1-2.py", "-x.py", "[id].py", "back\\slash.py"]
    for name in [*good, "new\nline.py", os.fsdecode(b"bad\xff.py")]:
        repo.write(name, function("oddity"))
    repo.commit()
    assert local.sync().holding("oddity") == sorted(good)
    assert all(local.fetch(f"{name}:1-1")["content"] == "def oddity():" for name in good)
    assert local.skipped() == {"new\\nline.py": "bad_name", "bad\\xff.py": "bad_name"}


def test_any_text_is_indexed_whatever_its_name_or_folder(repo, local):
    names = ["Dockerfile", "Makefile", "a.cobol", "build/a.py", "vendor/a.go", "tmp/a", ".github/workflows/ci.yml"]
    for name in [*names, "node_modules/tracked.js"]:
        repo.write(name, "needle\n")
    repo.write("script", "#!/bin/sh")
    repo.commit()
    assert local.sync().indexed() == {*names, "node_modules/tracked.js", "script"}


def test_outside_git_installed_packages_are_skipped_and_status_says_so(repo, local):
    for name in ("app.js", "node_modules/left/index.js", "env3/pyvenv.cfg", "env3/lib/six.py"):
        repo.write(name, "needle\n")
    assert local.sync().indexed() == {"app.js"}
    assert local.status()["skipped"] == {"dependency_folder": 2}
    assert set(local.skipped()) == {"node_modules/", "env3/"}


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(6, 40))])
def test_ignore_files_mean_what_they_mean_to_git(tmp_path, seed):
    chooser = random.Random(seed)
    names = ["a", "b", "build", "x.py", "y.log", "keep.log"]
    rules = names + "*.log /a a/b build/ a/* **/b a/** * */ [ab] b/*.py ?.py a/**/x.py".split()
    repo = Repo(tmp_path / "tree")
    for _ in range(40):
        repo.write("/".join([*chooser.choices(names[:3], k=chooser.randrange(4)), chooser.choice(names[3:])]))
    for folder in ("", "a/", "b/a/"):
        lines = [chooser.choice(["", "", "!"]) + chooser.choice(rules) for _ in range(4)]
        repo.write(f"{folder}.gitignore", "\n".join([*lines, "[z-a]", "!"]))
    without_git = set(Listing(Workspace([repo.root])).files)
    repo.git("init")
    by_git = set(repo.git("ls-files", "-co", "--exclude-standard").decode().split())
    assert without_git == by_git == set(Listing(Workspace([repo.root])).files)
    some = chooser.sample(["a", "b/a", "build/x.py", "a/b/y.log", "x.py"], 2)
    below = {path for path in by_git if any(f"{path}/".startswith(f"{each}/") for each in some)}
    assert set(Listing(Workspace([repo.root]), some).files) == below


def test_submodules_and_nested_repositories_follow_their_own_rules(tmp_path, repo, local):
    library = Repo(tmp_path / "library")
    library.write("lib.log")
    library.write(".gitignore", "*.tmp")
    library.commit()
    repo.write(".gitignore", "*.log\n")
    repo.write("forced.log")
    repo.commit()
    repo.git("add", "-f", "forced.log")
    repo.git("submodule", "add", str(library.root), "sub")
    shutil.copytree(library.root, repo.root / "nested")
    for name in ("sub/a.tmp", "nested/a.tmp", "nested/b.log", "own.log", "own.tmp"):
        repo.write(name)
    found = {path for path in local.sync().indexed() if ".git" not in path}
    assert found == {"forced.log", "own.tmp", "sub/lib.log", "nested/lib.log", "nested/b.log"}
    assert set(Listing(local.workspace, ["sub/lib.log", "nested/a.tmp"]).files) == {"sub/lib.log"}


def test_a_folder_that_its_repository_ignores_can_be_the_workspace(repo):
    repo.write(".gitignore", "third_party/")
    repo.write("third_party/lib/a.py")
    repo.commit()
    assert LocalIndex(repo.root / "third_party" / "lib").sync().indexed() == {"a.py"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_vectrignore_takes_gitignore_rules_and_expressions(repo, local, encoding):
    repo.write(".vectrignore", "vendor/\r\n*.pb.go\r\n!keep.pb.go\r\nre:_v\\d+\\.py$\r\nre:(\r\n".encode(encoding))
    for name in ("vendor/a.go", "a.pb.go", "keep.pb.go", "old_v2.py", "new.py"):
        repo.write(name)
    repo.commit()
    assert local.sync().indexed() == {".vectrignore", "keep.pb.go", "new.py"}
    assert "line 5" in Listing(local.workspace).problems[0]


def test_secrets_are_skipped_even_when_tracked_unless_named_in_vectrignore(repo, local):
    secrets = {".env": "KEY=1", "src/.env.local": "KEY=1", "id_rsa": PEM, "deploy.pem": PEM, "credentials.json": "{}"}
    secrets["gcp.json"] = '{"private_key": "' + PEM.replace("\n", "\\n") + '"}'
    for name, text in (secrets | {".env.example": "KEY=", "credentials.py": f"EXAMPLE = '''{PEM}'''"}).items():
        repo.write(name, text)
    repo.commit()
    assert local.sync().skipped() == dict.fromkeys(secrets, "secret")
    assert not local.fetch(".env:1-1")["found"]

    repo.write(".vectrignore", "!.env\n!deploy.pem\n!src/**\n")
    assert set(local.sync().skipped()) == secrets.keys() - {".env", "deploy.pem"}


def test_bulky_files_are_skipped_and_no_reply_is_large(repo, local):
    repo.write("app.js", "var needle=1;" * 80_000)
    repo.write("package-lock.json", "{}")
    repo.write("image.py", b"\x89PNG\r\n\x1a\n\0\0\0" + random.Random(0).randbytes(2000))
    with open(repo.root / "dump.sql", "wb") as dump:
        dump.truncate(200 * 2**20)
    repo.write("blob.py", "import os\n" * 20 + f"needle = '{'ab ' * 300_000}'\n" + function("after_blob"))
    expected = {"app.js": "minified", "package-lock.json": "lock_file", "image.py": "binary", "dump.sql": "too_large"}
    assert local.sync().skipped() == expected
    assert local.holding("needle") == local.holding("after_blob") == ["blob.py"]
    assert len(str(local.search("needle"))) < 10_000
    assert len(local.tool("fetch", ids=["blob.py"] * 20)) < 40_000


def test_ten_thousand_definitions_in_one_file(repo, local):
    repo.write("generated.py", "".join(function(f"getter_{number}") for number in range(10_000)))
    status = local.sync().status()
    assert (status["total_chunks"], status["warnings"]) == (10_000, [])
    assert local.search("getter_9876")[0]["lines"] == "19753-19754"


@pytest.mark.full
def test_the_time_to_index_a_file_is_linear_in_its_size(repo, local):
    def seconds(count):
        repo.write(f"{count}.py", "".join(function(f"get_{number}", f"get_{number + 1}()") for number in range(count)))
        started = time.process_time()
        local.sync()
        return time.process_time() - started

    seconds(10)
    # Ten times the size would take a hundred times as long if it were quadratic.
    assert seconds(20_000) < 25 * seconds(2_000)


@pytest.mark.parametrize("in_git", [False, True])
def test_links_and_pipes_are_not_read(tmp_path, repo, local, in_git):
    outside = Repo(tmp_path / "outside")
    outside.write("private.py", "needle")
    (repo.root / "file.py").symlink_to(outside.root / "private.py")
    (repo.root / "folder").symlink_to(outside.root)
    (repo.root / "loop").symlink_to("loop")
    os.mkfifo(repo.root / "x.py")
    if in_git:
        repo.commit()
    assert local.sync().skipped() == {
        "file.py": "symlink",
        "folder": "symlink",
        "loop": "symlink",
        "x.py": "special_file",
    }
    assert not any(local.fetch(path)["found"] for path in ("file.py:1-1", "folder/private.py:1-1", "loop", "x.py"))


def test_a_file_that_becomes_a_link_or_a_pipe_after_it_is_listed(tmp_path, repo, local):
    link = repo.write("link.py")
    pipe = repo.write("pipe.py")
    local.scan()
    link.unlink()
    pipe.unlink()
    link.symlink_to(Repo(tmp_path / "outside").write("private.py", "needle"))
    os.mkfifo(pipe)
    local.publish()
    assert local.skipped() == {"link.py": "symlink", "pipe.py": "special_file"}


def test_an_unreadable_or_vanished_file_stops_nothing(repo, local, monkeypatch):
    for name in ("fine.py", "locked.py", "vanishing.py"):
        repo.write(name, "needle")
    local.scan()
    (repo.root / "vanishing.py").unlink()
    (repo.root / "locked.py").chmod(0)
    if os.geteuid() == 0:  # Permissions do not bind root.
        real_open = os.open

        def refusing_open(path, *rest, **named):
            if str(path).endswith("locked.py"):
                raise PermissionError(13, "Permission denied")
            return real_open(path, *rest, **named)

        monkeypatch.setattr(os, "open", refusing_open)
    local.publish()
    assert (local.indexed(), local.skipped()) == ({"fine.py"}, {"locked.py": "unreadable"})


def test_the_final_content_wins_when_a_file_changes_while_it_is_read(repo, local, monkeypatch):
    repo.write("a.py", "draft")

    def read_then_overwrite(*arguments):
        monkeypatch.setattr(publisher, "read_file", read_file)
        result = read_file(*arguments)
        repo.write("a.py", "finished")
        local.scan()
        return result

    monkeypatch.setattr(publisher, "read_file", read_then_overwrite)
    assert (local.sync().holding("draft"), local.holding("finished")) == ([], ["a.py"])


def test_an_edit_that_keeps_size_and_modification_time_is_noticed(repo, local):
    before = repo.write("a.py", "apple").stat()
    local.sync()
    os.utime(repo.write("a.py", "lemon"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert local.sync().holding("lemon") == ["a.py"]


def test_several_roots_keep_their_files_apart(tmp_path):
    for folder in ("one/app", "two/app", "one/app/inner"):
        Repo(tmp_path / folder).write("main.py", function("entry", f"return {folder!r}"))
    listed = (
        '\ufeff{\r\n// roots\r\n"folders": [{"path": "one/app"}, {"path": "two\\\\app"}, {"path": "one/app/inner"},],}'
    )
    local = LocalIndex(*expand_roots([Repo(tmp_path).write("all.code-workspace", listed)])).sync()
    assert local.indexed() == {"app/main.py", "app-2/main.py", "inner/main.py"}
    assert "two/app" in local.fetch("app-2/main.py:2")["content"]
    assert all(local.fetch(hit["id"])["content"] == hit["content"] for hit in local.search("entry"))


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "does not parse"), ("[]", "lists no"), ('{"folders": [{"path": "gone"}]}', "not exist")]
)
def test_a_bad_workspace_file_names_the_cause(repo, text, cause):
    with pytest.raises(VectrError, match=cause):
        expand_roots([repo.write("a.code-workspace", text)])


def test_a_cache_inside_the_workspace_is_not_indexed(repo, monkeypatch):
    monkeypatch.setenv("VECTR_CACHE_DIR", str(repo.root / "cache"))
    repo.write("a.py")
    local = LocalIndex(repo.root).sync().sync()
    assert (local.indexed(), local.skipped()) == ({"a.py"}, {})
