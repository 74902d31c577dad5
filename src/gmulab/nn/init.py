"""Initial values for a GMU layer, taken from labelled data."""

import math

import torch
from torch import Tensor

from gmulab.nn.linear import GMU
from gmulab.nn.ops.vectors import MIN_VARIANCE


@torch.no_grad()
def class_svd_(layer: GMU, x: Tensor, labels: Tensor) -> Tensor:
    """Give each unit the subspace that best fits one class of `x` (n, d), and return the units' labels (units,).

    Units take the sorted classes in turn, and the units of one class share out its points. A unit's bias, if it has
    one, becomes the mean of its points, and its rows their leading right singular vectors. Rows beyond the number
    of points keep their values. With one unit per class, the unit with the least error names the nearest subspace.
    """
    if not isinstance(layer, GMU):
        raise TypeError(f"class_svd_ needs a GMU layer, not {type(layer).__name__}")
    units, order, d = layer.weight.shape
    if x.dim() != 2 or x.shape[1] != d or labels.shape != x.shape[:1] or not len(x):
        raise ValueError(f"expected points (n, {d}) and labels (n,), not {tuple(x.shape)} and {tuple(labels.shape)}")
    if not x.isfinite().all():
        raise ValueError("the points hold NaN or infinity; remove or fill those first")
    x = x.cpu().double()
    labels = labels.cpu()
    classes = labels.unique()
    if units < len(classes):
        raise ValueError(f"{len(classes)} classes need at least as many units, but the layer has {units}")
    owners = classes[torch.arange(units, device=labels.device) % len(classes)]
    shares = [x[labels == own][unit // len(classes) :: int((owners == own).sum())] for unit, own in enumerate(owners)]
    if not all(map(len, shares)):
        raise ValueError("a class has fewer points than units; give more points, or use fewer units")

    for unit, points in enumerate(shares):
        if layer.bias is not None:
            layer.bias[unit] = points.mean(0)
            points = points - points.mean(0)
        if layer.normalize:
            points = points * points.var(1, keepdim=True).clamp_min(MIN_VARIANCE).rsqrt()
        if layer.constant:
            points = points - points.mean(1, keepdim=True)
        directions = torch.linalg.svd(points, full_matrices=False).Vh[:order]
        # A row's length does not affect the output, but it sets how fast an optimiser turns the row. So we use the
        # typical length of a row under the default initialisation.
        layer.weight[unit, : len(directions)] = directions / math.sqrt(3 * units)
    return owners.to(layer.weight.device)
