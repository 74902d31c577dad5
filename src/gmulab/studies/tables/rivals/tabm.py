"""One trial of TabM (Gorishniy et al., 2025), an ensemble of MLPs that share most of their weights."""

from importlib.metadata import version
from typing import Any

from tabm import TabM
from torch import Tensor, nn

from gmulab.studies.tables.rivals.search import Predictor, Problem, Trial
from gmulab.studies.tables.rivals.trainer import train_trial


def fit_tabm(problem: Problem, trial: Trial, notes: dict[str, Any], *, width: int) -> Predictor:
    notes["tabm"] = version("tabm")
    settings = {
        "k": trial.choice("k", 16, 8, 32),
        "n_blocks": trial.choice("n_blocks", 2, 1, 3),
        "dropout": trial.choice("dropout", 0.1, 0.0, 0.3),
    }
    sizes = {"n_num_features": problem.train.x.shape[1], "d_out": problem.classes, "d_block": width}
    return train_trial(lambda: _Ensemble(TabM.make(**sizes, **settings)), problem, trial, rate=2e-3, standardize=True)


class _Ensemble(nn.Module):
    """Wraps TabM's k members as one classifier.

    In training it returns logits (n, classes, k), so that each member is trained on the labels separately. In
    evaluation it returns logits (n, classes) for the mean of the members' probabilities.
    """

    def __init__(self, members: nn.Module) -> None:
        super().__init__()
        self.members = members

    def forward(self, x: Tensor) -> Tensor:
        logits = self.members(x).transpose(1, 2)
        return logits if self.training else logits.log_softmax(1).logsumexp(2)
