"""Fitting batch norm's statistics to unlabelled images, in a module or in an exported program."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from gmulab.errors import GmulabError

FEWEST_IMAGES = 16
# Each stored mean or variance, with the value that it is to have.
Statistics = list[tuple[Tensor, Tensor]]
NO_BATCH_NORM = (
    "the model has no batch norm, so there is nothing to adapt. Networks with layer norm, such as ViT and ConvNeXt, "
    "keep no statistics of their training images. Fine-tune it on images of the new kind instead."
)


def has_batch_norm(module: nn.Module | None) -> bool:
    return module is not None and any(name.endswith("running_var") for name, _ in module.named_buffers())


def measure(run: Callable[[Any], object], batches: Iterable[Any], strength: float) -> Statistics:
    """New batch-norm statistics, between the stored ones and those that `run` produces on `batches`.

    On average over the layers, they move by the share `strength` of the way. Early layers move furthest. Damage to an
    image shows most there, whereas the statistics of late layers also depend on which classes the images happen to
    have.
    """
    if not 0 < strength <= 1:
        raise GmulabError(f"the strength of adaptation must be above 0 and at most 1, not {strength}.")
    with torch.no_grad(), _Measuring() as measuring:
        for batch in batches:
            run(batch)
    if not measuring.seen:
        raise GmulabError(NO_BATCH_NORM)
    layers = len(measuring.seen) // 2
    shares = np.linspace(min(1, 2 * strength), max(0, 2 * strength - 1), layers) if layers > 1 else [strength]
    # Each layer has a mean and then a variance.
    return [
        (stored, stored.lerp(torch.stack(values).mean(0).to(stored.dtype), float(share)))
        for (stored, values), share in zip(measuring.seen.items(), np.repeat(shares, 2), strict=True)
    ]


def apply(statistics: Statistics) -> None:
    for stored, value in statistics:
        stored.data.copy_(value)


@contextmanager
def applied(statistics: Statistics) -> Iterator[None]:
    before = [(stored, stored.clone()) for stored, _ in statistics]
    apply(statistics)
    try:
        yield
    finally:
        apply(before)


class _Measuring(TorchDispatchMode):
    """Has each batch norm use its batch's own statistics, as in training, and notes them.

    An exported program has operators in place of modules, so the operators are what is watched.
    """

    def __init__(self) -> None:
        super().__init__()
        self.seen: defaultdict[Tensor, list[Tensor]] = defaultdict(list)

    def __torch_dispatch__(self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        # Every form of the operator starts with its input, weight, bias, mean and variance.
        if "batch_norm" in function.__name__ and len(args) > 4 and isinstance(args[4], Tensor):
            x, weight, bias, stored_mean, stored_variance, *rest = args
            variance, mean = torch.var_mean(x.float(), [0, *range(2, x.dim())], correction=0)
            self.seen[stored_mean].append(mean)
            self.seen[stored_variance].append(variance)
            args = (x, weight, bias, mean.to(stored_mean.dtype), variance.to(stored_variance.dtype), *rest)
        return function(*args, **(kwargs or {}))
