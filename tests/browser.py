"""A headless Chromium, for the tests of pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver

FLAGS = (
    "--headless --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)
DESKTOP, PHONE = 1280, 390


@contextmanager
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    # Chromium's sandbox refuses to start as root.
    for flag in [*FLAGS.split(), *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        resize(browser, DESKTOP)
        yield browser


def resize(browser, width):
    metrics = {"width": width, "height": 1100, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def scrolls_sideways(browser):
    return browser.execute_script("const page = document.documentElement; return page.scrollWidth > page.clientWidth")
