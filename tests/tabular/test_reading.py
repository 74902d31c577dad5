"""Ambiguous files, refusals, and the options that their messages name."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.data.account import account_text
from gmulab.data.tables.numbers import read_numbers
from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.table import read_table
from gmulab.errors import GmulabError

ROWS = 24


def first(table, count=2):
    return list(table.columns[-1].values[:count])


def refused(*parts):
    return pytest.raises(GmulabError, match=".*".join(map(re.escape, parts)))


def test_a_mark_that_could_be_either_is_asked_about(read):
    doubtful = {"x": ["987", "1.234"]}
    with refused('"1.234" in line 3 of the column "x"', "--decimal"):
        read(doubtful)
    assert first(read(doubtful, decimal="point")) == [987, 1.234]
    assert first(read(doubtful, decimal="comma")) == [987, 1234]
    assert first(read({"plain": ["0,5", "2"], **doubtful})) == [987, 1234]
    with refused("--decimal"):
        read({"one": ["0,5", "2"], "other": ["0.5", "2"], **doubtful})


def test_a_date_that_could_be_either_is_asked_about(read):
    doubtful = {"x": ["01/01/1970", "01/02/1970"]}
    with refused('"01/02/1970" in line 3', "--date-order"):
        read(doubtful)
    assert first(read(doubtful, date_order="dmy")) == [0, 31]
    assert first(read(doubtful, date_order="mdy")) == [0, 1]
    assert first(read({"plain": ["01/13/1970", "01/14/1970"], **doubtful})) == [0, 1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["12 kg", "3,5 kg"], [12, 3.5]),
        (["−4", "5-"], [-4, -5]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["1\0", "2"], [1, 2]),
        (["１２", "+1E3"], [12, 1000]),
        (["06:00", "6:00 PM"], [0.25, 0.75]),
        (["1970-01-02T06:00+06:00", "3rd Jan 1970"], [1, 2]),
    ],
)
def test_spellings_of_quantities(read, cells, values):
    assert first(read({"x": cells})) == pytest.approx(values)


@pytest.mark.parametrize("cells", [["0", "1", "2", "3+"], ["5 kg", "5 lb"], ["1.2.10", "1.3.11"], ["AA", "Aa", "aa"]])
def test_words_that_only_resemble_quantities_or_each_other_stay_categories(read, cells):
    assert list(read({"x": cells}).columns[0].values.cat.categories) == cells


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=4), st.sampled_from(["", " ", "'", None]))
def test_numbers_survive_any_grouping(cents, gap):
    for style, (decimal, thousands) in {"point": ".,", "comma": ",."}.items():
        marks = str.maketrans({".": decimal, ",": thousands if gap is None else gap})
        words = pd.Series([f"{amount / 100:,.2f}".translate(marks) for amount in cents])
        assert list(read_numbers(words)[style]) == [amount / 100 for amount in cents]


def test_a_stray_word_among_numbers_is_named(read):
    column = {"x": [*np.arange(ROWS - 1) * 1.5, "about 5"]}
    with refused('"about 5" in line 25', "--missing"):
        read(column)
    assert read(column, missing=["About 5", "1.5"]).columns[0].values.isna().sum() == 2
    assert read(column, categorical=["X"]).columns[0].kind == "category"


def test_spellings_of_a_class_are_merged_unless_told_otherwise(read):
    labels = {"x": [1, 2, 4], "y": ["yes", "no", "Yes.", "no"]}
    table = read(labels)
    assert table.describe()["classes"] == {"Yes.": 12, "no": 12}
    assert 'In the target: "yes" = "Yes.".' in table.notes
    assert len(read(labels, categorical=["y"]).describe()["classes"]) == 3
    assert 'In the target: "1.1" = "1.10".' in read({"x": [1, 2, 4], "y": ["1.1", "1.10", "2"]}).notes


def test_labels_that_look_like_gaps(read):
    assert read({"x": [1, 2, 4], "y": ["+", "-", "none"]}).describe()["classes"] == {"+": 8, "-": 8, "none": 8}
    regions = {"x": [1, 2, 4], "y": ["EU", "NA", "SA", ""]}
    assert 'Dropped 12 rows with no label, first at line 3 ("NA"' in read(regions).notes[-1]
    assert read(regions, not_missing=["NA"]).describe()["classes"] == {"EU": 6, "NA": 6, "SA": 6}
    doubtful = {"x": [1, 2, 4, "None"], "y": ["a", "b", "None"]}
    with refused("--missing", "--not-missing"):
        read(doubtful)
    assert [read(doubtful, **{key: ["None"]}).describe()["rows"] for key in ("missing", "not_missing")] == [16, 24]


def test_what_is_dropped_can_be_kept(read):
    columns = {
        "x": [1, 5],
        "customerId": np.arange(ROWS) ** 2,
        "paid": np.arange(ROWS) ** 2,
        "void": [""],
        "t": ["x", ""],
    }
    assert read(columns).dropped == {"customerId": "identifier", "void": "empty"}
    assert read(columns, numeric=["customerid"], drop=["x"]).dropped == {"x": "as asked", "void": "empty"}


def test_small_classes_are_refused_or_dropped(read):
    labels = {"x": [1, 2, 4], "y": ["a", "b"] * 11 + ["c", "c"]}
    with refused('too small to split: "c" (2)', "--drop-rare-classes"):
        read(labels)
    assert read(labels, drop_rare_classes=True).describe()["classes"] == {"a": 11, "b": 11}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ({"x": [1, 2], "Outcome": [1, 2]}, {"target": "outcom"}, ['did you mean "Outcome"?']),
        ({"x": [1, 2]}, {"target": "a"}, ['"a" is not a column', "y, x"]),
        ({"x": [1, 2]}, {"target": None}, ["--target", "y, x"]),
        ({"x": [1, 2], "y": ["a"]}, {}, ['only one class, "a"']),
        ({"x": [1, 2], "y": np.arange(ROWS) * 1000}, {"problem": "classification"}, ["too small", "--task regression"]),
        ({"x": [1, 2], "y": [5.5]}, {"problem": "regression"}, ["whose targets differ"]),
        ({"x": [1, "-inf"]}, {}, ['line 3 of the column "x" is infinite', "--missing=-inf"]),
        ({"x": [f"{n}{mark}5" for mark in ".," for n in range(12)]}, {}, ['"0,5" in line 14', "not a number like"]),
        ({"x": [1, "1e999"]}, {}, ["infinite"]),
        ({"x": list("abc")}, {"max_size": 1e-4}, ['3 of them for the categories of "x"', "--max-size 1"]),
        ({"x": [1]}, {}, ["no column is left", "constant"]),
        ({"x": [1, 2]}, {"encoding": "hex"}, ['--encoding "hex" is unknown']),
        (b"x,y\n\xe9,a\n", {"encoding": "utf-8"}, ["not text in utf-8", "--encoding"]),
        (b"", {}, ["empty"]),
        (b"x,y\n", {}, ["no rows"]),
        (b"x,y,y\n1,2,3\n", {}, ['several columns are named "y"']),
        (b"x,y\n1,a\n1,5,b\n2,a\n", {}, ["line 3 has 3 cells, but the header has 2"]),
        (b"x,z,y\n1,1,a\n2;2;b\n3,3,a\n", {}, ["line 3 has 1 cells"]),
        (b'x,y\n1,a\n2,"b\n3,a\n', {}, ["line 3 has unbalanced quotes"]),
        (gzip.compress(b"x,y\n" + b"1,a\n" * 99)[:-9], {}, ["cut short"]),
        (b"@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n2", {}, ["ARFF is damaged"]),
        (b"PAR1\x15\x04 and no more", {}, ["cut short"]),
        (b"PK\x03\x04 and no more", {}, ["cut short"]),
        (b"<!DOCTYPE html><p>Sign in", {}, ["web page"]),
        (b"\xd0\xcf\x11\xe0", {}, ["old or password-protected Excel"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_refusals_name_the_file_the_cause_and_the_remedy(read, content, options, message):
    with refused("table.csv", *message):
        read(content, **options)


def test_a_file_with_no_header(read):
    table = read(b"1.5,a\n2.5,b\n" * 6, header_row=0, target="2")
    assert (table.describe()["rows"], first(table)) == (12, [1.5, 2.5])


def test_an_accent_far_down_and_another_alphabet(read):
    late = b"x,y\n" + (b"w" * 5000 + b",a\nv,b\n") * 220 + "é,a\n".encode("cp1252")
    assert "é" in read(late).columns[0].values.cat.categories
    russian = "город;класс\n" + "Москва;хороший\nНовосибирск;плохой\nЕкатеринбург;средний\n" * 5
    assert "хороший" in read(russian.encode("cp1251"), target="Класс", encoding="cp1251").describe()["classes"]


def test_two_sheets_with_the_target_need_a_choice(customers, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        customers.to_excel(book, sheet_name="2023")
        customers[:40].to_excel(book, sheet_name="2024")
    with refused("2023", "2024", "--sheet"):
        read_table(path, ReadOptions(target="plan"))
    assert read_table(path, ReadOptions(target="plan", sheet=2024)).describe()["rows"] == 40


def test_arff_integers_are_not_rounded_and_sparse_rows_are_read(read):
    head = b"@relation r\n@attribute x\tinteger\n@attribute y {a,b}\n@data\n"
    assert first(read(head + b"1.5,a\n{1 b}\n" * 5)) == [1.5, 0]


def test_the_account_lists_everything_and_cannot_drive_the_terminal(read):
    text = account_text(read({"x": ["\x1b[2J", "b", ""], "n": [1.5, 4], "same": [1]}).describe())
    assert text.splitlines() == [
        '24 rows, to predict "y"',
        "2 classes: a (12), b (12)",
        "Read as semicolon-separated text in utf-8.",
        "Columns used (2):",
        r"  x  category  2 values: \x1b[2J, b; 8 missing",
        "  n  number    1.5 to 4",
        "Dropped (--numeric or --categorical keeps a column):",
        "  same: constant",
    ]
