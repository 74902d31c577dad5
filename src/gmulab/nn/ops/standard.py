"""The paper's convolutional unit: exp(-z) on standardised patches, where nothing large cancels and float32 suffices.

We process a few images at a time, so that intermediate results stay in the cache. The backward pass recomputes those
results instead of storing them. We use exp2, which is up to three times as fast as exp on a CPU.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gmulab.nn.ops.exponents import LONG_PATCH, Exponent, Product
from gmulab.nn.runtime import differentiate, eager, without_autocast
from gmulab.products import product

# How many values one chunk may hold. On a CPU the limit is per thread: enough to outweigh the cost of a call, and few
# enough to fit the last-level cache. A GPU is fastest with few, large kernels, so there the limit only bounds memory.
CPU_CHUNK = 2_000_000
GPU_CHUNK = 2**27
# Patches (d, images, positions) and their squared lengths (images, positions).
Piece = tuple[Tensor, Tensor]


class Layout(NamedTuple):
    """The output's `shape` (batch, units, positions), its memory format, and the `form` that computes its exponents."""

    shape: tuple[int, int, int]
    channels_last: bool
    form: Exponent


def chunks(like: Tensor, images: int, rows: int, values_each: int) -> list[tuple[slice, slice]]:
    """Pairs of slices (images, rows) that cut a batch into chunks, given that each row holds `values_each` values.

    A chunk is several small images, or some rows of one large image.
    """
    most = max(1, (CPU_CHUNK * torch.get_num_threads() if like.is_cpu else GPU_CHUNK) // values_each)
    together = max(1, most // rows)
    length = math.ceil(rows / math.ceil(rows / most))
    starts = itertools.product(range(0, max(1, images), together), range(0, rows, length))
    return [(slice(image, image + together), slice(row, row + length)) for image, row in starts]


def _tiles(matrix: Tensor, y: Tensor, *others: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Chunks of `y` (units, images, positions), each followed by the matching chunks of `others`.

    Each of `others` is (..., images, positions), and its chunks are flattened to (..., n).
    """
    # Each position needs memory for the input and the result of the matrix product, and for the units' outputs.
    values = matrix.shape[-1] + math.prod(matrix.shape[:-1]) + y.shape[0]
    for images, positions in chunks(y, y.shape[1], y.shape[2], values):
        yield y[:, images, positions], *(other[..., images, positions].flatten(-2) for other in others)


def _transposed(matrix: Tensor) -> Tensor:
    """`matrix`, with its last dimension first in memory."""
    return matrix.movedim(-1, 0).contiguous().movedim(0, -1)


def _product(channels_last: bool, matrix: Tensor) -> Product:
    """Multiplication by `matrix`, whose result (units, n) is laid out like the layer's output."""
    multiply = product if eager() and matrix.shape[-1] >= LONG_PATCH else torch.mm
    return (lambda matrix, x: multiply(x.T, matrix.T).T) if channels_last else multiply


def _whole(layout: Layout, matrix: Tensor, pieces: Iterable[Piece]) -> Tensor:
    """The outputs in one go, for a compiler to fuse or autograd to differentiate."""
    patches, lengths = zip(*pieces, strict=True)
    x = torch.cat([x.flatten(1) for x in patches], 1)
    length = torch.cat([length.flatten() for length in lengths])
    y = layout.form(x, length, matrix, _product(layout.channels_last, matrix)).exponent.exp2()
    return y.unflatten(1, (layout.shape[0], layout.shape[2])).transpose(0, 1).clone()


def _places(y: Tensor, pieces: Iterable[Piece]) -> Iterator[tuple[Tensor, Piece]]:
    """For each of `pieces`, the part of the output `y` that belongs to it, and the piece itself.

    `y` is (batch, units, positions), and each part is a view (units, images, positions).
    """
    done = 0
    y = y.transpose(0, 1)
    for piece in pieces:
        images, positions = piece[1].shape
        image, position = divmod(done, y.shape[2])
        yield y[:, image : image + images, position : position + positions], piece
        done += images * positions


def _streamed(layout: Layout, matrix: Tensor, pieces: Iterable[Piece]) -> Tensor:
    _, units, positions = layout.shape
    strides = (units * positions, 1, units) if layout.channels_last else (units * positions, positions, 1)
    y = matrix.new_empty_strided(layout.shape, strides)
    multiply = _product(layout.channels_last, matrix)
    for part, piece in _places(y, pieces):
        for out, x, lengths in _tiles(matrix, part, *piece):
            torch.exp2(layout.form(x, lengths, matrix, multiply).exponent.view(out.shape), out=out)
    return y


class _Streamed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layout: Layout, lengths: Sequence[Tensor], matrix: Tensor, *patches: Tensor) -> Tensor:
        # The output is not saved for the backward pass, so the next layer may change it in place, as after nn.Conv2d.
        ctx.save_for_backward(matrix, *patches)
        ctx.layout = layout
        ctx.lengths = lengths
        return _streamed(layout, matrix, zip(patches, lengths, strict=True))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        matrix, *patches = ctx.saved_tensors

        def again(matrix: Tensor, *patches: Tensor) -> Tensor:
            return _whole(ctx.layout, matrix, zip(patches, ctx.lengths, strict=True))

        with without_autocast(grad):
            if torch.is_grad_enabled():
                return None, None, *differentiate(again, (matrix, *patches), grad)
            last = grad.stride(1) == 1
            # The sum over positions is up to four times as fast if its result is laid out like `grad`.
            matrix_grad = _transposed(torch.zeros_like(matrix)) if last else matrix.new_zeros(matrix.shape)
            patch_grads = [torch.zeros_like(x) if ctx.needs_input_grad[3] else None for x in patches]
            places = _places(grad, zip(patches, ctx.lengths, strict=True))
            for (part, piece), patch_grad in zip(places, patch_grads, strict=True):
                tensors = piece if patch_grad is None else (*piece, patch_grad)
                for slope, x, lengths, *x_grad in _tiles(matrix, part, *tensors):
                    step = ctx.layout.form(x, lengths, matrix, _product(last, matrix))
                    step.exponent.exp2_().view(slope.shape).mul_(slope)
                    step.backward(matrix_grad, *x_grad)
        return (
            None,
            None,
            *(None if found is None else found.mul_(math.log(2)) for found in (matrix_grad, *patch_grads)),
        )


def respond_standard(layout: Layout, matrix: Tensor, pieces: Iterable[Piece]) -> Tensor:
    """2 to the power of minus the squared residuals of standardised patches, which come in consecutive `pieces`."""
    if not eager():
        return _whole(layout, matrix, pieces)
    if not torch.is_grad_enabled():
        return _streamed(layout, matrix, pieces)
    patches, lengths = zip(*pieces, strict=True)
    return _Streamed.apply(layout, lengths, matrix, *patches)
