"""Building a user's network and taking one step with it, so that a mistake shows before any long run."""

import torch
from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.models.entries import Specification
from gmulab.models.first_layer import first_block
from gmulab.references import explain, resolve

_ROWS, _CLASSES, _WIDTH = 4, 10, 8


def try_out(model: Specification, input_shape: tuple[int, ...], outputs: int | None = None) -> None:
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
        scores = _outputs(model["builder"], network, inputs, (_ROWS, outputs or _CLASSES), "a score for each class is")
        try:
            scores.sum().backward()
        except Exception as error:
            raise GmulabError(f"it cannot be trained, since its backward pass fails. {explain(error)}") from error


def _try_layer(unit: dict, inputs: Tensor) -> None:
    resolve(unit["class"])
    _, channels, height, width = inputs.shape
    try:
        layer, _, _ = first_block(channels, _WIDTH, 3, padding=1, unit=unit)
    except Exception as error:
        called = f"{unit['class']}({channels}, {_WIDTH}, 3, padding=1{', **options' * bool(unit['options'])})"
        raise GmulabError(f"a layer is called as nn.Conv2d is, but {called} fails. {explain(error)}") from error
    _outputs(unit["class"], layer, inputs, (_ROWS, _WIDTH, height, width), "nn.Conv2d, with padding=1, gives")


def _outputs(reference: str, module: object, inputs: Tensor, expected: tuple[int, ...], because: str) -> Tensor:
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
    return outputs
