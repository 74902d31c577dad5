"""Putting a GMU layer, the control or gain control into an existing network."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from .control import NormalizedConv2d
from .conv import GMUConv2d
from .gain import GainControlConv2d
from .linear import GMU
from .mixed import MixedOrderGMU
from .patches import Sliding
from .probing import effective_weights, looks_trained
from .stems import BatchNormGMUConv2d

_LAYERS = (nn.Linear, nn.modules.conv._ConvNd, nn.MultiheadAttention, nn.RNNBase, GMU, MixedOrderGMU, Sliding)
# On patches of this many values, a fresh unit's outputs vary by less than 0.01.
LARGE_PATCH = 100
# The units that keep a convolution's weights as they are.
_CONVOLUTIONS: dict[str, Any] = {"normalized": NormalizedConv2d, "gain_control": GainControlConv2d}


def substitute(model: nn.Module, old: nn.Module, new: nn.Module) -> nn.Module:
    """`model` with `new` wherever it held `old`; or `new`, if the model is `old` itself."""
    if model is old:
        return new
    for name, module in list(model.named_modules(remove_duplicate=False)):
        if module is old:
            model.set_submodule(name, new)
    return model


def _check_replaceable(layer: nn.Module, unit: str) -> nn.Linear | nn.Conv2d:
    if not isinstance(layer, nn.Linear | nn.Conv2d):
        raise ValueError(f"it is a {type(layer).__name__}, and only nn.Linear and nn.Conv2d have GMU counterparts")
    if nn.parameter.is_lazy(layer.weight):
        raise ValueError("it is lazy and has no size yet; run the model once first")
    if isinstance(layer, nn.Linear) and unit in _CONVOLUTIONS:
        raise ValueError(f'it is an nn.Linear, and unit="{unit}" is a convolution; put nn.LayerNorm before it instead')
    if isinstance(layer, nn.Conv2d) and (layer.groups != 1 or layer.padding_mode != "zeros"):
        raise ValueError('its counterparts need groups=1 and padding_mode="zeros"')
    return layer


def _needs_batch_norm(layer: nn.Conv2d, model: nn.Module) -> bool:
    """Whether `layer` embeds patches, as in a vision transformer, or has large ones, and no batch norm follows it."""
    modules = list(model.modules())
    later = modules[modules.index(layer) + len(list(layer.modules())) :]
    following = next((module for module in later if isinstance(module, (_BatchNorm, *_LAYERS))), None)
    embeds = min(layer.kernel_size) > 1 and layer.stride == layer.kernel_size
    return (embeds or layer.weight[0].numel() >= LARGE_PATCH) and not isinstance(following, _BatchNorm)


def _start_from(layer: GMU | GMUConv2d, weight: Tensor) -> None:
    """Turn each unit's first row to the direction of its old filter, so that it is tuned to the same pattern."""
    if not layer.order:
        return
    old, fresh = weight.flatten(1).to(torch.promote_types(weight.dtype, torch.float32)), layer.weight[:, 0]
    length = (old - old.mean(1, keepdim=True) if layer.constant else old).norm(dim=1, keepdim=True)
    # Length sets how fast an optimiser turns a row, so we keep the default's. A filter that has died has no direction.
    turned = old * fresh.norm(dim=1, keepdim=True) / length
    fresh.copy_(torch.where(length > 1e-4 * old.norm(dim=1).amax(), turned, fresh))


@torch.no_grad()
def _counterpart(model: nn.Module, layer: nn.Linear | nn.Conv2d, order: int, unit: str, **options: Any) -> nn.Module:
    weight, bias = effective_weights(layer)
    options = {"device": layer.weight.device, "dtype": layer.weight.dtype, **options}
    if isinstance(layer, nn.Linear):
        dense = GMU(layer.in_features, layer.out_features, order, **options)
        _start_from(dense, weight.to(dense.weight.device))
        return dense
    shape = layer.in_channels, layer.out_channels, layer.kernel_size
    window = layer.stride, layer.padding, layer.dilation
    if unit in _CONVOLUTIONS:
        options.setdefault("bias", bias is not None)
        twin = _CONVOLUTIONS[unit](*shape, *window, **options)
        twin.weight.copy_(weight)
        if twin.bias is not None:
            twin.bias.zero_() if bias is None else twin.bias.copy_(bias)
        return twin
    kind = BatchNormGMUConv2d if options.pop("batch_norm", _needs_batch_norm(layer, model)) else GMUConv2d
    new = kind(*shape, order, *window, **options)
    _start_from(new, weight.to(new.weight.device))
    if isinstance(new, BatchNormGMUConv2d):
        new.calibrate()
    return new


def replace_first_layer(model: nn.Module, order: int = 3, *, unit: str = "gmu", **options: Any) -> nn.Module:
    """Swap the first nn.Conv2d or nn.Linear of `model` for a layer of the same shape, and return the model.

    The model is changed in place, so create its optimiser afterwards. "First" is in the order of `model.modules()`.
    The new layer starts from the old one's filters, but computes something else, so a trained model needs fine-tuning.

    Args:
        order: Learned rows of each GMU.
        unit: "gmu", "normalized" for `NormalizedConv2d`, or "gain_control" for `GainControlConv2d`.
        options: Further arguments of the new layer. For a convolutional GMU, `batch_norm` says whether it gets a batch
            norm of its own. By default it does if its patches are large or tile the image, and none follows it.
    """
    if unit not in ("gmu", *_CONVOLUTIONS):
        raise ValueError(f'unit must be "gmu", "normalized" or "gain_control", not {unit!r}')
    for name, layer in model.named_modules():
        if isinstance(layer, _LAYERS):
            name = name or "the model itself"
            try:
                old = _check_replaceable(layer, unit)
                new = _counterpart(model, old, order, unit, **options)
            except ValueError as error:
                raise ValueError(f"cannot replace the first layer ({name}): {error}") from None
            if looks_trained(old.weight):
                kept = unit in _CONVOLUTIONS or order > 0
                warnings.warn(
                    f"the first layer ({name}) looks pretrained. "
                    + ("The new one starts from its filters, but" if kept else "Order 0 discards its weights, and")
                    + " gives other outputs. Fine-tune the model, then renew its batch norms' statistics with "
                    "torch.optim.swa_utils.update_bn.",
                    stacklevel=2,
                )
            return substitute(model, layer, new.train(layer.training))
    raise ValueError(f"{type(model).__name__} has no nn.Conv2d or nn.Linear to replace")
