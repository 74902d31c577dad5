"""The playground as a user meets it: the command in a process of its own, and a real browser."""

import io
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests
from PIL import Image
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from gmulab.play.corrupting import corrupted
from gmulab.play.inference import respond
from tests.browser import DESKTOP, PHONE, chromium, resize, scrolls_sideways

pytestmark = pytest.mark.xdist_group("play")


@pytest.fixture(scope="module")
def server(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("gmulab"), "play", "--port", str(port)]
    # A user's own setting must not open the port to others.
    environment = os.environ | {"BROWSER": "true", "GRADIO_SERVER_NAME": "127.0.0.2"}
    with psutil.Popen(command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser(server):
    with chromium() as browser:
        browser.get(server.address)
        yield browser


def until(browser, condition):
    ignored = [StaleElementReferenceException]
    return WebDriverWait(browser, 60, 0.1, ignored).until(lambda _: condition())


def visible(browser, selector, by=By.CSS_SELECTOR):
    return until(browser, lambda: [each for each in browser.find_elements(by, selector) if each.is_displayed()])


def open_tab(browser, name):
    visible(browser, f'//button[@role="tab" and normalize-space()="{name}"]', By.XPATH)[0].click()


def enter(browser, slider, value):
    box = visible(browser, f'input[aria-label="number input for {slider}"]')[0]
    box.send_keys(Keys.CONTROL, "a")
    box.send_keys(str(value), Keys.TAB)


def given(browser):
    """The pixels that the page says the networks are given."""
    address = visible(browser, ".given img")[0].get_attribute("src")
    return np.asarray(Image.open(io.BytesIO(requests.get(address, timeout=60).content)))


def test_picking_an_image_shows_each_networks_prediction(browser, lineups):
    lineup = lineups[0]
    visible(browser, ".examples img")[3].click()
    enter(browser, "Strength", 2)
    wanted = corrupted(lineup.examples.x[3], lineup.suite, "fog", 2)
    until(browser, lambda: np.array_equal(given(browser), wanted))
    guesses = [str(respond(network, wanted).probabilities.argmax()) for network in lineup.networks.values()]
    until(browser, lambda: [heading.text for heading in visible(browser, ".guesses h2")] == guesses)
    until(browser, lambda: len(visible(browser, ".maps img")) == len(guesses))


def test_a_bad_upload_is_explained_and_each_good_one_replaces_the_last(browser, tmp_path):
    def upload(file):
        until(browser, lambda: browser.find_elements(By.CSS_SELECTOR, ".upload input[type=file]"))[0].send_keys(file)

    enter(browser, "Strength", 0)
    open_tab(browser, "Upload")
    (bad := tmp_path / "notes & more.png").write_text("not a picture")
    upload(str(bad))
    assert "was not used: not an image in a known format" in visible(browser, ".problem p")[0].text
    for level in (90, 200):
        Image.new("RGB", (300, 200), (level,) * 3).save(good := tmp_path / "grey.jpg")
        upload(str(good))
        until(browser, lambda level=level: np.array_equal(given(browser), np.full((28, 28), level)))
    assert not browser.find_elements(By.CSS_SELECTOR, ".problem p")


def test_a_stroke_reaches_the_networks(browser):
    enter(browser, "Strength", 0)
    open_tab(browser, "Draw")
    canvas = visible(browser, "canvas")[0]

    def drawn():
        visible(browser, 'button[aria-label="Brush"]')[0].click()
        strokes = ActionChains(browser, duration=50).move_to_element_with_offset(canvas, 60, -60).click_and_hold()
        strokes.move_by_offset(0, 60).move_by_offset(0, 60).release().pause(1).perform()
        return abs(np.subtract(*given(browser)[14, [20, 5]].astype(int))) > 100

    until(browser, drawn)


def test_widening_the_layer_separates_the_subspaces(browser):
    open_tab(browser, "Subspaces")
    until(browser, lambda: "no hyperplane" in visible(browser, "#verdict")[0].text)
    enter(browser, "Width of the layer", 20)
    until(browser, lambda: "With 20 units, a hyperplane separates" in visible(browser, "#verdict")[0].text)
    until(
        browser, lambda: [plot.get_property("naturalWidth") > 0 for plot in visible(browser, ".plot img")] == [True] * 2
    )


def test_it_fits_a_phone(browser, lineups):
    open_tab(browser, lineups[0].name)
    open_tab(browser, "Pick")
    resize(browser, PHONE)
    until(browser, lambda: len({each.location["x"] for each in visible(browser, ".guesses")}) == 1)
    assert not scrolls_sideways(browser)
    resize(browser, DESKTOP)


def test_nothing_leaves_this_machine(server, browser):
    connections = server.net_connections()
    assert {each.laddr.ip for each in connections} == {"127.0.0.1"}
    assert {each.raddr.ip for each in connections if each.raddr} <= {"127.0.0.1"}
    assert requests.get(f"{server.address}config", timeout=60).json()["analytics_enabled"] is False
    assert requests.get(server.address, timeout=60).headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert requests.get(server.address, headers={"Host": "example.com"}, timeout=60).status_code == 400
