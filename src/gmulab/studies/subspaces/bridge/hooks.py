"""The trainer's hooks for `subspace_gmu`."""

import torch
from torch import nn

from gmulab.data.dataset import Dataset
from gmulab.nn.init import class_svd_
from gmulab.nn.linear import GMU
from gmulab.training.metrics import accuracy
from gmulab.training.scoring import predict


def from_class_svd(model: nn.Module, data: Dataset) -> None:
    train = data.splits["train"]
    layer = next(module for module in model.modules() if isinstance(module, GMU))
    class_svd_(layer, torch.tensor(train.x), torch.tensor(train.y))


def watch_test_accuracy(model: nn.Module, data: Dataset, epoch: int) -> dict[str, float]:
    """Add the test accuracy to the run's curve.csv. It is only reported, and has no influence on training."""
    test = data.splits["test"]
    return {"test_accuracy": accuracy(test.y, predict(model, test.x, next(model.parameters()).device).argmax(1))}
