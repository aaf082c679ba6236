"""Grep gives exactly ripgrep's lines, however the index narrows the files, and says what it did not search."""

import os
import random
import re
import shutil
import subprocess

import pytest
from support.fuzzing import quick_and_long
from support.repo import function
from vectr.pipeline.index import catalog_files

WORDS = [
    *"run running runs parse_header parseHeader HEADER header_ _header __init__ x y1 42 0x1F kelvin strasse".split(),
    *"café CAFÉ cafe naïve Größe straße ΣΊΣΥΦΟΣ σίσυφος 数据库 Ⓐ \u212aelvin ca\u017fe cafe\u0301 😀".split(),
    *"dev_get_drvdata DEV__GET_x _a_b_ get_devices".split(),
    "q" * 60 + "_" + "pq" * 30 + "_needle",
    "q" * 210 + "needle",
]
GAPS = [" ", " ", " ", "", "_", ".", "(", ") ", ", ", "\t", "-", "::", "—", " = ", "[", "$"]


def random_line(rng):
    return "".join(rng.choice(WORDS) + rng.choice(GAPS) for _ in range(rng.randrange(4))).rstrip(rng.choice(["", " "]))


def random_piece(rng, lines):
    """Some of a line, which may begin and end inside words."""
    line = rng.choice(lines)
    start = rng.choice([0, rng.randrange(len(line))])
    piece = line[start : start + rng.randrange(1, 16)]
    return piece if piece.strip() else "run"


def random_regex(rng, lines):
    def escaped():
        return re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", random_piece(rng, lines))

    forms = "{0} {0}|{1} ^{0} {0}$ {0}.*{1} ({0}|{1})+ ({0})?{1} {0}[a-z_]+ [^(]{0} {0}[[:space:]]*{1} (?i){0} "
    forms += r"(?:{0}){{1,2}}[,.] {0}\pL {0}|^$ run(ning|s|)\( {0}[^x]*$ ^[^a]*$"
    return rng.choice(forms.split()).format(escaped(), escaped())


def lines_found(local, text, **options):
    hits = local.search(text, exact=True, **options)
    return [(os.path.relpath(hit["file"], local.root), int(hit["lines"].partition("-")[0])) for hit in hits]


def ripgrep(root, text, regex, whole_word, ignore_case):
    flags = [flag for flag, is_given in {"-F": not regex, "-w": whole_word, "-i": ignore_case}.items() if is_given]
    done = subprocess.run(["rg", "--no-config", "-n0H", *flags, "-e", text, "."], cwd=root, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    found = re.findall(r"(?m)^\./(.*?)\0(\d+):", done.stdout.decode())
    return sorted((path, int(line)) for path, line in found)


@quick_and_long
@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
def test_the_lines_are_those_of_ripgrep(repo, local, scale):
    rng = random.Random(scale)
    lines = []
    for number in range(60):
        own = [random_line(rng) for _ in range(rng.randrange(1, 4))]
        repo.write(f"f{number}.{rng.choice(['py', 'md', 'csv'])}", ("\n".join(own) + rng.choice(["", "\n"])).encode())
        lines += filter(None, own)
    local.sync()
    with_matches = 0
    for _ in range(120 * scale):
        options = {"regex": rng.random() < 0.5, "whole_word": rng.random() < 0.3, "ignore_case": rng.random() < 0.3}
        text = random_regex(rng, lines) if options["regex"] else random_piece(rng, lines)
        text = text.swapcase() if options["ignore_case"] and not options["regex"] else text
        expected = ripgrep(repo.root, text, **options)
        assert lines_found(local, text, **options) == expected, (text, options)
        with_matches += bool(expected)
    assert with_matches > 40 * scale


@pytest.mark.parametrize(
    ("text", "options", "files_read"),
    [
        ("fund_inv", {}, 1),
        ("nvoic", {}, 1),
        ("refund_pass", {}, 0),
        ("REFUND_INVOICE", {"ignore_case": True}, 1),
        ("refund", {"whole_word": True}, 0),
        (r"def (refund|verify)_\w+\(", {"regex": True}, 2),
        (r"\bshrinkImage\b|\bteapots\b", {"regex": True}, 2),
        (r"\d+\.\d+", {"regex": True}, 4),
    ],
)
def test_only_files_with_the_words_are_read(shop, local, monkeypatch, text, options, files_read):
    local.sync()
    read = []
    utf8 = catalog_files.StoredText.utf8
    monkeypatch.setattr(catalog_files.StoredText, "utf8", lambda stored: read.append(stored) or utf8(stored))
    local.search(text, exact=True, **options)
    assert len(read) == files_read


def test_words_follow_unicode_and_classes_do_not(repo, local):
    repo.write("menu.md", "café\ncaf\nCAFÉ au lait\n")
    local.sync()
    assert lines_found(local, "caf", whole_word=True) == [("menu.md", 2)]
    assert lines_found(local, "CAFÉ", ignore_case=True) == [("menu.md", 1), ("menu.md", 3)]
    assert lines_found(local, r"^\w+$", regex=True) == [("menu.md", 2)]
    assert lines_found(local, "CAF\nCAFÉ", ignore_case=True, whole_word=True) == [("menu.md", 2)]


def test_anchors_are_a_lines_and_spaces_can_be_searched_for(repo, local):
    repo.write("a.py", b"one = 1\r\ntwo  = 2\r\n\\A\r\n")
    for text, lines in {r"\Atwo": ["2-2"], r"1\z": ["1-1"], "1$": ["1-1"], r"\\A": ["3-3"], "  ": ["2-2"]}.items():
        assert [hit["lines"] for hit in local.sync().search(text, regex=True)] == lines, text
    assert "offset=5 is past the last" in local.tool("search", query="two", exact=True, offset=5)


def test_lines_are_grouped_by_file_and_symbol_with_their_context(repo, local):
    body = "a = rate\n    b = rate\n    c = 3\n    d = 4\n    e = 5\n    return rate"
    repo.write("tax.py", "rate = 1\n\n\n" + function("total", body))
    repo.write("notes.txt", "the rate\n")
    assert local.sync().tool("search", query="rate", context=1).split("\n\n")[1:] == [
        "notes.txt\n1: the rate",
        "tax.py\n1: rate = 1\n2-\n[total] 4-10\n4- def total():\n5:     a = rate\n6:     b = rate\n7-     c = 3\n--\n"
        "9-     e = 5\n10:     return rate",
    ]
    hit = local.search("return rate", context=2)[0]
    assert (hit["before"], hit["content"], hit["after"]) == (["    d = 4", "    e = 5"], "    return rate", [])


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("a(b", "missing )"), ("(?<=a)b", "no lookaround"), (r"(a)\1", "backreferences"), (r"a\nb", "within one line")],
)
@pytest.mark.parametrize("whole_word", [False, True])
def test_a_refused_pattern_gets_its_cause(shop, local, pattern, cause, whole_word):
    reply = local.sync().http.post("/v1/search", json={"query": pattern, "regex": True, "whole_word": whole_word})
    assert reply.status_code == 422 and cause in reply.text


def test_the_reply_counts_the_files_that_it_did_not_search(shop, local):
    shop.write("web/package-lock.json", '{"teapots": 1}')
    shop.write("web/logo.png", b"\x89PNG\0\0\0")
    shop.write("shop/.env", "teapots=1\n")
    local.sync()
    assert "Not searched: 3 skipped files" in local.tool("search", query="kettles", exact=True)
    totals = local.call("search", query="teapots", exact=True, path=["web", "!*.png"])["exact"]
    assert totals["skipped"] == {"lock_file": 1}
    assert "Not searched" not in local.tool("search", query="teapots", exact=True, language="python")


def test_one_nul_in_a_string_does_not_make_source_binary(repo, local):
    repo.write("split.py", function("split_records", 'return data.split("\0")'))
    repo.write("blob.py", b"def \0\0\0\x01\x02\n" * 9)
    assert local.sync().holding("split_records") == ["split.py"]
    assert local.skipped() == {"blob.py": "binary"}
