"""Headless Chromium, on files alone."""

import io
import json
import shutil

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """
headless no-sandbox disable-dev-shm-usage window-size=1300,900 use-angle=swiftshader
enable-unsafe-swiftshader disable-background-networking disable-component-update
"""
HAS_CHROMIUM = bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS.split():
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(
            options, webdriver.ChromeService(shutil.which("chromedriver"))
        )

    def open(self, page):
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        self.driver.get(page.as_uri())
        self.wait(lambda: self.find("#time").text)

    def wait(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def time(self):
        self.settle()
        return float(self.find("#time").text.removesuffix(" s"))

    def scrub(self, seconds):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.driver.execute_script(script, self.find("#scrub"), seconds)

    def drag(self, selector, right, down):
        actions = webdriver.ActionChains(self.driver)
        actions.drag_and_drop_by_offset(self.find(selector), right, down).perform()

    def picture(self, selector="#scene"):
        self.settle()
        shot = Image.open(io.BytesIO(self.find(selector).screenshot_as_png))
        return np.asarray(shot.convert("RGB"), int)

    def errors(self):
        return [entry for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        return {
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        }
