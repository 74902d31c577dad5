"""Noise that makes a flat patch look like a random one: fresh in training, a fixed pattern in evaluation."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from gmulab.nn.runtime import Memo, widest

# New seeds stay below this, so that they survive being averaged in float32.
SEEDS = 2**20


def _xor(a: Tensor, b: Tensor) -> Tensor:
    # torch's older ONNX exporter, which traces, knows no exclusive or of integers.
    return a + b - 2 * torch.bitwise_and(a, b) if torch.jit.is_tracing() else torch.bitwise_xor(a, b)


def _scramble(words: Tensor) -> Tensor:
    """A bijection of 32-bit words, held in int64 so that no product overflows."""
    for _ in range(2):
        words = torch.bitwise_and(_xor(words, words >> 16) * 0x45D9F3B, 0xFFFFFFFF)
    return _xor(words, words >> 16)


def whole(seed: Tensor) -> Tensor:
    """The integer that `seed` stands for."""
    return seed.round().long() if seed.is_floating_point() else seed


def fixed_uniform(seed: Tensor, features: int, positions: int) -> Tensor:
    """Values (features, positions), uniform between -1 and 1, that depend on the integer `seed` alone.

    A hash stands in for torch.Generator, which would need the seed on the host and differs between devices.
    """
    counter = (
        torch.arange(features, device=seed.device)[:, None] + torch.arange(positions, device=seed.device) * features
    )
    bits = _scramble(_xor(_scramble(counter), seed)) >> 9
    return (bits.float() + 0.5) / 2**22 - 1


def fixed_pattern(seed: Tensor, features: int, positions: int) -> Tensor:
    """Standard normal values (features, positions) that depend on `seed` alone."""
    return math.sqrt(2) * torch.erfinv(fixed_uniform(whole(seed), features, positions))


class Dithered(nn.Module):
    """A layer that adds N(0, dither²) to every element of its input vectors.

    `dither_seed` is an integer, and is saved as one. In memory it is float64, because torch averages integer buffers
    in float32 and then truncates them, which would give an average of equal layers another pattern.
    """

    dither_seed: Tensor

    def _set_dither(self, dither: float, in_eval: bool, device: torch.device | str | None) -> None:
        if not 0 <= dither < math.inf:
            raise ValueError(f"dither must be zero or a positive number, not {dither}")
        self.dither = dither
        self.dither_in_eval = in_eval
        self.register_buffer("dither_seed", _widened(torch.zeros((), dtype=torch.int64, device=device)))
        self._pattern = Memo()

    def _reset_dither(self) -> None:
        self.dither_seed.random_(SEEDS)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Let the seed follow the layer to another device, but not to another type."""
        seed = self.dither_seed

        def move(tensor: Tensor) -> Tensor:
            if tensor is not seed:
                return fn(tensor)
            moved = fn(whole(seed))
            return seed if moved.device == seed.device else _widened(moved)

        return super()._apply(move, recurse)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if not keep_vars:
            destination[prefix + "dither_seed"] = whole(self.dither_seed)

    def _load_from_state_dict(self, *arguments: Any, **options: Any) -> None:
        super()._load_from_state_dict(*arguments, **options)
        # `assign=True` puts the saved integer in the buffer's place.
        self.dither_seed = _widened(self.dither_seed)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Pickles of version 0.1 hold an integer.
        self.dither_seed = _widened(self.dither_seed)

    @property
    def dithering(self) -> bool:
        """Whether noise is added in the layer's present mode."""
        return bool(self.dither) and (self.training or self.dither_in_eval)

    def noise(self, like: Tensor, shape: Sequence[int] | None = None) -> Tensor | None:
        """Standard noise for vectors (d, batch, positions), or None if none is due. `shape` is by default `like`'s."""
        if not self.dithering:
            return None
        d, batch, positions = like.shape if shape is None else shape
        if self.training:
            return self._fresh_noise(like, d, batch, positions)
        size = d, positions
        pattern = self._pattern.get(lambda: fixed_pattern(self.dither_seed, *size), [self.dither_seed], size)
        return pattern[:, None].to(like.dtype).expand(-1, batch, -1)

    def _fresh_noise(self, like: Tensor, d: int, batch: int, positions: int) -> Tensor:
        return torch.randn(d, batch, positions, dtype=like.dtype, device=like.device)

    def _dither_repr(self) -> str:
        return f"dither={self.dither}" + ("" if self.dither_in_eval else ", dither_in_eval=False")


def _widened(seed: Tensor) -> Tensor:
    return seed.to(widest(seed))
