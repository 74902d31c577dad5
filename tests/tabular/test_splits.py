"""Splits by group and in time order, the choice of the task, and the warnings that lead to them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.compare.pitfalls import warnings_for
from gmulab.data.splitting import Splitter
from gmulab.data.table_splits import encode
from gmulab.errors import GmulabError


@given(
    st.lists(st.integers(0, 30), min_size=40, max_size=80).filter(lambda keys: len(set(keys)) >= 10), st.integers(1, 5)
)
def test_no_group_is_on_both_sides_and_no_training_row_is_later(keys, count):
    keys, rows = np.array(keys), np.arange(len(keys))
    train, test = Splitter(rows % 2, groups=keys).split(rows, count)
    assert sorted([*train, *test]) == list(rows) and len(test) and not set(keys[train]) & set(keys[test])
    periods = [Splitter(None, times=keys.astype(float)).split(rows, 0, (index, count)) for index in range(count)]
    for train, test in periods:
        assert list(train) == list(rows[keys < keys[test].min()])
    tested = np.concatenate([test for _, test in periods])
    assert sorted(tested) == list(rows[keys >= keys[tested].min()])


def test_groups_are_drawn_until_both_sides_have_every_class():
    groups = np.arange(100) // 5
    for seed in range(10):
        sides = Splitter(classes := (groups < 3).astype(int), groups=groups).split(np.arange(100), seed)
        assert [set(classes[side]) for side in sides] == [{0, 1}] * 2


@pytest.mark.parametrize("option", ["group", "time"])
def test_validation_rows_follow_the_rule_of_the_test_rows(read, option):
    # The target is the key itself, so that each split shows which keys it has.
    keys = np.random.default_rng(0).permutation(np.arange(120) // 4 + 0.5)
    table = read(pd.DataFrame({"key": keys, "x": np.arange(120) % 7, "y": keys}).to_csv(index=False), **{option: "key"})
    assert [column.name for column in table.columns] == ["x"]
    for seed in (0, 1, None):
        parts = [set(split.y) for split in encode(table, seed, [0, 1]).with_validation().splits.values()]
        train, *test, validation = parts
        assert sum(map(len, parts)) == len(set().union(*parts))
        if option == "time":
            assert all(max(earlier) < min(later) for earlier, later in pairwise([train, validation, *test]))
        assert seed is not None or len(train | validation) == 30


@pytest.mark.parametrize(
    ("y", "options", "classes"),
    [
        (np.linspace(0, 1, 60).round(4), {}, 0),
        (np.arange(60) % 14, {}, 0),
        (np.arange(60) % 14, {"drop_rare_classes": True}, 4),
        (np.arange(60) % 12, {}, 12),
        (np.arange(60) % 3, {"problem": "regression"}, 0),
        (np.arange(60) % 12 + 0.5, {"problem": "classification"}, 12),
        ([f"${amount},500.25" for amount in range(1, 61)], {}, 0),
    ],
)
def test_the_task_follows_the_target(read, y, options, classes):
    table = read(pd.DataFrame({"x": np.arange(60) % 7, "y": y}).to_csv(index=False), **options)
    assert len(table.labels) == classes


def test_a_regression_needs_its_decimal_mark_settled_and_a_study_needs_classes(read):
    amounts = [f"{number}.125" for number in range(1, 25)]
    with pytest.raises(GmulabError, match="--decimal"):
        read({"y": amounts, "x": ["1", "2"]})
    assert read({"y": amounts, "x": ["1,5", "2"]}).target.data[0] == 1125
    with pytest.raises(GmulabError, match="this study only classifies"):
        encode(read({"y": amounts, "x": ["1.5", "2"]}), 0)


RNG = np.random.default_rng(0)
PERSON, CLASS = RNG.permutation(np.arange(300) // 6), RNG.integers(0, 2, 300)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(300), "D")


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"PatientID": PERSON}, '--group "PatientID"'),
        ({"who": [f"K-{number:03}" for number in PERSON]}, '--group "who"'),
        ({"k": PERSON + 500, "y": PERSON % 3 == 0, "z": PERSON % 7}, '--group "k"'),
        ({"k": PERSON, "age": PERSON % 11, "sex": PERSON % 2}, '--group "k"'),
        ({"sold": RNG.permutation(DAYS)}, '--time "sold"'),
        ({"week": np.arange(300) // 3}, '--time "week"'),
        ({"x": RNG.normal(size=300).cumsum()}, "--time row-order"),
        ({"refund": CLASS * 100 + RNG.random(300)}, '--drop "refund"'),
        ({"closed": np.where(CLASS, "ticked", None)}, '--drop "closed"'),
        ({"gross": np.exp(np.arange(300) / 9)[PERSON], "y": PERSON + 0.5}, '--drop "gross"'),
        (
            {
                "age": RNG.integers(18, 80, 300),
                "date of birth": RNG.permutation(DAYS),
                "hint": CLASS + RNG.normal(size=300),
            },
            "",
        ),
        ({"x": np.sort(CLASS) + RNG.normal(size=300), "y": np.sort(CLASS), "id": np.arange(300)}, ""),
    ],
)
def test_warnings_name_the_column_and_the_flag(read, columns, advice):
    frame = pd.DataFrame({"x": np.random.default_rng(1).normal(size=300), "y": CLASS, **columns})
    found = warnings_for(read(frame.to_csv(index=False)))
    assert any(advice in warning for warning in found) if advice else found == []
