"""Real browsers, and the dashboard as a person meets it in one."""

import contextlib
import os
import shutil
import socketserver
import threading
from urllib.parse import urlencode
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import pytest

from .processes import eventually


def chromium(profile):
    from selenium import webdriver

    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["--headless", "--disable-background-networking", "--disable-dev-shm-usage", "--no-proxy-server"]
    flags += [f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def firefox(profile, is_dark=False):
    from selenium import webdriver

    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (browser and driver):
        pytest.skip("firefox and geckodriver are not on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    for flag in ("--headless", "--profile", str(profile)):
        options.add_argument(flag)
    # It must call nobody but the test's server.
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.dns.disabled", True)
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0 if is_dark else 1)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver, env=os.environ | {"HOME": str(profile)}))


class _Server(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class Site:
    """An API of this process on a port, which spares a test a daemon. Its answers can be held back."""

    def __init__(self, app):
        self._app = app
        self._held = ""
        self._released = threading.Event()
        self._server = make_server("127.0.0.1", 0, self._answer, _Server, _QuietHandler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/ui"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def _answer(self, environ, start_response):
        if self._held and environ["PATH_INFO"].startswith(self._held):
            self._released.wait()
        return self._app(environ, start_response)

    @contextlib.contextmanager
    def holding(self, path):
        """Requests under this path get no answer until the block ends."""
        self._released.clear()
        self._held = path
        try:
            yield
        finally:
            self._held = ""
            self._released.set()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Page:
    """The dashboard in a browser's current tab. Each method waits for what it needs."""

    def __init__(self, driver, url):
        self.driver = driver
        self.url = url

    def open(self, view, **values):
        self.driver.get(f"{self.url}#{view}{'?' if values else ''}{urlencode(values)}")
        return self.settle()

    def settle(self):
        eventually(lambda: self.run("return content.ariaBusy === 'false' && !content.querySelector('[aria-busy]')"))
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(f"const content = document.getElementById('content'); {script}", *arguments)

    def find(self, selector, text=""):
        """The first element that the selector matches, and that has the text."""
        script = "return [...document.querySelectorAll(arguments[0])].find((e) => e.textContent.includes(arguments[1]))"
        return eventually(lambda: self.run(script, selector, text))

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def lacks(self, selector):
        eventually(lambda: not self.texts(selector))

    def value(self, selector):
        return self.find(selector).get_property("value")

    def click(self, selector, text=""):
        element = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def choose(self, selector, value):
        self.click(f"{selector} option[value='{value}']")

    def press(self, keys):
        """Types wherever the focus is."""
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(keys.replace("\n", "\ue007")).perform()

    def confirm(self, action):
        """Presses a dialog's button, and waits for all that follows."""
        self.click("dialog:last-of-type .actions button", action)
        self.lacks("dialog")
        self.settle()

    def fits(self):
        """Whether nothing has to be scrolled sideways."""
        script = "return [...document.querySelectorAll('html, dialog')].every((e) => e.scrollWidth <= e.clientWidth)"
        return self.run(script)
