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
from gmulab.models.first_layer import first_block
from gmulab.references import explain, resolve
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.store import load_model, save_model

_ROWS = 4
_CLASSES = 10
_WIDTH = 8


def try_out(model: Specification, input_shape: tuple[int, ...], outputs: int | None, precision: str) -> None:
    """Raise an error that says what is wrong with `model`, if anything is."""
    builder = resolve(model["builder"])
    unit = model["options"].get("unit")
    with torch.random.fork_rng(devices=[]):
        inputs = torch.rand(_ROWS, *input_shape)
        if isinstance(unit, dict) and "class" in unit:
            _try_layer(unit, inputs)
        try:
            network = builder(input_shape, _CLASSES, **model["options"])
        except Exception as error:
            called = f"{model['builder']}({input_shape}, {_CLASSES}{', **options' * bool(model['options'])})"
            raise GmulabError(f"calling {called} fails. {explain(error)}") from error
        _check_outputs(model["builder"], network, inputs, (_ROWS, outputs or _CLASSES), "a score for each class is")
        try:
            _train_and_store(network, {**model, "input_shape": input_shape, "classes": _CLASSES}, precision)
        except Exception as error:
            raise GmulabError(f"one step of training fails, in {precision}. {explain(error)}") from error


def _train_and_store(network: nn.Module, description: dict[str, Any], precision: str) -> None:
    """Train, save and reload the network as a real run would, but on a few random rows."""
    channels, *sides = description["input_shape"]
    pixels = np.random.default_rng(0).integers(256, size=(_ROWS, *sides, channels), dtype=np.uint8)
    rows = Split(pixels if sides else (pixels / 255).astype(np.float32), np.arange(_ROWS) % 2)
    training = Training.model_validate({"epochs": 1, "precision": precision})
    history = fit(network, rows, training, classes=_CLASSES, seed=0, device=torch.device("cpu"))
    with TemporaryDirectory() as folder:
        save_model(Path(folder), description, network, history)
        load_model(Path(folder))


def _try_layer(unit: dict[str, Any], inputs: Tensor) -> None:
    resolve(unit["class"])
    _, channels, height, width = inputs.shape
    try:
        layer, _, _ = first_block(channels, _WIDTH, 3, padding=1, unit=unit)
    except Exception as error:
        called = f"{unit['class']}({channels}, {_WIDTH}, 3, padding=1{', **options' * bool(unit['options'])})"
        raise GmulabError(f"a layer is called as nn.Conv2d is, but {called} fails. {explain(error)}") from error
    _check_outputs(unit["class"], layer, inputs, (_ROWS, _WIDTH, height, width), "nn.Conv2d, with padding=1, gives")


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
