"""One trial of XGBoost, which keeps the round with the lowest validation loss."""

from typing import Any

import xgboost
from sklearn.utils.class_weight import compute_sample_weight

from gmulab.studies.tables.rivals.search import MOST_ROUNDS, ROUNDS_OF_PATIENCE, Predictor, Problem, Trial


def fit_xgboost(problem: Problem, trial: Trial, notes: dict[str, Any]) -> Predictor:
    class Deadline(xgboost.callback.TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            return trial.out_of_time()

    train, validation, notes["xgboost"] = problem.train, problem.validation, xgboost.__version__
    model = xgboost.XGBClassifier(
        learning_rate=trial.log_uniform("learning_rate", 0.1, 0.02, 0.5),
        max_depth=trial.choice("max_depth", 6, 2, 3, 4, 8, 10),
        min_child_weight=trial.log_uniform("min_child_weight", 1, 0.1, 20),
        subsample=trial.log_uniform("subsample", 0.8, 0.5, 1),
        colsample_bytree=trial.log_uniform("colsample_bytree", 0.8, 0.3, 1),
        reg_lambda=trial.log_uniform("reg_lambda", 1, 0.01, 30),
        n_estimators=MOST_ROUNDS,
        # XGBoost calls no later callback once one says to stop, and early stopping must see every round.
        callbacks=[xgboost.callback.EarlyStopping(rounds=ROUNDS_OF_PATIENCE), Deadline()],
        random_state=trial.seed,
        n_jobs=problem.threads,
    )
    return model.fit(
        train.x,
        train.y,
        sample_weight=compute_sample_weight("balanced", train.y),
        eval_set=[(validation.x, validation.y)],
        sample_weight_eval_set=[compute_sample_weight("balanced", validation.y)],
        verbose=False,
    ).predict_proba
