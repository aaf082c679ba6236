import pytest
from support.repo import Repo, function


def test_any_range_of_an_indexed_file(shop, local):
    local.sync()
    for chunk_id in ("shop/billing.py:3-6", "./shop/billing.py:3-6", f"{shop.root}/shop/billing.py:3–6"):
        result = local.fetch(chunk_id)
        assert (result["content"], result["reason"]) == ("TAX_RATE = 0.2\n\n\ndef refund_invoice(invoice):", None)
    assert (local.fetch("shop/auth.py:3")["symbol"], local.fetch("README.md:2-99")["lines"]) == (
        "Session.verify_password",
        "2-3",
    )


@pytest.mark.parametrize("chunk_id", ["README.md:0-1", "README.md:3-2", "README.md:9-12", "gone.py:1-2", "", "a\0:1"])
def test_an_id_that_names_nothing_says_why(shop, local, chunk_id):
    result = local.sync().fetch(chunk_id)
    assert not result["found"] and result["detail"]


def test_nothing_outside_the_index_is_served(tmp_path, shop, local):
    outside = Repo(tmp_path).write("private.txt", "secret\n")
    shop.write(".gitignore", "ignored.txt\n")
    shop.write("ignored.txt", "secret\n")
    shop.commit()
    local.sync()
    for path in ("../private.txt", "shop/../../private.txt", outside, "ignored.txt", ".git/config"):
        result = local.fetch(f"{path}:1-5")
        assert (result["found"], result["content"]) == (False, "")


def test_an_id_whose_lines_have_shifted_gives_the_current_text_and_says_so(repo, local):
    repo.write("a.py", function("first"))
    old_id = local.sync().search("first")[0]["id"]
    repo.write("a.py", "import os\n" + function("first"))
    for step in (lambda: None, local.sync, local.restart):
        step()
        result = local.fetch(old_id)
        assert (result["content"], result["reason"]) == ("import os\ndef first():", "file_changed")
    assert "has changed" in local.tool("fetch", ids=[old_id])
    assert local.fetch(local.search("first")[0]["id"])["reason"] is None


def test_a_long_range_is_cut_and_the_rest_can_be_fetched(repo, local):
    lines = [f"line {number} of a long file" for number in range(20_000)]
    repo.write("long.txt", "\n".join(lines))
    local.sync()
    fetched, chunk_id = [], "long.txt"
    while chunk_id:
        result = local.fetch(chunk_id)
        fetched.append(result["content"])
        chunk_id = result["next_id"]
    assert len(fetched) > 1 and "\n".join(fetched) == "\n".join(lines)
    *shown, last = local.tool("fetch", ids=["long.txt"]).split("\n")
    assert last.endswith(f"the rest is long.txt:{len(shown)}-20000)")


def test_too_many_ids(local):
    reply = local.http.post("/v1/fetch", json={"ids": ["a:1-2"] * 21})
    assert (reply.status_code, reply.json["detail"]["error"]) == (422, "too_many_ids")
