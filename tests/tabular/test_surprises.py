"""New columns on another scale or with other categories are refused, and a few odd rows are listed."""

import numpy as np
import pandas as pd
import pytest

from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.schema import read_new_rows, table_schema
from gmulab.deploy.surprises import check_columns
from gmulab.errors import GmulabError

DRAWS = {
    "height": lambda rng, n: rng.normal(170, 10, n),
    "weight": lambda rng, n: rng.normal(75, 12, n),
    "fever": lambda rng, n: rng.normal(37.5, 0.8, n),
    "weather": lambda rng, n: rng.uniform(0, 30, n),
    "income": lambda rng, n: rng.lognormal(10, 1.2, n),
    "change": lambda rng, n: rng.normal(0, 5, n),
    "claims": lambda rng, n: rng.exponential(800, n) * (rng.random(n) < 0.3),
}


@pytest.fixture
def check(read, tmp_path):
    def check(training, new, allowed=()):
        table = read(pd.DataFrame({"x": training, "y": np.arange(len(training)) % 2}).to_csv(index=False))
        schema = table_schema(table, ReadOptions())
        pd.DataFrame({"x": new}).to_csv(tmp_path / "new.csv", index=False)
        rows = read_new_rows(tmp_path / "new.csv", schema, ReadOptions())
        return check_columns(rows.columns, schema["columns"], allowed, rows.unit)

    return check


@pytest.mark.parametrize(
    ("name", "factor", "offset"),
    [
        ("height", 0.01, 0),
        ("height", 1 / 2.54, 0),
        ("weight", 2.2, 0),
        ("weight", 1000, 0),
        ("weight", 1 / 6.35, 0),
        ("fever", 1.8, 32),
        ("weather", 1.8, 32),
        ("weather", 1, 273),
        ("income", 100, 0),
        ("income", 0.001, 0),
        ("change", 0.01, 0),
        ("change", 100, 0),
        ("claims", 0.001, 0),
    ],
)
def test_another_unit_is_refused_unless_it_is_allowed(check, name, factor, offset):
    rng = np.random.default_rng(0)
    training, new = DRAWS[name](rng, 500), factor * DRAWS[name](rng, 100) + offset
    with pytest.raises(GmulabError, match=r'"x" runs from .* another scale.*--allow "x"'):
        check(training, new)
    check(training, new, allowed=["x"])


@pytest.mark.parametrize("rows", [1, 3, 12, 200])
@pytest.mark.parametrize("name", DRAWS)
def test_more_of_the_same_is_never_refused(check, name, rows):
    rng = np.random.default_rng(rows)
    for _ in range(5):
        notes = check(DRAWS[name](rng, 60), DRAWS[name](rng, rows))
        assert all("far outside" in note for note in notes)


def test_later_years_and_a_shifted_population_are_predicted(check):
    assert "far outside" in check(2015 + np.arange(100) % 6, [2027] * 20)[0]
    assert check(np.linspace(20, 60, 100), np.linspace(55, 75, 30)) == []


def test_one_segment_is_predicted_and_other_codes_are_refused(check):
    incomes = np.sort(DRAWS["income"](np.random.default_rng(0), 500))
    assert check(incomes, incomes[:20]) == []
    with pytest.raises(GmulabError, match="another scale"):
        check(np.arange(100) // 2 % 2, 1 + np.arange(100) % 2)


def test_a_few_odd_rows_are_listed_and_one_extreme_row_alone_is_refused(check):
    heights = np.linspace(150, 200, 50)
    (note,) = check(heights, [*heights[:20], 1800, 1.7])
    assert "far outside the 150 to 200 of training: 1800, 1.7 (2 of 22, in lines 22, 23)" in note
    with pytest.raises(GmulabError, match="another scale"):
        check(heights, [1.7])
    (note,) = check(["north", "south", "east"] * 9, ["north", "west", "east"] * 2)
    assert "training lacked, which count as gaps: west (2 of 6, in lines 3, 6)" in note
    assert check(["north", "south", "east"] * 9, ["west"])


@pytest.mark.parametrize("new", [["M", "F"], ["M"] * 9 + ["male"]])
def test_a_column_of_unknown_categories_is_refused(check, new):
    with pytest.raises(GmulabError, match="but in training it had female, male"):
        check(["male", "female"] * 9, new)
