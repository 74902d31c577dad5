"""Batch norm's statistics, measured on the data once the weights have stopped moving.

The running averages kept in training start at 0 and 1, and lag behind the weights. After a short run that start
drowns any layer whose outputs vary little, as a GMU's do.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.dropout import _DropoutNd

# This bounds the cost. It is more than the 3,800 rows that a running average over batches of 200 is worth.
CALIBRATION_ROWS = 5000


@torch.no_grad()
def calibrate(model: nn.Module, batches: Iterable[Tensor]) -> None:
    """Give each batch norm its mean statistics over `batches` of inputs, and leave `model` in evaluation mode.

    Nothing else in the model changes, and neither does a batch norm that the model keeps frozen in training.
    """
    # Dither stays as in training, since the later layers were fitted to it. Dropout would only inflate the variance.
    for module in model.train().modules():
        if isinstance(module, _DropoutNd):
            module.eval()
    norms = [norm for norm in model.modules() if isinstance(norm, _BatchNorm) and norm.training]
    momenta = {norm: norm.momentum for norm in norms if norm.track_running_stats}
    measured = {id(buffer) for norm in momenta for buffer in (norm.running_mean, norm.running_var)}
    others = {name: buffer.clone() for name, buffer in model.named_buffers() if id(buffer) not in measured}
    if momenta:
        for norm in momenta:
            norm.reset_running_stats()
            norm.momentum = None  # Every batch then counts equally.
        for inputs in batches:
            model(inputs)
        for norm, momentum in momenta.items():
            norm.momentum = momentum
        for name, value in others.items():
            model.get_buffer(name).copy_(value)
    model.eval()
