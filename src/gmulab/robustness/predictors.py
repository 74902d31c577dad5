"""Calling a user's function or torch module, and making sense of what it returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from pandas.api.types import infer_dtype
from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.robustness.training_mode import check_program
from gmulab.training.batches import as_inputs, to_device

# The usual names of the output that classifies, among others such as "features" or "loss".
CLASS_OUTPUTS = {"logits", "scores", "probabilities", "probs", "prediction", "predictions", "label", "output", "out"}


class NotANumberError(GmulabError):
    """The model returned NaN, as it may if its pixels are on the wrong scale."""


@contextmanager
def as_function(predict: Callable[..., Any]) -> Iterator[Callable[[np.ndarray], Any]]:
    """`predict` as a function of uint8 images. A module is in evaluation mode meanwhile, and is left as it was."""
    if not isinstance(predict, nn.Module):
        yield predict
        return
    modes = [(module, module.training) for module in predict.modules()]
    # An exported program is fixed in one mode, and its `eval` raises NotImplementedError.
    with suppress(NotImplementedError):
        predict.eval()
    try:
        check_program(predict)
        yield partial(_call_on_images, predict)
    finally:
        for module, training in modes:
            module.training = training


def call_module(module: nn.Module, /, *args: Any, **kwargs: Any) -> np.ndarray:
    """The output of `module` that classifies, since it may have several, as Hugging Face's models do."""
    with torch.no_grad():
        outputs = module(*args, **kwargs)
    while isinstance(outputs, Mapping | tuple | list):
        if isinstance(outputs, Mapping):
            outputs = outputs[class_output([name for name, value in outputs.items() if value is not None])]
        else:
            outputs = outputs[0]
    return _as_array(outputs)


def class_output(names: Sequence[str]) -> str:
    """The first of the output `names` that is in `CLASS_OUTPUTS`, or else the first of all."""
    return next((name for name in names if str(name).lower() in CLASS_OUTPUTS), names[0])


def as_labels(outputs: np.ndarray) -> np.ndarray:
    """The labels (n,) for `outputs` that came from `checked_outputs`."""
    return outputs.argmax(1) if outputs.ndim == 2 else outputs


def checked_outputs(outputs: Any, images: int) -> np.ndarray:
    """What a model returned for so many `images`, as labels (n,) or scores (n, classes)."""
    array = _as_array(outputs)
    if array.shape[:1] != (images,) or not array.size or sum(side > 1 for side in array.shape[1:]) > 1:
        raise GmulabError(
            f"the model returned the shape {array.shape} for {images} images. "
            f"A classifier returns labels, ({images},), or scores, ({images}, classes)."
        )
    array = array.reshape(images, -1)
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise NotANumberError(
            "the model's outputs hold NaN, so they cannot be scored. Check how its pixels are scaled."
        )
    if array.shape[1] > 1:
        return array
    if array.dtype.kind == "f" and (array % 1).any():
        raise GmulabError(
            "the model returned one fraction for each image, which is neither a label nor a score for each class. "
            "If it has two classes, make it return the label or both scores."
        )
    return array[:, 0]


def are_correct(outputs: Any, labels: np.ndarray) -> np.ndarray:
    """Which of a model's `outputs`, which are labels or scores, agree with `labels` (n,)."""
    array = checked_outputs(outputs, len(labels))
    if array.ndim == 2:
        classes = array.shape[1]
        unknown = [label for label in labels.tolist() if label not in range(classes)]
        if unknown:
            raise GmulabError(
                f"the model scores {classes:,} classes, so labels must be numbers from 0 to {classes - 1}, "
                f"but one is {unknown[0]!r}. Number the labels in the order of the model's outputs."
            )
        array = array.argmax(1)
    if (infer_dtype(array) == "string") != (infer_dtype(labels) == "string"):
        raise GmulabError(
            f"the model returns labels such as {array.tolist()[0]!r}, which never equal yours, "
            f"such as {labels.tolist()[0]!r}. Use names for both, or numbers for both."
        )
    return array == labels


def _call_on_images(module: nn.Module, images: np.ndarray) -> np.ndarray:
    weights = (tensor for tensor in chain(module.parameters(), module.buffers()) if tensor.is_floating_point())
    like = next(weights, torch.empty(0))
    inputs = as_inputs(to_device(images, like.device)).to(like.dtype)
    try:
        return call_module(module, inputs)
    except (RuntimeError, AssertionError) as error:
        raise GmulabError(
            f"the model failed on a batch shaped {tuple(inputs.shape)}, as (images, channels, height, width): {error}\n"
            "Give it images of the size and the colours that it was built for."
        ) from error


def _as_array(outputs: Any) -> np.ndarray:
    if isinstance(outputs, Tensor):
        # NumPy has no bfloat16.
        outputs = outputs.detach().cpu()
        return (outputs.double() if outputs.is_floating_point() else outputs).numpy()
    return np.asarray(outputs)
