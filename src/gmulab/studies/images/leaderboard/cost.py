"""The task that measures what an arm costs."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.data.context import Context
from gmulab.references import resolve
from gmulab.training.batches import as_inputs, to_device
from gmulab.training.store import load_model
from gmulab.training.timing import Step, hardware, inference, interleave

CPU = torch.device("cpu")


def cost(context: Context, *, batch: int, rounds: int, augment: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """The parameters of the input "run", and its times on one batch over those of the input "convolution"."""
    test = context.dataset().splits["test"]
    images = as_inputs(to_device(test.x[:batch], CPU))
    labels = torch.as_tensor(np.array(test.y[:batch]))
    network = load_model(context.inputs["run"])
    values: dict[str, float] = {"parameters": sum(each.numel() for each in network.parameters() if each.requires_grad)}
    if context.inputs["run"] == context.inputs["convolution"]:
        values |= {"inference_time": 1.0, "training_time": 1.0}
    else:
        convolution = load_model(context.inputs["convolution"])
        values["inference_time"] = _ratio(inference(network, images), inference(convolution, images), rounds)
        ours = _training_step(network, images, labels, augment)
        values["training_time"] = _ratio(ours, _training_step(convolution, images, labels, None), rounds)
    return [{"metric": metric, "value": value, "hardware": hardware(CPU)} for metric, value in values.items()]


def _ratio(step: Step, reference: Step, rounds: int) -> float:
    seconds = interleave({"step": step, "reference": reference}, CPU, rounds)
    return float(np.median(np.divide(seconds["step"], seconds["reference"])))


def _training_step(network: nn.Module, images: Tensor, labels: Tensor, augment: Mapping[str, Any] | None) -> Step:
    network.train()
    augmenting = partial(resolve(augment["function"]), **augment["options"]) if augment else None
    generator = torch.Generator().manual_seed(0)

    def step() -> None:
        network.zero_grad()
        inputs = augmenting(images.clone(), generator) if augmenting else images
        nn.functional.cross_entropy(network(inputs), labels).backward()

    return step
