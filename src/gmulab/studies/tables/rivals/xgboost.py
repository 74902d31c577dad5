"""One trial of XGBoost, which keeps the round with the lowest validation loss."""

from functools import partial
from typing import Any

import xgboost

from gmulab.studies.tables.rivals.search import MOST_ROUNDS, ROUNDS_OF_PATIENCE, Predictor, Problem, Trial
from gmulab.training.boosting import class_probabilities, fit_trees


def fit_xgboost(problem: Problem, trial: Trial, notes: dict[str, Any]) -> Predictor:
    notes["xgboost"] = xgboost.__version__
    settings = {
        "learning_rate": trial.log_uniform("learning_rate", 0.1, 0.02, 0.5),
        "max_depth": trial.choice("max_depth", 6, 2, 3, 4, 8, 10),
        "min_child_weight": trial.log_uniform("min_child_weight", 1, 0.1, 20),
        "subsample": trial.log_uniform("subsample", 0.8, 0.5, 1),
        "colsample_bytree": trial.log_uniform("colsample_bytree", 0.8, 0.3, 1),
        "reg_lambda": trial.log_uniform("reg_lambda", 1, 0.01, 30),
    }
    trees = fit_trees(
        problem.train,
        settings,
        classes=problem.classes,
        rounds=MOST_ROUNDS,
        seed=trial.seed,
        threads=problem.threads,
        validation=problem.validation,
        patience=ROUNDS_OF_PATIENCE,
        out_of_time=trial.out_of_time,
    )
    return partial(class_probabilities, trees)
