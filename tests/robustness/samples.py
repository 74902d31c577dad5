"""Small models and folders whose right scores are known without gmulab."""

import json

import numpy as np
import onnx
import pandas as pd
import torch
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from gmulab.robustness.command import robustness

FOG = {"corruption": ["fog"], "severity": [1]}
COLOURS = ["red", "green", "blue"]
CHANNELS = np.arange(36) % 3
# Each image is far brighter in one channel, so a model that averages each channel gets them all right.
TINTED = np.random.default_rng(0).integers(90, size=(36, 16, 16, 3), dtype=np.uint8)
TINTED[np.arange(36), :, :, CHANNELS] += 120


def save_images(folder, images, classes):
    for number, (image, name) in enumerate(zip(images, classes, strict=True)):
        (folder / str(name)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / str(name) / f"{number:03}.png")
    return folder


def save_graph(path, shape, nodes, constants=None, *, dtype=TensorProto.FLOAT, outputs=("y",), metadata=None, **fields):
    """A graph from the input "x". `fields` are those of the model, such as its producer_name."""
    given = helper.make_tensor_value_info("x", dtype, shape)
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    tensors = [numpy_helper.from_array(value, name) for name, value in (constants or {}).items()]
    graph = helper.make_graph(nodes, "sample", [given], results, tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)], **fields)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    return path


def channel_means(source="x", output="y", axes=(2, 3)):
    return helper.make_node("ReduceMean", [source], [output], axes=axes, keepdims=0)


def save_program(path, module, args, kwargs=None, **options):
    torch.export.save(torch.export.export(module, args, kwargs, **options), path)
    return path


def checked(model, images, out, **options):
    """The accuracies, with the clean one first, and the content of robustness.json."""
    robustness(model, images, out, **FOG | options)
    accuracies = pd.read_csv(out / "robustness.csv").accuracy.tolist()
    return accuracies, json.loads((out / "robustness.json").read_text())
