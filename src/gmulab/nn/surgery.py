"""Putting a GMU layer into an existing network."""

from torch import nn

from .conv import GMUConv2d
from .linear import GMU
from .mixed import MixedOrderGMU
from .patches import Sliding

_LAYERS = (nn.Linear, nn.modules.conv._ConvNd, nn.MultiheadAttention, nn.RNNBase, GMU, MixedOrderGMU, Sliding)


def substitute(model: nn.Module, old: nn.Module, new: nn.Module) -> nn.Module:
    """`model` with `new` wherever it held `old`; or `new`, if the model is `old` itself."""
    if model is old:
        return new
    for name, module in list(model.named_modules(remove_duplicate=False)):
        if module is old:
            model.set_submodule(name, new)
    return model


def _counterpart(layer: nn.Module, order: int) -> nn.Module:
    if not isinstance(layer, nn.Linear | nn.Conv2d):
        raise ValueError(f"it is a {type(layer).__name__}, and only nn.Linear and nn.Conv2d have GMU counterparts")
    if nn.parameter.is_lazy(layer.weight):
        raise ValueError("it is lazy and has no size yet; run the model once first")
    device, dtype = layer.weight.device, layer.weight.dtype
    if isinstance(layer, nn.Linear):
        return GMU(layer.in_features, layer.out_features, order, device=device, dtype=dtype)
    if layer.groups != 1 or layer.padding_mode != "zeros":
        raise ValueError('GMUConv2d needs groups=1 and padding_mode="zeros"')
    window = layer.stride, layer.padding, layer.dilation
    return GMUConv2d(
        layer.in_channels, layer.out_channels, layer.kernel_size, order, *window, device=device, dtype=dtype
    )


def replace_first_layer(model: nn.Module, order: int = 3) -> nn.Module:
    """Swap the first nn.Conv2d or nn.Linear of `model` for a fresh GMU layer of the same shape, and return the model.

    The model is changed in place, so create its optimiser afterwards. "First" is in the order of `model.modules()`.
    """
    for name, layer in model.named_modules():
        if isinstance(layer, _LAYERS):
            try:
                new = _counterpart(layer, order)
            except ValueError as error:
                raise ValueError(f"cannot replace the first layer ({name or 'the model itself'}): {error}") from None
            return substitute(model, layer, new.train(layer.training))
    raise ValueError(f"{type(model).__name__} has no nn.Conv2d or nn.Linear to replace")
