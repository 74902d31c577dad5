"""Heads on a pretrained backbone, which here is a tiny one with random weights in a folder."""

import json
import shutil
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from gmulab.deploy.bundle import Bundle
from gmulab.errors import GmulabError
from gmulab.models import pretrained
from tests.robustness.samples import save_images
from tests.running import gmulab

HEADS = ["pretrained_linear", "pretrained_gmu"]
CLASSES = np.arange(30) % 2
IMAGES = (np.random.default_rng(0).integers(100, size=(30, 40, 50, 3)) + 150 * CLASSES[:, None, None, None]).astype(
    "uint8"
)
QUICK = ("--image-size", 8, "--seeds", 2, "--epochs", 1)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return timm.create_model("test_convnext", num_classes=0).eval()


@pytest.fixture(scope="module")
def headed(compare, network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    (folder / "tiny").mkdir()
    save_file(network.state_dict(), folder / "tiny/model.safetensors")
    own = {"input_size": [3, 32, 32], "mean": [0.4] * 3, "std": [0.2] * 3, "num_classes": 0}
    config = {"architecture": "test_convnext", "num_classes": 0, "pretrained_cfg": own}
    (folder / "tiny/config.json").write_text(json.dumps(config))
    photos = save_images(folder / "photos", IMAGES, CLASSES)
    models = "cnn,pretrained_gmu"
    done = compare(photos, "--backbone", folder / "tiny", "--models", models, *QUICK)
    shutil.rmtree(folder / "tiny")
    return done


def test_the_heads_are_scored_on_the_same_clean_splits_from_one_pass(headed):
    out, printed = headed
    scores = pd.read_csv(out / "metrics.csv").query("metric == 'balanced_accuracy' and model in @HEADS")
    assert set(scores["setting"]) == {"clean"} and len(scores) == 4
    assert (scores.query("model == 'pretrained_linear'")["value"] == 1).all()
    assert "not run" in printed
    assert len(list(out.glob("work/results/measurements/custom/features/*/*/record.json"))) == 1
    for seed in ("seed0", "seed1"):
        rows = [np.load(file)["rows"].tolist() for file in out.rglob(f"{seed}/*/outputs.npz")]
        # Only the clean sets list their rows.
        first, *others = filter(None, rows)
        assert others == [first, first]


def test_the_one_file_predicts_and_exports_as_timm_and_the_head_do(headed, network, tmp_path):
    file = shutil.copy(headed[0] / "models.safetensors", tmp_path)
    gmulab("predict", file, headed[0].parent / "photos", "--out", tmp_path / "p.csv", "--model", HEADS[0])
    predicted = pd.read_csv(tmp_path / "p.csv")
    resized = [
        Image.open(headed[0].parent / "photos" / name).resize((32, 32), Image.BICUBIC) for name in predicted["file"]
    ]
    x = torch.from_numpy(np.stack(resized)).permute(0, 3, 1, 2) / 255
    model = Bundle.load(tmp_path).models[HEADS[0]]
    with torch.no_grad():
        outputs = network((x - 0.4) / 0.2).numpy() @ model.weights["head.weight"].T + model.weights["head.bias"]
    expected = model.decision.predictions(outputs)
    np.testing.assert_allclose(predicted[["probability_0", "probability_1"]], expected, atol=1e-3)
    gmulab("export", file, "--out", tmp_path / "m.onnx", "--model", HEADS[0])
    graph = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    np.testing.assert_allclose(graph.run(None, {graph.get_inputs()[0].name: x.numpy()})[0], expected, atol=1e-3)
    backbone_bytes = sum(4 * weight.numel() for weight in network.parameters())
    assert (tmp_path / "models.safetensors").stat().st_size < 1.5 * backbone_bytes


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("head", {"builder": "os:system"}, "not in this gmulab's catalogue"),
        ("backbone", {"architecture": "local-dir:elsewhere"}, "no architecture"),
        ("backbone", {"arguments": {"checkpoint_path": "other.pt"}}, "name other files"),
    ],
)
def test_a_stored_head_can_name_no_code_and_no_other_file(headed, part, change, message):
    model = Bundle.load(headed[0]).models[HEADS[0]]
    options = model.description["options"]
    changed = replace(model, description={**model.description, "options": options | {part: options[part] | change}})
    with pytest.raises(GmulabError, match=message):
        changed.outputs(IMAGES[:1, :32, :32])


def test_with_no_network_the_heads_are_left_out_and_the_rest_goes_on(compare, tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise OSError("no route to host")

    monkeypatch.setattr(pretrained.timm, "create_model", unreachable)
    photos = save_images(tmp_path / "photos", IMAGES[..., 0], CLASSES)
    out, printed = compare(photos, "--models", "gain_control_cnn,pretrained_linear", *QUICK)
    assert "Left out: the two heads" in printed and "no route to host" in printed
    assert list(Bundle.load(out).models) == ["gain_control_cnn"]
    with pytest.raises(GmulabError, match="cannot be downloaded"):
        compare(photos, "--models", "pretrained_linear", *QUICK)


def test_a_head_is_not_adapted(headed, tmp_path):
    bundle = Bundle.load(headed[0])
    replace(bundle, models={HEADS[0]: bundle.models[HEADS[0]]}).save(tmp_path)
    with pytest.raises(GmulabError, match="winner is a head"):
        gmulab("robustness", tmp_path, headed[0].parent / "photos", "--adapt", "--out", tmp_path / "check")
