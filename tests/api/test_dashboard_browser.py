import pytest
from support.browser import chromium
from support.processes import Daemon, eventually
from vectr.api.client import Client

MARKUP = "<b id=injected>Refunds</b> are negative."


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements("css selector", selector), 20)[0]

    def shows(self, selector, text):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent).join()"
        eventually(lambda: text in self.driver.execute_script(script, selector), 20)

    def answer(self, text):
        """Types into the dialog, as a keyboard user would."""
        self.find("dialog[open]")
        self.driver.switch_to.active_element.send_keys(text)

    def fits(self):
        return self.driver.execute_script(
            "const page = document.documentElement; return page.scrollWidth <= page.clientWidth"
        )


@pytest.mark.full
def test_a_person_uses_every_view(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("VECTR_API_KEY", "sesame")
    shop.write(
        "shop/orders.py", "from shop.billing import refund_invoice\n\ndef cancel(order):\n    refund_invoice(order)\n"
    )
    (shop.root / "blob.py").write_bytes(b"\0\1\2" * 100)
    daemon = Daemon(shop.root).wait()
    daemon.call("remember", content=MARKUP, kind="gotcha", anchors=["shop/billing.py"])
    daemon.call("remember", content="Teapots go by post.", provenance="auto")
    daemon.call("recall", file_path="shop/billing.py", session_id="editor")
    trace = 'File "/app/shop/orders.py", line 4, in cancel\nKeyError: 1'
    hook = {"session_id": "editor", "prompt": trace}
    assert Client(daemon.port).request("/hook/user-prompt-submit", hook)["hookSpecificOutput"]
    url = f"http://127.0.0.1:{daemon.port}/ui"

    with chromium(tmp_path / "profile") as driver:
        page = Page(driver)
        driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": 380, "height": 1600, "deviceScaleFactor": 1, "mobile": False},
        )
        driver.get(url)
        page.answer("wrong\n")
        page.shows("dialog", "refused")
        page.answer("sesame\n")
        page.shows("table", "python")
        page.shows("table", "worker")
        page.shows("summary", "binary")
        for group in driver.find_elements("css selector", "summary"):
            group.click()
        page.shows(".paths", "blob.py")
        assert page.fits()

        page.find("body").send_keys("/")
        page.find("#query:focus").send_keys("refund invoice\n")
        page.shows(".hit mark", "refund")
        page.shows(".why", "Words in the code")
        page.find(".hit a.end").click()
        page.shows(".side", "cancel")
        page.find("a.node").send_keys("\n")
        page.shows(".centre", "cancel")
        assert page.fits()

        page.find("a[href='#timeline']").click()
        page.shows(".timeline", "it is anchored to path shop/billing.py")
        page.shows(".timeline", MARKUP)
        page.shows(".timeline", "shop/orders.py:4 cancel")
        assert page.fits()

        shop.write("shop/billing.py", "def refund_invoice(invoice):\n    return invoice.total\n")
        page.find("a[href='#memory']").click()
        page.shows("#note-1", MARKUP)
        assert page.fits()
        assert not driver.find_elements("id", "injected")
        page.find("#tick-stale").click()
        page.shows("main > p", "1 note")
        page.find("#confirm-1").click()
        page.shows("main > p", "0 notes")
        driver.back()
        page.find("#pin-2").send_keys("\n")
        page.shows("#pin-2:focus", "Unpin")
        page.find("#promote-2").click()
        page.answer("\n")
        page.shows("#note-2 .badge", "human")
        page.find("#edit-1").click()
        page.find("textarea").send_keys(" Not any more.")
        page.find("dialog .primary").click()
        page.shows("#note-3", "Not any more.")
        page.find("#standing-3").click()
        page.answer("It never held.\n")
        page.shows("main > p", "1 note")
        assert [note["state"] for note in daemon.call("notes?state=all")["notes"]] == [
            "revoked",
            "active",
            "superseded",
        ]

        driver.switch_to.new_window("tab")
        driver.get(f"{url}#key=sesame")
        page.shows("table", "python")
        assert driver.current_url == url
        assert [entry for entry in driver.get_log("browser") if "401" not in entry["message"]] == []
