"""Splits by group, in time order and with copies; the choice of the task; and columns that give the target away."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from gmulab.compare.pitfalls import warnings_for
from gmulab.data.splitting import Splitter, period_starts
from gmulab.data.tables.splits import encode, most_splits, rows_of
from gmulab.errors import GmulabError


@given(
    st.lists(st.integers(0, 30), min_size=40, max_size=80).filter(lambda keys: len(set(keys)) >= 10), st.integers(1, 5)
)
def test_no_group_is_on_both_sides_and_no_training_row_is_later(keys, count):
    keys, rows = np.array(keys), np.arange(len(keys))
    train, test = Splitter(rows % 2, groups=keys).split(rows, count)
    assert sorted([*train, *test]) == list(rows) and len(test) and not set(keys[train]) & set(keys[test])
    assume(period_starts(np.sort(keys), count))
    periods = [Splitter(None, times=keys.astype(float)).split(rows, 0, (index, count)) for index in range(count)]
    for train, test in periods:
        assert list(train) == list(rows[keys < keys[test].min()]) and len(test) >= 8
    tested = np.concatenate([test for _, test in periods])
    assert sorted(tested) == list(rows[keys >= keys[tested].min()])


@pytest.mark.parametrize(
    "days", [np.r_[np.arange(15).repeat(60), np.arange(15, 30).repeat(2)], np.r_[np.arange(29).repeat(30), 45]]
)
def test_periods_have_enough_rows_when_the_last_days_have_few(read, days):
    frame = pd.DataFrame({"day": days, "x": np.arange(len(days)) / 8, "y": np.arange(len(days)) % 2})
    table = read(frame.to_csv(index=False), time="day")
    seeds = range(most_splits(table, 10))
    assert len(seeds) >= 7 and min(len(rows_of(table, seed, seeds)["test"]) for seed in seeds) >= 10


def test_every_period_has_more_than_one_class(read):
    y = np.random.default_rng(0).random(600) < 0.03
    table = read(pd.DataFrame({"x": np.arange(600) % 97 / 8, "y": y}).to_csv(index=False), time="row-order")
    seeds = range(most_splits(table, 10))
    assert len(seeds) > 1 and all(y[rows_of(table, seed, seeds)["test"]].any() for seed in seeds)


def test_a_short_list_of_cases_that_is_repeated_ten_times_has_copies(read):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(200, 9))).add_prefix("x").rename(columns={"x8": "y"})
    original = np.tile(np.arange(200), 10)
    assert not any(trained & held for trained, held in sides(read(frame.iloc[original].to_csv(index=False)), original))


MONTHS = pd.date_range("2020-01-01", periods=48, freq="MS").repeat(5)
DATES = pd.date_range("2023-10-01", periods=240)


def read_times(read, cells, **options):
    frame = pd.DataFrame({"when": cells, "x": np.arange(240) % 7, "y": np.arange(240) % 2})
    return read(frame.to_csv(index=False), time="when", **options).split_by.data


@pytest.mark.parametrize(
    ("truth", "spelling"),
    [(MONTHS, form) for form in ("%m.%Y", "%m%Y", "%Y%m", "%Y.%m", "%Y", "%Y%-m")]
    + [(DATES, form) for form in ("%d%m%Y", "%m%d%Y", "%Y%m%d", "%d%m%Y%H%M", "%s", "%V%G", "%j%Y")],
)
@pytest.mark.parametrize("retyped", [str, float])
def test_dates_that_are_written_as_numbers_are_put_in_time_order(read, truth, spelling, retyped):
    found = read_times(read, [retyped(cell) for cell in truth.strftime(spelling)])
    assert (np.diff(found) >= 0).all() and len(set(found)) == truth.strftime(spelling).nunique()


@pytest.mark.parametrize(
    "cells",
    [
        MONTHS.strftime("%m.%y"),
        MONTHS.strftime("%m%y"),
        [f"{1 + row % 12:02}{1 + row % 7:02}2024" for row in range(240)],
        DATES.strftime("%d%m%y"),
        DATES.strftime("%d.%m"),
        DATES.strftime("%d%m"),
        DATES.strftime("%-d%-m%Y"),
        [f"{month.year}.{month.month}" for month in MONTHS],
    ],
)
def test_numbers_with_more_than_one_time_order_are_refused(read, cells):
    with pytest.raises(GmulabError, match=r"more than one time order.*--numeric"):
        read_times(read, cells)


def test_an_option_settles_such_numbers_and_plain_ones_need_none(read):
    assert (np.diff(read_times(read, DATES.strftime("%d%m%y"), date_order="dmy")) > 0).all()
    assert read_times(read, MONTHS.strftime("%m.%y"), numeric="when")[0] == 1.2
    for numbers in (np.arange(240), 45000 + np.arange(240), 1 + np.arange(240) / 20, 2000 + np.arange(240) / 4):
        np.testing.assert_allclose(read_times(read, numbers), numbers)


def test_identifiers_that_differ_only_by_case_are_other_groups(read):
    names = ["abcd", "Abcd", "aBcd", "abCd", "abcD", "ABCD"]
    assert read({"who": names, "x": [1, 2, 3]}, group="who").split_by.categories == sorted(names)


def sides(table, key):
    """For each split, the values of `key` (n,) that are trained on, validated on, and tested on."""
    for seed in range(3):
        train, test = rows_of(table, seed, range(3)).values()
        inner, validation = rows_of(table, seed, range(3), inner=True).values()
        yield set(key[train]), set(key[test])
        yield set(key[inner]), set(key[validation])


@pytest.mark.parametrize("options", [{}, {"split": "random"}, {"group": "site"}, {"time": "row-order"}])
@pytest.mark.parametrize("values", ["numbers", "categories"])
def test_copies_of_a_row_are_never_on_both_sides(read, options, values):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 10)).round(2) if values == "numbers" else rng.choice(list("pqrs"), (150, 10))
    original = rng.permutation(np.r_[np.arange(150), np.arange(60).repeat(2)])
    frame = pd.DataFrame(x).add_prefix("x").assign(y=rng.choice(["a", "b"], 150)).iloc[original]
    frame = frame.assign(
        id=range(len(frame)), **{"site": rng.integers(40, size=len(frame))} if "group" in options else {}
    )
    for trained, held_out in sides(read(frame.to_csv(index=False), **options), original):
        assert held_out and not trained & held_out


@pytest.mark.parametrize("levels", [5, 20])
def test_rows_that_are_equal_by_chance_are_split_as_any_others(read, levels):
    deck, age = np.random.default_rng(0).integers(levels, size=(2, 1000))
    y = (deck * age) % 7 < 3
    table = read(pd.DataFrame({"deck": deck, "age": age, "y": y}).to_csv(index=False))
    expected = train_test_split(np.arange(1000), test_size=0.2, random_state=3, stratify=y)[1]
    assert list(rows_of(table, 3)["test"]) == list(expected)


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
