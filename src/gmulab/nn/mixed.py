"""The first layer of the tabular networks GMU-S and GMU-D."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gmulab.nn.linear import over_rows
from gmulab.nn.ops.general import Form, Group, respond
from gmulab.nn.runtime import Memo
from gmulab.nn.units import check_normalizable, count, initialise


class MixedOrderGMU(nn.Module):
    """`units_per_order` units of each of `orders`, side by side: (..., in_features) to (..., out_features).

    All have a bias, the activation exp(-z) and no constant row, and all but order 0 normalise. With `powers`, a unit
    of order k learns one row and uses its powers up to k. `weights` has an entry for each order above 0.
    """

    def __init__(
        self, in_features: int, units_per_order: int, orders: Sequence[int] = (0, 1, 2, 3), powers: bool = False
    ) -> None:
        super().__init__()
        self.in_features = count("in_features", in_features, 1)
        self.units_per_order = count("units_per_order", units_per_order, 1)
        self.orders = tuple(count("each order", order, 0) for order in orders)
        self.powers = powers
        self.out_features = self.units_per_order * count("the number of orders", len(self.orders), 1)
        if any(self.orders):
            check_normalizable(in_features)
        self.weights = nn.ParameterList(
            torch.empty(units_per_order, 1 if powers else order, in_features) for order in self.orders if order
        )
        self.bias = nn.Parameter(torch.empty(self.out_features, in_features))
        self._operands = Memo()
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the parameters as separate GMU layers would."""
        for weight in self.weights:
            initialise(weight, self.in_features)
        nn.init.uniform_(self.bias, 0, 0.5)

    def groups(self) -> list[Group]:
        """The units of each order, in the order of the outputs."""
        weights = iter(self.weights)
        radial = Group(self.bias.new_empty(self.units_per_order, 0, self.in_features), 1, False)
        return [Group(next(weights), order if self.powers else 1, True) if order else radial for order in self.orders]

    def _respond(self, x: Tensor) -> Tensor:
        return respond(x, None, 0.0, self.groups(), self.bias, Form(), self._operands)

    def forward(self, input: Tensor) -> Tensor:
        return over_rows(self._respond, input, self.bias)

    def extra_repr(self) -> str:
        return f"{self.in_features}, units_per_order={self.units_per_order}, orders={self.orders}, powers={self.powers}"
