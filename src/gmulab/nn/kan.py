"""Appendix D.1.4 of the GMU paper: a GMU layer as a Kolmogorov-Arnold network (KAN) of two layers.

It is a reference for tests. It shows that the construction is exact, and what it costs: m x d² edges for m units.
"""

import torch
from torch import Tensor, nn

from gmulab.nn.linear import GMU
from gmulab.nn.ops.activations import activate


class TwoLayerKAN(nn.Module):
    """The function of `layer`, in nodes that each apply one function to a sum of functions of one variable.

    Node (i, r) of the first layer squares the sum over j of `slopes[i, r, j]` x (x_j - `shifts[i, j]`), where the
    slopes are the rows of unit i's residual projector. Node i of the second layer sums its d nodes, and activates.
    """

    slopes: Tensor
    shifts: Tensor

    def __init__(self, layer: GMU) -> None:
        super().__init__()
        if layer.normalize or layer.dither:
            raise ValueError("the construction is for units of fixed scale; use normalize=False and dither=0")
        weight = layer.weight.detach().double()
        units, _, d = weight.shape
        powers = [weight**power for power in range(1, layer.degree + 1)]
        rows = torch.cat([*powers, weight.new_ones(units, int(layer.constant), d)], 1)
        projector = torch.eye(d, dtype=weight.dtype, device=weight.device) - torch.linalg.pinv(rows) @ rows
        self.register_buffer("slopes", projector.to(layer.weight.dtype))
        self.register_buffer(
            "shifts", layer.weight.new_zeros(units, d) if layer.bias is None else layer.bias.detach().clone()
        )
        self.activation = layer.activation
        self.scale = d * layer.sigma**2

    def first_layer(self, x: Tensor) -> Tensor:
        """The m x d hidden nodes (..., m, d) for `x` (..., d)."""
        edges = self.slopes * (x[..., None, :] - self.shifts)[..., None, :]
        return edges.sum(-1).square()

    def forward(self, input: Tensor) -> Tensor:
        return activate(self.first_layer(input).sum(-1) / self.scale, self.activation)
