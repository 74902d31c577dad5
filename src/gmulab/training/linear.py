"""Large linear layers, trained through `gmulab.products` on the processors where that is faster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gmulab.products import gains, product


def large_layers(model: nn.Module, batch_size: int) -> list[nn.Linear]:
    """The plain linear layers of `model` that are faster through `gmulab.products` at this `batch_size`."""
    plain = [layer for layer in model.modules() if type(layer) is nn.Linear and "forward" not in vars(layer)]
    return [layer for layer in plain if gains(layer.weight, batch_size * layer.weight.numel())]


@contextmanager
def faster(layers: Sequence[nn.Linear]) -> Iterator[None]:
    """Have `layers` multiply through `gmulab.products` in this block.

    Use it around one forward pass only, so that a copy or a pickle of the model never holds the patched `forward`.
    """
    for layer in layers:
        vars(layer)["forward"] = partial(_forward, layer)
    try:
        yield
    finally:
        for layer in layers:
            del vars(layer)["forward"]


def _forward(layer: nn.Linear, input: Tensor) -> Tensor:
    is_transformed = torch._C._are_functorch_transforms_active() or torch.is_autocast_enabled("cpu")
    if input.dim() != 2 or input.dtype != torch.float32 or is_transformed:
        return nn.Linear.forward(layer, input)
    return _Linear.apply(input, layer.weight, layer.bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        y = product(x, weight.T)
        return y if bias is None else y.add_(bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        of_x, of_weight, of_bias = ctx.needs_input_grad
        x_grad = product(grad, weight) if of_x else None
        weight_grad = product(grad.T, x) if of_weight else None
        return x_grad, weight_grad, grad.sum(0) if of_bias else None
