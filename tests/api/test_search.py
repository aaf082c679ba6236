import itertools

import pytest
from support.repo import function


@pytest.mark.parametrize("query", ["C++", "rm -rf", "std::vector", "foo(", "a:b", '"', "AND", "=>", "rm --force"])
def test_a_query_is_searched_as_the_text_that_it_is(repo, local, query):
    repo.write("wanted.txt", f"some words and then {query} here\n")
    repo.write("other.txt", "c rf rm vector std foo b a force\n")
    assert local.sync().paths(query)[0] == "wanted.txt"


def test_each_spelling_finds_the_others_and_the_exact_one_comes_first(repo, local):
    repo.write("a.py", function("parse_http_header"))
    repo.write("b.js", "function parseHTTPHeader() {}\n")
    local.sync()
    assert local.paths("parse_http_header") == ["a.py", "b.js"]
    assert local.paths("parseHTTPHeader") == ["b.js", "a.py"]
    assert sorted(local.paths("parse http header")) == ["a.py", "b.js"]


@pytest.mark.parametrize(("query", "path"), [("결제", "ko.txt"), ("検索", "ja.txt"), ("エンジン", "ja.txt")])
def test_words_within_unspaced_text(repo, local, query, path):
    repo.write("ko.txt", "사용자의결제를확인합니다\n")
    repo.write("ja.txt", "これは全文検索エンジンです\n")
    assert local.sync().paths(query) == [path]


def test_a_definition_outranks_its_uses_and_tests_come_last_unless_asked_for(repo, local):
    repo.write("lib/money.py", function("round_cents"))
    repo.write("lib/cart.py", function("total", "return round_cents(round_cents(1))"))
    repo.write("tests/test_money.py", function("test_round_cents", "assert round_cents(round_cents(1))"))
    assert local.sync().paths("round_cents") == ["lib/money.py", "lib/cart.py", "tests/test_money.py"]
    assert local.paths("tests for round cents")[0] == "tests/test_money.py"


def test_a_file_is_found_by_its_path(shop, local):
    assert local.sync().paths("thumbnail") == ["web/thumbnail.js"]


def test_a_hit_is_the_whole_symbol_even_when_only_one_part_matches(repo, local):
    text = "def long():\n" + "    value = compute(1, 2, 3)\n" * 300 + "    return needle"
    repo.write("a.py", f"import os\n\n{text}\n\n")
    (hit,) = local.sync().search("needle")
    assert (hit["content"], hit["lines"], hit["symbol_start_line"], hit["symbol_end_line"]) == (text, "3-304", 3, 304)


def test_hits_never_overlap_and_fetch_to_the_same_text(repo, local):
    repo.write("notes.txt", "".join(f"needle {number}\n" for number in range(400)))
    repo.write(
        "a.py", "class Needle:\n    'A needle.'\n" + "".join(f"    def m{n}(self): needle()\n" for n in range(9))
    )
    repo.write("b.py", "def long():\n" + "    value = needle(1, 2, 3)\n" * 1000)
    hits = local.sync().search("needle", n_results=50)
    spans = [(hit["file"], *map(int, hit["lines"].split("-"))) for hit in hits]
    assert len(spans) > 10
    assert not any(a[0] == b[0] and b[1] <= a[2] for a, b in itertools.pairwise(sorted(spans)))
    assert all(local.fetch(hit["id"])["content"] == hit["content"] for hit in hits)


def test_a_bad_argument_is_named(local):
    cases = [
        ({}, "query"),
        ({"query": ""}, "query"),
        ({"query": " \n"}, "query"),
        ({"query": ["a"]}, "query"),
        *[({"query": "a", "n_results": bad}, "n_results") for bad in (0, -1, 10**10, 10**30, "five", True, 1.5)],
        ({"query": "a", "language": "klingon"}, "language"),
        *[({"query": "a", "path": bad}, "path") for bad in (3, [3], "!", "a\0", "a\\", "{a,b}" * 20)],
        *[({"query": "a", "max_tokens": bad}, "max_tokens") for bad in (0, -1, "many")],
        ({"query": "a", "exact": "perhaps"}, "exact"),
        ({"query": "a", "offset": 5}, "offset"),
    ]
    for arguments, named in cases:
        reply = local.http.post("/v1/search", json=arguments)
        assert (reply.status_code, reply.json["detail"][0]["loc"]) == (422, ["body", named]), arguments
        assert local.tool("search", **arguments).startswith(f"Error: {named}")


def test_a_glob_that_would_make_a_regex_backtrack_is_answered(repo, local):
    repo.write("a" * 60 + "b.txt", "needle\n")
    assert local.sync().paths("needle", path="*a" * 20) == []


def test_what_models_send_is_understood(repo, local):
    for number in range(12):
        repo.write(f"{number}.py", "needle = 1\n")
    repo.write("a.js", "needle\n")
    local.sync()
    assert len(local.search("needle", n_results="5")) == 5
    assert len(local.search("needle", n_results=None, language="")) == 10
    assert local.tool("search", query="needle", n_results=None).startswith("Found 5 results")
    assert [len(local.search("needle", n_results=50, language=name)) for name in ("Python", "py", "js")] == [12, 12, 1]
    for ids in ('["a.js:1-1"]', "a.js:1-1"):
        assert local.tool("fetch", ids=ids) == "[a.js:1-1]\n1: needle"


def test_the_reply_says_that_an_unknown_argument_was_ignored(shop, local):
    assert local.sync().call("search", query="refund", top_k=3)["ignored_arguments"] == ["top_k"]
    assert local.tool("search", query="refund", top_k=3).endswith("no such argument: top_k")


def test_a_pasted_stack_trace_is_answered_and_not_echoed(shop, local):
    frames = "".join(f'  File "lib/frame{number}.py", line {number}, in step{number}\n' for number in range(2500))
    text = local.sync().tool("search", query=f"Traceback:\n{frames}  in refund_invoice\nTypeError: bad total")
    assert "[1] shop/billing.py:6-8" in text
    assert len(text) < 2000


def test_the_text_reply_has_the_shape_that_prompts_rely_on(shop, local):
    lines = local.sync().tool("search", query="refund_invoice", n_results=1).split("\n")
    assert lines[0].startswith("Found 1 results for 'refund_invoice' (") and lines[0].endswith("6 chunks searched)")
    assert lines[1] == f"workspace: {shop.root}"
    assert lines[3].startswith("[1] shop/billing.py:6-8  score 0.")
    assert lines[4:6] == ["symbol: refund_invoice  [lines 6–8]  language: python", "6: def refund_invoice(invoice):"]
    assert local.tool("search", query="zeppelin").startswith("No results found for: zeppelin")


def test_a_reply_over_budget_says_how_to_get_the_rest(repo, local):
    for number in range(20):
        repo.write(f"{number}.py", "def long():\n" + "    value = needle(1, 2, 3)\n" * 400)
    text = local.sync().tool("search", query="needle", n_results=20)
    assert len(text) < 36_000
    assert "[20] " in text and "vectr_fetch this id" in text


def test_an_answer_before_its_tier_is_complete_says_so(shop, local):
    assert "partial" in local.tool("search", query="refund")
    local.scan()
    assert "4 files are still to be read" in local.tool("search", query="refund")
    assert "partial" in local.tool("fetch", ids=["README.md:1-1"])
    local.publish()
    assert "0% of passages have vectors" in local.tool("search", query="zeppelin")
    assert "vectors" not in local.tool("search", query="refund_invoice")  # A defined name is ranked without them.


def test_an_empty_folder_says_that_there_is_nothing_to_index(local):
    assert "nothing to index" in local.sync().tool("search", query="anything")
    assert local.status()["fully_ready"]


def test_a_hit_whose_file_changed_is_flagged_and_queued_and_a_deleted_one_is_not_shown(shop, local):
    local.sync()
    shop.write("README.md", "Sells kettles.\n")
    (shop.root / "shop/billing.py").unlink()
    assert [hit["stale"] for hit in local.search("teapots")] == [True]
    assert local.search("refund") == []
    local.replica.catch_up()
    local.publish()
    assert (local.holding("kettles"), local.status()["indexed_files"]) == (["README.md"], 3)


def test_a_small_deep_definition_outranks_its_uses_in_a_large_file_at_the_top(repo, local):
    repo.write("a/b/c/money.py", function("cents"))
    repo.write("main.py", "".join(function(f"step{number}", "return cents(cents())") for number in range(200)))
    assert local.sync().paths("cents")[0] == "a/b/c/money.py"


def test_a_file_is_preferred_when_the_query_spells_out_its_name(repo, local):
    for name in ("aaa", "auth", "realip"):
        repo.write(f"{name}.py", function("check", "return header"))
    assert local.sync().paths("authentication header check")[0] == "auth.py"
    assert local.paths("check the real IP header")[0] == "realip.py"


def test_the_source_outranks_its_bundle(repo, local):
    repo.write("dist/all.py", "".join(function(f"step{number}") for number in range(100)) + function("merge_config"))
    repo.write("lib/core/steps.py", function("merge_config"))
    assert local.sync().paths("merge_config")[0] == "lib/core/steps.py"


@pytest.mark.parametrize("used", ["alpha", "omega"])
def test_of_two_namesakes_the_one_that_others_import_comes_first(repo, local, used):
    for module in ("alpha", "omega"):
        repo.write(f"{module}.py", function("load_rates"))
    repo.write("app.py", f"import {used}\n")
    assert local.sync().paths("load_rates")[0] == f"{used}.py"


def test_a_rare_name_gets_its_definition_and_every_use_before_what_only_shares_its_words(repo, local):
    repo.write("billing.py", function("refund_invoice", "return 1"))
    users = [f"user{number}.py" for number in range(6)]
    for path in users:
        repo.write(path, function("handle", "return refund_invoice(order)"))
    for number in range(150):
        repo.write(f"other{number}.py", function("handle", "return refund(invoice)"))
    paths = local.sync().paths("refund_invoice", n_results=40)
    assert paths[0] == "billing.py"
    assert sorted(paths[1:7]) == users
    assert len(paths) == 40
