"""Headless Chromium, used as a reader would use it."""

import json
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

ARGUMENTS = [
    "--headless",
    "--no-sandbox",  # It cannot start as root or in most containers.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        for argument in ARGUMENTS:
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.script = self.driver.execute_script

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def resize(self, width):
        self.command(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=900,
            deviceScaleFactor=1,
            mobile=False,
        )

    def open(self, path, width=1280, scheme="light", scripts=True):
        self.driver.get("about:blank")
        self.resize(width)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.command("Emulation.setEmulatedMedia", features=features)
        self.command("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.requests()
        self.driver.get(path.as_uri())
        return self

    def console(self):
        """Errors, policy violations and anything else logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses asked for since the last call."""
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return [event["params"]["request"]["url"] for event in sent]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        """What a reader sees: empty when it is hidden."""
        return self.find(selector).text

    def texts(self, selector):
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    def sections(self):
        return self.script(
            "return [...document.querySelectorAll('section:not([hidden])')].map(e => e.id)"
        )

    def column(self, heading):
        number = self.texts("#table th").index(heading) + 1
        return self.texts(f"#table tr:not(.reason) td:nth-child({number})")

    def sort_by(self, heading):
        number = self.texts("#table th").index(heading) + 1
        self.find(f"#table th:nth-child({number}) button").click()

    def choose(self, selector, text):
        Select(self.find(selector)).select_by_visible_text(text)

    def settle(self):
        """Scrolls and resizes reach the page with its next frame. Returns once it has seen them."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def centre(self, selector):
        """Scrolls to it and returns where it then is."""
        point = self.script(
            """const [element] = arguments;
            element.scrollIntoView({block: "center"});
            const box = element.getBoundingClientRect();
            return {x: box.x + box.width / 2, y: box.y + box.height / 2};""",
            self.find(selector),
        )
        self.settle()
        return point

    def scroll_by(self, down_px):
        self.script("scrollBy(0, arguments[0])", down_px)
        self.settle()

    def hover(self, selector):
        self.command("Input.dispatchMouseEvent", type="mouseMoved", **self.centre(selector))

    def tap(self, selector):
        point = self.centre(selector)
        self.command("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        self.command("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def overflow_px(self):
        return self.script(
            "const root = document.documentElement; return root.scrollWidth - root.clientWidth"
        )
