"""Headless Chromium and Firefox with no network, driven by Selenium. Tests ask for the fixture `browser`."""

import base64
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pypdfium2
from programs import ROOT, missing, program
from selenium import webdriver
from selenium.common.exceptions import InvalidArgumentException, StaleElementReferenceException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.remote.command import Command
from selenium.webdriver.support.ui import WebDriverWait

AXE = ROOT / ".tools/node_modules/axe-core/axe.min.js"

# Runs before a page's own scripts. What a page loads from outside its file is a problem too.
WATCH = """() => {
  const problems = (window.problemsSeen = []), logError = console.error;
  addEventListener("error", (event) => problems.push(event.message ?? `not loaded: ${event.target.outerHTML}`), true);
  addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => problems.push(`blocked: ${event.blockedURI}`));
  new PerformanceObserver((loads) => {
    for (const { name } of loads.getEntries()) if (!/^(data|blob):/.test(name)) problems.push(`loaded: ${name}`);
  }).observe({ type: "resource" });
  console.error = (...parts) => (problems.push(parts.join(" ")), logError(...parts));
}"""


def _chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program("chromium", "google-chrome"), True
    flags = "headless hide-scrollbars disable-gpu disable-dev-shm-usage disable-background-networking disable-sync"
    for flag in (*flags.split(), "disable-component-update", "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    allowed = {"profile.default_content_setting_values.automatic_downloads": 1}
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads), **allowed})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def _firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    # geckodriver's own preferences turn off updates, telemetry and the like.
    preferences = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "ui.useOverlayScrollbars": 1,
        "dom.ipc.processPrelaunch.enabled": False,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


ENGINES = {"chromium": _chromium, "firefox": _firefox}


class Browser:
    """One browser with one tab. `what` is a CSS selector or one of Selenium's elements."""

    def __init__(self, engine, downloads):
        self.engine, self.downloads, self.driver = engine, downloads, ENGINES[engine](downloads)
        self.driver.script.pin(WATCH)

    def quit(self):
        """Selenium's own `quit` first waits up to ten seconds for its idle WebSocket, which closes with the session."""
        try:
            self.driver.execute(Command.QUIT)
        finally:
            self.driver.service.stop()

    @contextmanager
    def open(self, path, width=1200, height=900):
        """Shows the file, and fails at the end if the page had an error or asked for anything outside itself."""
        self.resize(width, height)
        self.driver.get(Path(path).resolve().as_uri())
        try:
            self.wait("!document.body.ariaBusy")
            yield self
            assert (problems := self.js("problemsSeen")) == [], problems
        finally:
            self.driver.get("about:blank")

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def js(self, expression, *arguments):
        """Its value, awaited. It can name `arguments[0]` and so on."""
        return self.driver.execute_script(f"return ({expression})", *arguments)

    def wait(self, condition, about=""):
        """The first true value of a JavaScript expression or a Python function."""
        check = condition if callable(condition) else lambda: self.js(condition)
        waiting = WebDriverWait(self.driver, 20, 0.05, [StaleElementReferenceException])
        return waiting.until(lambda _: check(), f"waiting for {about or condition}")

    def all(self, selector, text="", within=None, visible=False):
        """The elements that match now, and contain the text."""
        found = """[...(arguments[2] ?? document).querySelectorAll(arguments[0])]
            .filter((e) => e.textContent.includes(arguments[1]) && (!arguments[3] || e.checkVisibility()))"""
        return self.js(found, selector, text, within and self.find(within), visible)

    def find(self, what, text="", within=None, visible=False):
        """The first such element, once there is one."""
        if not isinstance(what, str):
            return what
        return self.wait(lambda: self.all(what, text, within, visible), f"{what} {text}")[0]

    def control(self, name, within=None):
        """The first link, button or field whose accessible name is this."""
        controls = "a, button, summary, input, select, textarea"

        def named():
            return next((each for each in self.all(controls, "", within, True) if each.accessible_name == name), None)

        return self.wait(named, f"a control named {name!r}")

    def texts(self, selector, **where):
        """What each matching element shows."""
        return self.js("arguments[0].map((e) => e.innerText ?? e.textContent)", self.all(selector, **where))

    def text(self, what, **where):
        return self.js("arguments[0].innerText ?? arguments[0].textContent", self.find(what, **where))

    def press(self, *keys):
        """Sends keys to whatever has the focus: names from Selenium's `Keys`, such as "ARROW_DOWN", or text."""
        webdriver.ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def tab_to(self, what, most=80):
        element = self.find(what)
        for _ in range(most):
            self.press("TAB")
            if self.js("document.activeElement === arguments[0]", element):
                return
        raise AssertionError(f"The keyboard does not reach {element.get_property('outerHTML')[:200]}")

    def fill(self, what, text):
        """Types over what the field holds."""
        self.js("(arguments[0].focus(), arguments[0].select())", self.find(what))
        self.press("BACKSPACE", *text)

    def choose(self, what, value):
        """Picks from a menu, with the events that a user causes: ChromeDriver's own click sends no `input`."""
        menu = self.find(what)
        assert self.js("(arguments[0].value = arguments[1], arguments[0].value)", menu, value) == value
        for event in ("input", "change"):
            self.js("arguments[0].dispatchEvent(new Event(arguments[1], {bubbles: true}))", menu, event)

    def hover(self, what):
        element = self.find(what)
        self.js("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", element)
        webdriver.ActionChains(self.driver, duration=0).move_to_element(element).perform()

    def download(self, action):
        """The file that calling `action` saves, under the name that the page gave it."""
        action()

        def saved():
            files = list(self.downloads.iterdir())
            whole = len(files) == 1 and files[0].suffix not in (".part", ".crdownload") and files[0].name[0] != "."
            return whole and files[0].stat().st_size and files[0]

        file = self.wait(saved, "a download")
        return file.rename(Path(tempfile.mkdtemp(dir=self.downloads.parent)) / file.name)

    def printed(self):
        """The page on A4, as a PDF document. `sheets` gives its text, and `sheet.render()` a picture."""
        options = PrintOptions()
        options.set_page_size(PrintOptions.A4)
        try:
            pdf = self.driver.print_page(options)
        except InvalidArgumentException:  # Chromium now and then says "Printing failed", even of a one-line page.
            pdf = self.driver.print_page(options)
        return pypdfium2.PdfDocument(base64.b64decode(pdf))

    def sheets(self):
        """The text of each printed sheet."""
        return [sheet.get_textpage().get_text_bounded() for sheet in self.printed()]

    def accessibility_faults(self):
        """What axe-core finds in the page as it stands: a line for each rule that is broken, with the first places."""
        if not AXE.is_file():
            missing("axe-core")
        self.driver.execute_script(AXE.read_text())
        return self.js(
            """axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations.map(
              ({id, help, nodes}) => `${id}: ${help}: ${nodes.slice(0, 3).map((node) => node.target).join(" | ")}`))"""
        )
