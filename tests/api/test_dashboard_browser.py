import pytest
from support.browser import Page, Site, chromium, firefox
from support.notes import LocalMemory
from support.processes import Daemon, eventually

pytestmark = pytest.mark.full

MARKUP = "<b id=injected>Refunds</b> are negative."
ENTER, ESCAPE = "\ue007", "\ue00c"
ORDERS = """\
from shop.billing import refund_invoice


class Order:
    @property
    def size(self):
        return 1

    def invoke(self):
        return refund_invoice(self.size)


class Gift(Order):
    def invoke(self):
        return wrap()


def wrap(): ...


def cancel(order: Order):
    order.invoke()


def cancel():
    wrap()
"""


@pytest.fixture(scope="module", params=[chromium, firefox])
def driver(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as browser:
        browser.set_window_size(1100, 800)
        yield browser


@pytest.fixture
def api(shop, isolated):
    shop.write("shop/orders.py", ORDERS)
    shop.commit()
    return LocalMemory(shop.root).sync()


@pytest.fixture
def site(api):
    site = Site(api.http.app)
    yield site
    site.close()


@pytest.fixture
def page(driver, site):
    yield Page(driver, site.url)
    driver.get("about:blank")


# Every view


def test_a_daemon_asks_for_its_key_and_every_view_outlasts_its_restart(driver, shop, monkeypatch):
    monkeypatch.setenv("VECTR_API_KEY", "sesame")
    daemon = Daemon(shop.root).wait()
    page = Page(driver, f"http://127.0.0.1:{daemon.port}/ui")
    driver.get(page.url)
    page.find("dialog[open]")
    page.press("wrong\n")
    page.find("dialog", "refused")
    page.press("sesame\n")
    page.find("table", "watcher")

    page.open("search")
    daemon.stop()
    page.find("#outage", "does not answer")
    for view in ("index", "graph", "impact", "memory", "timeline"):
        page.open(view).find("#content .bad", "could not be reached")
    page.open("search").press("refund invoice\n")
    Daemon(shop.root)
    page.find("#query")
    page.lacks("#content .bad")
    page.lacks("#outage code")
    assert page.value("#query") == "refund invoice"

    page.run("sessionStorage.clear()")
    driver.get("about:blank")
    driver.get(f"{page.url}#key=sesame")
    page.find("table", "python")
    assert driver.current_url == page.url
    driver.get("about:blank")


def test_a_request_has_a_time_limit_and_a_silent_daemon_is_an_outage(page, site):
    page.open("search")
    with site.holding("/v1/"):
        page.run("const { timeout } = AbortSignal; AbortSignal.timeout = () => timeout.call(AbortSignal, 100)")
        page.press("refund\n")
        page.find("#content .bad", "no answer within")
        page.find("#outage", "does not answer")
        page.run("AbortSignal.timeout = () => new AbortController().signal")
    page.find(".hit", "refund_invoice")
    page.lacks("#outage code")


def test_back_returns_to_the_same_place(shop, api, page):
    for number in range(20):
        api.remember(f"Teapot {number} is round.")
        shop.write(f"shop/kettle{number}.py", f"def boil_kettle{number}():\n" + "    heat()\n" * 30)
    api.sync()
    lists = [
        ("search", {"q": "boil kettle"}, ".unfold", ".hit:nth-of-type(8) a.end"),
        ("search", {"q": "heat", "exact": "true"}, None, ".matches:last-of-type h2 a"),
        ("memory", {}, "#history-19 summary", "#note-3 a.end"),
    ]
    for view, values, opener, link in lists:
        page.open(view, **values)
        if opener:
            page.click(opener)
        place = page.run("arguments[0].scrollIntoView({block: 'center'}); return scrollY", page.find(link))
        height = page.run("return content.offsetHeight")
        page.click(link)
        page.lacks(link)
        assert (page.settle().run("return scrollY"), place > 1000) == (0, True)
        page.driver.back()
        page.find(f"{link}:focus")
        assert page.run("return [scrollY, content.offsetHeight]") == [pytest.approx(place, abs=1), height]


def test_every_view_shows_text_as_text_and_fits_a_narrow_window(shop, api, page):
    shop.write("web/<i id=injected>.py", f"def {'very_long_' * 12}name():\n    return '{MARKUP}'\n")
    api.sync().remember(MARKUP, kind="directive", tags=["<i id=injected>"], triggers=[{"path": "web/*"}])
    api.reading("web/thumbnail.js", session="<i id=injected>")
    views = [
        ("index", {}, "python"),
        ("search", {"q": "Refunds are negative"}, MARKUP),
        ("search", {"q": "<b id", "exact": "true"}, MARKUP),
        ("graph", {"name": f"{'very_long_' * 12}name"}, "<i id=injected>.py"),
        ("impact", {}, "<i id=injected>.py"),
        ("code", {"id": "web/<i id=injected>.py"}, MARKUP),
        ("preview", {"moment": "file", "subject": "web/a.js"}, MARKUP),
        ("timeline", {}, MARKUP),
        ("memory", {}, MARKUP),
    ]
    page.driver.set_window_size(380, 800)
    try:
        for view, values, text in views:
            page.open(view, **values).find("#content", text)
            assert (view, page.fits(), page.texts("#injected")) == (view, True, [])
        page.click("#edit-1")
        page.find(".preview", MARKUP)
        assert (page.fits(), page.texts("#injected")) == (True, [])
    finally:
        page.driver.set_window_size(1100, 800)


def test_the_list_of_skipped_files_follows_and_stays_open(shop, api, page):
    blob = shop.write("blob.py", b"\0\1\2" * 100)
    api.sync()
    page.open("index").click("summary", "binary")
    page.find("[open] .paths", "blob.py")
    blob.rename(shop.root / "renamed.py")
    api.sync()
    eventually(lambda: page.texts("[open] .paths li") == ["renamed.py"])
    shop.write("another.py", b"\0\1\2" * 100)
    shop.write("package-lock.json", "{}")
    api.sync()
    eventually(lambda: page.texts("[open] .paths li") == ["another.py", "renamed.py"])
    assert len(page.texts("summary")) == 2
    assert page.find("summary:focus").text.startswith("binary")


# Search


def test_typing_goes_on_during_and_after_a_search(page, site):
    page.open("index").press("/")
    page.find("#query:focus")
    with site.holding("/v1/search"):
        page.press("refund\n inv")
    page.find(".hit mark", "refund")
    page.press("oice")
    assert page.value("#query") == "refund invoice"
    page.press("\n")
    page.find(".hit mark", "invoice")
    page.driver.back()
    eventually(lambda: page.value("#query") == "refund")


def test_paths_and_a_language_narrow_a_search(shop, api, page):
    for name in ("a.py", "b.md", "c.js", "d.txt", "skip.py"):
        shop.write(f"menu/{name}", "oolong\n")
    api.sync()
    page.open("search", q="oolong", exact="true").find("#path").send_keys("*.{py,md}, *.js, !skip.py", ENTER)
    eventually(lambda: page.texts(".matches h2 code") == ["menu/a.py", "menu/b.md", "menu/c.js"])
    page.choose("#language", "markdown")
    eventually(lambda: page.texts(".matches h2 code") == ["menu/b.md"])


def test_a_hit_is_folded_around_its_match_and_explained_in_words(shop, api, page):
    noise = "    kettle = water + kettle + water\n" * 30
    body = noise + "    fail()  # The kettle water is cold\n" + "    wait()\n" * 20
    shop.write("shop/kitchen.py", f"def brew():\n{body}")
    api.sync()
    page.open("search", q="kettle water is cold")
    assert page.find(".hit .line", "is cold").is_displayed()
    assert not page.find(".hit .line:last-child").is_displayed()
    assert "Its code has your words" in page.find(".why").text
    assert sum(int(each[:-1]) for each in page.texts(".hit:first-of-type .why li > :last-child")) in range(97, 104)


def test_matching_lines_are_grouped_by_file_and_paged(shop, api, page):
    shop.write("menu/a.txt", "😀 Tea1 and teapot\nmilk\nsugar\nlemon\n" * 70)
    shop.write("menu/b.txt", "tea22\n" * 65)
    api.sync()
    page.open("search", q=r"tea\d*", path="menu")
    for option in ("regex", "whole_word", "ignore_case"):
        page.click(f"#tick-{option}")
    page.find("#content > p", "1–100 of 135, in 2 files")
    assert page.texts(".matches h2 code") == ["menu/a.txt", "menu/b.txt"]
    assert page.texts("mark") == ["Tea1"] * 70 + ["tea22"] * 30
    page.choose("#context", "1")
    page.find(".line.context")
    assert set(page.texts(".line.context")) == {"milk\n", "lemon\n", "tea22\n"}
    page.click("#Next")
    page.find("#content > p", "101–135 of 135")
    page.click(".line .open")
    assert page.find(".pointed").get_attribute("data-number") == "31"
    page.open("search", q="(", regex="true").find(".bad", "RE2")


def test_a_pasted_traceback_keeps_its_lines(page):
    trace = 'Traceback (most recent call last):\n  File "/srv/shop/billing.py", line 8, in refund_invoice\nKeyError: 1'
    page.open("search").run("document.execCommand('insertText', false, arguments[0])", trace)
    page.press("\n")
    page.find(".places", "shop/billing.py:8")
    assert "invoice.total" in page.find(".hit .pointed").text
    assert page.value("#query") == trace


# Graph and impact


def test_namesakes_are_told_apart(page):
    page.open("search", q="invoke").click("#trace")
    page.find("h2", "2 definitions")
    page.click(".candidates a", "Order.invoke")
    page.find(".centre", "Order.invoke")
    assert page.texts(".side .name") == ["cancel", "refund_invoice"]
    page.find(".places", "Gift.invoke")

    page.find(".side .node", "cancel").send_keys(ENTER)
    page.find(".centre", "cancel")
    assert page.texts(".side .name") == ["Order.invoke"]
    page.click(".centre")
    assert page.find(".code").text.split() == ["def", "cancel(order:", "Order):", "order.invoke()"]


def test_a_graph_shows_what_is_not_a_call(shop, api, page):
    routes = "from flask import Flask\napp = Flask(__name__)\n\n@app.get('/teapots')\ndef teapots(): ...\n"
    shop.write("shop/web.py", routes)
    shop.write("web/list.js", "export function load() {\n  return fetch('/teapots');\n}\n")
    api.sync()
    page.open("graph", name="Order.size").find(".side", "No direct call, but it has other uses")
    page.find(".places", "refund_invoice(self.size)")
    page.open("graph", name="Order").find("section", "Implementations").find_element("link text", "Gift")
    page.open("graph", name="GET /teapots")
    assert "web/list.js:2" in page.find("section", "Requested by").text
    assert "README.md:3" in page.find("section", "Mentions").text

    shop.write("shop/late.py", "teapots()\n")
    api.scan()
    page.open("graph", name="teapots").find(".notice", "shop/late.py")


def test_no_link_to_a_graph_is_dead(shop, tmp_path, driver):
    other = tmp_path / "other" / "project"
    (other / "shop").mkdir(parents=True)
    (other / "shop/billing.py").write_text("def refund_invoice():\n    return 'oolong'\n")
    shop.write("bin/brew", "#!/bin/sh\nsteep() {\n  echo oolong\n}\n")
    shop.write("docs/tea.md", "# Oolong\n\nSteep oolong.\n")
    shop.write("tea.ipynb", '{"nbformat": 4, "cells": [{"cell_type": "code", "source": ["print(\'oolong\')"]}]}')
    site = Site(LocalMemory(shop.root, other).sync().http.app)
    page = Page(driver, site.url).open("search", q="oolong")
    assert len(page.texts(".hit")) == 4
    centres = []
    for link in page.run("return [...document.querySelectorAll('.hit a.end')].map((link) => link.href)"):
        driver.get(link)
        centres += page.settle().texts(".centre small")
    assert sorted(centres) == ["project-2/shop/billing.py:1", "project/bin/brew:2"]

    page.open("graph", name="verify_pasword").click(".candidates a", "verify_password")
    page.find(".centre", "verify_password")
    for name in ("zzzz", "docs/tea.md", "Oolong", "GET /nothing"):
        text = page.open("graph", name=name).find("#content").text
        assert name in text
        assert "vectr_" not in text
    driver.get("about:blank")
    site.close()


def test_impact_gives_the_tests_to_run(shop, api, page):
    test = "from shop.billing import refund_invoice\n\ndef test_refund():\n    refund_invoice(1)\n"
    shop.write("tests/test_billing.py", test)
    shop.commit()
    api.sync()
    page.open("impact").find("h2", "Nothing is uncommitted")
    shop.write("shop/billing.py", (shop.root / "shop/billing.py").read_text().replace("-1", "-2"))
    api.sync()
    page.click("#assess")
    assert "Order.invoke" in page.find("section", "Callers").text
    assert page.find("#test-command").text == api.call("impact", limit=12)["test_command"]
    assert "tests/test_billing.py" in page.find("#test-command").text
    page.open("impact", base="no-such-branch").find(".bad", "no-such-branch")


# Memory


def test_a_person_adds_a_first_note_and_sees_it_arrive(api, page):
    for view in ("timeline", "preview", "memory"):
        assert "vectr_" not in page.open(view).find("#content").text
    assert not api.service.has_memory()
    page.click("#add")
    page.press("Never push on a Friday.")
    page.find(".preview", "at the start of a session")
    page.click("#add-trigger")
    page.find("[name=command]").send_keys("git push*")
    page.find(".preview", "before a command matching git push*")
    page.find(".preview .delivered", "Never push on a Friday.")
    page.confirm("Save")
    page.find("#note-1 .arrival", "git push*")
    page.find("#note-1 .badge", "human")

    page.click("a", "Preview deliveries")
    page.find("section", "Would stay quiet")
    page.choose("#moment", "command")
    page.find("#subject:not([hidden])").send_keys("git push origin", ENTER)
    page.find(".delivered", "Never push on a Friday.")
    assert api.running("git push") == [1]


def test_a_person_pins_promotes_unanchors_and_erases(api, page):
    api.remember("Teapots go by post.", provenance="auto", anchors=["shop/auth.py", "README.md"])
    page.open("memory").find("#pin-1").send_keys(ENTER)
    page.find("#pin-1:focus", "Unpin")
    page.settle().click("#promote-1")
    page.confirm("Promote")
    page.click("[aria-label='Remove the anchor README.md']")
    page.confirm("Remove")
    note = api.stored()[1]
    assert (note.pinned, note.provenance, [each.name for each in note.anchors]) == (True, "human", ["shop/auth.py"])
    page.click("#erase-1")
    page.confirm("Erase")
    page.find("#note-1", "is erased")
    assert api.stored() == {}


@pytest.mark.parametrize("pause", [0, 0.7])
@pytest.mark.parametrize(("filters", "button"), [({"state": "revoked"}, "standing"), ({"stale": "true"}, "confirm")])
def test_a_double_click_changes_one_note(shop, api, page, filters, button, pause):
    from selenium.webdriver import ActionChains

    for number in range(3):
        note = api.remember(f"Rate {number} holds.", anchors=["shop/billing.py"])
        if button == "standing":
            api.call("revoke", note_id=note, reason="No.")
    shop.write("shop/billing.py", "TAX_RATE = 0.3\n")
    before = api.stored()
    target = page.open("memory", **filters).find(f"#{button}-3")
    ActionChains(page.driver).click(target).pause(pause).click().perform()
    page.find("#count", "2 notes")
    after = api.stored()
    assert [note for note in before if before[note] != after[note]] == [3]
    assert page.texts(".note h2 > .muted") == ["#3", "#2", "#1"]


def test_a_change_made_elsewhere_is_never_lost(api, page):
    api.remember("Refunds are negative.")
    page.open("memory").click("#edit-1")
    page.find("[name=title]").send_keys("Mine")
    api.call("notes/edit", note_id=1, content="Refunds are positive.", tags=["theirs"])
    page.click("dialog .primary")
    page.find(".conflict", "Refunds are positive.")
    assert (page.value("[name=title]"), api.stored()[2].title) == ("Mine", "")
    page.confirm("Save")
    note = api.stored()[2]
    assert (note.title, note.content, note.tags) == ("Mine", "Refunds are positive.", ["theirs"])

    page.click("#standing-2")
    api.remember("Refunds are zero.", supersedes=2)
    page.press("Wrong.\n")
    page.find("dialog .bad", "superseded by #3")
    assert [each.state for each in api.stored().values()] == ["superseded", "superseded", "active"]


def test_a_card_says_when_its_note_arrives(api, page):
    api.remember("Port the till.", kind="task")
    api.remember("Mind the sale.", triggers=[{"path": "shop/*", "expires_visibility": "2020-01-01"}])
    page.open("memory").find("#note-1 .arrival", "only on branch main")
    page.find("#note-2 .badge", "expired")
    for note in (1, 2):
        page.click(f"#edit-{note}")
        page.choose("dialog [name=kind]", "directive")
        page.confirm("Save")
    assert "branch" not in page.find("#note-1 .arrival", "at the start of a session").text
    page.find("#note-2 .arrival", "shop/*")
    page.click("#edit-2")
    page.click("button", "Remove this trigger")
    page.confirm("Save")
    assert api.arriving("session-start") == [2, 1]


def test_a_task_is_marked_done_and_reopened(api, page):
    api.remember("Port the till.", kind="task")
    page.open("memory").click("#done-1")
    page.find("#note-1 .badge", "done")
    page.choose("#filter-state", "done")
    page.settle().click("#done-1", "Reopen")
    page.find("#count", "0 notes")
    assert api.stored()[1].state == "active"


def test_filters_add_up(api, page):
    api.remember("Tea one.", kind="gotcha", tags=["money", "tax"])
    api.remember("Tea two.", kind="gotcha", tags=["money"])
    api.remember("Tea three.", tags=["money", "tax"])
    api.remember("Milk.", kind="gotcha", tags=["money", "tax"])
    page.open("memory").press("tea\n")
    page.find("#count", "3 notes")
    page.choose("#filter-kind", "gotcha")
    page.find("#count", "2 notes")
    page.click("#note-1 .tag", "tax")
    page.find("#count", "1 note")
    page.click("#note-1 .tag", "money")
    page.find("a.badge", "money")
    page.click("a.badge", "tax")
    page.find("#count", "2 notes")
    assert page.driver.current_url.endswith("#memory?text=tea&kind=gotcha&tag=money")


def test_no_work_is_lost_unasked(api, page):
    api.remember("Refunds are negative.")
    page.open("index").open("memory").click("#edit-1")
    page.driver.back()
    page.find("table", "python")
    assert page.texts("dialog") == []

    page.open("memory").click("#edit-1")
    page.find("[name=title]").send_keys("Mine")
    for _ in range(3):
        page.press(ESCAPE)
        page.find("dialog h2", "Discard")
        page.press(ESCAPE)
        eventually(lambda: len(page.texts("dialog")) == 1)
    page.driver.back()
    page.click("dialog button", "Keep editing")
    eventually(lambda: page.driver.current_url.endswith("#memory"))
    assert page.value("[name=title]") == "Mine"
    page.driver.back()
    page.confirm("Discard")
    page.find("table", "python")
    assert api.stored()[1].title == ""


def test_still_holds_shows_what_changed_and_names_the_person(shop, api, page):
    api.remember("Refunds are negative.", anchors=["shop/billing.py::refund_invoice"])
    shop.write("shop/billing.py", (shop.root / "shop/billing.py").read_text().replace("-1", "-2"))
    shop.git("commit", "-am", "Double the refund")
    page.open("memory").find("#note-1 .notice", "Double the refund")
    assert page.texts(".diff :is(.good, .bad)") == [
        "-    return invoice.total * -1\n",
        "+    return invoice.total * -2\n",
    ]
    shop.write("shop/billing.py", (shop.root / "shop/billing.py").read_text().replace("-2", "-3"))
    page.click("#confirm-1")
    page.find("#announcement", "changed again")
    page.find(".diff", "-3")
    page.click("#confirm-1")
    page.find("#announcement", "holds for the code as it is now")
    page.find("#note-1 .history", "said to still hold by a person")
    assert page.texts("#confirm-1") == []


def test_a_person_shares_and_unshares_a_note(shop, api, page):
    api.remember("Refunds are negative.")
    shop.write(".vectr/notes/broken.md", "---\nkind: [\n---\nHello.\n")
    page.open("memory").find(".problems", ".vectr/notes/broken.md is not loaded")
    page.click("#sharing-1")
    page.confirm("Share")
    file = shop.root / api.stored()[1].shared.path
    page.find("#note-1 .facts", file.name)
    page.choose("#filter-provenance", "repository")
    page.settle().click("#edit-1")
    page.find("[name=content]").send_keys(" Always.")
    page.confirm("Save")
    assert "Always." in file.read_text()
    page.click("#sharing-1")
    page.confirm("Unshare")
    assert (file.exists(), page.find("#sharing-1").text) == (False, "Share")


def test_the_timeline_shows_whole_deliveries_as_they_were(api, page):
    for rule in ("Write tests.", "Sign commits.", "Keep a changelog."):
        api.remember(rule, kind="directive")
    for number in range(21):
        api.hook("session-start", f"s{number}")
    api.hook("session-start", "s3", source="compact")
    api.call("notes/edit", note_id=1, title="Renamed")
    page.open("timeline").find(".pager", "1–20 of 22")
    assert len(page.texts(".timeline ul li")) == 60
    page.choose("#session", "s3")
    page.find("#content > p", "Show all")
    assert page.texts(".timeline .badge") == ["after a compaction", "at a session's start"]
    assert "compaction" in page.find(".timeline ul p").text
    assert page.texts(".timeline a[href$='note_id=1']") == ["#1 Write tests."] * 2
    page.click("summary")
    assert "Sign commits." in page.find("[open] .delivered").text
