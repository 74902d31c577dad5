import numpy as np
import pytest
from onnx import helper

from gmulab.corruptions import corrupt
from gmulab.errors import GmulabError
from tests.robustness.samples import TINTED, channel_means, checked, save_graph, save_images

SCALES = {
    "0..1": lambda x: x / 255,
    "-1..1": lambda x: x / 127.5 - 1,
    "0..255": lambda x: x * 1.0,
    "imagenet": lambda x: (x / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225],
}
# Six classes that differ only in their colour, so that any other scale confuses them.
LEVELS = np.array([[40, 30, 20], [70, 60, 50], [100, 90, 80], [150, 140, 130], [180, 170, 160], [210, 200, 190]])
LABELS = np.repeat(np.arange(6), 12)
IMAGES = (LEVELS[LABELS, None, None] + np.random.default_rng(0).integers(-9, 10, (72, 8, 8, 3))).astype(np.uint8)
BRIGHTER = {"corruption": ["brightness"], "severity": [1, 5]}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return save_images(tmp_path_factory.mktemp("photos"), IMAGES, LABELS)


def save_nearest_colour(path, scale, metadata=None):
    centres = np.float32(scale(LEVELS))
    nodes = [channel_means(output="colour"), helper.make_node("Gemm", ["colour", "w", "b"], ["y"])]
    constants = {"w": centres.T, "b": -np.square(centres).sum(1) / 2}
    return save_graph(path, ["n", 3, 8, 8], nodes, constants, metadata=metadata)


def right_scores(scale):
    def accuracy(images):
        distances = np.square(scale(images.mean((1, 2)))[:, None] - scale(LEVELS)).sum(2)
        return np.mean(distances.argmin(1) == LABELS)

    brighter = [corrupt(IMAGES, "brightness", suite="cifar", severity=severity) for severity in (1, 5)]
    return pytest.approx([accuracy(images) for images in (IMAGES, *brighter)])


@pytest.mark.parametrize("name", SCALES)
def test_the_scale_is_found_from_clean_accuracy(name, photos, tmp_path):
    model = save_nearest_colour(tmp_path / "model.onnx", SCALES[name])
    accuracies, record = checked(model, photos, tmp_path / "out", **BRIGHTER)
    assert accuracies == right_scores(SCALES[name])
    assert record["pixel_scale_source"] == "clean accuracy"
    assert f"with --normalize {name};" in (tmp_path / "out/index.html").read_text()


def test_the_search_uses_more_images_than_the_limit(photos, tmp_path):
    model = save_nearest_colour(tmp_path / "model.onnx", SCALES["-1..1"])
    _, record = checked(model, photos, tmp_path / "out", limit=2)
    assert record["pixel_scale"] == {"mean": [0.5], "std": [0.5], "bgr": False}


@pytest.mark.parametrize(
    ("metadata", "scale"),
    [
        ({"pixel_scale": "-1..1"}, SCALES["-1..1"]),
        ({"Image.NominalPixelRange": "NominalRange_0_255", "Image.BitmapPixelFormat": "Bgr8"}, lambda x: x[..., ::-1]),
        ({"mean": "(0.2, 0.3, 0.4)", "std": "0.1"}, lambda x: (x / 255 - [0.2, 0.3, 0.4]) / 0.1),
        ({"image_mean": "[120, 110, 100]", "image_std": "[1, 1, 1]"}, lambda x: x - [120, 110, 100]),
    ],
)
def test_a_declared_scale_is_used(metadata, scale, photos, tmp_path):
    model = save_nearest_colour(tmp_path / "model.onnx", scale, metadata)
    accuracies, record = checked(model, photos, tmp_path / "out", **BRIGHTER)
    assert accuracies == right_scores(scale)
    assert record["pixel_scale_source"] == "file"


@pytest.mark.parametrize(
    "scale",
    [
        lambda x: (x - IMAGES.mean((0, 1, 2))) / IMAGES.std((0, 1, 2)) * 0.6,
        lambda x: x - 64.0,
        lambda x: x / 255 * 2,
        lambda x: (x / 255 - 0.25) / 0.5,
    ],
)
def test_the_best_of_the_wrong_scales_is_not_taken(scale, photos, tmp_path):
    model = save_nearest_colour(tmp_path / "model.onnx", scale, {"classes": "0,1,2,3,4,5"})
    with pytest.raises(GmulabError, match="Give the scale that the model was trained on"):
        checked(model, photos, tmp_path / "out", **BRIGHTER)


def test_scales_that_tie_on_clean_images_but_not_on_corrupted_ones_are_asked_about(tmp_path):
    # Each scale puts the threshold at another grey level, and all of those lie between the two classes.
    labels = np.repeat([0, 1], 12)
    images = np.broadcast_to(np.uint8(255 * labels)[:, None, None], (24, 8, 8))
    nodes = [channel_means(output="level"), helper.make_node("Gemm", ["level", "w", "b"], ["y"])]
    constants = {"w": np.float32([[0, 1]]), "b": np.float32([0.2, 0])}
    model = save_graph(tmp_path / "model.onnx", ["n", 1, 8, 8], nodes, constants)
    photos = save_images(tmp_path / "photos", images, labels)
    brightness = {"corruption": ["brightness"]}
    with pytest.raises(GmulabError, match=r"cannot tell --normalize 0\.\.1 from .*brightness"):
        checked(model, photos, tmp_path / "new/out", **brightness)
    assert not (tmp_path / "new").exists()
    assert checked(model, photos, tmp_path / "new/out", normalize="0..1", **brightness)[0] == [1, 0.5]
    assert checked(model, photos, tmp_path / "new/out", normalize="-1..1", **brightness)[0] == [1, 1]


def test_scales_that_give_the_same_scores_need_no_question(averager, numbered, tmp_path):
    assert checked(averager(), numbered, tmp_path / "out")[0] == [1, 1]


@pytest.mark.parametrize("labels", [np.arange(36) // 12, np.zeros(36, int)], ids=["unrelated", "one class"])
def test_it_asks_if_no_scale_beats_guessing(labels, averager, tmp_path):
    with pytest.raises(GmulabError, match=r"guessing the commonest class.*\n.*--normalize"):
        checked(averager(), save_images(tmp_path / "photos", TINTED, labels), tmp_path / "out")


def test_a_scale_that_gives_nan_is_ruled_out(numbered, tmp_path):
    nodes = [channel_means(output="means"), helper.make_node("Sqrt", ["means"], ["y"])]
    model = save_graph(tmp_path / "model.onnx", ["n", 3, 16, 16], nodes)
    assert checked(model, numbered, tmp_path / "out")[0] == [1, 1]
