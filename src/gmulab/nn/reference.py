"""Equation 19 of the GMU paper as printed, with an explicit residual. It is the reference for tests and benchmarks."""

import copy

import torch
from torch import Tensor, nn

from gmulab.nn.conv import GMUConv2d
from gmulab.nn.linear import GMU, over_rows
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.nn.ops.activations import ACTIVATIONS
from gmulab.nn.ops.general import Form, Group
from gmulab.nn.ops.vectors import dithered
from gmulab.nn.patches import by_image
from gmulab.nn.surgery.replace import substitute


def equation19(x: Tensor, group: Group, bias: Tensor | None, form: Form) -> Tensor:
    """The outputs (units, n) for `x` (d, n). Like the equation, it needs independent rows and a deviation above 0."""
    units, _, d = group.weight.shape
    rows = torch.cat([group.weight**power for power in range(1, group.degree + 1)], 1)
    if form.constant:
        rows = torch.cat([rows, rows.new_ones(units, 1, d)], 1)
    target = x.T[None] if bias is None else x.T - bias[:, None]
    if group.normalize:
        target = target / target.std(2, keepdim=True)
    coefficients = target @ torch.linalg.solve(rows @ rows.mT, rows).mT
    residual = target - coefficients @ rows
    return ACTIVATIONS[form.activation].value(residual.square().mean(2) / form.sigma**2)


class Literal(nn.Module):
    """The function of `layer`, with its parameters and its dither, computed by `equation19`."""

    def __init__(self, layer: GMU | GMUConv2d | MixedOrderGMU) -> None:
        super().__init__()
        self.layer = layer
        self.train(layer.training)

    def _respond(self, x: Tensor) -> Tensor:
        layer = self.layer
        if isinstance(layer, MixedOrderGMU):
            parts = zip(layer.groups(), layer.bias.split(layer.units_per_order), strict=True)
            return torch.cat([equation19(x.flatten(1), group, bias, Form()) for group, bias in parts])
        x = dithered(x, layer.noise(x), layer.dither).flatten(1)
        return equation19(x, layer._group(), layer.bias, layer._form())

    def forward(self, input: Tensor) -> Tensor:
        if isinstance(self.layer, GMUConv2d):
            layer = self.layer
            return layer._slide(lambda images, _: by_image(self._respond, layer._windows(images)), input, layer.weight)
        return over_rows(self._respond, input, next(self.parameters()))


def literal(model: nn.Module) -> nn.Module:
    """A copy of `model` in which every GMU layer is computed by `equation19`."""
    model = copy.deepcopy(model)
    for layer in list(model.modules()):
        if isinstance(layer, GMU | GMUConv2d | MixedOrderGMU):
            model = substitute(model, layer, Literal(layer))
    return model
