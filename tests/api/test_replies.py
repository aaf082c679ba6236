"""Replies that spare the next call: code by its name, with line numbers, and budgets that go by rank."""

import re

from support.notes import LocalMemory
from support.repo import function


def long_class(methods):
    return 'class Ledger:\n    """Books."""\n\n' + "".join(
        f"    def entry_{number}(self, amount):\n        self.total = amount\n        return {number}\n\n"
        for number in range(methods)
    )


def test_fetch_takes_a_symbol(shop, local):
    local.sync()
    for name in ("shop/auth.py::Session.verify_password", "auth.py::Session::verify_password", "verify_password"):
        found = local.fetch(name)
        assert (found["lines"], found["symbol"]) == ("2-4", "Session.verify_password")
        assert found["content"].startswith("    def verify_password(")
    assert (
        local.tool("fetch", ids=[f"{shop.root}/shop/billing.py::TAX_RATE"])
        == "[shop/billing.py:3-3]\n3: TAX_RATE = 0.2"
    )


def test_a_name_that_is_not_unique_or_not_there_gives_ids_that_work(repo, local):
    repo.write("a.py", function("load_rows"))
    repo.write("b.py", function("load_rows"))
    repo.write("Cart.java", "class Cart {\n  void add(int n) {}\n  void add(String s) {}\n}\n")
    local.sync()
    for name in ("load_rows", "load_row"):
        missing = local.fetch(name)
        assert not missing["found"] and missing["nearest_ids"] == ["a.py::load_rows", "b.py::load_rows"]
    assert local.fetch("b.py::load_rows")["file_path"].endswith("b.py")
    assert not local.fetch("Cart.java::load_rows")["found"]
    assert [each["lines"] for each in local.call("fetch", ids=["Cart.add"])["results"]] == ["2-2", "3-3"]


def test_a_function_is_not_hidden_by_methods_of_its_name(repo, local):
    repo.write("a.py", "class Cart:\n    def total(self):\n        pass\n\n\n" + function("total"))
    assert [local.sync().fetch(name)["symbol"] for name in ("total", "a.py::total", "Cart.total")] == [
        "total",
        "total",
        "Cart.total",
    ]


def test_a_long_class_comes_as_its_members_but_only_by_name_and_in_text(repo, local):
    repo.write("ledger.py", long_class(40))
    text = local.sync().tool("fetch", ids=["Ledger"])
    assert '1: class Ledger:\n2:     """Books."""\n(a long class' in text
    assert "\n4-6:     def entry_0(self, amount):\n8-10:" in text and "return" not in text
    assert local.fetch("Ledger")["content"] == long_class(40).rstrip()
    assert "162:         return 39" in local.tool("fetch", ids=["ledger.py:1-162"])

    repo.write("ledger.py", long_class(3))
    assert "return 2" in local.sync().tool("fetch", ids=["Ledger"])


def test_an_abridged_hit_keeps_its_indentation_and_marks_each_cut(repo, local):
    filler = "".join(f"    step_{number}()\n" for number in range(150))
    repo.write("jobs.py", f"def run():\n{filler}    if late:\n        send_reminder()\n{filler}")
    text = local.sync().tool("search", query="send reminder", max_tokens=200)
    assert "1: def run():\n…\n153:         send_reminder()\n…\n(abridged;" in text


def test_the_budget_goes_by_rank(repo, local):
    def rates(count):
        return "pass\n" + "".join(f"    value_{number} = other_{number}\n" for number in range(count))

    repo.write("a.py", function("shipping_rate_table", '"""Shipping rate table."""'))
    repo.write("b.py", function("shipping_rate_table_builder", '"""Shipping rate table."""\n    ' + rates(90)))
    repo.write("c.py", function("other", '"""A rate."""\n    ' + rates(25)))
    hits = local.sync().search("shipping rate table", max_tokens=500)
    assert [(hit["file"][-4:], hit["abridged"]) for hit in hits] == [("a.py", False), ("b.py", True), ("c.py", True)]


def test_restructured_text_in_txt_is_cut_by_heading_and_abridged_under_it(repo, local):
    more = "".join(f"Sentence {number} goes on.\n" for number in range(70))
    repo.write(
        "docs/cache.txt", f"=====\nCache\n=====\n\nIntro.\n\nEviction\n--------\n\nOld entries go first.\n{more}"
    )
    repo.write("requirements.txt", "flask\n")
    repo.write("CMakeLists.txt", "# Build\n#######\nproject(x)\n")
    hit = local.sync().search("eviction", max_tokens=150)[0]
    assert (hit["symbol"], hit["language"]) == ("Eviction", "restructuredtext")
    assert re.match(r"7: Eviction\n(…\n)?10: Old entries go first.\n11: Sentence 0", hit["content"])
    assert local.tool("locate", name="docs/cache.txt").endswith("1-5  [section] Cache\n7-80  [section] Eviction")
    assert [local.fetch(name)["language"] for name in ("requirements.txt", "CMakeLists.txt")] == ["text", "cmake"]


def test_accents_make_no_difference_in_code_or_notes(repo):
    repo.write("menu.py", function("order", '"""Crème brûlée für Łukasz."""'))
    repo.write("plain.py", function("other", '"""The resume parser."""'))
    api = LocalMemory(repo.root).sync()
    api.remember("Le déploiement échoue sans la clé.")
    assert api.paths("creme brulee lukasz") == ["menu.py"] and api.paths("résumé") == ["plain.py"]
    assert "déploiement" in api.tool("recall", query="deploiement")
    assert api.search("creme", exact=True) == []
