"""The data-frame encoder, against inputs worked out by hand or by pandas."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.data import encoder as module
from gmulab.data.encoder import Encoder
from gmulab.errors import GmulabError

TRAINING = pd.DataFrame(
    {
        "city": ["Oslo", "Köln", None, "Oslo"],
        "mass": [10, np.nan, 30, 12],
        "day": pd.to_datetime(["2024-01-01", "2024-01-05", "2024-01-03", "2024-01-02"]),
        "grade": pd.Categorical([1, 2, 2, 1], categories=[1, 2, 3]),
        "year": 2019,
        "site": "north",
        "empty": np.nan,
    }
)


def stored(encoder):
    return Encoder.from_json(json.loads(json.dumps(encoder.to_json(), allow_nan=False)))


def test_new_rows_are_encoded_by_the_training_rows_alone(monkeypatch):
    monkeypatch.setattr(module, "CHUNK_ROWS", 2)
    new = pd.DataFrame(
        {
            "extra": [[], [], []],
            "empty": ["now", "in", "use"],
            "site": "south",
            "year": [2024, np.nan, 2019],
            "grade": [2.0, np.nan, 3.0],
            "day": ["2024-01-09", datetime.date(2024, 1, 2), None],
            "mass": [None, "20", 1e300],
            "city": ["Köln", "Rome", pd.NA],
        }
    )
    # The inputs are mass, day, year, Köln, Oslo, grade 1 and grade 2.
    expected = [[0.1, 2, 0, 1, 0, 0, 1], [0.5, 0.25, 0, 0, 0, 0, 0], [1e4, 0.375, 0, 0, 0, 0, 0]]
    encoder = stored(Encoder.fit(TRAINING))
    np.testing.assert_allclose(encoder.transform(new), expected, atol=1e-6)
    assert encoder.transform(new[:0]).shape == (0, encoder.width) == (0, 7)


@given(
    st.lists(st.none() | st.integers(-9, 9), min_size=2, max_size=12).filter(lambda xs: len({*xs} - {None}) > 1),
    st.sampled_from([1e-300, 1e-20, 1, 1.9e307]),
)
def test_numbers_are_scaled_and_filled_in_any_unit(values, unit):
    column = pd.Series(values, dtype=float)
    frame = pd.DataFrame({"x": column * unit})
    scaled = (column.fillna(column.median()) - column.min()) / (column.max() - column.min())
    np.testing.assert_allclose(stored(Encoder.fit(frame)).transform(frame)[:, 0], scaled, atol=1e-6)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([False, True, None]),
        pd.Series([0, 255, None], dtype="UInt8"),
        pd.Series([3, 4.5, None], dtype=object),
        pd.Series([3, 4, None], dtype="int64[pyarrow]"),
        pd.Series(pd.to_timedelta(["1h", "2D", None])),
        pd.Series(pd.to_datetime(["2024-01-01", "2024-07-01", None])).dt.tz_localize("Europe/Oslo"),
        pd.Series([datetime.date(1500, 1, 1), datetime.date(2024, 1, 1), None]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_whatever_has_an_order_and_distances_is_a_number(column):
    frame = column.to_frame()
    np.testing.assert_allclose(Encoder.fit(frame).transform(frame), [[0], [1], [0.5]], atol=1e-6)


def test_only_the_commonest_categories_are_kept_and_the_column_is_named():
    with pytest.warns(UserWarning, match='"code" has 4 categories'):
        encoder = Encoder.fit(pd.DataFrame({"code": list("dacdbcd")}), max_categories=2)
    assert encoder.columns[0].categories == ("c", "d")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns=["mass", "city"]), 'lacks.*"city", "mass"'),
        (lambda frame: frame.assign(mass="heavy"), "\"mass\" must hold numbers.*'heavy'"),
        (lambda frame: frame.assign(mass=frame["day"]), '"mass" must hold numbers'),
        (lambda frame: frame.assign(mass=1j), '"mass" must hold numbers'),
        (lambda frame: frame.assign(mass=np.inf), '"mass" holds an infinity'),
        (lambda frame: frame.assign(day="01/02/2024"), '"day" must hold dates.*01/02/2024'),
        (lambda frame: frame.assign(day=3), '"day" held dates'),
        (lambda frame: frame.assign(city=[[]] * 4), '"city" holds values that cannot be categories'),
        (lambda frame: pd.concat([frame, frame["mass"]], axis=1), 'two columns are named "mass"'),
    ],
)
def test_a_column_that_cannot_be_used_is_named(change, message):
    with pytest.raises(GmulabError, match=message):
        Encoder.fit(TRAINING).transform(change(TRAINING))


def test_a_table_with_no_content_and_a_damaged_encoder_are_refused():
    with pytest.raises(GmulabError, match="nothing to learn from"):
        Encoder.fit(TRAINING[["site", "empty"]])
    with pytest.raises(GmulabError, match="encoder is damaged"):
        Encoder.from_json({"columns": [{"kind": "number", "name": "mass"}]})
