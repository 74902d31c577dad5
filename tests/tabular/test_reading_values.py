"""What a column's cells mean: amounts, dates, durations, labels, and numbers that only count the rows."""

import io

import numpy as np
import pandas as pd
import pytest

from gmulab.errors import GmulabError

AMOUNTS = [1234.5 + 7.25 * row for row in range(24)]
DAYS = pd.date_range("2023-01-02", periods=24, freq="17D")
MONTHS = pd.date_range("2022-03-01", periods=24, freq="MS")


def since_1970(dates):
    return list(np.array(dates, "datetime64[D]").astype(int))


def values(table, count=24):
    return list(table.columns[-1].values[:count])


@pytest.mark.parametrize(
    "form",
    [
        *("CHF {}", "{} CHF", "USD{}", "R$ {}", "US${}", "{} zł", "kr. {}", "Rs {}", "₪{}", "{}€", "XAU {}", "pH {}"),
        *(
            "{}kg",
            "{} mmHg",
            "{} mg/dL",
            "{} m²",
            "{}°C",
            "{} years",
            "{} sq ft",
            "{}kWh",
            "{} µg/m³",
            "{}円",
            "${}/mo",
        ),
    ],
)
def test_a_number_may_have_any_one_unit(read, form):
    assert values(read({"x": [form.format(f"{amount:,.2f}") for amount in AMOUNTS]})) == AMOUNTS


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" $ -   ", " $ 1,200.50 ", " $ (3.00)", "-$4", "($5)", "$-6"], [0, 1200.5, -3, -4, -5, -6]),
        (["- €", "1.200,50 €", "-3,00 €"], [0, 1200.5, -3]),
        (["CHF 12.–", "CHF -", "CHF 1'200.50"], [12, 0, 1200.5]),
        (["JPY 1200", "JPY 35"], [1200, 35]),
        (["1 year", "2 years"], [1, 2]),
        (["0.5", " NA", "-", "2 "], [0.5, np.nan, np.nan, 2]),
    ],
)
def test_amounts(read, cells, expected):
    np.testing.assert_array_equal(values(read({"x": cells}), len(cells)), expected)


@pytest.mark.parametrize("form", ["Room {}", "Set {}", "{}-month", "A{}", "v1.{}", "{}-{}x"])
def test_codes_are_not_amounts(read, form):
    cells = [form.format(number, number) for number in range(10, 22)]
    assert list(read({"x": cells}).columns[0].values.cat.categories) == cells


def test_numeric_takes_any_unit_and_one_odd_unit_is_a_stray(read):
    assert values(read({"x": ["Room 1", "Room 5"]}, numeric=["x"]), 2) == [1, 5]
    with pytest.raises(GmulabError, match='"5k" in line 25'):
        read({"x": [*AMOUNTS[1:], "5k"]})


@pytest.mark.parametrize(
    ("dates", "form"),
    [(MONTHS, form) for form in ("%b-%y", "%b %y", "%b '%y", "%B %Y", "%b%Y", "%Y-%b", "%m/%Y", "%Y/%m", "%YM%m")]
    + [(DAYS, form) for form in ("%d%b%Y", "%d-%b-%y", "%A, %d %B %Y", "%b. %d, %Y", "%Y-%b-%d", "%dth of %B %Y")]
    + [(DAYS, form) for form in ("%c", "%d. %m. %Y", "%Y年%m月%d日", "%d%b%y:%H:%M:%S", "%B %d, %Y at %I:%M %p")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_spellings_of_months_and_days(read, dates, form):
    assert values(read({"x": [f"{date:{form}}" for date in dates]})) == since_1970(dates)


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["15-Mar-70", "15-Mar-81"], ["1970-03-15", "1981-03-15"]),
        (["15-Mar-70", "15-Mar-24"], ["1970-03-15", "2024-03-15"]),
        (["31/12/99", "01/01/00"], ["1999-12-31", "2000-01-01"]),
        ([f"13/01/{year % 100:02}" for year in range(1930, 2010, 4)], [f"{y}-01-13" for y in range(1930, 2010, 4)]),
        (["Sept 2024", "3. März 2021", "1er août 2020"], ["2024-09-01", "2021-03-03", "2020-08-01"]),
        (["31/12/9999", "13/01/1500"], ["9999-12-31", "1500-01-13"]),
        (["Mar-05", "Dec-24"], ["2005-03-01", "2024-12-01"]),
        (["2024-Q3", "Q1 2023"], ["2024-07-01", "2023-01-01"]),
        (["2024-01-01T06:00:00+06:00", "2024-01-02T00:00:00Z"], ["2024-01-01", "2024-01-02"]),
    ],
)
def test_dates(read, cells, dates):
    assert values(read({"x": cells}), len(cells)) == since_1970(dates)


@pytest.mark.parametrize("cells", [["1-Feb", "29-Feb", "3-Mar"], ["Feb 01", "Feb 29", "Mar 03"]])
def test_days_with_no_year(read, cells):
    table = read({"x": cells})
    assert list(np.diff(values(table, 3))) == [28, 3]
    assert table.describe()["columns"] == [["x", "date", "01 Feb to 03 Mar"]]


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["1 day, 2:00:00", "0:30:00", "-1 days +23:00:00"], [1560, 30, -60]),
        (["26:00:00", "01:30:00"], [1560, 90]),
        (["1h 30m", "45 min", "2 hours"], [90, 45, 120]),
        (["PT1H30M", "P1DT2H"], [90, 1560]),
        (["45:30", "1:02:00"], [45.5, 62]),
    ],
)
def test_durations(read, cells, minutes):
    assert values(read({"x": cells}), len(cells)) == pytest.approx(np.array(minutes) / 1440)


def test_durations_are_the_same_from_csv_and_parquet(read):
    seconds = 7001 * np.arange(24) ** 2
    frame = pd.DataFrame({"x": pd.to_timedelta(seconds, unit="s"), "y": ["a", "b"] * 12})
    for content in (frame.to_csv(index=False), frame.to_parquet()):
        assert values(read(content)) == pytest.approx(seconds / 86400)


@pytest.mark.parametrize("dtype", ["category", "string"])
def test_spellings_of_a_class_are_merged_in_parquet(read, dtype):
    frame = pd.DataFrame({"x": [1, 2, 4] * 8, "y": pd.Series(["Yes", "yes ", "No", "no"] * 6, dtype=dtype)})
    assert read(frame.to_parquet()).describe()["classes"] == {"No": 12, "Yes": 12}
    assert len(read(frame.to_parquet(), categorical=["y"]).describe()["classes"]) == 4


@pytest.mark.parametrize("name", [None, "Unnamed: 0", "index", "level_0", "...1", "X", "sample"])
@pytest.mark.parametrize("change", ["filtered", "shuffled", "end"])
def test_a_saved_index_is_dropped_under_any_name(read, name, change):
    noise = pd.DataFrame({"u": np.random.default_rng(0).normal(size=300), "y": np.repeat(["a", "b"], 150)})
    sample = noise.sample(frac=0.4, random_state=0).rename_axis(name)
    frame = {"filtered": sample.sort_index(), "shuffled": sample, "end": sample.sort_index()[40:]}[change]
    for content in (frame.to_csv(), frame.to_parquet()):
        table = read(content)
        assert ([column.name for column in table.columns], len(table.dropped)) == (["u"], 1)


def test_a_nameless_index_may_repeat_or_have_levels(read):
    half = pd.DataFrame({"u": AMOUNTS[:8], "y": ["a", "b"] * 4})
    assert read(pd.concat([half] * 3).to_csv()).dropped == {"column 1": "saved row index"}
    pd.concat([half] * 3).to_excel(book := io.BytesIO(), startcol=1)
    assert read(book.getvalue()).dropped == {"column 2": "saved row index"}
    assert list(read(pd.concat([half] * 3, keys=[5, 6, 7]).to_csv()).dropped) == ["column 1", "column 2"]


@pytest.mark.parametrize("name", ["Air Quality Index", "uv_index", "priceIndex", "Index of refraction"])
def test_a_measurement_may_be_called_an_index(read, name):
    measured = np.random.default_rng(0).choice(np.arange(20, 300), 24, replace=False)
    assert values(read({name: measured})) == list(measured)


def test_the_column_of_groups_has_the_kept_rows(read):
    patients = [f"P{row // 4}{row % 3}" for row in range(24)]
    table = read({"x": [1, 5], "patient": patients, "y": ["a", "", "b"]}, group="Patient")
    assert list(table.split_by.values) == [patients[row] for row in range(24) if row % 3 != 1]


@pytest.mark.parametrize(("cells", "said"), [([44764, 44811], True), ([44764.5, 44811], False), ([900, 44811], False)])
def test_the_account_says_when_numbers_may_be_a_spreadsheets_dates(read, cells, said):
    ((_, kind, summary),) = read({"x": cells}).describe()["columns"]
    assert (kind, "perhaps a spreadsheet's dates from 2022-07-22" in summary) == ("number", said)
