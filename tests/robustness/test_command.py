import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from onnx import TensorProto, helper
from torch import nn

from gmulab.corruptions import batches, corrupt
from gmulab.errors import GmulabError
from gmulab.robustness import evaluate
from gmulab.robustness.classes import match_classes
from gmulab.robustness.command import robustness
from gmulab.training.store import load_model
from tests.robustness.samples import save_graph, save_images

RUN = Path(__file__).parents[1] / "stored/version1/run"
RNG = np.random.default_rng(0)
IMAGES = RNG.integers(256, size=(30, 12, 10, 3), dtype=np.uint8)
WEIGHTS = RNG.standard_normal((12, 10, 3, 3)).astype(np.float32)
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
NAMES = ["owl", "cat", "<b>dog"]
FOG = {"corruption": ["fog"]}
NOISE = {"corruption": ["impulse_noise"], "severity": [5]}


def predict(images):
    return np.tensordot((images / 255 - MEAN) / STD, WEIGHTS, 3).argmax(1)


def save_onnx(path, shape, weights, dtype=TensorProto.FLOAT):
    """A linear classifier, whose `weights` have an axis for each of an input's, and then one for the classes."""
    nodes = [helper.make_node("Cast", ["x"], ["float"], to=TensorProto.FLOAT)]
    nodes += [helper.make_node("Flatten", ["float"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["y"])]
    return save_graph(path, shape, nodes, {"w": weights.reshape(-1, weights.shape[-1])}, dtype=dtype)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """One classifier in several files, and photos that it gets right, in folders that are not in its order."""
    top, planes = tmp_path_factory.mktemp("files"), WEIGHTS.transpose(2, 0, 1, 3)
    save_onnx(top / "first.onnx", ["n", 3, 12, 10], planes)
    save_onnx(top / "last_fixed.onnx", [4, 12, 10, 3], WEIGHTS)
    save_onnx(top / "any_size.onnx", ["n", 3, "h", "w"], planes)
    save_onnx(top / "bytes.onnx", ["n", 12, 10, 3], WEIGHTS, TensorProto.UINT8)
    save_onnx(top / "signed.onnx", ["n", 12, 10, 3], WEIGHTS, TensorProto.INT8)
    save_onnx(top / "grey.onnx", ["n", 12, 10], WEIGHTS[:, :, 0])
    always_cat = np.tile(np.float32([0, 1, 0]), (3, 96, 96, 1))
    save_onnx(top / "large.onnx", ["n", 3, 96, 96], always_cat)
    save_onnx(top / "table.onnx", ["n", 360], WEIGHTS)
    module = nn.Sequential(nn.Flatten(), nn.Linear(360, 3, bias=False))
    module[1].weight.data = torch.tensor(planes.reshape(-1, 3).T).contiguous()
    for name, shapes in [("fixed.pt2", None), ("bounded.pt", [{0: torch.export.Dim("n", max=5)}])]:
        with (top / name).open("wb") as file:
            torch.export.save(torch.export.export(module, (torch.zeros(3, 3, 12, 10),), dynamic_shapes=shapes), file)
    torch.save(module.state_dict(), top / "weights.pt")
    for name, text in [("classes.txt", "\ufeff" + "\r\n".join(NAMES)), ("two.txt", "owl\ncat"), ("cut.onnx", "words")]:
        (top / name).write_text(text, encoding="utf-8")
    save_images(top / "photos", IMAGES, np.array(NAMES)[predict(IMAGES)])
    (top / "photos/cat/<i>notes.txt").write_text("words")
    return top


@pytest.mark.parametrize("model", ["first.onnx", "last_fixed.onnx", "fixed.pt2", "bounded.pt"])
def test_every_kind_of_file_scores_as_a_direct_loop_over_corrupt(files, model, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_PIXELS", 7 * IMAGES[0].size)
    options = {"classes": str(files / "classes.txt"), "normalize": "imagenet", "corruption": ["snow", "impulse_noise"]}
    robustness(files / model, files / "photos", tmp_path, **options)
    images = IMAGES[np.argsort(np.array(NAMES)[predict(IMAGES)], kind="stable")]
    scores = pd.read_csv(tmp_path / "robustness.csv").values.tolist()
    scores = [row[:3] for row in scores]
    assert scores.pop(0) == ["clean", 0, 1] and len(scores) == 10 and min(row[2] for row in scores) < 1
    for name, severity, accuracy in scores:
        correct = predict(corrupt(images, name, suite="cifar", severity=severity)) == predict(images)
        assert accuracy == pytest.approx(correct.mean(), abs=1e-12)


def test_a_saved_network_is_scored_on_its_suite_by_default(tmp_path):
    images, labels = RNG.integers(256, size=(6, 28, 28), dtype=np.uint8), np.array([0, 1, 2, 3, 7, 9])
    robustness(RUN, save_images(tmp_path / "digits", images, labels), tmp_path / "out")
    expected = evaluate(load_model(RUN), images, labels, suite="mnist")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/robustness.csv"), expected)
    assert (tmp_path / "out/index.html").read_text().count("data:image/png") == 16


def test_large_images_get_imagenets_strengths_and_the_account_is_whole(files, tmp_path, capsys):
    robustness(files / "large.onnx", files / "photos", tmp_path, normalize="0..1", **NOISE)
    printed, page = capsys.readouterr(), (tmp_path / "index.html").read_text()
    for fact in ["ImageNet-C", "stretched, from 10 x 12", "than guessing, which scores 33.3%", "notes.txt"]:
        assert fact in printed.out and fact in page
    assert "30/30" in printed.err and "<i>" not in page
    robustness(files / "grey.onnx", files / "photos", tmp_path, limit=5, grey=True, normalize="0..1", **FOG)
    assert "drawn at random from 31 files" in json.loads((tmp_path / "robustness.json").read_text())["notes"][0]


@pytest.mark.parametrize(
    ("model", "options", "scaled"),
    [
        ("first.onnx", {"normalize": "0..1"}, IMAGES / 255),
        ("first.onnx", {"normalize": "-1..1", "bgr": True}, IMAGES[..., ::-1] / 127.5 - 1),
        ("first.onnx", {"normalize": "-1..1"}, IMAGES / 127.5 - 1),
        ("first.onnx", {"mean": "0.1,0.5,0.9", "std": "0.3"}, (IMAGES / 255 - [0.1, 0.5, 0.9]) / 0.3),
        ("bytes.onnx", {}, IMAGES),
    ],
)
def test_pixels_are_scaled_as_asked(files, model, options, scaled, tmp_path):
    photos = save_images(tmp_path / "photos", IMAGES, np.tensordot(scaled, WEIGHTS, 3).argmax(1))
    robustness(files / model, photos, tmp_path / "out", **NOISE, **options)
    assert pd.read_csv(tmp_path / "out/robustness.csv").accuracy[0] == 1


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("gone.onnx", {}, "does not exist"),
        (RUN.parent, {}, "folder of one run, such as .*version1"),
        ("cut.onnx", {}, "cannot be opened"),
        ("weights.pt", {}, "torch.export.save"),
        ("table.onnx", {}, r"\(n, 360\), which are not grey or RGB images"),
        ("signed.onnx", {}, "of the type int8"),
        ("first.onnx", {"layout": "nhwc"}, r"--layout is nhwc, but the model takes \(n, 3, 12, 10\)"),
        (RUN, {"normalize": "-1..1"}, "own models take pixels from 0 to 1"),
        ("grey.onnx", {}, "is in colour.*--grey"),
        ("grey.onnx", {"normalize": "imagenet"}, "takes grey images"),
        ("any_size.onnx", {}, "with --image-size"),
        ("any_size.onnx", {"image_size": 9}, r"failed on a batch shaped \(\d, 3, 9, 9\)"),
        ("first.onnx", {"image_size": 32}, "the model takes 10 x 12"),
        ("first.onnx", {"mean": "0.5"}, "both --mean and --std"),
        ("first.onnx", {"mean": "123,116,103", "std": "58"}, "Divide them by 255"),
        ("bytes.onnx", {"normalize": "imagenet"}, "uint8"),
        ("first.onnx", {"classes": "two.txt"}, "scores 3 classes, but 2 are listed"),
        ("first.onnx", {"corruption": ["frost"]}, "cannot be generated"),
        (RUN, {}, "scores 10 classes, and the 3 class folders"),
    ],
)
def test_a_mismatch_is_named_before_anything_is_written(files, model, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(files)
    with pytest.raises(GmulabError, match=message):
        robustness(Path(model), Path("photos"), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["index.html", "robustness.csv", "robustness.json"])
def test_a_users_own_file_is_never_replaced(files, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(GmulabError, match="Choose another --out"):
        robustness(files / "first.onnx", files / "photos", tmp_path)
    assert (tmp_path / name).read_text() == "{}"


def test_folders_are_matched_by_number_or_by_order_but_never_guessed():
    def matched(folders, outputs, names=None, prefer_sorted=False):
        return list(match_classes(folders, outputs, names, prefer_sorted=prefer_sorted)[0].values())

    eleven = sorted(map(str, range(11)))
    assert matched(["cat", "dog"], 2) == matched(["cat", "dog"], None) == matched(["1", "2"], 2) == [0, 1]
    assert matched(["281", "7"], 1000) == [281, 7]
    assert matched(eleven, 11)[:3] == [0, 1, 10] and matched(eleven, 11, prefer_sorted=True)[:3] == [0, 1, 2]
    for folders, outputs, names, message in [
        (sorted(map(str, range(1, 12))), 11, None, "do not say which are which"),
        (["1", "1000"], 1000, None, "counted from 0"),
        (["Cat"], 2, ["cat", "dog"], "'Cat' are not among"),
        (["crane"], 2, ["crane", "crane"], "more than once"),
    ]:
        with pytest.raises(GmulabError, match=message):
            matched(folders, outputs, names)
