"""Users' globs and expressions keep their meaning, and none can stall the indexer."""

import fnmatch
import os
import random
import re
import threading
import time
import warnings

import pytest
from vectr.pipeline.patterns import Pattern, PatternError, PatternTimeoutError, matches_wildcards
from vectr.pipeline.workspace import Exclusion, Listing, ignore
from vectr.pipeline.workspace.ignore import VECTRIGNORE, IgnoreRules

# RE2 refuses the lookahead, and a backtracking engine takes for ever over a long run of `a`.
HOPELESS = r"^(?=(a|aa)+$)"

ELEMENTS = r"""a b é İ ı i K ß 中 / \. . \w \W \d \D \s \S \b \B ^ \A \Z [a-é] [^\W\d] [\W_] [^a] [\s/] \udcff
    [[:alpha:]] a{,2} {e} \x41 \N{BULLET} (?=a) (?!\w) (?<=é) (?<![b/]) (\w)\1 (?>a|ab) a*+ (a)?(?(1)b|/)""".split()
CHARACTERS = "aabbAéÉİıiIkK\u212aßẞ中/._1٣² \x1c\u00a0\u0301\udcff•😀{e}:]"


def random_expression(chooser, depth=0):
    parts = []
    for _ in range(chooser.randint(1, 3)):
        part = chooser.choice(ELEMENTS)
        if depth < 2 and chooser.random() < 0.25:
            opening = chooser.choice(["(?:", "(?i:", "(?a:", "(?s:"])
            part = f"{opening}{random_expression(chooser, depth + 1)}|{random_expression(chooser, depth + 1)})"
        parts.append(part + chooser.choice(["", "", "", "*", "+", "?", "{2}", "+?"]))
    return "".join(parts)


@pytest.mark.parametrize("count", [100, pytest.param(20_000, marks=pytest.mark.full)])
def test_an_expression_means_what_it_means_to_python(count, capfd):
    chooser = random.Random(1)
    matches = 0
    for _ in range(count):
        source = chooser.choice(["", "", "(?i)", "(?x)"]) + random_expression(chooser) + chooser.choice(["", "$"])
        try:
            with warnings.catch_warnings(action="ignore"):
                # The empty lookahead turns off a shortcut of Python's that overlooks a group's own flags.
                reference = re.compile(re.sub(r"^(\(\?[ix]\))?", r"\1(?=)", source))
        except re.error:
            with pytest.raises(PatternError):
                Pattern(source)
            continue
        pattern = Pattern(source)
        # The one known difference: which Turkish letters a backreference that ignores case takes for the same.
        alphabet = re.sub("[İı]", "", CHARACTERS) if r"\1" in source else CHARACTERS
        for characters in (alphabet, "abAiK/._1 ") * 6:
            text = "".join(chooser.choices(characters, k=chooser.randint(1, 5)))
            assert pattern.search(text, 5) == bool(reference.search(text)), (source, text)
            matches += pattern.search(text, 5)
    assert matches > count
    assert capfd.readouterr().err == ""


def test_wildcards_mean_what_they_mean_to_fnmatch():
    chooser = random.Random(2)
    pieces = ["*", "*", "?", "a", "b", "/", "é", "[ab]", "[!a]", "[z-a]", "[", "]", "\\", "[(?>.*?]", "."]
    for _ in range(300):
        glob = "".join(chooser.choices(pieces, k=chooser.randint(1, 5)))
        for _ in range(20):
            text = "".join(chooser.choices("aab/é[\\.>\n", k=chooser.randrange(5)))
            assert matches_wildcards(text, glob) == fnmatch.fnmatchcase(text, glob), (glob, text)


def test_the_time_limit_holds_in_any_thread():
    outcomes = []

    def match():
        with pytest.raises(PatternTimeoutError) as raised:
            Pattern(HOPELESS).search("a" * 80 + "!")
        outcomes.append(raised.type)

    thread = threading.Thread(target=match, daemon=True)
    thread.start()
    thread.join(60)
    assert outcomes == [PatternTimeoutError]


@pytest.mark.parametrize(
    "source", ["((a{1000}){1000}){1000}", r"(?=a)((\w{999}){999}){999}", "(?=a)" + "(a+" * 40 + ")+" * 40]
)
def test_a_pattern_that_would_fill_the_memory_is_not_compiled(source, capfd):
    with pytest.raises(PatternTimeoutError):
        Pattern(source).search("aé")
    assert capfd.readouterr().err == ""


def test_rules_that_stall_a_backtracking_engine_are_applied(repo, local):
    repo.write(".vectrignore", "re:^([\\w/]+_?)+\\.gen\\.py$\n" + "*a" * 12 + "*[b]\n")
    kept = {"a" * 120 + ".gen.pyi", "a" * 200, "é" * 100 + ".gen.pyi"}
    for name in (*kept, "src/café.gen.py", "a" * 200 + "b"):
        repo.write(name)
    assert local.sync().indexed() == {".vectrignore", *kept}
    assert Listing(local.workspace).problems == []


def test_a_rule_that_re2_refuses_still_applies_and_is_named_when_it_runs_out_of_time(repo, local):
    repo.write(".vectrignore", f"re:^(?!keep).*\\.log$\nre:(\\w+)/\\1\\.py$\nre:{HOPELESS}\n")
    slow = "a" * 80 + ".py"
    for name in ("keep.log", "other.log", "größe/größe.py", "größe/maße.py", "aaa", slow):
        repo.write(name)
    assert local.sync().indexed() == {".vectrignore", "keep.log", "größe/maße.py"}
    [problem] = Listing(local.workspace).problems
    assert "line 3" in problem and HOPELESS in problem and "too long" in problem
    exclusion = Exclusion.of(local.workspace, slow)
    assert exclusion.is_undecided and exclusion.rule_source.line == 3
    assert not Exclusion.of(local.workspace, "aaa").is_undecided


def rules_in(folder, lines, problems):
    (folder / VECTRIGNORE).write_text("\n".join(lines), encoding="utf-8")
    return IgnoreRules(VECTRIGNORE).inside(str(folder), "", problems)


def test_many_slow_paths_share_one_time_limit_and_quick_ones_are_still_decided(tmp_path, monkeypatch):
    monkeypatch.setattr(ignore, "_SECONDS_AT_FIRST", 0.1)
    problems = []
    rules = rules_in(tmp_path, [f"re:{HOPELESS}"], problems)

    def seconds_for_slow_paths(count):
        began = time.thread_time()
        assert all(rules.ignores(f"{'a' * 80}{number}.py") for number in range(count))
        return time.thread_time() - began

    assert not rules.ignores("quick.py")
    first = seconds_for_slow_paths(20)
    assert seconds_for_slow_paths(200) < 3 * first
    assert sum(rules.ignores(f"quick{number}.py") for number in range(100)) < 10
    assert len(problems) == 1


def test_a_huge_ignore_file_applies_whole_and_costs_each_path_little(tmp_path):
    def cost_with(count):
        forms = ["gen/out_{}.txt", "*.x{}", "cache{}/", "**/tmp{}/*.o"]
        lines = [forms[number % 4].format(number) for number in range(count)]
        problems = []
        rules = rules_in(tmp_path, ["*.log", *lines, "re:_v\\d+\\.py$", "!keep.log", "!a.x5"], problems)
        ignored = ["a.log", "gen/out_400.txt", "src/b.x401", "src/cache402/", "a/tmp403/m.o", "a_v2.py"]
        kept = ["keep.log", "src/gen/out_400.txt", "a.x5", "src/cache402", "a/tmp403/m.c"]
        assert [path for path in ignored + kept if rules.ignores(path)] == ignored
        assert rules.force_includes("keep.log")
        began = time.thread_time()
        assert not any(rules.ignores(f"src/package/module_{number}.py") for number in range(2000))
        assert problems == []
        return time.thread_time() - began

    assert cost_with(20_000) < 8 * cost_with(500)


def test_an_ignore_file_too_large_to_apply_hides_its_folder_and_is_named(repo, local):
    repo.write("data/.vectrignore", b"private\n" + b"#" * (9 * 2**20))
    for name in ("data/private", "data/other", "app.py"):
        repo.write(name)
    assert local.sync().indexed() == {"app.py"}
    [problem] = Listing(local.workspace).problems
    assert "data/.vectrignore" in problem.replace("\\", "/") and "too large" in problem


def test_a_search_path_may_have_many_wildcards(repo, local):
    for name in ("a" * 200 + ".py", "a" * 200 + "b.py"):
        repo.write(name, "needle = 1\n")
    assert local.sync().paths("needle", path=["*a" * 12 + "*[b].py"]) == ["a" * 200 + "b.py"]


def test_an_ignore_file_is_read_through_a_link_only_inside_the_workspace(tmp_path, repo, local):
    (tmp_path / "outside").write_text("*.py\n(private text\nre:(private text\n")
    for name in ("rules.txt", "inner/a.py", "outer/a.py", "piped/a.py"):
        repo.write(name, "*.py\n")
    (repo.root / "inner/.vectrignore").symlink_to("../rules.txt")
    (repo.root / "outer/.vectrignore").symlink_to(tmp_path / "outside")
    os.mkfifo(repo.root / "piped/.vectrignore")
    assert local.sync().indexed() == {"rules.txt", "outer/a.py", "piped/a.py"}
    linked, piped = sorted(Listing(local.workspace).problems)
    assert "outer/.vectrignore is a link" in linked and "private" not in linked.replace(str(tmp_path), "")
    assert "piped/.vectrignore" in piped


@pytest.mark.parametrize("swapped", ["src/a.py", "src"])
def test_fetch_reads_nothing_through_a_link_that_took_a_files_place(tmp_path, repo, local, swapped):
    repo.write("src/a.py", "ours = 1\n")
    local.sync()
    (tmp_path / "away/src").mkdir(parents=True)
    (tmp_path / "away/src/a.py").write_text("theirs = 1\n")
    (repo.root / swapped).rename(tmp_path / "moved")
    (repo.root / swapped).symlink_to(tmp_path / "away" / swapped)
    assert not local.fetch("src/a.py")["found"]
    assert "theirs" not in local.tool("search", query="ours") + local.tool("search", query="=", exact=True)
