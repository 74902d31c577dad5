"""Splitting a table or an image folder, and the checks that it can be split and stored."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from gmulab.data.defaults import TEST_SHARE
from gmulab.errors import GmulabError

# An 80/20 split puts one row of a class in the test set for every five.
SMALLEST_CLASS = 5


def split_rows(labels: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Row numbers of a stratified 80/20 split. With seed 11 it is that of Kadra et al. (2021)."""
    train, test = train_test_split(np.arange(len(labels)), test_size=TEST_SHARE, random_state=seed, stratify=labels)
    return {"train": train, "test": test}


def rare_classes(counts: pd.Series, subject: str, *, drop: bool) -> list[str]:
    """The classes that are too small to split, if they may be dropped and at least two others remain."""
    if len(counts) < 2:
        found = f'only one class, "{counts.index[0]}"' if len(counts) else "no classes"
        raise GmulabError(f"{subject} has {found}. A classifier needs examples of at least two.")
    rare = counts[counts < SMALLEST_CLASS]
    enough = len(counts) - len(rare) >= 2
    if len(rare) and not (drop and enough):
        listed = ", ".join(f'"{name}" ({count})' for name, count in rare.head(5).items())
        more = f" and {len(rare) - 5:,} more" if len(rare) > 5 else ""
        remedy = ", or leave them out with --drop-rare-classes" if enough else ""
        raise GmulabError(
            f"{subject} has classes too small to split: {listed}{more}. Each needs at least {SMALLEST_CLASS} examples. "
            f"Add examples, merge or respell the classes{remedy}."
        )
    return list(rare.index)


def refuse_oversize(megabytes: float, limit: float, cause: str) -> None:
    if megabytes > limit:
        raise GmulabError(
            f"encoded, the data would take {megabytes:,.1f} MB, past the limit of {limit:,g} MB. {cause}, "
            f"or raise the limit with --max-size {int(megabytes) + 1}."
        )
