"""Replacing the first layer of an existing network with a GMU layer, `NormalizedConv2d` or `GainControlConv2d`."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.conv import GMUConv2d
from gmulab.nn.gain import GainControlConv2d
from gmulab.nn.linear import GMU
from gmulab.nn.probing import effective_weights
from gmulab.nn.stems import BatchNormGMUConv2d
from gmulab.nn.surgery.pretrained import sign_of_training
from gmulab.nn.surgery.tracing import Entry, first_layers, is_layer

# On patches of this many values, a fresh unit's outputs vary by less than 0.01.
LARGE_PATCH = 100
# The values of `unit` whose layers start from an exact copy of the old convolution's weights.
_CONVOLUTIONS: dict[str, Any] = {"normalized": NormalizedConv2d, "gain_control": GainControlConv2d}


def substitute(model: nn.Module, old: nn.Module, new: nn.Module) -> nn.Module:
    """`model` with `new` wherever it held `old`; or `new`, if the model is `old` itself."""
    if model is old:
        return new
    for name, module in list(model.named_modules(remove_duplicate=False)):
        if module is old:
            model.set_submodule(name, new)
    return model


def _first_layer(model: nn.Module) -> Entry:
    if not any(map(is_layer, model.modules())):
        raise ValueError(f"{type(model).__name__} has no nn.Conv2d or nn.Linear to replace")
    try:
        entries = first_layers(model)
    except ValueError as error:
        raise ValueError(f'cannot tell which layer comes first: {error}. Name it with layer="...".') from None
    if len(entries) > 1:
        names = ", ".join(entry.name for entry in entries)
        raise ValueError(
            f"the input goes straight to several layers ({names}), so replacing one would leave the others as they "
            f'are. Name each that you mean in a call of its own, as in layer="{entries[0].name}".'
        )
    return entries[0]


def _named(model: nn.Module, name: str) -> nn.Module:
    if name in dict(model.named_parameters()):
        raise ValueError("it is a bare parameter, and only nn.Linear and nn.Conv2d have GMU counterparts")
    try:
        return model.get_submodule(name)
    except AttributeError:
        raise ValueError("the model has no such module; model.named_modules() lists their names") from None


def _check_replaceable(layer: nn.Module, unit: str) -> nn.Linear | nn.Conv2d:
    if not isinstance(layer, nn.Linear | nn.Conv2d):
        raise ValueError(f"it is a {type(layer).__name__}, and only nn.Linear and nn.Conv2d have GMU counterparts")
    if nn.parameter.is_lazy(layer.weight):
        raise ValueError("it is lazy and has no size yet; run the model once first")
    if isinstance(layer, nn.Linear) and unit in _CONVOLUTIONS:
        raise ValueError(f'it is an nn.Linear, and unit="{unit}" is a convolution; put nn.LayerNorm before it instead')
    if isinstance(layer, nn.Conv2d) and unit != "gain_control" and (layer.groups != 1 or layer.padding_mode != "zeros"):
        raise ValueError(f'unit="{unit}" needs groups=1 and padding_mode="zeros"')
    return layer


def _needs_batch_norm(layer: nn.Conv2d, model: nn.Module, entry: Entry) -> bool:
    """Whether `layer` embeds patches, as in a vision transformer, or has large ones, and no batch norm follows it."""
    modules = list(model.modules())
    later = modules[modules.index(layer) + len(list(layer.modules())) :]
    declared = next((module for module in later if isinstance(module, _BatchNorm) or is_layer(module)), None)
    called = declared if entry.following is None else dict(model.named_modules()).get(entry.following)
    # A batch norm must come next both in the order of declaration and in the order of calls. Weights may have been
    # saved when only the declared order decided, and then they include the new layer's own norm.
    normed = isinstance(declared, _BatchNorm) and isinstance(called, _BatchNorm)
    embeds = min(layer.kernel_size) > 1 and layer.stride == layer.kernel_size
    return (embeds or layer.weight[0].numel() >= LARGE_PATCH) and not normed


def _start_from(layer: GMU | GMUConv2d, weight: Tensor) -> None:
    """Turn each unit's first row to the direction of its old filter, so that it is tuned to the same pattern."""
    if not layer.order:
        return
    old = weight.flatten(1).to(torch.promote_types(weight.dtype, torch.float32))
    fresh = layer.weight[:, 0]
    length = (old - old.mean(1, keepdim=True) if layer.constant else old).norm(dim=1, keepdim=True)
    # A row's length sets how fast an optimiser turns it, so we keep its freshly drawn length. An old filter that is
    # nearly zero has no direction, so its unit keeps the random row.
    turned = old * fresh.norm(dim=1, keepdim=True) / length
    fresh.copy_(torch.where(length > 1e-4 * old.norm(dim=1).amax(), turned, fresh))


@torch.no_grad()
def _counterpart(
    model: nn.Module, entry: Entry, layer: nn.Linear | nn.Conv2d, order: int, unit: str, **options: Any
) -> nn.Module:
    weight, bias = effective_weights(layer)
    # A pruned layer's `weight` is not a parameter, so `.to()` does not move it. We ask a real parameter for the device
    # and dtype.
    like = next(layer.parameters())
    options = {"device": like.device, "dtype": like.dtype, **options}
    if isinstance(layer, nn.Linear):
        dense = GMU(layer.in_features, layer.out_features, order, **options)
        _start_from(dense, weight.to(dense.weight.device))
        return dense
    shape = layer.in_channels, layer.out_channels, layer.kernel_size
    window = layer.stride, layer.padding, layer.dilation
    if unit == "gain_control":
        options = {"groups": layer.groups, "padding_mode": layer.padding_mode, **options}
    if unit in _CONVOLUTIONS:
        options.setdefault("bias", bias is not None)
        twin = _CONVOLUTIONS[unit](*shape, *window, **options)
        twin.weight.copy_(weight)
        if twin.bias is not None:
            twin.bias.zero_() if bias is None else twin.bias.copy_(bias)
        return twin
    kind = BatchNormGMUConv2d if options.pop("batch_norm", _needs_batch_norm(layer, model, entry)) else GMUConv2d
    new = kind(*shape, order, *window, **options)
    _start_from(new, weight.to(new.weight.device))
    if isinstance(new, BatchNormGMUConv2d):
        new.calibrate()
    return new


def _computes_the_same(old: nn.Linear | nn.Conv2d, new: nn.Module) -> bool:
    """Whether `new` is a `NormalizedConv2d` that computes what `old` does, apart from at most the default dither."""
    if not isinstance(new, NormalizedConv2d):
        return False
    return not new.normalize and new.dither <= 1e-4 and (old.bias is None or new.bias is not None)


def _check_untrained(model: nn.Module, old: nn.Module) -> None:
    sign = sign_of_training(model, old)
    if sign is not None:
        raise ValueError(
            f"the model is pretrained ({sign}), and the new layer gives other outputs than its later layers were "
            "fitted to, so it would lose much or all of its accuracy. Pass retrain=True if you will train it again."
        )


def replace_first_layer(
    model: nn.Module,
    order: int = 3,
    *,
    unit: str = "gmu",
    layer: str | None = None,
    retrain: bool = False,
    **options: Any,
) -> nn.Module:
    """Swap the nn.Conv2d or nn.Linear that the input of `model` reaches first for a layer of the same shape.

    The model is changed in place and returned, so create its optimiser afterwards. ValueError leaves it as it was.

    Args:
        order: Learned rows of each GMU.
        unit: "gmu", "normalized" for `NormalizedConv2d`, or "gain_control" for `GainControlConv2d`.
        layer: The name of the layer to swap, as in `model.named_modules()`. It is needed if the input goes to several
            layers, or if the model cannot be run on one tensor.
        retrain: The model will be trained again. Without this, one that shows signs of training is refused: the new
            layer starts from the old one's filters, but computes something else.
        options: Further arguments of the new layer. For a convolutional GMU, `batch_norm` says whether it gets a batch
            norm of its own. By default it does if its patches are large or tile the image, and none follows it.
    """
    if unit not in ("gmu", *_CONVOLUTIONS):
        raise ValueError(f'unit must be "gmu", "normalized" or "gain_control", not {unit!r}')
    if not isinstance(layer, str | None):
        raise TypeError(f"layer must be a name from model.named_modules(), not a {type(layer).__name__}")
    entry = _first_layer(model) if layer is None else Entry(layer)
    try:
        old = _check_replaceable(_named(model, entry.name), unit)
        new = _counterpart(model, entry, old, order, unit, **options)
        if not retrain and not _computes_the_same(old, new):
            _check_untrained(model, old)
    except ValueError as error:
        raise ValueError(f"cannot replace the first layer ({entry.name or 'the model itself'}): {error}") from None
    norm = next((module for module in model.modules() if isinstance(module, _BatchNorm)), None)
    if isinstance(new, GainControlConv2d) and norm is not None:
        new.watch(norm)
    return substitute(model, old, new.train(old.training))
