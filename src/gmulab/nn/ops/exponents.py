"""Two cheap ways to compute minus the squared residual of a centred patch, which is a quadratic function of it.

Each class is built from patches `x` (d, n), their squared `lengths` (n,) and the `matrix` from its own `matrix_for`.
Its attribute `exponent` (units, n) holds the result. The patches have been scaled to a fixed length, so `lengths` needs
no gradient.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from gmulab.nn.runtime import eager
from gmulab.products import add_product_

Product = Callable[[Tensor, Tensor], Tensor]
# With fewer values in a patch, rearranging the operands for `gmulab.products` costs more time than it saves.
LONG_PATCH = 64


class Pairs:
    """A linear function of a patch's pairwise products, at a cost that does not depend on the order.

    A centred patch sums to zero, so its squares are themselves sums of the other products and are left out.
    """

    @staticmethod
    def _ahead(x: Tensor) -> Tensor:
        """(d, d // 2, ...): the d // 2 elements that follow each element of `x` (d, ...), wrapping round."""
        d = x.shape[0]
        return torch.cat([x[1:], x[: d // 2]]).unfold(0, d // 2, 1).movedim(-1, 1)

    @staticmethod
    def matrix_for(basis: Tensor) -> Tensor:
        """The weight (units, products) of each product in minus the squared residual."""
        d = basis.shape[2]
        rows = basis.permute(2, 0, 1)
        weights = 1 - (Pairs._ahead(rows) - rows[:, None]).square().sum(3) / 2
        # With d even, the pairs that lie halfway round are met twice.
        gaps = torch.arange(1, d // 2 + 1, device=basis.device)
        return (weights * torch.where(2 * gaps == d, 1, 2)[:, None]).flatten(0, 1).T

    def __init__(self, x: Tensor, lengths: Tensor, matrix: Tensor, product: Product) -> None:
        self.x = x
        self.matrix = matrix
        products = self._ahead(x) * x[:, None]
        # Some versions of torch.export fix the batch size if dimensions before the batch are merged.
        self.products = products.flatten(0, 1) if eager() else torch.cat(products.unbind())
        self.exponent = product(matrix, self.products)

    def backward(self, matrix_grad: Tensor, x_grad: Tensor | None = None) -> None:
        """Add the gradients to the arguments, once `exponent` has been overwritten with its own gradient."""
        slope = self.exponent
        matrix_grad.addmm_(slope, self.products.T)
        if x_grad is not None:
            for gap, weight in enumerate((self.matrix.T @ slope).unflatten(0, (self.x.shape[0], -1)).unbind(1), 1):
                x_grad += weight * self.x.roll(-gap, 0) + (weight * self.x).roll(gap, 0)


class Coordinates:
    """The squared length of a patch's coordinates in each unit's basis, less that of the patch."""

    @staticmethod
    def matrix_for(basis: Tensor) -> Tensor:
        """The basis as (k, units, d)."""
        return basis.transpose(0, 1)

    def __init__(self, x: Tensor, lengths: Tensor, matrix: Tensor, product: Product) -> None:
        self.x = x
        self.matrix = matrix
        self.coordinates = product(matrix.flatten(0, 1), x)
        first, *others = self.parts = self.coordinates.split(matrix.shape[1])
        self.exponent = (first * first).sub_(lengths)
        for part in others:
            self.exponent.addcmul_(part, part)

    def backward(self, matrix_grad: Tensor, x_grad: Tensor | None = None) -> None:
        """Add the gradients to the arguments, once `exponent` has been overwritten with its own gradient."""
        slope = self.exponent
        self.coordinates.unflatten(0, self.matrix.shape[:2]).mul_(slope)
        add = add_product_ if len(self.x) >= LONG_PATCH else Tensor.addmm_
        add(matrix_grad.flatten(0, 1), self.coordinates, self.x.T, alpha=2)
        if x_grad is not None:
            x_grad.addmm_(self.matrix.flatten(0, 1).T, self.coordinates, alpha=2)


Exponent = type[Pairs] | type[Coordinates]


def cheaper_form(k: int, d: int) -> Exponent:
    """The form with less work per output, counting each elementwise pass as 8 multiply-adds."""
    return Pairs if d * (d // 2) <= k * (d + 8) else Coordinates
