"""The paper's convolutional unit: exp(-z) on standardised patches, where nothing large cancels and float32 suffices.

It is worked through a few images at a time, so that its intermediates stay in the cache, and is worked out again in
the backward pass instead of being stored. Powers are of 2, which is up to three times as fast on a CPU as exp.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .exponents import Exponent, Product
from .runtime import differentiate, eager, without_autocast

# Values in use at once, for each thread of a CPU. A GPU wants few, large kernels; there the limit only bounds memory.
CPU_CHUNK, GPU_CHUNK = 240_000, 2**27


class Layout(NamedTuple):
    """The output's `shape` (batch, units, positions), whether units go last in memory, and the form that fills it."""

    shape: tuple[int, int, int]
    channels_last: bool
    form: Exponent


def per_chunk(x: Tensor, values_each: int) -> int:
    """How many images or positions, of `values_each`, to work on at once on the device of `x`."""
    return max(1, (CPU_CHUNK * torch.get_num_threads() if x.is_cpu else GPU_CHUNK) // values_each)


def _tiles(y: Tensor, matrix: Tensor) -> Iterator[tuple[slice, slice, slice]]:
    """Indices that cut `y` (units, images, positions) into chunks: several small images, or part of a large one."""
    units, images, positions = y.shape
    # Each position has the two sides of the matrix product, and its outputs.
    values = matrix.shape[-1] + math.prod(matrix.shape[:-1]) + units
    together = per_chunk(y, values * positions)
    length = math.ceil(positions / math.ceil(positions / per_chunk(y, values)))
    for image, position in itertools.product(range(0, images, together), range(0, positions, length)):
        yield slice(None), slice(image, image + together), slice(position, position + length)


def _product(channels_last: bool) -> Product:
    """Matrix multiplication whose result (units, n) is laid out like the layer's output."""
    return (lambda matrix, x: (x.T @ matrix.T).T) if channels_last else torch.mm


def _whole(layout: Layout, matrix: Tensor, *pieces: Tensor) -> Tensor:
    """The outputs in one go, for a compiler to fuse or autograd to differentiate."""
    x = torch.cat(pieces, 1)
    y = layout.form(x.flatten(1), matrix, _product(layout.channels_last)).exponent.exp2()
    return y.unflatten(1, x.shape[1:]).transpose(0, 1).clone()


def _streamed(layout: Layout, matrix: Tensor, pieces: Iterable[Tensor]) -> Tensor:
    _, units, positions = layout.shape
    strides = (units * positions, 1, units) if layout.channels_last else (units * positions, positions, 1)
    y, product = matrix.new_empty_strided(layout.shape, strides), _product(layout.channels_last)
    done = 0
    for piece in pieces:
        part = y[done : done + piece.shape[1]].transpose(0, 1)
        done += piece.shape[1]
        for tile in _tiles(part, matrix):
            out = part[tile]
            torch.exp2(layout.form(piece[tile].flatten(1), matrix, product).exponent.view(out.shape), out=out)
    return y


class _Streamed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layout: Layout, matrix: Tensor, *pieces: Tensor) -> Tensor:
        # The output is not saved, so the next layer may change it in place, as it may that of nn.Conv2d.
        ctx.save_for_backward(matrix, *pieces)
        ctx.layout = layout
        return _streamed(layout, matrix, pieces)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        matrix, *pieces = ctx.saved_tensors
        with without_autocast(grad):
            if torch.is_grad_enabled():
                return None, *differentiate(lambda *inputs: _whole(ctx.layout, *inputs), (matrix, *pieces), grad)
            last = grad.stride(1) == 1
            # The sum over positions is up to four times as fast if its result is laid out like `grad`.
            matrix_grad = (
                matrix.new_zeros(matrix.movedim(-1, 0).shape).movedim(0, -1) if last else torch.zeros_like(matrix)
            )
            piece_grads = [piece.new_zeros(piece.shape) if ctx.needs_input_grad[2] else None for piece in pieces]
            product = _product(last)
            parts = grad.transpose(0, 1).split([piece.shape[1] for piece in pieces], 1)
            for piece, piece_grad, part in zip(pieces, piece_grads, parts, strict=True):
                for tile in _tiles(part, matrix):
                    step = ctx.layout.form(piece[tile].flatten(1), matrix, product)
                    step.exponent.exp2_().view(part[tile].shape).mul_(part[tile])
                    step.backward(matrix_grad, None if piece_grad is None else piece_grad[tile].flatten(1))
        return None, *(None if found is None else found.mul_(math.log(2)) for found in (matrix_grad, *piece_grads))


def respond_standard(layout: Layout, matrix: Tensor, pieces: Iterable[Tensor]) -> Tensor:
    """2 to the power of minus the squared residuals of centred patches, given in `pieces` (d, images, positions)."""
    if not eager():
        return _whole(layout, matrix, *pieces)
    return _Streamed.apply(layout, matrix, *pieces) if torch.is_grad_enabled() else _streamed(layout, matrix, pieces)
