"""Opening the residual networks for tables as the first release stored them.

Their running statistics still held a share of the starting values, 0 and 1, which was taken out on every evaluation.
Here it is taken out once, as they are loaded. The buffer `format_version` marks statistics that need no such step.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


def batch_norm(width: int, former_momentum: float = 0.1) -> nn.BatchNorm1d:
    """torch's own batch norm, which also loads statistics that the first release gathered at `former_momentum`."""
    norm = nn.BatchNorm1d(width)
    _mark(norm, former_momentum)
    return norm


def upgrade_pickled(norm: Any) -> None:
    """Turn a layer that the first release pickled into what `batch_norm` builds."""
    norm.__class__ = nn.BatchNorm1d
    norm.running_mean, norm.running_var = _debiased(norm.momentum, *(getattr(norm, name) for name in _STATISTICS))
    _mark(norm, norm.momentum)


def _mark(norm: nn.BatchNorm1d, former_momentum: float) -> None:
    # A hook, since torch.fx and the exporters treat only torch's own class as a single operation.
    norm.register_buffer("format_version", norm.weight.new_tensor(2))
    norm.register_load_state_dict_pre_hook(partial(_upgrade_state, former_momentum))


def _upgrade_state(momentum: float, norm: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    mean, variance, steps = keys = [prefix + name for name in _STATISTICS]
    if prefix + "format_version" not in state and all(key in state for key in keys):
        state[mean], state[variance] = _debiased(momentum, state[mean], state[variance], state[steps])
        state[prefix + "format_version"] = state[mean].new_tensor(2)


def _debiased(momentum: float, mean: Tensor, variance: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
    start = torch.where(steps > 0, (1 - momentum) ** steps.to(variance.dtype), 0)
    return mean / (1 - start), (variance - start).clamp_min(0) / (1 - start)
