"""A whole bug report finds the source to change."""

import math

import pytest
from support.repo import function

REPORT = """Discount is applied twice when a voucher is renewed
Description

Hello, I ran the test suite and followed the example in the docs, and I think that something is wrong here.
When a customer renews a voucher, the discount comes off the total a second time. I expected it only once.

```python
>>> basket.add(Voucher("SPRING"))
>>> basket.total
80
```
"""
# Words that no file has, as in a reporter's own log.
NOISE = "\n".join(f"worker{number} heartbeat{number} acknowledged" for number in range(400))


@pytest.fixture
def shop(repo, local):
    repo.write(
        "shop/vouchers.py",
        function("renew_voucher", "if voucher.expired:\n        basket.total -= voucher.discount")
        + function("_round_cents", "return round(cents)"),
    )
    repo.write("shop/shipping.py", function("weigh_parcel", "return sum(item.grams for item in basket)"))
    repo.write("shop/stock.py", function("reserve_shelf", "return shelves.pop()"))
    sentence = "When a customer renews a voucher, the discount comes off the total once."
    repo.write("tests/test_vouchers.py", function("test_renew_voucher_discount", f'"""{sentence}"""'))
    repo.write("examples/vouchers.py", function("renew_voucher_example", f'"""{sentence}"""'))
    repo.write("docs/vouchers.md", f"# Renewing a voucher\n\n{sentence}\n")
    return local.sync()


@pytest.mark.parametrize("text", [REPORT, REPORT.replace("\n", "\r\n"), " ".join(REPORT.split()), REPORT + NOISE])
def test_source_comes_first_whatever_words_the_report_holds(shop, text):
    hits = shop.search(text, explain=True)
    assert hits[0]["symbol"] == "renew_voucher"
    for hit in hits:
        signals, factors = hit["explanation"].values()
        assert sum(signals.values()) * math.prod(factors.values()) == pytest.approx(hit["score"], abs=1e-4)
        assert ("not_source" in factors) == ("/shop/" not in hit["file"])


def test_a_short_question_still_gets_the_tests_or_docs_that_it_asks_for(shop):
    assert shop.paths("test that a renewed voucher gives one discount")[0] == "tests/test_vouchers.py"
    assert shop.paths("docs on renewing a voucher")[0] == "docs/vouchers.md"


def test_the_middle_of_a_long_report_is_read(shop):
    text = f"It crashes now and then\n{NOISE}\nIt began when reserve_shelf() was changed.\n{NOISE}"
    assert shop.search(text)[0]["symbol"] == "reserve_shelf"


def test_a_path_narrows_a_report_even_to_what_is_not_source(shop):
    assert shop.paths(REPORT, path=["tests"]) == ["tests/test_vouchers.py"]


def test_a_report_about_another_project_is_doubted(shop):
    text = """Kernel panics when the bluetooth adapter resumes from suspend
    After closing the laptop lid overnight, the radio firmware hangs while loading, and the screen stays black until
    the battery is removed. Downgrading the driver does not help, nor does a newer bios. The total is ten crashes."""
    assert shop.call("search", query=text)["low_confidence"]
    assert not shop.call("search", query=REPORT)["low_confidence"]


def test_pasted_code_finds_itself_in_any_file(shop):
    code = (shop.root / "tests/test_vouchers.py").read_text()
    assert shop.paths(code)[0] == "tests/test_vouchers.py"


def test_a_long_message_is_no_report(repo, local):
    words = "the basket cannot be paid for because some of its items are sold by a shop that has closed since they"
    repo.write("shop/basket.py", function("pay_basket_items", "return shop.closed"))
    repo.write("shop/errors.py", function("fail", f'raise Error(\n"{words} "\n"were added: %s" % names)'))
    hit = local.sync().search(f"{words} were added: red mug, blue mug, tea towel, egg cup, milk jug")[0]
    assert (hit["symbol"], hit["line"]) == ("fail", 3)
