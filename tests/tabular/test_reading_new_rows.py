"""New rows are read with the kinds and spellings that the columns had in training."""

import json

import numpy as np
import pandas as pd
import pytest

from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.schema import read_new_rows, table_schema
from gmulab.errors import GmulabError


@pytest.fixture
def read_new(read, tmp_path):
    """Train on the given columns, and read `content` as new rows. A gap comes back as None."""

    def read_new(training, content, **options):
        schema = json.loads(json.dumps(table_schema(read(training, **options), ReadOptions(**options))))
        (path := tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
        columns = read_new_rows(path, schema, ReadOptions()).columns
        return {column.name: [None if pd.isna(value) else value for value in column.values] for column in columns}

    return read_new


SHOP = {"op": ["min", "Max"], "price": ["0,5", "2"], "day": ["13/01/1970", "14/01/1970"]}


@pytest.mark.parametrize(
    "content",
    [
        "op;price;day\nmax;1,5;01/02/1970",
        "Export\n\nDAY,extra,Price,op,y\n1 Feb 70,7,1.500,MAX ,\n",
        "op\tprice\tday\nMax\t1,500\t1970-02-01\n\nSource: us\n",
        pd.DataFrame({"day": pd.to_datetime(["1970-02-01"]), "op": "max", "price": 1.5}).to_parquet(),
    ],
    ids=range(4),
)
def test_one_row_in_any_form(read_new, content):
    assert read_new(SHOP, content) == {"op": ["Max"], "price": [1.5], "day": [31]}


def test_no_row_of_data_is_dropped(read_new):
    found = read_new(SHOP, "op,price,day\nnew,,\n,,\n\nNA,-9,?\nmean,3,\nsum,,\n", missing=["-9"])
    assert found == {"op": ["new", None, None, "mean", "sum"], "price": [None, None, None, 3, None], "day": [None] * 5}
    assert read_new({"x": [1.5, 4]}, 'x\n3\n""\n\n5\n') == {"x": [3, None, None, 5]}


@pytest.mark.parametrize("units", [",kg,", "name,[EUR],dd/mm/yyyy", ",(%),-"])
def test_a_row_of_units_under_the_header_is_not_a_new_row(read_new, units):
    found = read_new(SHOP, f"op,price,day\n{units}\nmax,1.5,1970-02-01")
    assert found == {"op": ["Max"], "price": [1.5], "day": [31]}


@pytest.mark.parametrize(
    "rows", [",refused,\nmin,2,", "min,kg,\nmin,2,", ",kg,1970-02-01\nmin,2,", ",kg,", "min,2,\n,kg,"]
)
def test_a_row_that_may_be_data_is_not_taken_for_units(read_new, rows):
    with pytest.raises(GmulabError, match="is not a number like the others"):
        read_new(SHOP, f"op,price,day\n{rows}")


def test_the_new_files_own_habits_come_first(read_new):
    assert read_new(SHOP, "op;price;day\nmin;1;02/01/1970\nmin;1;01/31/1970")["day"] == [31, 30]


def test_short_years_and_codes_follow_training(read_new):
    born = read_new({"x": ["1925-01-01", "1965-01-01"]}, "x\n1-Jan-30")["x"]
    assert born == [(np.datetime64("1930-01-01") - np.datetime64("1970-01-01")).astype(int)]
    codes = read_new({"x": ["007", "1", "NA"]}, "x\n007\n1.0\nNA\n7", categorical=["x"], not_missing=["NA"])
    assert codes == {"x": ["007", "1", "NA", "7"]}


@pytest.mark.parametrize(
    ("training", "content", "message"),
    [
        (SHOP, "op,day\nmin,", '"price" is not a column'),
        (SHOP, "op,price,day\nmin,cheap,", '"cheap" in line 2 of the column "price" is not a number'),
        (SHOP, 'op,price,day\nmin,"1,500",', "--decimal"),
        ({"x": ["1970-01-01", "1971-01-01"]}, "x\n01/02/1970", "--date-order"),
        ({"x": ["1 kg", "3 kg"]}, "x\n2 lb", 'has "lb" beside its numbers, but it had kg'),
        ({"x": [1500, 3200]}, "x\n900\n2.5k", 'has "k" beside its numbers, but it had plain numbers'),
    ],
)
def test_what_cannot_be_read_as_in_training_is_named(read_new, training, content, message):
    with pytest.raises(GmulabError, match=message):
        read_new(training, content)


def test_spellings_that_only_a_known_kind_settles(read_new):
    training = {"code": ["07", "x1"], "day": ["13/01/1970", "14/01/1970"]}
    found = read_new(training, "code,day\n07,19700103\nx1,4.1.70\n")
    assert found == {"code": ["07", "x1"], "day": [2, 3]}


def test_a_currency_may_be_new(read_new):
    assert read_new({"x": [1500, 3200]}, "x\n$900\n$2500") == {"x": [900, 2500]}


def test_a_row_of_gaps_is_named(read, tmp_path):
    (path := tmp_path / "new").write_text("op,price,day\n,-,\nmin,,\n")
    notes = read_new_rows(path, table_schema(read(SHOP), ReadOptions()), ReadOptions()).notes
    assert notes[-1] == "Only gaps in line 2: each still gets a prediction."


def test_one_column_cannot_stand_for_two_inputs(read_new):
    with pytest.raises(GmulabError, match=r"differ only by case\. Spell .*X"):
        read_new({"x": [1, 2, 4], "X": [3, 5, 9]}, "x,z\n1,2\n")


RATES = {"x": [f"{rate}%" for rate in (2, 10, 25, 40, 60)]}


@pytest.mark.parametrize(
    ("training", "cells", "expected"),
    [
        (RATES, "12", [0.12]),
        (RATES, "12 30 5 55 20", [0.12, 0.3, 0.05, 0.55, 0.2]),
        (RATES, "0.12 0.3 0.05 0.55 0.2", [0.12, 0.3, 0.05, 0.55, 0.2]),
        ({"x": [2, 10, 25, 40, 60]}, "12% 30% 5% 55% 20%", [12, 30, 5, 55, 20]),
        ({"x": [0.02, 0.1, 0.25, 0.4, 0.6]}, "12%", [0.12]),
    ],
)
def test_percentages_with_and_without_their_sign(read_new, training, cells, expected):
    assert read_new(training, "\n".join(["x", *cells.split()]))["x"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cells", "message"), [("0.5", "whether 12% is 12 or 0.12"), ("12%\n30", '"30" .* has no % sign')]
)
def test_a_percentage_that_could_be_either_is_refused(read_new, cells, message):
    with pytest.raises(GmulabError, match=message):
        read_new(RATES, f"x\n{cells}")


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, lambda frame: frame.to_csv(index=False)])
def test_codes_that_were_taken_for_numbers_are_found(read_new, save):
    training = {"zip": ["02134", "00501", "94110"], "engine": ["1.5", "2.0", "EV"], "smoker": ["TRUE", "FALSE"]}
    new = pd.DataFrame({"zip": [2134, 94110, 7], "engine": [2, 1.5, 2], "smoker": [1, 0, 1]})
    assert read_new(training, save(new), categorical=["zip"]) == {
        "zip": ["02134", "94110", "7"],
        "engine": ["2.0", "1.5", "2.0"],
        "smoker": ["true", "false", "true"],
    }


def test_codes_are_not_confused_with_others_of_the_same_value(read_new):
    assert read_new({"x": ["1.1", "2.0", "beta"]}, "x\n1.10") == {"x": ["1.10"]}
    with pytest.raises(GmulabError, match='could be "007" or "07"'):
        read_new({"x": ["007", "07", "x"]}, "x\n7")


@pytest.mark.parametrize("saved_as", ["cp1250", "utf-8", "utf-8-sig", "utf-16"])
def test_a_new_file_is_in_unicode_or_in_the_code_page_of_training(read_new, saved_as):
    training = ("x,y\n" + "Łódź,a\nGdańsk,b\n" * 6).encode("cp1250")
    assert read_new(training, "x\nGdańsk\nŁódź".encode(saved_as), encoding="cp1250") == {"x": ["Gdańsk", "Łódź"]}
