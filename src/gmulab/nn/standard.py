"""The paper's convolutional unit: exp(-z) on standardised patches, where nothing large cancels and float32 suffices.

-z is a quadratic function of the patch, with two cheap forms. Either is worked through a few images at a time, so
that its intermediates stay in the cache, and is worked out again in the backward pass instead of being stored.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from .runtime import differentiate, eager, without_autocast

# Outputs per chunk. A GPU wants few, large kernels; there the limit only bounds memory.
CPU_CHUNK, GPU_CHUNK = 2**17, 2**25

Product = Callable[[Tensor, Tensor], Tensor]


class Pairs:
    """-z as a linear function of a patch's pairwise products, at a cost that does not depend on the order.

    A centred patch sums to zero, so its squares are themselves sums of the other products and are left out.
    """

    @staticmethod
    def _ahead(x: Tensor) -> Tensor:
        """(d // 2, d, ...): `x` (d, ...) rotated by 1, 2, ... places."""
        d = x.shape[0]
        return torch.cat([x[1:], x[: d // 2]]).unfold(0, d, 1).movedim(-1, 1)

    @staticmethod
    def matrix(basis: Tensor) -> Tensor:
        """The weight (units, products) of each product in minus the squared residual."""
        d = basis.shape[2]
        rows = basis.permute(2, 0, 1)
        weights = 1 - (Pairs._ahead(rows) - rows).square().sum(3) / 2
        # With d even, rotating halfway round meets each pair twice.
        gaps = torch.arange(1, d // 2 + 1, device=basis.device)
        return (weights * torch.where(2 * gaps == d, 1, 2)[:, None, None]).flatten(0, 1).T

    def __init__(self, x: Tensor, matrix: Tensor, product: Product) -> None:
        self.x, self.matrix = x, matrix
        self.products = (self._ahead(x) * x).flatten(0, 1)
        self.exponent = product(matrix, self.products)

    def backward(self, slope: Tensor, matrix_grad: Tensor, x_grad: Tensor | None) -> None:
        """Add the gradients to the last two arguments, given the exponent's `slope` (units, n)."""
        matrix_grad.addmm_(slope, self.products.T)
        if x_grad is not None:
            for gap, weight in enumerate((self.matrix.T @ slope).split(self.x.shape[0]), 1):
                x_grad += weight * self.x.roll(-gap, 0) + (weight * self.x).roll(gap, 0)


class Coordinates:
    """-z as the squared length of a patch's coordinates in each unit's basis, less that of the patch."""

    @staticmethod
    def matrix(basis: Tensor) -> Tensor:
        """The basis as (k, units, d)."""
        return basis.transpose(0, 1)

    def __init__(self, x: Tensor, matrix: Tensor, product: Product) -> None:
        self.x, self.matrix = x, matrix
        self.coordinates = product(matrix.flatten(0, 1), x)
        first, *others = self.parts = self.coordinates.split(matrix.shape[1])
        self.exponent = (first * first).sub_((x * x).sum(0))
        for part in others:
            self.exponent.addcmul_(part, part)

    def backward(self, slope: Tensor, matrix_grad: Tensor, x_grad: Tensor | None) -> None:
        """Add the gradients to the last two arguments, given the exponent's `slope` (units, n)."""
        self.coordinates.unflatten(0, self.matrix.shape[:2]).mul_(slope)
        matrix_grad.flatten(0, 1).addmm_(self.coordinates, self.x.T, alpha=2)
        if x_grad is not None:
            x_grad.addmm_(self.matrix.flatten(0, 1).T, self.coordinates, alpha=2)
            x_grad.addcmul_(self.x, slope.sum(0), value=-2)


Exponent = type[Pairs] | type[Coordinates]


def cheaper_form(k: int, d: int) -> Exponent:
    """The form with less work per output, counting each elementwise pass as 8 multiply-adds."""
    return Pairs if d * (d // 2) <= k * (d + 8) else Coordinates


def _product(channels_last: bool) -> Product:
    """Matrix multiplication whose result (units, n) is laid out like the layer's output."""
    return (lambda matrix, x: (x.T @ matrix.T).T) if channels_last else torch.mm


def _chunks(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Matching slices of whole images from `tensors` (..., batch, positions), of which the first is the output."""
    units, _, positions = tensors[0].shape
    size = max(1, (CPU_CHUNK if tensors[0].is_cpu else GPU_CHUNK) // (units * positions))
    return zip(*(tensor.split(size, 1) for tensor in tensors), strict=True)


def _whole(x: Tensor, matrix: Tensor, form: Exponent, channels_last: bool) -> Tensor:
    """The outputs in one piece, for a compiler to fuse or autograd to differentiate."""
    y = form(x.flatten(1), matrix, _product(channels_last)).exponent.exp2()
    return y.unflatten(1, x.shape[1:]).transpose(0, 1).clone()


class _Streamed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Tensor, form: Exponent, channels_last: bool) -> Tensor:
        # The output is not saved, so the next layer may change it in place, as it may that of nn.Conv2d.
        ctx.save_for_backward(x, matrix)
        ctx.settings = form, channels_last
        (_, batch, positions), units = x.shape, matrix.shape[-2]
        strides = (units * positions, 1, units) if channels_last else (units * positions, positions, 1)
        y = x.new_empty_strided((batch, units, positions), strides)
        for out, chunk in _chunks(y.transpose(0, 1), x):
            torch.exp2(form(chunk.flatten(1), matrix, _product(channels_last)).exponent.view(out.shape), out=out)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, matrix = ctx.saved_tensors
        form, _ = ctx.settings
        with without_autocast(x):
            if torch.is_grad_enabled():
                return *differentiate(lambda *inputs: _whole(*inputs, *ctx.settings), (x, matrix), grad), None, None
            matrix_grad = torch.zeros_like(matrix)
            x_grad = x.new_zeros(x.shape) if ctx.needs_input_grad[0] else None
            for part, chunk, *out in _chunks(grad.transpose(0, 1), x, *([] if x_grad is None else [x_grad])):
                step = form(chunk.flatten(1), matrix, _product(grad.stride(1) == 1))
                step.exponent.exp2_().view(part.shape).mul_(part)
                step.backward(step.exponent, matrix_grad, out[0].flatten(1) if out else None)
        return None if x_grad is None else x_grad.mul_(math.log(2)), matrix_grad * math.log(2), None, None


def respond_standard(x: Tensor, basis: Tensor, channels_last: bool) -> Tensor:
    """2 to the power of minus the squared residual, as (batch, units, positions), of `x` (d, batch, positions).

    `x` and the orthonormal `basis` (units, k, d) are centred, and k is at least 1. The caller turns the power of 2,
    which is up to three times as fast on a CPU, into one of e by scaling `x`.
    """
    form = cheaper_form(*basis.shape[1:])
    matrix = form.matrix(basis).to(x.dtype).contiguous()
    return (_Streamed.apply if eager() else _whole)(x, matrix, form, channels_last)
