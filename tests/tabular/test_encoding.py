import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from gmulab.data.encoder import FARTHEST
from gmulab.data.splitting import split_rows
from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.splits import encode
from gmulab.data.tables.table import read_table


def encoded(frame, folder, seed=11):
    frame.to_parquet(folder / "table.parquet")
    return encode(read_table(folder / "table.parquet", ReadOptions(target="plan")), seed).splits


def test_the_encoding_equals_scikit_learns_fitted_on_the_training_rows(customers, tmp_path):
    frame = customers[["age", "city", "income", "plan"]].copy()
    unseen = train_test_split(frame, test_size=0.2, random_state=11, stratify=frame["plan"])[1].index[0]
    frame.loc[unseen, ["age", "city"]] = [500, "Seen only in testing"]
    train, test = train_test_split(frame, test_size=0.2, random_state=11, stratify=frame["plan"])
    number = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler())
    city = OneHotEncoder(categories=[sorted(set(train["city"].dropna()))], handle_unknown="ignore")
    oracle = make_column_transformer((number, ["age"]), (number, ["income"]), (city, ["city"]), sparse_threshold=0)
    oracle.fit(train)

    splits = encoded(frame, tmp_path)
    for name, part in (("train", train), ("test", test)):
        np.testing.assert_allclose(splits[name].x, oracle.transform(part), atol=1e-6)
        assert [["basic", "pro", "équipe"][label] for label in splits[name].y] == list(part["plan"])


def test_small_integers_huge_floats_and_outliers_do_not_overflow(customers, tmp_path):
    train, test = split_rows(60, customers["plan"].to_numpy(), 11)
    frame = pd.DataFrame(
        {
            "a": np.resize(np.array([0, 255, 51], np.uint8), 60),
            "b": np.resize([-1e308, 1e308, 0], 60),
            "c": np.resize([0, 1, 0.5], 60),
            "plan": customers["plan"],
        }
    )
    frame.loc[test[0], "c"] = 1e300
    splits = encoded(frame, tmp_path)
    np.testing.assert_allclose(splits["train"].x, np.array([[0, 0, 0], [1, 1, 1], [0.2, 0.5, 0.5]])[train % 3])
    assert splits["test"].x[0, 2] == FARTHEST
