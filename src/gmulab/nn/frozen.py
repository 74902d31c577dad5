"""The steps of a frozen layer, in operations that ONNX, torch.fx and TorchScript all have.

No step branches on its input. Dimensions are counted from the end, so that any leading ones pass through.
"""

import math
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from gmulab.nn.dither import Dithered, fixed_uniform, whole
from gmulab.nn.ops.activations import activate
from gmulab.nn.ops.residual import Operands
from gmulab.nn.ops.vectors import MIN_VARIANCE
from gmulab.nn.patches import Sliding
from gmulab.nn.runtime import Memo, autocasting, eager, sparing, without_autocast


class Frozen(nn.Module):
    """The replacement for `layer`. It runs `steps` in turn in `dtype`, and then `norm` if there is one."""

    # Only the dtypes of these scalars matter. The steps compute in that of `precision`. Under autocast, the output has
    # that of `result`.
    precision: Tensor
    result: Tensor

    def __init__(
        self, layer: nn.Module, steps: list[nn.Module], dtype: torch.dtype, norm: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.steps = nn.Sequential(*steps)
        self.norm = norm
        self.register_buffer("precision", next(layer.parameters()).new_zeros((), dtype=dtype))
        self.register_buffer("result", next(layer.parameters()).new_zeros(()), persistent=False)
        # Networks often ask their first layer for its size or for the type of its weight.
        for name in "weight", "in_features", "out_features", "in_channels", "out_channels", "kernel_size", "stride":
            if hasattr(layer, name):
                setattr(self, name, getattr(layer, name))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Pickles from earlier releases have no `result` buffer.
        if "result" not in self._buffers:
            self.register_buffer("result", self.precision.float(), persistent=False)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """In a network that is converted to 16 bits, the layer computes as it did and rounds only its output."""
        parts = [tensor for child in self.children() for tensor in (*child.parameters(), *child.buffers())]
        return super()._apply(sparing(fn, [self.precision, *parts]), recurse)

    def _run(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        y = self.steps(x.to(self.precision.dtype))
        if self.norm is not None:
            if hasattr(self.norm, "weight"):
                y = y.to(self.norm.weight.dtype)
            y = self.norm(y)
        return y.to(dtype)

    def forward(self, input: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102 (TorchScript skips a block only for this test alone)
            if isinstance(input, Tensor) and autocasting(input):
                with without_autocast(input):
                    return self._run(input, self.result.dtype)
        return self._run(input, input.dtype)


class Pattern(nn.Module):
    """The dither that `layer` adds in evaluation, for any number of positions."""

    seed: Tensor
    ratios: Tensor

    def __init__(self, layer: Dithered, features: int) -> None:
        super().__init__()
        self.features = features
        self.density = 1024
        self._known = Memo()
        self.register_buffer("seed", whole(layer.dither_seed))
        # ONNX has no erfinv. But erfinv(u) / u is a smooth function of s = √-log(1 - u²), so a short table holds it.
        s = (torch.arange(4 * self.density, dtype=torch.float64, device="cpu") / self.density).clamp_min(1e-6)
        u = (-torch.expm1(-s * s)).sqrt()
        self.register_buffer("ratios", (layer.dither * math.sqrt(2) * u.erfinv() / u).float().to(self.seed.device))

    def _compute(self, positions: int) -> Tensor:
        u = fixed_uniform(self.seed, self.features, positions)
        place = ((1 - u) * (1 + u)).log().abs().sqrt() * self.density
        below = place.long()
        low = torch.take(self.ratios, below)
        high = torch.take(self.ratios, below + 1)
        return u * (low + (high - low) * (place - below))

    @torch.no_grad()
    def _recall(self, positions: int) -> Tensor:
        return self._known.get(lambda: self._compute(positions), [self.seed, self.ratios], positions)

    def forward(self, positions: int) -> Tensor:
        """The noise (features, positions). Plain calls reuse it, and onnxruntime computes it once, as it loads."""
        if not torch.jit.is_scripting():  # noqa: SIM102
            if isinstance(positions, int) and eager():
                return self._recall(positions)
        return self._compute(positions)


class Patches(nn.Module):
    """From images (..., channels, height, width) to the dithered patches (..., d, rows, columns) of `layer`.

    With `relative`, each patch's first element is subtracted from the patch. That is exact, and it keeps the small
    dither from being rounded away when it is added to a bright patch.
    """

    def __init__(self, layer: Sliding, relative: bool) -> None:
        super().__init__()
        self.margins = list(layer._margins())
        self.span = layer._span()
        self.relative = relative
        self.stride = layer.stride
        self.dilation = layer.dilation
        features = layer.in_channels * math.prod(layer.kernel_size)
        self.pattern = Pattern(layer, features) if layer.dithering else None

    def forward(self, images: Tensor) -> Tensor:
        x = functional.pad(images, self.margins)
        tall, wide = self.span
        down, across = self.stride
        height = x.size(-2) - tall + 1
        width = x.size(-1) - wide + 1
        x = torch.stack([x[..., i : i + width : across] for i in range(0, wide, self.dilation[1])], -3)
        x = torch.stack([x[..., i : i + height : down, :] for i in range(0, tall, self.dilation[0])], -4)
        x = x.flatten(-5, -3)
        if self.relative:
            x = x - x[..., :1, :, :]
        if self.pattern is not None:
            rows = x.size(-2)
            columns = x.size(-1)
            x = x + self.pattern(rows * columns).reshape(-1, rows, columns)
        return x


class Standardise(nn.Module):
    """Centre the patches (..., d, rows, columns), and scale each to length one."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.least = math.sqrt((d - 1) * MIN_VARIANCE)

    def forward(self, x: Tensor) -> Tensor:
        x = x - x.mean(-3, keepdim=True)
        return x / torch.linalg.vector_norm(x, dim=-3, keepdim=True).clamp_min(self.least)


class Mix(nn.Module):
    """A 1x1 convolution with `matrix` (outputs, inputs)."""

    kernel: Tensor
    bias: Tensor | None

    def __init__(self, matrix: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.register_buffer("kernel", matrix[:, :, None, None].contiguous())
        self.register_buffer("bias", bias)

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv2d(x, self.kernel, self.bias)


class Square(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * x


class Exp(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.exp()


class Shortfall(nn.Module):
    """Minus `scale` times each patch's squared distance from each subspace of the orthonormal `basis` (units, k, d)."""

    def __init__(self, basis: Tensor, scale: float) -> None:
        super().__init__()
        self.scale = scale
        self.coordinates = nn.ModuleList(Mix(rows * math.sqrt(scale)) for rows in basis.unbind(1))

    def forward(self, x: Tensor) -> Tensor:
        total = (x * x).sum(-3, keepdim=True) * -self.scale
        for mix in self.coordinates:
            coordinate = mix(x)
            total = coordinate * coordinate + total
        return total


class Shift(nn.Module):
    """Add the fixed `vector`."""

    vector: Tensor

    def __init__(self, vector: Tensor) -> None:
        super().__init__()
        self.register_buffer("vector", vector)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.vector


class Move(nn.Module):
    """Move the channels of (..., channels, rows, columns) to the end, or `back`."""

    def __init__(self, back: bool) -> None:
        super().__init__()
        self.back = back

    def forward(self, x: Tensor) -> Tensor:
        return (
            x.transpose(-2, -1).transpose(-3, -2).contiguous() if self.back else x.transpose(-3, -2).transpose(-2, -1)
        )


class LeastSquares(nn.Module):
    """Units of any kind, from (..., d) to (..., units): `residual.fit` for the whitened `operands`."""

    rows: Tensor
    offset: Tensor
    centred_bias: Tensor
    bias_level: Tensor
    bias_spread: Tensor
    per_spread: Tensor
    least: Tensor

    def __init__(self, operands: Operands, constant: bool, activation: str) -> None:
        super().__init__()
        self.constant = constant
        self.activation = activation
        self.units = len(operands.least)
        self.d = operands.spans[0].rows.shape[2]
        # Units of lower order are filled up with rows of zeros.
        self.k = max(1, *(span.rows.shape[1] for span in operands.spans))
        rows = operands.least.new_zeros(self.k, self.units, self.d)
        offset = operands.least.new_zeros(self.k, self.units)
        for span in operands.spans:
            m, k, _ = span.rows.shape
            rows[:k, span.units] = span.rows.transpose(0, 1)
            offset[:k, span.units] = span.offset.view(m, k).T
        self.register_buffer("rows", rows.flatten(0, 1).T.contiguous())
        self.register_buffer("offset", offset.flatten())
        bias = torch.zeros_like(rows[0]) if operands.centred_bias is None else operands.centred_bias
        self.register_buffer("centred_bias", (2 * bias).T.contiguous())
        for name in "bias_level", "bias_spread", "per_spread", "least":
            self.register_buffer(name, getattr(operands, name).flatten())

    def forward(self, x: Tensor) -> Tensor:
        flat = x - x[..., :1]
        flat = flat - flat.mean(-1, keepdim=True)
        if self.constant:
            x = flat
        spread = (flat * flat).sum(-1, keepdim=True) + self.bias_spread - flat @ self.centred_bias
        level = x.mean(-1, keepdim=True) - self.bias_level
        residual = spread + self.d * level * level
        coordinates = x @ self.rows + self.offset
        squares = coordinates * coordinates
        for i in range(self.k):
            residual = residual - squares[..., i * self.units : (i + 1) * self.units]
        return activate(residual.clamp_min(0) / torch.maximum(spread * self.per_spread, self.least), self.activation)
