"""The default `gmulab compare` against default CatBoost. Its defaults were chosen on other tables than these."""

import shutil
from collections.abc import Iterator
from statistics import mean

import pandas as pd
from catboost import CatBoostClassifier
from sklearn.metrics import log_loss

from benchmarks.interfaces.measuring import TARGET, Row, Setup, gmulab, seconds

# A comparison fits each model on ten splits, and once on all the rows.
FITS = 11
TABLES = (
    "anneal", "bank-marketing", "blood-transfusion", "cnae-9", "credit-g",
    "jasmine", "jungle_chess", "kr-vs-kp", "mfeat-factors", "sylvine",
)  # fmt: skip
MOST_TRAINING_ROWS = 1500
MOST_NEW_ROWS = 5000


def times(setup: Setup) -> Iterator[Row]:
    # CatBoost is several times slower on categories than on numbers, so each size has a table of each kind.
    yield _time(setup, "credit-g", 700)
    yield _time(setup, "sylvine", 700)
    yield _time(setup, "bank-marketing", 5000)
    yield _time(setup, "sylvine", 5000)


def time_of_large(setup: Setup) -> Iterator[Row]:
    yield _time(setup, "adult", 50_000)


def log_losses(setup: Setup) -> Iterator[Row]:
    """On new rows, which are a third of a small table."""
    ratios = []
    for name in TABLES:
        table = setup.table(name)
        count = min(MOST_TRAINING_ROWS, 2 * len(table) // 3)
        known = table[:count]
        # `compare` refuses a class of under five rows.
        known = known[known.groupby(TARGET, observed=True)[TARGET].transform("size") >= 5]
        new = table[count : count + MOST_NEW_ROWS]
        new = new[new[TARGET].isin(known[TARGET])]
        _compare(setup, name, known)
        new.to_parquet(setup.folder / "new.parquet")
        gmulab(setup.folder, "predict", name, "new.parquet", "--out", f"{name}.csv")
        rival = _catboost(known)
        # scikit-learn takes the columns to be in the order of the sorted labels.
        labels = sorted(rival.classes_)
        probabilities = pd.read_csv(setup.folder / f"{name}.csv")[[f"probability_{label}" for label in labels]]
        truth = new[TARGET].astype(str)
        ours = log_loss(truth, probabilities, labels=labels)
        rivals = pd.DataFrame(rival.predict_proba(_inputs(new)), columns=rival.classes_)
        theirs = log_loss(truth, rivals[labels], labels=labels)
        ratios.append(ours / theirs)
        yield Row(f"The winner's log loss on {name}", "CatBoost's", ours, theirs)
    yield Row(f"The mean of those {len(ratios)} ratios", "CatBoost's", mean(ratios), 1, 1.03)


def _time(setup: Setup, name: str, rows: int) -> Row:
    table = setup.table(name)[:rows]
    ours = _compare(setup, name, table)
    # The ten splits cost the same, so one stands for them all.
    theirs = (FITS - 1) * seconds(lambda: _catboost(table[: 4 * len(table) // 5])) + seconds(lambda: _catboost(table))
    return Row(f"`compare` on {len(table):,} rows of {name}", f"{FITS} fits of CatBoost", ours, theirs, 3)


def _compare(setup: Setup, name: str, table: pd.DataFrame) -> float:
    table.to_parquet(setup.folder / f"{name}.parquet")
    shutil.rmtree(setup.folder / name, ignore_errors=True)
    return gmulab(setup.folder, "compare", f"{name}.parquet", "--target", TARGET, "--out", name, "--cores", 1)


def _catboost(table: pd.DataFrame) -> CatBoostClassifier:
    categories = list(table.drop(columns=TARGET).select_dtypes("category"))
    model = CatBoostClassifier(cat_features=categories, thread_count=1, verbose=False, allow_writing_files=False)
    return model.fit(_inputs(table), table[TARGET].astype(str))


def _inputs(table: pd.DataFrame) -> pd.DataFrame:
    """CatBoost takes no gaps in a category, so they become one more value."""
    inputs = table.drop(columns=TARGET)
    categories = inputs.select_dtypes("category").astype(object).fillna("?")
    return inputs.assign(**categories)
