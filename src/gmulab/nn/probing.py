"""What a layer of someone else's network really does, as opposed to what its attributes say."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def hooked(layer: nn.Module) -> bool:
    """Whether hooks may change the input or the output of `layer`."""
    return bool(layer._forward_hooks or layer._forward_pre_hooks)


def customised(layer: nn.Module, kind: type[nn.Module]) -> bool:
    """Whether `layer` may compute something else than a plain `kind` would."""
    methods = [name for name in ("forward", "_conv_forward") if hasattr(kind, name)]
    return hooked(layer) or any(
        getattr(getattr(layer, name), "__func__", None) is not getattr(kind, name) for name in methods
    )


def white_noise(shape: Sequence[int], like: Tensor) -> Tensor:
    """The same standard normal values every time, drawn without touching the caller's random state."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(0), device="cpu").to(like)


class _WeightsInUse(TorchFunctionMode):
    """Notes the weight and bias that reach a convolution or a linear map, which a subclass may have rescaled."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = weight
        self.bias = bias

    def __torch_function__(self, function: Callable, types: Any, args: Sequence = (), kwargs: Any = None) -> Any:
        if function in (functional.conv2d, functional.linear):
            given = dict(zip(("input", "weight", "bias"), args, strict=False)) | (kwargs or {})
            self.weight = given["weight"]
            self.bias = given.get("bias")
        return function(*args, **(kwargs or {}))


def _telling_shapes(layer: nn.Conv2d | nn.Linear) -> list[tuple[int, ...]]:
    """Trial input shapes that reveal any extra padding or cropping by `layer`.

    For a convolution, the output's size would change with one pixel less in the first shape, and with one pixel more in
    the second.
    """
    if isinstance(layer, nn.Linear):
        return [(2, layer.in_features)]
    padding = (0, 0) if isinstance(layer.padding, str) else layer.padding
    window = zip(layer.kernel_size, layer.dilation, layer.stride, padding, strict=True)
    sides = [(step * (size - 1) + 1 + 2 * pad * (stride - 1) + stride, stride) for size, step, stride, pad in window]
    return [(2, layer.in_channels, *(side + extra * (stride - 1) for side, stride in sides)) for extra in (0, 1)]


@torch.no_grad()
def effective_weights(layer: nn.Conv2d | nn.Linear) -> tuple[Tensor, Tensor | None]:
    """The weight and bias with which torch's own layer would do what `layer` does. ValueError if there are none."""
    seen = _WeightsInUse(layer.weight, layer.bias)
    if not customised(layer, nn.Linear if isinstance(layer, nn.Linear) else nn.Conv2d):
        return seen.weight, seen.bias
    for shape in _telling_shapes(layer):
        x = white_noise(shape, next(layer.parameters()))
        try:
            with seen:
                found = layer(x.clone())
            if isinstance(layer, nn.Linear):
                wanted = functional.linear(x, seen.weight, seen.bias)
            else:
                wanted = nn.Conv2d._conv_forward(layer, x, seen.weight, seen.bias)
            torch.testing.assert_close(found, wanted)
        except (AssertionError, TypeError, RuntimeError):
            raise ValueError(
                f"this {type(layer).__name__} does more than its attributes say, such as padding in its own forward or "
                "in a hook, and that would be lost. Move the extra step into a module of its own first."
            ) from None
    return seen.weight, seen.bias
