"""The task that splits a backbone's features as their images were split."""

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.splitting import Splitter
from gmulab.errors import GmulabError


def split_features(context: Context, *, seed: int) -> Dataset:
    """The task's input "features" as a table, with the same training and test rows as its input "data".

    The validation rows come last among the training rows, where `Dataset.with_validation` expects them.
    """
    features = context.dataset("features")
    everything = features.splits["all"]
    details = context.dataset().details
    splitter = Splitter(everything.y, copies=np.array(features.details["copies"]))
    inner, validation = splitter.split(np.array(details["train_rows"]), seed)
    if not len(validation):
        raise GmulabError("too few training images are left to choose a head's settings on. Add different images.")
    rows = {"train": np.concatenate([inner, validation]), "test": np.array(details["test_rows"], int)}
    splits = {name: Split(everything.x[part], everything.y[part]) for name, part in rows.items() if len(part)}
    return Dataset(
        splits, features.classes, details={"validation_rows": len(validation), "test_rows": details["test_rows"]}
    )
