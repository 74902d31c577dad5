"""A file of predictions: building its columns, writing it, and recognising one that an earlier command wrote."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from gmulab.data.tables.options import fold
from gmulab.deploy.output import writing
from gmulab.errors import GmulabError
from gmulab.frames import guarded_frame
from gmulab.training.decisions import Decision

PREDICTION = "prediction"
PROBABILITY = "probability_"
ROWS_CHECKED = 100


def as_table(outputs: np.ndarray, decision: Decision, labels: list[str], kept: pd.DataFrame) -> pd.DataFrame:
    """The columns that are `kept` from the new data, the prediction, and each class's probability."""
    if labels:
        answers = pd.DataFrame(decision.predictions(outputs), columns=[PROBABILITY + name for name in labels])
        answers.insert(0, PREDICTION, np.array(labels, object)[decision.preferences(outputs).argmax(1)])
    else:
        answers = pd.DataFrame({PREDICTION: outputs})
    for name in kept.columns.intersection(answers.columns):
        raise GmulabError(f'--keep "{name}" has the name of a column that is written anyway. Rename it in the file.')
    return pd.concat([kept, answers], axis=1)


def write_predictions(table: pd.DataFrame, out: Path) -> None:
    with writing(out) as partial:
        if _is_parquet(out):
            table.to_parquet(partial, index=False)
        else:
            guarded_frame(table).to_csv(
                partial, sep=_separator(out), index=False, lineterminator="\n", compression=None
            )


def holds_predictions(path: Path, kept: Sequence[str]) -> bool:
    """Whether `path` can be replaced safely: it holds only predictions, and columns that are `kept` this time too."""
    try:
        if _is_parquet(path):
            head = next(pq.ParquetFile(path).iter_batches(ROWS_CHECKED)).to_pandas()
        else:
            head = pd.read_csv(path, sep=_separator(path), nrows=ROWS_CHECKED, compression=None)
    except (OSError, ValueError, StopIteration):
        return False
    names = list(head)
    if PREDICTION not in names:
        return False
    place = names.index(PREDICTION)
    if not {fold(name.lstrip("'")) for name in names[:place]} <= set(map(fold, kept)):
        return False
    if place == len(names) - 1:
        return head[PREDICTION].dtype.kind == "f"
    probabilities = head.iloc[:, place + 1 :]
    named = all(name.startswith(PROBABILITY) and head[name].dtype.kind == "f" for name in probabilities)
    return named and np.allclose(probabilities.sum(axis=1), 1)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","
