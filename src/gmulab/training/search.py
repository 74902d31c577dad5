"""Choosing the learning rate on the validation split."""

import hashlib
import json
import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel, ValidationError
from torch import nn

from gmulab.data.dataset import Dataset
from gmulab.errors import GmulabError
from gmulab.storage import read_document, write_document
from gmulab.training.learner import DivergedError, History
from gmulab.training.metrics import score
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Training

Trained = tuple[nn.Module, History]
# A function that trains at each of the given rates for the given number of epochs. Its result leaves out the rates that
# diverged.
Attempt = Callable[[Sequence[float], int], dict[float, Trained]]
# The score and the loss of each rate that has been tried, or None where training diverged.
Scores = dict[str, dict[str, float] | None]


class _Stored(BaseModel):
    validation: Scores
    # Files from the first release have no checksum.
    checksum: str | None = None


def search(
    attempt: Attempt, validate: Callable[[nn.Module], dict[str, float]], settings: Training, path: Path, most: int = 1
) -> Trained:
    """The network and history from the learning rate that scores best in validation.

    `attempt` is given up to `most` rates at once, which it trains side by side as a stack. Scores are kept in `path`,
    so a restart trains again only the best rate, with the others of its stack if need be.
    """
    epochs = min(settings.search_epochs or settings.epochs, settings.epochs)
    scores = _stored_scores(path)
    stacks = math.ceil(len(settings.search) / most)
    groups = [group.tolist() for group in np.array_split(settings.search, stacks)]
    trained: dict[float, Trained] = {}
    for rates in groups:
        if all(str(rate) in scores for rate in rates):
            continue
        with suppress(DivergedError):
            trained |= attempt(rates, epochs)
        scores |= {str(rate): validate(trained[rate][0]) if rate in trained else None for rate in rates}
        write_document(path, {"validation": scores, "checksum": _checksum(scores)})
    merits = {rate: (found["score"], -found["loss"]) for rate in settings.search if (found := scores[str(rate)])}
    if not merits:
        raise DivergedError(f"the loss is not finite at any rate in training.search, {list(settings.search)}")
    best = max(merits, key=merits.__getitem__)
    if epochs < settings.epochs:
        return attempt([best], settings.epochs)[best]
    if best not in trained:
        # We train the whole stack again, because training the best rate alone would round differently.
        trained = attempt(next(rates for rates in groups if best in rates), epochs)
    return trained[best]


def validation_scores(model: nn.Module, data: Dataset, settings: Training, device: torch.device) -> dict[str, float]:
    """The validation `score` by which a learning rate is chosen, and the `loss` that breaks ties.

    The score is R² for a regression. Otherwise it is the accuracy, which is balanced if the classes are weighted.
    """
    split = data.splits["validation"]
    outputs = predict(model, split.x, device)
    predictions = as_predictions(outputs, data.regression)
    if data.regression:
        return {"score": score("r2", split.y, predictions), "loss": score("rmse", split.y, predictions) ** 2}
    loss = nn.functional.cross_entropy(torch.from_numpy(outputs), torch.tensor(split.y))
    metric = "balanced_accuracy" if settings.class_weights else "accuracy"
    return {"score": score(metric, split.y, predictions), "loss": loss.item()}


def _stored_scores(path: Path) -> Scores:
    if not path.exists():
        return {}
    try:
        stored = _Stored.model_validate(read_document(path))
        if stored.checksum in (None, _checksum(stored.validation)):
            return stored.validation
    except (GmulabError, ValidationError):
        pass
    warnings.warn(f"{path} is damaged, so the search starts again", stacklevel=2)
    return {}


def _checksum(scores: Scores) -> str:
    return hashlib.sha256(json.dumps(scores).encode()).hexdigest()
