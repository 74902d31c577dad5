"""The dense layer."""

from collections.abc import Callable

import torch
from torch import Tensor

from gmulab.nn.runtime import without_autocast, working_copy
from gmulab.nn.units import Units, count


def over_rows(respond: Callable[[Tensor], Tensor], x: Tensor, parameter: Tensor) -> Tensor:
    """Apply `respond`, from (d, n, 1) to (units, n), to `x` (..., d) as nn.Linear would. `parameter` is (..., d)."""
    d = parameter.shape[-1]
    if x.dim() == 0 or x.shape[-1] != d:
        raise RuntimeError(f"expected an input of shape (..., {d}), not {tuple(x.shape)}")
    vectors = working_copy(x, parameter).reshape(-1, d).T[:, :, None]
    with without_autocast(x):
        y = respond(vectors)
    # Always a copy, so that the next layer may work in place without spoiling what the backward pass needs.
    y = y.T.clone(memory_format=torch.contiguous_format).view(*x.shape[:-1], y.shape[0])
    return y.to(parameter.dtype)


class GMU(Units):
    """Generative matching units, in place of nn.Linear: (..., in_features) to (..., out_features).

    Each unit fits (x - b) / η by least squares with its own rows, and returns `activation(z)`, where z is the mean
    squared residual over `sigma`².

    Args:
        order: Learned rows per unit. Order 0 is a radial basis function.
        bias: Learn b, one vector per unit.
        normalize: η is the sample standard deviation of x - b, instead of 1.
        constant: Add the row of ones.
        degree: Add each learned row's elementwise powers up to this one.
        activation: "exp" for exp(-z), "neglog" for -log z, "sqrt" for √(1 - z), or "identity".
        dither: Standard deviation of the noise added to x: fresh in training, one fixed pattern in evaluation.
        dither_in_eval: False adds no noise in evaluation.

    `weight` is (out_features, order, in_features) and `bias` is (out_features, in_features).
    """

    stacks_by = "units"

    def __init__(
        self,
        in_features: int,
        out_features: int,
        order: int,
        *,
        bias: bool = True,
        normalize: bool = False,
        constant: bool = False,
        degree: int = 1,
        activation: str = "exp",
        sigma: float = 1.0,
        dither: float = 0.0,
        dither_in_eval: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        in_features = count("in_features", in_features, 1)
        out_features = count("out_features", out_features, 1)
        super().__init__(
            in_features, in_features, out_features, order,
            bias=bias, normalize=normalize, constant=constant, degree=degree, activation=activation, sigma=sigma,
            dither=dither, dither_in_eval=dither_in_eval, device=device, dtype=dtype,
        )  # fmt: skip
        self.in_features = in_features
        self.out_features = out_features

    def forward(self, input: Tensor) -> Tensor:
        return over_rows(self._respond, input, self.weight)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, {super().extra_repr()}"
