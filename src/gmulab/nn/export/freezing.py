"""An inference copy of a network, with every layer of this package rewritten in ordinary operations."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.conv import GMUConv2d
from gmulab.nn.copying import plain_copy
from gmulab.nn.dither import fixed_pattern
from gmulab.nn.frozen import Exp, Frozen, LeastSquares, Mix, Move, Patches, Shift, Shortfall, Square, Standardise
from gmulab.nn.linear import GMU
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.nn.ops.exponents import Pairs, cheaper_form
from gmulab.nn.ops.general import Form, Group, rows_and_bias
from gmulab.nn.ops.residual import prepare, whitened
from gmulab.nn.probing import customised, hooked
from gmulab.nn.runtime import widest, without_autocast
from gmulab.nn.stems import BatchNormGMUConv2d
from gmulab.nn.surgery.replace import substitute

_LAYERS = BatchNormGMUConv2d, GMUConv2d, NormalizedConv2d, GMU, MixedOrderGMU
_NORMS = {nn.BatchNorm1d: 1, nn.BatchNorm2d: 2, nn.BatchNorm3d: 3}


def freeze(model: nn.Module) -> nn.Module:
    """A copy of `model` for inference, which ONNX, torch.fx and TorchScript accept. `model` is left as it is.

    The copy gives the outputs of `model.eval()`, for any batch and image size. It cannot be trained. Pruned, normed
    and parametrised weights are stored as the values that they have now.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"freeze needs a torch module, not {type(model).__name__}")
    # Tensors that were made in inference mode could not be traced.
    with torch.inference_mode(False), torch.no_grad():
        model = plain_copy(model)
        for name, layer in list(model.named_modules()):
            kind = next((kind for kind in _LAYERS if isinstance(layer, kind)), None)
            if kind:
                if customised(layer, kind):
                    raise ValueError(
                        f"cannot freeze {name or 'the model'}: it has hooks or its own forward, which would be lost. "
                        f"Remove the hooks, or hold a plain {kind.__name__} in a module of your own."
                    )
                with without_autocast(next(layer.parameters())):
                    model = substitute(model, layer, _frozen(layer))
            elif isinstance(layer, _BatchNorm):
                plain = _plain_norm(layer)
                if plain:
                    model = substitute(model, layer, plain)
        _pool_early(model)
    return model.eval().requires_grad_(False)


def _frozen(layer: nn.Module) -> Frozen:
    parameter = next(layer.parameters())
    wide = widest(parameter)
    usual = torch.promote_types(parameter.dtype, torch.float32)
    if isinstance(layer, MixedOrderGMU):
        return Frozen(layer, [_least_squares(layer.groups(), layer.bias, Form())], wide)
    if isinstance(layer, NormalizedConv2d):
        return Frozen(layer, _control(layer, usual), usual)
    assert isinstance(layer, GMU | GMUConv2d)
    if isinstance(layer, GMUConv2d) and layer.standard:
        steps = _standard(layer, usual)
        dtype = usual
    else:
        steps = _general(layer)
        dtype = wide
    return Frozen(layer, steps, dtype, layer.norm.to(usual) if isinstance(layer, BatchNormGMUConv2d) else None)


def _least_squares(groups: list[Group], bias: Tensor | None, form: Form) -> LeastSquares:
    parameters = rows_and_bias(groups, bias, form, widest(groups[0].weight))
    operands = whitened(prepare([group.normalize for group in groups], form.sigma, *parameters))
    return LeastSquares(operands, form.constant, form.activation)


def _general(layer: GMU | GMUConv2d) -> list[nn.Module]:
    units = _least_squares([layer._group()], layer.bias, layer._form())
    if isinstance(layer, GMUConv2d):
        return [Patches(layer, relative=False), Move(back=False), units, Move(back=True)]
    if not layer.dithering:
        return [units]
    noise = fixed_pattern(layer.dither_seed, layer.in_features, 1).flatten().to(units.rows.dtype)
    return [Shift(layer.dither * noise), units]


def _standard(layer: GMUConv2d, dtype: torch.dtype) -> list[nn.Module]:
    basis = layer._basis(layer.weight)
    _, k, d = basis.shape
    scale = (d - 1) / (d * layer.sigma**2)
    steps: list[nn.Module] = [Shortfall(basis.to(dtype), scale)]
    if cheaper_form(k, d) is Pairs:
        # The projector onto the residual ignores constants, so its quadratic form is a sum of squared differences.
        i, j = torch.triu_indices(d, d, 1, device=basis.device)
        identity = torch.eye(d, dtype=dtype, device=basis.device)
        weights = -scale * ((basis[:, :, i] * basis[:, :, j]).sum(1) + 1 / d)
        steps = [Mix(identity[i] - identity[j]), Square(), Mix(weights.to(dtype))]
    return [Patches(layer, relative=True), Standardise(d), *steps, Exp()]


def _control(layer: NormalizedConv2d, dtype: torch.dtype) -> list[nn.Module]:
    matrix = layer.weight.flatten(1).to(dtype)
    bias = None if layer.bias is None else layer.bias.detach().to(dtype)
    if not layer.normalize:
        return [Patches(layer, relative=False), Mix(matrix, bias)]
    d = matrix.shape[1]
    return [Patches(layer, relative=True), Standardise(d), Mix(matrix * math.sqrt(d - 1), bias)]


def _plain_norm(norm: _BatchNorm) -> nn.Module | None:
    """A plain torch batch norm that can replace `norm`, an instance of a subclass. None if no replacement applies.

    TorchScript cannot compile a subclass that calls `super().forward`. The subclass is replaced only if a trial shows
    that it just scales and shifts each channel.
    """
    kind = next((kind for kind in _NORMS if isinstance(norm, kind)), None)
    if kind is None or type(norm) is kind or hooked(norm) or norm.running_mean is None:
        return None
    values = torch.tensor([0, 1, -1e6, 1e6], dtype=torch.float64, device="cpu").view(-1, 1, *[1] * _NORMS[kind])
    probe = values.expand(-1, norm.num_features, *[2] * _NORMS[kind]).contiguous()
    try:
        y = copy.deepcopy(norm).to("cpu", torch.float64)(probe.clone())
        shift = y[0]
        scale = y[1] - y[0]
        alike = (y.flatten(2) == y.flatten(2)[..., :1]).all()
        if y.shape != probe.shape or not alike or not torch.allclose(y, probe * scale + shift):
            return None
    except (TypeError, ValueError, RuntimeError, AttributeError):
        # The subclass takes other arguments than batch norm does, or returns another kind of result.
        return None
    plain = kind(norm.num_features, eps=2**-8, device=norm.running_mean.device, dtype=norm.running_mean.dtype)
    weight = scale.flatten(1)[:, 0]
    mean = norm.running_mean.to("cpu", torch.float64)
    # We keep the mean separate. Folded into the bias, it could make the bias too large to be accurate in 16 bits.
    bias = shift.flatten(1)[:, 0] + weight * mean
    state = {"weight": weight, "bias": bias, "running_mean": mean, "running_var": torch.full_like(mean, 1 - plain.eps)}
    plain.load_state_dict(plain.state_dict() | state)
    return plain


def _pool_early(model: nn.Module) -> None:
    """Move a max pooling ahead of a GMU's exponential and its batch norm, which then have a quarter of the work.

    The result is the same as long as both functions are increasing. We do this only in a plain nn.Sequential, where it
    is certain that nothing else reads the outputs before the pooling.
    """
    if type(model) is not nn.Sequential:
        return
    places = [i for i, layer in enumerate(model) if type(layer) is not nn.Identity]
    for i, j, k in zip(places, places[1:], places[2:], strict=False):
        layer = model[i]
        norm = model[j]
        pool = model[k]
        if type(layer) is not Frozen or type(norm) is not nn.BatchNorm2d or type(pool) is not nn.MaxPool2d:
            continue
        increasing = norm.running_mean is not None and (norm.weight is None or bool((norm.weight >= 0).all()))
        exponential = type(layer.steps[-1]) is Exp and layer.norm is None
        if increasing and exponential and not pool.return_indices and not any(map(hooked, list(model)[i : k + 1])):
            # The same layer may be used elsewhere in the network, so we change a copy.
            pooled = copy.deepcopy(layer)
            pooled.steps.insert(-1, pool)
            model[i] = pooled
            model[k] = nn.Identity()
