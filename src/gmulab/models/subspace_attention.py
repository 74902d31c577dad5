"""The vision transformer whose queries score keys by their distance to a subspace."""

import math

import torch
from torch import Tensor, nn

from gmulab.models.attention import HEADS, Transformer
from gmulab.nn.similarity import subspace_similarity


class SubspaceDistance(nn.Module):
    """The logarithm of equation 8, with a subspace of `order` rows for each head.

    sigma is chosen so that order 0 gives the same attention weights as `DotProduct` when all keys have equal length.
    """

    def __init__(self, d: int, order: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(HEADS, order, d) / math.sqrt(d))
        self.sigma = (4 / d) ** 0.25

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        return -subspace_similarity(queries, keys, self.weight, "identity", self.sigma)


def subspace_transformer(input_shape: tuple[int, ...], classes: int, *, width: int = 32, order: int = 3) -> nn.Module:
    """Subspace attention. Order 0 is the control, which scores by Euclidean distance."""
    return Transformer(input_shape, classes, width, lambda d: SubspaceDistance(d, order))
