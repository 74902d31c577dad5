"""The task that fits and scores XGBoost, on the same encoded split as the networks."""

from typing import Any

import xgboost

from gmulab.data.context import Context
from gmulab.training.boosting import class_probabilities, fit_trees
from gmulab.training.metrics import score


def boost(context: Context, *, trees: int, seed: int, **settings: Any) -> list[dict[str, Any]]:
    """Classes are weighted as they are in the networks' loss."""
    data = context.dataset()
    test = data.splits["test"]
    model = fit_trees(
        data.splits["train"], settings, classes=data.classes, rounds=trees, seed=seed, threads=context.threads
    )
    context.notes["xgboost"] = xgboost.__version__
    predicted = class_probabilities(model, test.x)
    return [{"metric": name, "value": score(name, test.y, predicted)} for name in ("balanced_accuracy", "accuracy")]
