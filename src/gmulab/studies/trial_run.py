"""Building a user's network and taking one step with it, so that a mistake shows before any long run."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.models.entries import Specification
from gmulab.models.first_layer import USUAL_WINDOW, first_block
from gmulab.references import explain, resolve
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.store import construct, load_model, save_model

_ROWS = 4


class StandIn(nn.Conv2d):
    """The convolution that a network would have in place of a user's layer, with the `options` meant for that layer."""

    def __init__(self, *sizes: int, stride: int = 1, padding: int = 0, bias: bool = True, **options: Any) -> None:
        in_channels, out_channels, kernel_size = sizes
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, bias=bias)
        self.sizes = sizes
        self.window: dict[str, Any] = {"stride": stride, "padding": padding, "bias": bias}
        self.options = options


def try_out(
    model: Specification, input_shape: tuple[int, ...], classes: int, outputs: int | None, precision: str
) -> None:
    """Raise an error that says what is wrong with `model`, if anything is."""
    builder = resolve(model["builder"])
    unit = model["options"].get("unit")
    expected = (_ROWS, outputs or classes)
    with torch.random.fork_rng(devices=[]):
        inputs = torch.rand(_ROWS, *input_shape)
        if isinstance(unit, dict) and "class" in unit:
            _try_layer(model, input_shape, classes)
        try:
            network = builder(input_shape, classes, **model["options"])
        except Exception as error:
            called = f"{model['builder']}({input_shape}, {classes}{', **options' * bool(model['options'])})"
            raise GmulabError(f"calling {called} fails. {explain(error)}") from error
        _check_outputs(model["builder"], network, inputs, expected, "a score for each class is")
        try:
            stored = _train_and_store({**model, "input_shape": input_shape, "classes": classes}, precision)
        except Exception as error:
            raise GmulabError(f"one step of training fails, in {precision}. {explain(error)}") from error
        with torch.no_grad():
            _check_outputs("the network in evaluation mode", stored, inputs, expected, "a score for each class is")


def _train_and_store(description: dict[str, Any], precision: str) -> nn.Module:
    """Train, save and reload the network as a real run would, but on a few random rows."""
    network = construct(description)
    channels, *sides = description["input_shape"]
    pixels = np.random.default_rng(0).integers(256, size=(_ROWS, *sides, channels), dtype=np.uint8)
    rows = Split(pixels if sides else (pixels / 255).astype(np.float32), np.arange(_ROWS) % 2)
    training = Training.model_validate({"epochs": 1, "precision": precision})
    history = fit(network, rows, training, classes=description["classes"], seed=0, device=torch.device("cpu"))
    with TemporaryDirectory() as folder:
        save_model(Path(folder), description, network, history)
        return load_model(Path(folder))


def _try_layer(model: Specification, input_shape: tuple[int, ...], classes: int) -> None:
    """Compare the model's first layer with a convolution that has the same sizes, stride and padding."""
    unit = model["options"]["unit"]
    resolve(unit["class"])
    options = {**model["options"], "unit": {**unit, "class": f"{__name__}:StandIn"}}
    for usual in resolve(model["builder"])(input_shape, classes, **options).modules():
        if not isinstance(usual, StandIn):
            continue
        given = [f"{key}={value}" for key, value in usual.window.items() if value != USUAL_WINDOW[key]]
        arguments = ", ".join([*map(str, usual.sizes), *given])
        try:
            layer, _, _ = first_block(*usual.sizes, **usual.window, unit={**unit, "options": usual.options})
        except Exception as error:
            called = f"{unit['class']}({arguments}{', **options' * bool(usual.options)})"
            raise GmulabError(f"a layer is called as nn.Conv2d is, but {called} fails. {explain(error)}") from error
        inputs = torch.rand(_ROWS, usual.in_channels, *input_shape[1:])
        _check_outputs(unit["class"], layer, inputs, tuple(usual(inputs).shape), f"nn.Conv2d({arguments}) gives")


def _check_outputs(reference: str, module: object, inputs: Tensor, expected: tuple[int, ...], because: str) -> None:
    if not isinstance(module, nn.Module):
        raise GmulabError(f"{reference} must make a torch.nn.Module, but makes a {type(module).__name__}.")
    try:
        outputs = module(inputs)
    except Exception as error:
        raise GmulabError(f"{reference} fails on inputs shaped {tuple(inputs.shape)}. {explain(error)}") from error
    found = f"the shape {tuple(outputs.shape)}" if isinstance(outputs, Tensor) else f"a {type(outputs).__name__}"
    if not isinstance(outputs, Tensor) or outputs.shape != expected:
        raise GmulabError(
            f"for inputs shaped {tuple(inputs.shape)}, the output of {reference} has {found}, where {because} the "
            f"shape {expected}."
        )
    if not outputs.isfinite().all():
        raise GmulabError(f"{reference} gives NaN or infinity on random inputs between 0 and 1.")
