"""Noise that makes a flat patch look like a random one: fresh in training, a fixed pattern in evaluation."""

import math

import torch
from torch import Tensor, nn

from .runtime import Memo


def _scramble(words: Tensor) -> Tensor:
    """A bijection of 32-bit words, held in int64 so that no product overflows."""
    for _ in range(2):
        words = ((words ^ (words >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return words ^ (words >> 16)


def fixed_pattern(seed: Tensor, features: int, positions: int) -> Tensor:
    """Standard normal values (features, positions) that depend on `seed` alone.

    A hash stands in for torch.Generator, which would need the seed on the host and differs between devices.
    """
    counter = torch.arange(positions * features, device=seed.device).view(positions, features).T
    bits = _scramble(_scramble(counter.contiguous()) ^ seed) >> 9
    return math.sqrt(2) * torch.erfinv((bits.float() + 0.5) / 2**22 - 1)


class Dithered(nn.Module):
    """A layer that adds N(0, dither²) to every element of its input vectors."""

    dither_seed: Tensor

    def _set_dither(self, dither: float, in_eval: bool, device: torch.device | str | None) -> None:
        if not 0 <= dither < math.inf:
            raise ValueError(f"dither must be zero or a positive number, not {dither}")
        self.dither, self.dither_in_eval = dither, in_eval
        self.register_buffer("dither_seed", torch.zeros((), dtype=torch.int64, device=device))
        self._pattern = Memo()

    def _reset_dither(self) -> None:
        self.dither_seed.random_(2**31)

    def noise(self, like: Tensor) -> Tensor | None:
        """Standard noise that broadcasts to the vectors `like` (d, batch, positions), or None if none is due."""
        if not self.dither or not (self.training or self.dither_in_eval):
            return None
        if self.training:
            return torch.randn(like.shape, dtype=like.dtype, device=like.device)
        size = like.shape[0], like.shape[2]
        pattern = self._pattern.get(lambda: fixed_pattern(self.dither_seed, *size), [self.dither_seed], size)
        return pattern[:, None].to(like.dtype)

    def _dither_repr(self) -> str:
        return f"dither={self.dither}" + ("" if self.dither_in_eval else ", dither_in_eval=False")
