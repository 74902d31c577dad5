"""One trial of CatBoost, which keeps the round with the lowest validation loss."""

from types import SimpleNamespace
from typing import Any

import catboost
from sklearn.utils.class_weight import compute_sample_weight

from gmulab.studies.tables.rivals.search import MOST_ROUNDS, ROUNDS_OF_PATIENCE, Predictor, Problem, Trial


def fit_catboost(problem: Problem, trial: Trial, notes: dict[str, Any]) -> Predictor:
    notes["catboost"] = catboost.__version__
    train, validation = (
        catboost.Pool(rows.x, rows.y, weight=compute_sample_weight("balanced", rows.y))
        for rows in (problem.train, problem.validation)
    )
    model = catboost.CatBoostClassifier(
        learning_rate=trial.log_uniform("learning_rate", 0.1, 0.02, 0.5),
        depth=trial.choice("depth", 6, 3, 4, 5, 8),
        l2_leaf_reg=trial.log_uniform("l2_leaf_reg", 3, 0.1, 30),
        random_strength=trial.log_uniform("random_strength", 1, 0.1, 10),
        iterations=MOST_ROUNDS,
        early_stopping_rounds=ROUNDS_OF_PATIENCE,
        random_seed=trial.seed,
        thread_count=problem.threads,
        allow_writing_files=False,
        verbose=False,
    )
    deadline = SimpleNamespace(after_iteration=lambda _: not trial.out_of_time())
    return model.fit(train, eval_set=validation, callbacks=[deadline]).predict_proba
