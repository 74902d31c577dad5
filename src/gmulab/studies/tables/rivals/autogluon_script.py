"""A script that fits AutoGluon.

AutoGluon's pinned libraries conflict with ours, so this file is run by the Python of a separate environment. It must
therefore not import gmulab.
"""

import json
import sys
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd


def main(folder: Path, seconds: float, threads: int) -> None:
    """Read rows.npz in `folder`, and write answer.json there, with a class for each test row."""
    from autogluon.tabular import TabularPredictor

    # As for the other models, loading libraries is not charged to the budget.
    for library in ("lightgbm", "catboost", "xgboost", "fastai.tabular.all"):
        import_module(library)
    rows = np.load(folder / "rows.npz")
    train, validation, test = (pd.DataFrame(rows[name]).add_prefix("x") for name in ("train", "validation", "test"))
    predictor = TabularPredictor(
        "y",
        problem_type="binary" if rows["train_y"].max() == 1 else "multiclass",
        eval_metric="balanced_accuracy",
        sample_weight="balance_weight",
        path=str(folder / "models"),
        learner_kwargs={"label_count_threshold": 1},
    )
    labelled = train.assign(y=rows["train_y"]), validation.assign(y=rows["validation_y"])
    started = time.process_time()
    predictor.fit(*labelled, time_limit=seconds, presets="medium_quality", num_cpus=threads, num_gpus=0)
    answer = {"seconds": time.process_time() - started, "models": predictor.model_names()}
    answer["classes"] = predictor.predict(test).tolist()
    (folder / "answer.json").write_text(json.dumps({**answer, "autogluon": version("autogluon.tabular")}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
