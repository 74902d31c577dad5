"""One trial of any network. All are trained alike, and keep the epoch with the lowest validation loss."""

import math
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from gmulab.data.dataset import Split
from gmulab.studies.tables.rivals.search import Predictor, Problem, Trial
from gmulab.training.batches import even_slices
from gmulab.training.calibration import CALIBRATION_ROWS, calibrate
from gmulab.training.isolation import seeded
from gmulab.training.learner import DivergedError
from gmulab.training.metrics import mean_loss
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Training
from gmulab.training.stopping import best_epoch, fit_until_stalled
from gmulab.training.trainer import balanced_class_weights

# The budget is CPU time, so no model may use a GPU.
CPU = torch.device("cpu")
BATCH = 200
MOST_EPOCHS = 1000
# Training ends after this many steps with no better epoch, or three epochs if they are longer.
PATIENCE = 300


class _OutOfTimeError(Exception):
    """Ends a trial in the middle of an epoch."""


def train_trial(
    build: Callable[[], nn.Module], problem: Problem, trial: Trial, *, rate: float, standardize: bool
) -> Predictor:
    """Train the network from `build` for one trial, and return its predictor.

    `rate` and `standardize` are the model's defaults for the learning rate and for standardising the inputs. Later
    trials vary both. In training, a model that is an ensemble may return logits (n, classes, members). If a model has
    the attribute `penalty`, that is added to the loss.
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
    losses: list[float] = []
    best_weights = deepcopy(model.state_dict())

    def predictor(x: np.ndarray) -> np.ndarray:
        return as_predictions(predict(model, scaled(x), CPU), regression=False)

    def validate(network: nn.Module) -> float:
        """The validation loss. The weights are kept if it is the lowest so far."""
        losses.append(mean_loss(problem.validation.y, predictor(problem.validation.x), class_weights=True))
        if best_epoch(losses) == len(losses):
            best_weights.update(deepcopy(network.state_dict()))
        return losses[-1]

    def loss(logits: Tensor, y: Tensor) -> Tensor:
        if trial.out_of_time():
            raise _OutOfTimeError
        y = y[:, None].expand(-1, logits.shape[2]) if logits.ndim == 3 else y
        return nn.functional.cross_entropy(logits, y, weights) + getattr(model, "penalty", 0)

    patience = max(3, PATIENCE / math.ceil(len(train) / BATCH))
    try:
        fit_until_stalled(
            model, train, training, validate, patience, classes=problem.classes, seed=trial.seed, device=CPU, loss=loss
        )
    except _OutOfTimeError:
        rows = torch.tensor(train.x[np.random.default_rng(trial.seed).permutation(len(train))[:CALIBRATION_ROWS]])
        calibrate(model, (rows[batch] for batch in even_slices(len(rows), 1000)))
        validate(model)
    except DivergedError:
        pass  # The best epoch before it still competes.
    model.load_state_dict(best_weights)
    model.eval()
    return predictor
