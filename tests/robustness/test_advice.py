"""What the command says of low scores, and the steps that it suggests."""

import html
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from gmulab.models import build
from gmulab.robustness.advice import Circumstances, next_steps
from gmulab.robustness.guessing import guessing_warnings
from gmulab.robustness.model import Model
from gmulab.robustness.model_files import _of_network
from gmulab.robustness.options import Options
from tests.browser import PHONE, chromium, resize, scrolls_sideways
from tests.robustness.samples import TINTED, checked

MODEL = Model(np.asarray, (3, 16, 16))
NO_OPTIONS = Options(**dict.fromkeys(field.name for field in fields(Options)))
USUAL = Circumstances(TINTED, 5000, is_sample=False, near_guessing=False, suite_misfits=False, has_our_layer=False)
DIGITS = np.pad(TINTED[..., 0], ((0, 0), (6, 6), (6, 6)))
LARGE = np.tile(TINTED, (1, 14, 14, 1))


@pytest.mark.parametrize(
    ("correct", "images", "says", "may_be_luck"),
    [
        (0, 200, "of 0.0% is worse than guessing, which scores 10.0%", False),
        (19, 200, "of 9.5% is worse than guessing", True),
        (20, 200, "of 10.0% is no better than guessing", False),
        (21, 200, "of 10.5% is only a little better than guessing", True),
        (36, 200, "of 18.0% is only a little better than guessing", False),
    ],
)
def test_scores_near_chance_are_described_as_they_are(correct, images, says, may_be_luck):
    (warning,) = guessing_warnings(correct, images, 10, MODEL)
    assert says in warning and "--classes" in warning and "--normalize" in warning
    assert ("luck" in warning) == may_be_luck


def test_a_clear_lead_over_guessing_gets_no_warning():
    assert guessing_warnings(42, 200, 10, MODEL) == []


@pytest.mark.parametrize("kind", ["is_ours", "takes_bytes"])
def test_the_warning_names_no_option_that_would_be_refused(kind):
    assert "--normalize" not in guessing_warnings(0, 200, 10, replace(MODEL, **{kind: True}))[0]


def advice(corrupted, options=NO_OPTIONS, **circumstances):
    """The steps as one text, for a clean accuracy of 0.95. `corrupted` has each corruption's accuracies."""
    rows = [("clean", 0, 0.95)]
    rows += [(name, level, value) for name, values in corrupted.items() for level, value in enumerate(values, 1)]
    scores = pd.DataFrame(rows, columns=["corruption", "severity", "accuracy"])
    return " ".join(next_steps(scores, options, replace(USUAL, **circumstances)))


@pytest.mark.parametrize(
    ("corrupted", "circumstances", "says", "omits"),
    [
        ({"fog": [0.5]}, {}, "GainControlConv2d", "NormalizedConv2d"),
        ({"fog": [0.5]}, {}, "Do not put it in a pretrained network", "interval"),
        ({"fog": [0.5]}, {"examples": DIGITS}, "NormalizedConv2d", "GainControlConv2d"),
        ({"fog": [0.5]}, {"examples": LARGE}, "Keep the first layer", "Conv2d"),
        ({"fog": [0.5]}, {"has_our_layer": True}, "augmentation", "layer"),
        ({"fog": [0.94], "rotate": [0.5]}, {"examples": DIGITS}, "under rotate (45 points).", "layer"),
        (
            {"fog": [0.95, 0.9], "snow": [0.9, 0.6]},
            {},
            "snow (35 points) and fog (5 points), at the worst",
            "no reason",
        ),
        ({"fog": [0.91]}, {}, "no reason to change the model", "augmentation"),
        ({"fog": [0.5]}, {"near_guessing": True}, "why the clean accuracy is so low", "augmentation"),
        ({"fog": [0.5]}, {"scored": 30, "is_sample": True}, "Raise --limit", "Add test images"),
        ({"fog": [0.5]}, {"scored": 30}, "Add test images", "--limit"),
        ({"fog": [0.5]}, {"suite_misfits": True}, "Leave out --suite", "--corruption"),
    ],
)
def test_the_steps_follow_from_the_results(corrupted, circumstances, says, omits):
    text = advice(corrupted, **circumstances)
    assert says in text and omits not in text


@pytest.mark.parametrize(
    ("name", "has_one"), [("cnn", False), ("gmu_cnn", True), ("normalized_cnn", True), ("gain_control_cnn", True)]
)
def test_a_network_of_ours_is_known_by_its_first_layer(name, has_one):
    assert _of_network(build(name, (1, 28, 28), 2, width=2), [1, 28, 28]).has_our_layer == has_one


def test_the_steps_are_printed_and_shown(averager, numbered, tmp_path, capsys):
    _, record = checked(averager(), numbered, tmp_path / "out", normalize="0..1")
    assert any("Leave out --corruption and --severity" in step for step in record["next_steps"])
    for text in (capsys.readouterr().out, html.unescape((tmp_path / "out/index.html").read_text())):
        assert all(step in text for step in record["next_steps"])


def test_mismatched_classes_are_worse_than_guessing(averager, named, tmp_path):
    (tmp_path / "classes.txt").write_text("green\nblue\nred")
    _, record = checked(averager(), named, tmp_path / "out", normalize="0..1", classes=str(tmp_path / "classes.txt"))
    assert "0.0% is worse than guessing, which scores 33.3%" in record["warnings"][0]
    assert record["next_steps"][0].startswith("Find out why")


def test_a_long_file_name_fits_a_phone(averager, numbered, tmp_path):
    model = averager().rename(tmp_path / f"{'trained_on_all_photos_' * 8}.onnx")
    checked(model, numbered, tmp_path / "out", normalize="0..1", severity=None)
    with chromium() as browser:
        resize(browser, PHONE)
        browser.get((tmp_path / "out/index.html").as_uri())
        assert model.name in browser.find_element("tag name", "body").text
        assert not scrolls_sideways(browser)
