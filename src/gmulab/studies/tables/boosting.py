"""The task that fits and scores XGBoost, on the same encoded split as the networks."""

from typing import Any

import xgboost
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight

from gmulab.data.context import Context


def boost(context: Context, *, trees: int, seed: int, **settings: Any) -> list[dict[str, Any]]:
    """Classes are weighted as they are in the networks' loss."""
    splits = context.dataset().splits
    train, test = splits["train"], splits["test"]
    model = xgboost.XGBClassifier(n_estimators=trees, random_state=seed % 2**31, n_jobs=context.threads, **settings)
    predicted = model.fit(train.x, train.y, sample_weight=compute_sample_weight("balanced", train.y)).predict(test.x)
    context.notes["xgboost"] = xgboost.__version__
    scores = {"balanced_accuracy": balanced_accuracy_score, "accuracy": accuracy_score}
    return [{"metric": name, "value": score(test.y, predicted)} for name, score in scores.items()]
