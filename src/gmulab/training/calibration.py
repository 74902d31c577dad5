"""Batch norm's statistics, measured on the data once the weights have stopped moving.

The running averages kept in training start at 0 and 1, and lag behind the weights. After a short run, what is left of
that initial variance swamps the true variance of any layer whose outputs vary little, as a GMU's do.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import mean
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.dropout import _DropoutNd

# The most rows that are used, to bound the cost. A running average over batches of 200 is only as precise as a plain
# mean of 3,800 rows.
CALIBRATION_ROWS = 5000


@torch.no_grad()
def calibrate(model: nn.Module, batches: Iterable[Tensor]) -> None:
    """Give each batch norm its mean statistics over `batches` of inputs, and leave `model` in evaluation mode.

    Nothing else in the model changes, and neither does a batch norm that the model keeps frozen in training. If a batch
    norm has a method `on_calibrated`, we call it, so that the norm can stop correcting for its initial values.
    """
    # Dither stays as in training, since the later layers were fitted to it. Dropout would only inflate the variance.
    for module in model.train().modules():
        if isinstance(module, _DropoutNd):
            module.eval()
    norms = [norm for norm in model.modules() if isinstance(norm, _BatchNorm) and norm.training]
    norms = [norm for norm in norms if norm.track_running_stats]
    if norms:
        measured = {id(buffer) for norm in norms for buffer in (norm.running_mean, norm.running_var)}
        others = {name: buffer.clone() for name, buffer in model.named_buffers() if id(buffer) not in measured}
        with ExitStack() as stack:
            for norm in norms:
                stack.enter_context(_averaging(norm))
            for inputs in batches:
                model(inputs)
        for name, value in others.items():
            model.get_buffer(name).copy_(value)
        for norm in norms:
            getattr(norm, "on_calibrated", lambda: None)()
    model.eval()


@contextmanager
def _averaging(norm: Any) -> Iterator[None]:
    """Replace the statistics of `norm` with their plain mean over the batches that it meets."""
    momentum = norm.momentum
    sizes = []
    norm.reset_running_stats()
    norm.momentum = None
    with norm.register_forward_hook(lambda _, __, output: sizes.append(output.numel() // norm.num_features)):
        yield
    norm.momentum = momentum
    # torch stores the unbiased variance, but normalises with the biased one in training. With small batches the
    # difference adds up over the layers, so we convert to the biased one.
    if sizes:
        norm.running_var *= 1 - 1 / mean(sizes)
