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
from gmulab.training.isolation import seeded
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
    unit = model["options"].get("unit")
    description = {**model, "input_shape": input_shape, "classes": classes}
    # A regression has no classes, and one output.
    expected = (_ROWS, outputs or classes or 1)
    with torch.random.fork_rng(devices=[]):
        inputs = torch.rand(_ROWS, *input_shape)
        if isinstance(unit, dict) and "class" in unit:
            _try_layer(description)
        _check_outputs(model["builder"], _build(description), inputs, expected, "a score for each class is")
        try:
            stored = _train_and_store(description, precision)
        except Exception as error:
            raise GmulabError(f"one step of training fails, in {precision}. {explain(error)}") from error
        with torch.no_grad():
            _check_outputs("the network in evaluation mode", stored, inputs, expected, "a score for each class is")
            _check_that_all_is_stored(description, inputs)


def _build(description: dict[str, Any]) -> Any:
    builder = resolve(description["builder"])
    sizes = (description["input_shape"], description["classes"] or 1)
    try:
        return builder(*sizes, **description["options"])
    except Exception as error:
        called = f"{description['builder']}({sizes[0]}, {sizes[1]}{', **options' * bool(description['options'])})"
        raise GmulabError(f"calling {called} fails. {explain(error)}") from error


def _check_that_all_is_stored(description: dict[str, Any], inputs: Tensor) -> None:
    """A run is scored after it has been rebuilt from its `state_dict`, which would draw any other tensor anew."""
    original = construct(description, seed=1)
    rebuilt = construct(description, seed=0)
    try:
        rebuilt.load_state_dict(original.state_dict())
    except RuntimeError as error:
        raise GmulabError("its weights get other shapes each time it is built, so it cannot be stored.") from error
    first, again, other = (_outputs(network, inputs) for network in (original, original, rebuilt))
    is_repeatable = torch.allclose(first, again, rtol=1e-3, atol=1e-5)
    if is_repeatable and not torch.allclose(first, other, rtol=1e-3, atol=1e-5):
        raise GmulabError(
            "it holds random values that are not in its state_dict, so a stored copy would give other outputs. "
            "Keep each random tensor as an nn.Parameter, or with register_buffer, and leave it persistent."
        )


def _outputs(network: nn.Module, inputs: Tensor) -> Tensor:
    network.eval()
    # Without the batch's own statistics, a deep untrained network gives nearly the same outputs for any first layer.
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.train()
    with seeded(inputs.device, 0):
        return network(inputs.clone())


def _train_and_store(description: dict[str, Any], precision: str) -> nn.Module:
    """Train, save and reload the network as a real run would, but on a few random rows."""
    network = construct(description)
    channels, *sides = description["input_shape"]
    pixels = np.random.default_rng(0).integers(256, size=(_ROWS, *sides, channels), dtype=np.uint8)
    targets = (np.arange(_ROWS) % 2).astype(np.int64 if description["classes"] else np.float32)
    rows = Split(pixels if sides else (pixels / 255).astype(np.float32), targets)
    training = Training.model_validate({"epochs": 1, "precision": precision})
    history = fit(network, rows, training, classes=description["classes"], seed=0, device=torch.device("cpu"))
    with TemporaryDirectory() as folder:
        save_model(Path(folder), description, network, history)
        return load_model(Path(folder))


def _try_layer(description: dict[str, Any]) -> None:
    """Compare the network's first layer with the convolution that it replaces."""
    unit = description["options"]["unit"]
    resolve(unit["class"])
    stand_in = {**unit, "class": f"{__name__}:StandIn", "options": {}}
    for usual in _build({**description, "options": {**description["options"], "unit": stand_in}}).modules():
        if not isinstance(usual, StandIn):
            continue
        given = [f"{key}={value}" for key, value in usual.window.items() if value != USUAL_WINDOW[key]]
        arguments = ", ".join([*map(str, usual.sizes), *given])
        channels, width, kernel_size = usual.sizes
        try:
            layer, _, _ = first_block(channels, width, kernel_size, **usual.window, unit=unit, **usual.options)
        except Exception as error:
            called = f"{unit['class']}({arguments}{', **options' * bool(unit['options'] or usual.options)})"
            raise GmulabError(f"a layer is called as nn.Conv2d is, but {called} fails. {explain(error)}") from error
        inputs = torch.rand(_ROWS, channels, *description["input_shape"][1:])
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
