"""The playground as a user meets it: the command in a process of its own, and a real browser."""

import base64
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
from tests.play.conftest import CLASSES

pytestmark = pytest.mark.xdist_group("play")


@pytest.fixture(scope="module")
def server(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("gmulab"), "play", "--port", str(port)]
    # A user's own setting must not open the port to others.
    environment = os.environ | {"BROWSER": "true", "GRADIO_SERVER_NAME": "127.0.0.2"}
    log = project / "server.log"
    options = {"cwd": project, "env": environment, "stdout": subprocess.PIPE, "text": True}
    with log.open("w") as errors, psutil.Popen(command, stderr=errors, **options) as process:
        try:
            process.log = log
            process.address = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def window():
    with chromium() as window:
        yield window


def arrive(window, server, width):
    resize(window, width)
    window.get(server.address)
    visible(window, ".guess")
    return window


@pytest.fixture
def browser(window, server):
    return arrive(window, server, DESKTOP)


@pytest.fixture
def phone(window, server):
    return arrive(window, server, PHONE)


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
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))))


def wait_for_image(browser, wanted):
    until(browser, lambda: np.array_equal(given(browser), wanted))


def wait_for_text(browser, selector, words):
    until(browser, lambda: words in visible(browser, selector)[0].text)


def upload(browser, file):
    boxes = until(browser, lambda: browser.find_elements(By.CSS_SELECTOR, ".upload input[type=file]"))
    boxes[0].send_keys(str(file))


def touch_stroke(browser, across):
    """Draw down the pad with a finger, at the share `across` of its width."""
    canvas = visible(browser, "canvas")[0]
    script = "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect().toJSON()"
    box = browser.execute_script(script, canvas)
    for kind, down in (("touchStart", 0.2), ("touchMove", 0.4), ("touchMove", 0.6), ("touchMove", 0.8)):
        point = {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def inked(image):
    """Whether the lower part of an image has a stroke at a quarter, and at three quarters, of its width."""
    height, width = image.shape[:2]
    row = image[height * 3 // 4].astype(int)
    return [bool(np.abs(row[column] - row[0]).max() > 100) for column in (width // 4, width * 3 // 4)]


def wait_for_drawing(browser, strokes):
    """The pad and the networks' image must both have just these `strokes`."""
    until(browser, lambda: "Your drawing" in visible(browser, ".given")[0].text and inked(given(browser)) == strokes)
    pad = Image.open(io.BytesIO(visible(browser, "canvas")[0].screenshot_as_png)).convert("RGB")
    assert inked(np.asarray(pad)[2:-2, 2:-2]) == strokes


def test_a_newcomer_sees_a_clean_example_its_class_and_what_each_network_is(browser, lineups):
    assert np.array_equal(given(browser), lineups[0].examples.x[0])
    visible(browser, ".examples img")[3].click()
    wait_for_text(browser, ".given", "An example of the class “3”, with no corruption.")
    control = visible(browser, ".card")[2].text
    assert control.startswith("Control") and "normalised patches" in control


def test_it_shows_that_it_is_busy(browser):
    browser.execute_script("""
        window.signs = [];
        const note = () => signs.push(getComputedStyle(document.body, "::after").content);
        new MutationObserver(note).observe(document.body, {subtree: true, attributes: true});
    """)
    visible(browser, ".examples img")[3].click()
    until(browser, lambda: '"Working…"' in browser.execute_script("return signs"))
    until(browser, lambda: browser.execute_script("return signs.at(-1)") == "none")


def test_picking_an_image_shows_each_networks_prediction(browser, lineups):
    lineup = lineups[0]
    visible(browser, ".examples img")[3].click()
    visible(browser, 'input[aria-label="Corruption"]')[0].click()
    visible(browser, '[role="option"][aria-label="fog"]')[0].click()
    enter(browser, "Strength", 2)
    wanted = corrupted(lineup.examples.x[3], lineup.suite, "fog", 2)
    wait_for_image(browser, wanted)
    guesses = [str(respond(network, wanted).probabilities.argmax()) for network in lineup.networks.values()]
    assert [name.text for name in visible(browser, ".guess:first-child .name")] == guesses
    assert len(visible(browser, ".maps img")) == len(guesses)


def test_a_bad_upload_is_explained_and_leaves_the_last_good_one_in_use(browser, tmp_path):
    open_tab(browser, "Upload")
    good = tmp_path / "grey.jpg"
    Image.new("RGB", (300, 200), (90, 90, 90)).save(good)
    upload(browser, good)
    wait_for_image(browser, np.full((28, 28), 90))
    swap = visible(browser, "input[type=checkbox]")[0]
    swap.click()
    wait_for_image(browser, np.full((28, 28), 165))

    bad = tmp_path / "notes & more.png"
    bad.write_text("not a picture")
    upload(browser, bad)
    wait_for_text(browser, ".problem p", "was not used: not an image in a known format")
    swap.click()
    wait_for_image(browser, np.full((28, 28), 90))

    Image.new("RGB", (300, 200), (200, 200, 200)).save(good)
    upload(browser, good)
    wait_for_image(browser, np.full((28, 28), 200))
    assert not browser.find_elements(By.CSS_SELECTOR, ".problem p")


def test_a_finger_draws_at_once_and_again_after_clearing(phone):
    open_tab(phone, "Draw")
    touch_stroke(phone, 0.25)
    wait_for_drawing(phone, [True, False])
    visible(phone, ".pad button")[0].click()
    wait_for_text(phone, ".answers", "Draw on the pad")
    assert not any(each.is_displayed() for each in phone.find_elements(By.CSS_SELECTOR, ".guess"))
    touch_stroke(phone, 0.75)
    wait_for_drawing(phone, [False, True])


def test_the_answers_are_always_for_the_open_tab(phone, lineups):
    open_tab(phone, "Draw")
    touch_stroke(phone, 0.25)
    wait_for_drawing(phone, [True, False])
    open_tab(phone, "Pick")
    visible(phone, ".examples img")[5].click()
    wait_for_image(phone, lineups[0].examples.x[5])
    open_tab(phone, "Draw")
    wait_for_drawing(phone, [True, False])
    touch_stroke(phone, 0.75)
    wait_for_drawing(phone, [True, True])


def test_a_mouse_draws_in_colour_even_past_the_edge(browser, lineups):
    open_tab(browser, lineups[1].name)
    open_tab(browser, "Draw")
    browser.execute_script("arguments[0].value = '#ff0000'", visible(browser, ".pad input")[0])
    stroke = ActionChains(browser, duration=0).move_to_element(visible(browser, "canvas")[0]).click_and_hold()
    stroke.move_by_offset(300, 0).release().perform()
    wait_for_text(browser, ".given", "Your drawing")
    red, green, blue = given(browser)[16, 28]
    assert red > 200 and green < 100 and blue < 100


# The controls and pictures that something else lies over, and the controls that are too small for a finger.
OBSTACLES = """
    const faults = [];
    const controls = "button, input, [role=tab]";
    for (const each of document.querySelectorAll(`${controls}, canvas, .pad p, .answers img`)) {
        if (!each.checkVisibility({visibilityProperty: true}) || each.closest("[aria-hidden=true]")) continue;
        const target = each.type === "checkbox" ? each.closest("label") : each;
        target.scrollIntoView({block: "center"});
        const box = target.getBoundingClientRect();
        if (each.matches(controls) && Math.min(box.width, box.height) < 43.5) faults.push(`small: ${each.outerHTML}`);
        for (const across of [0.15, 0.5, 0.85]) for (const down of [0.1, 0.5, 0.9]) {
            const top = document.elementFromPoint(box.x + across * box.width, box.y + down * box.height);
            if (!target.contains(top)) faults.push(`covered: ${each.outerHTML.slice(0, 200)}`);
        }
    }
    return [...new Set(faults)];
"""


def test_on_a_phone_nothing_is_covered_too_small_or_too_wide(phone):
    assert len({card.location["x"] for card in visible(phone, ".card")}) == 1
    for tab, content in (("Pick", ".examples img"), ("Draw", "canvas"), ("Upload", ".upload"), ("Subspaces", ".plot")):
        open_tab(phone, tab)
        visible(phone, content)
        assert phone.execute_script(OBSTACLES) == []
        assert not scrolls_sideways(phone)


def test_long_class_names_are_shown_whole_beside_their_percentages(browser, lineups):
    open_tab(browser, lineups[1].name)
    wait_for_text(browser, ".card", "VGG-16")
    resize(browser, PHONE)
    assert {name.text for name in visible(browser, ".guess .name")} == set(CLASSES)
    card = visible(browser, ".card")[0].rect
    for part in visible(browser, ".guess span"):
        assert part.get_property("scrollWidth") <= part.get_property("clientWidth")
        assert part.rect["x"] + part.rect["width"] <= card["x"] + card["width"] <= PHONE
    assert not scrolls_sideways(browser)


def test_widening_the_layer_separates_the_subspaces(browser):
    open_tab(browser, "Subspaces")
    wait_for_text(browser, "#verdict", "no hyperplane")
    enter(browser, "Width of the layer", 20)
    wait_for_text(browser, "#verdict", "With 20 units, a hyperplane separates")
    until(
        browser, lambda: [plot.get_property("naturalWidth") > 0 for plot in visible(browser, ".plot img")] == [True] * 2
    )


def test_a_half_typed_or_empty_number_counts_as_the_nearest_allowed(browser, server):
    open_tab(browser, "Subspaces")
    box = visible(browser, 'input[aria-label="number input for Width of the layer"]')[0]
    box.send_keys(Keys.CONTROL, "a")
    for keys, width in (("1", 2), ("5", 15), ("0", 72), (Keys.BACKSPACE * 3, 2)):
        box.send_keys(keys)
        wait_for_text(browser, "#verdict", f"With {width} units")
    assert not browser.find_elements(By.CSS_SELECTOR, ".toast-body")
    assert "Traceback" not in server.log.read_text()


def test_nothing_leaves_this_machine(server, browser):
    connections = server.net_connections()
    assert {each.laddr.ip for each in connections} == {"127.0.0.1"}
    assert {each.raddr.ip for each in connections if each.raddr} <= {"127.0.0.1"}
    assert requests.get(f"{server.address}config", timeout=60).json()["analytics_enabled"] is False
    assert requests.get(server.address, timeout=60).headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert requests.get(server.address, headers={"Host": "example.com"}, timeout=60).status_code == 400
