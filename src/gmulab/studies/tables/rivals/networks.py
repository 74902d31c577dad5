"""One trial of a network. All have one trainer, and keep the epoch with the lowest validation loss."""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from gmulab.data.dataset import Split
from gmulab.models.entries import Specification
from gmulab.models.tabular_gmu import ORDERS, gmu_resnet
from gmulab.references import resolve
from gmulab.studies.tables.rivals.search import Predictor, Problem, Trial
from gmulab.training.batches import even_slices
from gmulab.training.calibration import CALIBRATION_ROWS, calibrate
from gmulab.training.isolation import seeded
from gmulab.training.loop import DivergedError, balanced_class_weights, fit
from gmulab.training.metrics import mean_loss
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Training

# The budget is CPU time, so no model may use a GPU.
CPU = torch.device("cpu")
BATCH, MOST_EPOCHS = 200, 1000
# Training ends after this many steps with no better epoch, or three epochs if they are longer.
PATIENCE = 300


class _OutOfTimeError(Exception):
    """Ends a trial in the middle of an epoch."""


def fit_network(
    problem: Problem, trial: Trial, notes: dict[str, Any], *, model: Specification, width: int
) -> Predictor:
    """The catalogue's `model`, at the width that gives it as many parameters as GMU-S has at `width`."""
    shape, builder = problem.train.input_shape, resolve(model["builder"])

    def build(width: int, dropout: float = 0.0) -> nn.Module:
        return builder(shape, problem.classes, **model["options"], width=width, dropout=dropout)

    if trial.first:
        notes["width"] = matched_width(build, _size(gmu_resnet(shape, problem.classes, width)), width)
        notes["parameters"] = _size(build(notes["width"]))
    dropout = trial.choice("dropout", 0.2, 0.0, 0.1, 0.4)
    return train_trial(lambda: build(notes["width"], dropout), problem, trial, rate=1e-3, standardize=False)


def matched_width(build: Callable[[int], nn.Module], parameters: int, width: int) -> int:
    """The width, in steps from `width` that GMU networks allow, whose network comes closest to `parameters`."""
    gap = _size(build(width)) - parameters
    step = len(ORDERS) * (-1 if gap > 0 else 1)
    while width + step > 0 and abs(next_gap := _size(build(width + step)) - parameters) < abs(gap):
        width, gap = width + step, next_gap
    return width


def train_trial(
    build: Callable[[], nn.Module], problem: Problem, trial: Trial, *, rate: float, standardize: bool
) -> Predictor:
    """`rate` and `standardize` are the model's defaults.

    In training, an ensemble gives logits (n, classes, members), and a model's attribute `penalty` is added to the loss.
    """
    training = Training(
        epochs=MOST_EPOCHS,
        batch_size=BATCH,
        schedule="constant",
        learning_rate=trial.log_uniform("learning_rate", rate, rate / 5, rate * 5),
        weight_decay=trial.choice("weight_decay", 0.0, 1e-5, 1e-4, 1e-3),
    )
    standardize = trial.choice("standardize", standardize, not standardize)
    scaled = StandardScaler(with_mean=standardize, with_std=standardize).fit(problem.train.x).transform
    train = Split(scaled(problem.train.x), problem.train.y)
    weights = balanced_class_weights(torch.tensor(train.y), problem.classes)
    with seeded(CPU, trial.seed):
        model = build()
    losses, best = list[float](), deepcopy(model.state_dict())

    def predictor(x: np.ndarray) -> np.ndarray:
        return as_predictions(predict(model, scaled(x), CPU), regression=False)

    def observe(*_: object) -> dict[str, float]:
        losses.append(mean_loss(problem.validation.y, predictor(problem.validation.x), class_weights=True))
        if np.argmin(losses) == len(losses) - 1:
            best.update(deepcopy(model.state_dict()))
        return {}

    def loss(logits: Tensor, y: Tensor) -> Tensor:
        if trial.out_of_time():
            raise _OutOfTimeError
        y = y[:, None].expand(-1, logits.shape[2]) if logits.ndim == 3 else y
        return nn.functional.cross_entropy(logits, y, weights) + getattr(model, "penalty", 0)

    def stalled(_: object) -> bool:
        patience = max(3, PATIENCE / math.ceil(len(train) / BATCH))
        return bool(losses) and len(losses) - 1 - int(np.argmin(losses)) >= patience

    try:
        fit(
            model,
            train,
            training,
            classes=problem.classes,
            seed=trial.seed,
            device=CPU,
            loss=loss,
            observe=observe,
            stop=stalled,
        )
    except _OutOfTimeError:
        rows = torch.tensor(train.x[np.random.default_rng(trial.seed).permutation(len(train))[:CALIBRATION_ROWS]])
        calibrate(model, (rows[batch] for batch in even_slices(len(rows), 1000)))
        observe()
    except DivergedError:
        pass  # The best epoch before it still competes.
    model.load_state_dict(best)
    model.eval()
    return predictor


def _size(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())
