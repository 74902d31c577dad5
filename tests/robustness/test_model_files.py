import base64
import re
import zipfile
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pytest
import torch
from onnx import helper
from PIL import Image
from torch import nn
from torch.export import Dim
from torchvision import transforms

from gmulab.data.images.decoding import fit_image
from gmulab.errors import GmulabError
from tests.robustness.samples import (
    CHANNELS,
    COLOURS,
    TINTED,
    channel_means,
    checked,
    save_graph,
    save_images,
    save_program,
)

EXAMPLE = torch.rand(4, 3, 16, 16)
POOL = [nn.AdaptiveAvgPool2d(1), nn.Flatten()]


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        (["batch_size", "num_channels", "height", "width"], (2, 3)),
        (["n", "h", "w", "c"], (1, 2)),
        ([None] * 4, (2, 3)),
        (["a", "b", "d", "e"], (1, 2)),
        (["n", None, 16, 16], (2, 3)),
        (["n", 16, 16, None], (1, 2)),
        (["n", None, None, 3], (1, 2)),
        (None, (2, 3)),
    ],
)
def test_free_onnx_axes_are_filled(shape, axes, numbered, tmp_path):
    model = save_graph(tmp_path / "model.onnx", shape, [channel_means(axes=axes)])
    assert checked(model, numbered, tmp_path / "out", image_size=16)[0] == [1, 1]


def test_a_free_channel_axis_may_be_grey_and_the_size_may_be_declared(tmp_path):
    nodes = [helper.make_node("Conv", ["x", "w"], ["maps"]), channel_means("maps")]
    weights = {"w": np.float32([-1, 1]).reshape(2, 1, 1, 1)}
    model = save_graph(tmp_path / "m.onnx", [None] * 4, nodes, weights, metadata={"imgsz": "[12, 10]"})
    photos = save_images(tmp_path / "photos", np.uint8([np.zeros((9, 9)), np.full((9, 9), 255)]), [0, 1])
    accuracies, record = checked(model, photos, tmp_path / "out", normalize="-1..1")
    assert accuracies[0] == 1
    assert "grey images of 10 x 12" in record["notes"][2]


def test_it_asks_if_the_model_runs_in_both_layouts(numbered, tmp_path):
    nodes = [helper.make_node("Flatten", ["x"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["y"])]
    model = save_graph(tmp_path / "model.onnx", [None] * 4, nodes, {"w": np.tile(np.eye(3, dtype="f4"), (256, 1))})
    with pytest.raises(GmulabError, match="--layout"):
        checked(model, numbered, tmp_path / "out", image_size=16)
    assert checked(model, numbered, tmp_path / "out", image_size=16, layout="nhwc")[0] == [1, 1]


@dataclass
class Output:
    features: torch.Tensor
    logits: torch.Tensor


class Keywords(nn.Module):
    def __init__(self, container):
        super().__init__()
        self.container = container

    def forward(self, *, labels=None, pixel_values, flip=True):
        means = pixel_values.mean((2, 3))
        return self.container(features=-means, logits=-means if flip else means)


@pytest.mark.parametrize("container", [dict, Output])
def test_keyword_inputs_and_named_outputs_of_a_library_that_is_absent(container, numbered, tmp_path):
    keywords = {"labels": None, "pixel_values": EXAMPLE, "flip": False}
    torch.export.register_dataclass(Output, serialized_type_name="absent.Output")
    try:
        model = save_program(tmp_path / "model.pt2", Keywords(container), (), keywords)
    finally:
        torch.utils._pytree._deregister_pytree_node(Output)
    assert checked(model, numbered, tmp_path / "out")[0] == [1, 1]


@pytest.mark.parametrize(
    "axes", [dict.fromkeys(range(4), Dim.AUTO), {0: 2 * Dim("pairs", max=9)}, {0: Dim("n", min=3, max=5), 2: Dim("h")}]
)
def test_dynamic_shapes_are_filled(axes, numbered, tmp_path):
    model = save_program(tmp_path / "model.pt2", nn.Sequential(*POOL), (EXAMPLE,), dynamic_shapes=[axes])
    assert checked(model, numbered, tmp_path / "out", image_size=16, batch_size=7)[0] == [1, 1]


def test_a_programs_extra_files_may_name_its_classes(named, tmp_path):
    program = torch.export.export(nn.Sequential(*POOL), (EXAMPLE,))
    torch.export.save(program, tmp_path / "model.pt2", extra_files={"classes.txt": "\n".join(COLOURS)})
    assert checked(tmp_path / "model.pt2", named, tmp_path / "out")[0] == [1, 1]


class WithDevices(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(3))
        self.constant = torch.zeros(3)

    def forward(self, x):
        return x.mean((2, 3)).to(x.device, torch.float64) * self.gain + self.constant + torch.ones(3, device=x.device)


def test_a_program_that_was_exported_on_a_gpu_runs_on_the_cpu(numbered, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:7")
        saved = save_program(tmp_path / "cpu.pt2", WithDevices(), (EXAMPLE,))
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "gpu.pt2", "w") as target:
        assert b'"cpu", "index": null' in source.read("cpu/models/model.json")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'"cpu", "index": null', b'"cuda", "index": 7'))
    assert checked(tmp_path / "gpu.pt2", numbered, tmp_path / "out")[0] == [1, 1]


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize(
    ("layer", "decomposed"),
    [
        (nn.BatchNorm2d(3), False),
        (nn.BatchNorm2d(3), True),
        (nn.InstanceNorm2d(3, track_running_stats=True), False),
        (nn.Dropout(1e-9), False),
        (nn.Dropout2d(1e-9), True),
        (Apply(lambda x: x + 1e-9 * torch.randn_like(x)), False),
    ],
)
def test_a_program_in_training_mode_is_refused_even_with_batches_of_one(layer, decomposed, numbered, tmp_path):
    program = torch.export.export(nn.Sequential(layer, *POOL).train(), (EXAMPLE[:1],))
    torch.export.save(program.run_decompositions() if decomposed else program, tmp_path / "model.pt2")
    with pytest.raises(GmulabError, match=r"training mode.*model\.eval\(\)"):
        checked(tmp_path / "model.pt2", numbered, tmp_path / "out", normalize="0..1")


@pytest.mark.parametrize("decomposed", [False, True])
def test_layers_that_do_not_train_are_not_refused(decomposed, numbered, tmp_path):
    attention = Apply(lambda x: x + 0 * nn.functional.scaled_dot_product_attention(x, x, x))
    instance_norm = Apply(lambda x: x + 0 * nn.functional.instance_norm(x))
    module = nn.Sequential(
        nn.BatchNorm2d(3).eval(), nn.Dropout().eval(), nn.Dropout(0), attention, instance_norm, *POOL
    )
    program = torch.export.export(module, (EXAMPLE,))
    torch.export.save(program.run_decompositions() if decomposed else program, tmp_path / "model.pt2")
    assert checked(tmp_path / "model.pt2", numbered, tmp_path / "out")[0] == [1, 1]


ONES = np.ones(3, np.float32)
SWITCHES = {"on": np.array(True), "off": np.array(False), "rate": np.array(0.5, np.float32), "ones": ONES}


@pytest.mark.parametrize(
    ("nodes", "sign"),
    [
        ([helper.make_node("Dropout", ["x", "rate", "on"], ["z"])], "Dropout"),
        ([helper.make_node("BatchNormalization", ["x", *["ones"] * 4], ["z", "m", "v"], training_mode=1)], "BatchNorm"),
        (
            [helper.make_node("ReduceMean", ["x"], ["m"], axes=[0, 2, 3]), helper.make_node("Sub", ["x", "m"], ["z"])],
            "other images in its batch",
        ),
        (
            [
                helper.make_node("Not", ["off"], ["computed"]),
                helper.make_node("Dropout", ["x", "rate", "computed"], ["dropped", "mask"]),
                helper.make_node("Where", ["mask", "dropped", "x"], ["z"]),
            ],
            "other scores each time",
        ),
    ],
)
def test_an_onnx_file_in_training_mode_is_refused(nodes, sign, numbered, tmp_path):
    model = save_graph(tmp_path / "model.onnx", ["n", 3, 16, 16], [*nodes, channel_means("z")], SWITCHES)
    with pytest.raises(GmulabError, match=f"training mode: .*{sign}"):
        checked(model, numbered, tmp_path / "out", normalize="0..1")


def test_onnx_dropout_that_is_off_and_dynamic_quantisation_are_not_refused(numbered, tmp_path):
    nodes = [
        helper.make_node("Dropout", ["x", "rate", "off"], ["kept"]),
        channel_means("kept", "means"),
        helper.make_node("DynamicQuantizeLinear", ["means"], ["bytes", "step", "zero"]),
        helper.make_node("DequantizeLinear", ["bytes", "step", "zero"], ["y"]),
    ]
    model = save_graph(tmp_path / "model.onnx", ["n", 3, 16, 16], nodes, SWITCHES)
    assert checked(model, numbered, tmp_path / "out")[0] == [1, 1]


@pytest.mark.parametrize("size", [(375, 500), (500, 333), (299, 299), (90, 131)])
def test_a_bilinear_crop_is_that_of_imagenet_c(size):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8))
    expected = transforms.CenterCrop(224)(transforms.Resize(256)(image))
    found = fit_image(image, (224, 224), grey=False, crop=0.875, resampling=Image.Resampling.BILINEAR)
    np.testing.assert_allclose(found.astype(int), np.asarray(expected), atol=1)


@pytest.mark.parametrize(
    ("fields", "resampling"),
    [
        ({}, Image.Resampling.BILINEAR),
        ({"metadata": {"interpolation": "nearest"}}, Image.Resampling.NEAREST),
        ({"metadata": {"classes": '["0", "1", "2"]'}, "producer_name": "gmulab"}, Image.Resampling.BICUBIC),
    ],
)
def test_images_are_resized_as_the_model_expects(fields, resampling, averager, tmp_path):
    photos = save_images(tmp_path / "photos", TINTED[:1], CHANNELS[:1])
    checked(averager(shape=("n", 3, 10, 10), **fields), photos, tmp_path / "out", normalize="0..1", crop=1)
    shown = re.search(r'alt="The clean image" src="([^"]+)', (tmp_path / "out/index.html").read_text())[1]
    pixels = Image.open(BytesIO(base64.b64decode(shown.partition(",")[2])))
    np.testing.assert_array_equal(pixels, Image.fromarray(TINTED[0]).resize((10, 10), resampling))
