"""One trial of TabNet (Arik and Pfister, 2021), which attends to a few columns at each step."""

from importlib.metadata import version
from typing import Any

import torch
from pytorch_tabnet.tab_network import TabNet
from torch import Tensor, nn

from gmulab.studies.tables.rivals.search import Predictor, Problem, Trial
from gmulab.studies.tables.rivals.trainer import train_trial


def fit_tabnet(problem: Problem, trial: Trial, notes: dict[str, Any]) -> Predictor:
    notes["pytorch-tabnet"] = version("pytorch-tabnet")
    inputs = problem.train.x.shape[1]
    units = trial.choice("units", 16, 8, 32, 64)
    settings = {
        "n_d": units,
        "n_a": units,
        "n_steps": trial.choice("n_steps", 3, 1, 2, 5),
        "gamma": trial.log_uniform("gamma", 1.3, 1, 2),
        "mask_type": trial.choice("mask_type", "sparsemax", "entmax"),
        "group_attention_matrix": torch.eye(inputs),
    }
    sparsity = trial.log_uniform("sparsity", 1e-3, 1e-6, 1e-2)
    return train_trial(
        lambda: _Sparse(TabNet(inputs, problem.classes, **settings), sparsity),
        problem,
        trial,
        rate=2e-2,
        standardize=True,
    )


class _Sparse(nn.Module):
    """Wraps TabNet to return only logits. `penalty` holds the last batch's sparsity loss, for the trainer to add."""

    def __init__(self, network: nn.Module, sparsity: float) -> None:
        super().__init__()
        self.network = network
        self.sparsity = sparsity

    def forward(self, x: Tensor) -> Tensor:
        logits, negative_entropy = self.network(x)
        self.penalty = -self.sparsity * negative_entropy
        return logits
