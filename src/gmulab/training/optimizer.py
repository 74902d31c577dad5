"""Adam and SGD through torch's functional interface.

The optimizer classes import torch's compiler, which takes longer than many of the runs do.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from gmulab.training.settings import Training


class Optimizer:
    """Updates `weights` as `torch.optim.Adam` or `SGD` would. `state` holds a list of tensors for each weight."""

    def __init__(self, weights: Iterable[Tensor], training: Training) -> None:
        self.weights = [weight for weight in weights if weight.requires_grad]
        self.training = training
        self.state = [
            [torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros((), dtype=torch.float32)]
            if training.optimizer == "adam"
            else [torch.zeros_like(weight)]
            for weight in self.weights
        ]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients at the learning rate `rate`, and clear them."""
        active = [(w, w.grad, *state) for w, state in zip(self.weights, self.state, strict=True) if w.grad is not None]
        weights, gradients, *state = map(list, zip(*active, strict=True))
        decay = self.training.weight_decay
        if self.training.optimizer == "adam":
            means, squares, steps = state
            adam(
                weights, gradients, means, squares, [], steps, fused=True,
                amsgrad=False, beta1=0.9, beta2=0.999, lr=rate, weight_decay=decay, eps=1e-8, maximize=False,
            )  # fmt: skip
        else:
            sgd(
                weights, gradients, state[0], momentum=self.training.momentum,
                dampening=0, nesterov=False, lr=rate, weight_decay=decay, maximize=False,
            )  # fmt: skip
        for weight in weights:
            weight.grad = None

    def restore(self, saved: Sequence[Sequence[Tensor]]) -> None:
        for tensors, values in zip(self.state, saved, strict=True):
            for tensor, value in zip(tensors, values, strict=True):
                tensor.copy_(value)
