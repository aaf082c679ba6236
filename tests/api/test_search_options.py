import contextlib
import math
import random
import re

import pytest
from support.local import LocalIndex
from support.repo import Repo, function
from vectr.pipeline.index import lexical
from vectr.pipeline.search import BadGlobError, Searcher

TREE = ["app/[id]/page.tsx", "lib/src/deep.py", "src/a.py", "src/ui/b.ts", "src/ui/x/x.ts", "tests/c.py"]


@pytest.fixture
def tree(repo, local):
    for path in TREE:
        repo.write(path, "needle\n")
    return local.sync()


def test_path_chooses_files(tree):
    cases = [
        ("src/ui", ["src/ui/b.ts", "src/ui/x/x.ts"]),
        ("src", ["lib/src/deep.py", "src/a.py", "src/ui/b.ts", "src/ui/x/x.ts"]),
        ("./src/*.py", ["src/a.py"]),
        ("*.py", ["lib/src/deep.py", "src/a.py", "tests/c.py"]),
        ("src/**/x.ts", ["src/ui/x/x.ts"]),
        (["!tests", "*.py", "!lib/"], ["src/a.py"]),
        ("!*.{py,ts}", ["app/[id]/page.tsx"]),
        ("app/[id]", ["app/[id]/page.tsx"]),
        ('["tests", "b.ts"]', ["src/ui/b.ts", "tests/c.py"]),
        ("ROOT/src/*.py", ["src/a.py"]),
        ("ROOT", TREE),
        ("ROOT/..", TREE),
        (".", TREE),
        ("", TREE),
    ]
    for typed, expected in cases:
        path = typed.replace("ROOT", str(tree.root)) if isinstance(typed, str) else typed
        for exact in (False, True):
            assert sorted(tree.paths("needle", path=path, exact=exact)) == expected, (typed, exact)


@pytest.mark.parametrize("several_roots", [False, True])
def test_the_catalog_selects_just_the_files_that_a_glob_matches(repo, tmp_path, several_roots):
    rng = random.Random(0)
    names = ["a", "b", "ab", "a.c", "b.c", "a b", "[a]", "é", "#a", "!a"]
    repos = [repo, Repo(tmp_path / "[b]"), Repo(tmp_path / "a")] if several_roots else [repo]
    for _ in range(120):
        folders = rng.choices(names, k=rng.randrange(4))
        with contextlib.suppress(OSError):  # A file may have the name of a folder.
            rng.choice(repos).write("/".join([*folders, rng.choice(names)]), "needle\n")
    repo.write("b.c.bin", b"\0\0\0")
    index = LocalIndex(*(each.root for each in repos)).sync()
    repo.write("ab.c", "not read yet\n")
    index.scan()
    parts = [*names, "/", "/", "/", "*", "*", "**", "**/", "?", ".c", "[ab]", "\\", " ", "./", f"{repo.root}/", "{a,}"]
    with_files = 0
    with index.replica.view() as view:
        ids = {path: view.catalog.files.at(path).id for path in index.indexed()}
        for _ in range(1_500):
            glob = "".join(rng.choices(parts, k=rng.randint(1, 5)))
            with contextlib.suppress(BadGlobError):
                scope = Searcher(view).scope(None, [glob])
                assert scope.files == {file for path, file in ids.items() if scope.admits(path)}, glob
                with_files += bool(scope.files)
    assert with_files > 200


@pytest.mark.parametrize("filtered_at_once", [0, 1_000])
def test_path_is_applied_before_the_top_hits_are_cut(repo, local, monkeypatch, filtered_at_once):
    monkeypatch.setattr(lexical, "_MOST_FILES_FILTERED_AT_ONCE", filtered_at_once)
    for number in range(900):
        repo.write(f"needle/{number}.py", function("needle", "return needle"))
    repo.write("far/away.py", function("other", "return hay(needle, straw, grass)"))
    assert local.sync().paths("needle", path="far") == ["far/away.py"]
    assert len(local.paths("hay straw needle", path="needle")) == 10
    assert "far/away.py" not in local.paths("hay straw needle", path="needle")


@pytest.mark.parametrize("query", ["find_needle", "where the needle is found"])
@pytest.mark.parametrize("path", [[], ["uses.py"]])
def test_one_file_can_give_every_hit_however_many_shards_there_are(repo, local, query, path):
    local.catalog.create_shards(file_count=10_000, total_bytes=0, workers=20)
    uses = [function(f"use{number}", "return find_needle()") for number in range(24)]
    repo.write("uses.py", "\n\n".join([function("find_needle"), *uses]))
    for number in range(19):
        repo.write(f"{number}.py", "\n\n".join(function(f"hay{each}", "return some_straw()") for each in range(25)))
    assert len(local.sync().search(query, path=path, n_results=25)) == 25


def test_a_path_that_matches_no_file_says_so(tree):
    assert "No indexed file matches the path 'scr'" in tree.tool("search", query="needle", path=["scr", "tests"])
    assert "No indexed go file matches" in tree.tool("search", query="needle", path="src", language="go")
    assert tree.search("needle", path="/no/such/folder") == []


def test_with_several_roots_a_path_may_name_its_root_or_not(repo, tmp_path):
    other = Repo(tmp_path / "other")
    for each in (repo, other):
        each.write("src/a.py", "needle\n")
    both = LocalIndex(repo.root, other.root).sync()
    assert len(both.search("needle", path="src/a.py")) == 2
    for path in ("other/src", str(other.root)):
        assert both.paths("needle", path=path) == ["../other/src/a.py"]


def test_exact_lists_every_line_with_its_symbol(repo, local):
    repo.write(
        "a.py", "import cents\n\nclass Till:\n    def add(self):\n        return to_cents(cents)\n\nCENTS = cents\n"
    )
    repo.write("b.md", "x" * 5000 + " cents " + "y" * 5000 + "\n")
    repo.write("gone.py", "cents\n")
    local.sync()
    (repo.root / "gone.py").unlink()
    reply = local.call("search", query="cents", exact=True, n_results=1)
    assert [(hit["lines"], hit["symbol"]) for hit in reply["results"][:3]] == [
        ("1-1", None),
        ("5-5", "Till.add"),
        ("7-7", None),
    ]
    assert "x cents y" in reply["results"][3]["content"] and len(reply["results"][3]["content"]) < 400
    assert (reply["exact"]["lines"], reply["exact"]["files"], reply["partial"]) == (4, 2, False)
    assert "\n[Till.add] 4-5\n5:         return to_cents(cents)\n" in local.tool("search", query="cents", exact=True)
    assert [hit["lines"] for hit in local.search("CENTS", exact=True)] == ["7-7"]
    assert [hit["lines"] for hit in local.search("Till:\n    def", exact=True)] == ["3-4"]
    assert local.tool("search", query="Cents", exact=True).startswith("No results found for: Cents")


def test_an_exact_list_that_is_cut_gives_its_total_and_leads_to_the_rest(repo, local):
    for name in "abc":
        repo.write(f"{name}.py", "value = needle()\n" * 50)
    local.sync()
    seen, offset = [], 0
    while offset is not None:
        text = local.tool("search", query="needle", exact=True, max_tokens=300, offset=offset)
        assert len(text) <= 1200 and "150 lines in 3 indexed files" in text
        for name, lines in re.findall(r"^(\w\.py)\n((?:\d+: .*\n?)+)", text, re.MULTILINE):
            seen += [f"{name}:{line.partition(':')[0]}" for line in lines.splitlines()]
        offset = (rest := re.search(r"offset=(\d+)", text)) and rest[1]
    assert seen == [f"{name}.py:{line}" for name in "abc" for line in range(1, 51)]
    assert local.tool("search", query="needle", exact=True).count("50: value") == 3


@pytest.fixture
def long_hits(repo, local):
    filler = "    value = compute(1, 2, 3)\n" * 40
    for number in range(8):
        repo.write(f"{number}.py", f"# Job.\n@job\ndef job{number}(a):\n{filler}    return needle(a)\n")
    return local.sync()


def test_hits_that_do_not_fit_come_as_a_signature_and_the_lines_that_matched(long_hits):
    whole = long_hits.search("needle")
    assert [hit["abridged"] for hit in whole] == [False] * 8
    fitted = long_hits.search("needle", max_tokens=800)
    assert fitted[0] == whole[0]
    assert (fitted[7]["content"], fitted[7]["abridged"]) == ("…\n3: def job7(a):\n…\n44:     return needle(a)", True)
    assert long_hits.fetch(fitted[7]["id"])["content"] == whole[7]["content"]


@pytest.mark.parametrize("max_tokens", [None, 150, 300, 460, 600, 2000])
def test_a_reply_keeps_to_its_budget_with_the_top_hit_whole_if_it_can_be(long_hits, max_tokens):
    text = long_hits.tool("search", query="needle", max_tokens=max_tokens)
    assert len(text) <= 4 * (max_tokens or 1200)
    assert ("(abridged" not in text.partition("[2] ")[0]) == ((max_tokens or 1200) >= 460)
    assert "[1] 0.py:1-44" in text
    assert "[5] " in text or "left out; raise max_tokens" in text


def test_an_explanation_adds_up_to_the_score(shop, local):
    shop.write("tests/test_billing.py", function("check", "refund_invoice()") + function("again", "refund_invoice()"))
    hits = local.sync().search("refund_invoice", explain=True)
    for hit in hits:
        signals, factors = hit["explanation"].values()
        assert sum(signals.values()) * math.prod(factors.values()) == pytest.approx(hit["score"], abs=1e-4)
    assert "defines" in hits[0]["explanation"]["signals"]
    assert set(hits[-1]["explanation"]["factors"]) == {"test_or_example", "repeat_in_file"}
    assert "why: (" in local.tool("search", query="refund_invoice", explain=True)
    assert "why: (" not in local.tool("search", query="refund_invoice")


def test_a_weak_reply_says_so_and_is_short(long_hits):
    query = "compute the orbital decay of a satellite from atmospheric drag"
    text = long_hits.tool("search", query=query)
    assert "─── Low confidence ───" in text and "[5] " in text
    assert text.count("def job") == 1 and text.count("value = ") == 17
    assert long_hits.call("search", query=query)["low_confidence"]
    assert not long_hits.call("search", query="compute the value of a job")["low_confidence"]


def test_status_reports_the_weights(local):
    assert local.status()["ranking_weights"]["name"]["defines"] > 0
    assert re.search(r"Retrieval +: name: meaning \d+%, words \d+%; prose: meaning", local.tool("status"))
