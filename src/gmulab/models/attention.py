"""A small vision transformer, whose variants differ only in how a query scores a key."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from gmulab.errors import GmulabError

HEADS = 2
BLOCKS = 2
# Images are cut into this many patches along each side.
GRID = 4


class DotProduct(nn.Module):
    """Ordinary attention's logits (the GMU paper's equation 7), from (..., n, d) and (..., m, d) to (..., n, m)."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.scale = d**-0.5

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        return queries @ keys.transpose(-2, -1) * self.scale


class Block(nn.Module):
    """Self-attention and a two-layer perceptron, each normalised first and added to the tokens (n, tokens, width)."""

    def __init__(self, width: int, logits: nn.Module) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Unflatten(2, (3, HEADS, width // HEADS))
        )
        self.logits = logits
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        projected = self.project(x).permute(2, 0, 3, 1, 4)
        queries = projected[0]
        keys = projected[1]
        values = projected[2]
        x = x + self.merge((self.logits(queries, keys).softmax(-1) @ values).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Transformer(nn.Module):
    """From images to class scores. `logits(d)` makes each block's score for heads of `d` features."""

    def __init__(
        self, input_shape: tuple[int, ...], classes: int, width: int, logits: Callable[[int], nn.Module]
    ) -> None:
        super().__init__()
        if len(input_shape) != 3:
            raise GmulabError(f"this network takes images shaped (channels, height, width), not {input_shape}.")
        if width % HEADS:
            raise GmulabError(f"width must be a multiple of {HEADS}, one share for each head, not {width}.")
        channels, height, across = input_shape
        patch = math.ceil(height / GRID), math.ceil(across / GRID)
        margins = 0, GRID * patch[1] - across, 0, GRID * patch[0] - height
        self.embed = nn.Sequential(nn.ZeroPad2d(margins), nn.Conv2d(channels, width, patch, patch), nn.Flatten(2))
        self.positions = nn.Parameter(0.1 * torch.randn(GRID * GRID, width))
        self.blocks = nn.Sequential(*(Block(width, logits(width // HEADS)) for _ in range(BLOCKS)), nn.LayerNorm(width))
        self.head = nn.Linear(width, classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.blocks(self.embed(images).transpose(1, 2) + self.positions).mean(1))


def dot_product_transformer(input_shape: tuple[int, ...], classes: int, *, width: int = 32) -> nn.Module:
    """The baseline."""
    return Transformer(input_shape, classes, width, DotProduct)
