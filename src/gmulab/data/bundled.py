"""Real tables that ship with scikit-learn, for runs with no network."""

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from gmulab.context import Context
from gmulab.data.dataset import Dataset, Split


def bundled_table(context: Context, table: str) -> Dataset:
    """The table with Kadra et al.'s stratified 80/20 split, scaled to [0, 1] by its training rows."""
    x, y = getattr(datasets, f"load_{table}")(return_X_y=True)
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.2, random_state=11, stratify=y)
    scaler = MinMaxScaler().fit(x_train)
    splits = {
        name: Split(scaler.transform(rows).astype(np.float32), labels.astype(np.int64))
        for name, rows, labels in (("train", x_train, y_train), ("test", x_test, y_test))
    }
    return Dataset(splits, len(np.unique(y)), {"source": "scikit-learn"})
