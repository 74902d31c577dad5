"""Where a table's cells are: quotes, footers, merged cells, parts, encodings and the limits."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gmulab.data.tables import cells, layout
from gmulab.data.tables.formats import read_cells
from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.table import read_table
from gmulab.errors import GmulabError

NUMBERS_FIRST = "x,op,y\n" + "1.5,min,a\n2.5,max,b\n" * 6
WORDS_FIRST = "op,x,y\n" + "min,1.5,a\nmax,2.5,b\n" * 6


def contents(table):
    return {column.name: list(column.values) for column in [*table.columns, table.target]}


def workbook(rows, *merged, styled=None):
    sheet = (book := openpyxl.Workbook()).active
    for row in rows:
        sheet.append(row)
    for reference in merged:
        sheet.merge_cells(reference)
    if styled:
        sheet[styled].number_format = "0.00"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("table", [NUMBERS_FIRST, WORDS_FIRST], ids=["numbers", "words"])
@pytest.mark.parametrize(
    "footer",
    [
        "Source: ACME, 2024",
        "Source: ACME, Inc., 2024",
        "\nPrepared by Ann, Bo, Cy and Di, 2024",
        "Total,24,\nMean,2,\n\nNotes\n* rounded, roughly",
        "Total (12 rows),24,6",
        "(12 rows)",
    ],
)
def test_footers_are_skipped_and_listed(read, table, footer):
    found = read(table + footer)
    assert contents(found) == contents(read(table))
    assert found.notes[-1].startswith("Skipped line")


@pytest.mark.parametrize("last", ["mean,3,a\nmean,4,b", "Total,3,a\nsum,4,b", "Note: odd,3,a\n\nmin,4,b"])
def test_rows_with_a_class_are_data_whatever_their_first_word(read, last):
    assert contents(read(WORDS_FIRST + last))["x"][-3:] == [2.5, 3, 4]


def test_a_class_may_be_called_average(read):
    assert read("y,x\n" + "Good,1\n" * 9 + "Average,2\n" * 5).describe()["classes"] == {"Average": 5, "Good": 9}


@pytest.mark.parametrize("table", [NUMBERS_FIRST + "3.5,mi", WORDS_FIRST + "mid,3"])
def test_a_row_that_was_cut_short_is_no_footer(read, table):
    with pytest.raises(GmulabError, match="line 14 has 2 cells"):
        read(table)


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("pair", [('12" pizza', '"Big" one'), ('"', "same"), ('"open', "plain"), ('"a" or "b"', "c")])
def test_stray_quotes_are_read_as_written(read, separator, pair):
    text = f"x|v|y\n{f'1|{pair[0]}|a{chr(10)}2|{pair[1]}|b{chr(10)}' * 6}".replace("|", separator)
    assert contents(read(text))["v"] == list(pair) * 6


def test_stray_quotes_do_not_join_rows_of_a_tsv(read):
    assert contents(read("x\tv\ty\n" + '1\t"open\ta\n2\t12"\tb\n' * 6))["v"] == ['"open', '12"'] * 6


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, max_examples=50)
@given(st.lists(st.text('ab ,;"\n\\', max_size=6), min_size=4, max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_quotes_comes_back_with_its_line(tmp_path, monkeypatch, words, separator):
    monkeypatch.setattr(layout, "CELLS_PER_BATCH", 8)
    rows = [[row, f"a{word}", 0, "a"] for row, word in enumerate(words)]
    with (path := tmp_path / "table").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["x", "v", "z", "y"], *rows])
    found = read_cells(path, ReadOptions(target="y"))
    assert found.columns["v"].to_pylist() == [row[1].replace("\n", " ") for row in rows]
    assert list(found.lines) == [2 + row + "".join(words[:row]).count("\n") for row in range(4)]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_rs_row_names(read, separator):
    rows = [f'"{7 * row}"|{row % 3}.5|"nail {row % 2}"|"{"ab"[row % 2]}"\n' for row in range(12)]
    table = read("".join(['"u"|"v"|"y"\n', *rows]).replace("|", separator))
    assert table.dropped == {"column 1": "saved row index"}
    assert contents(table) == {"u": [0.5, 1.5, 2.5] * 4, "v": ["nail 0", "nail 1"] * 6, "y": ["a", "b"] * 6}


@pytest.mark.parametrize(
    "rows", ["1.5 7 a\n2.5 9 b\n", "  1.5    7  a \n  2.5    9  b \n", '1.5  7\t"a"\n2.5  9\t"b"\n']
)
def test_spaces_with_no_header(read, rows):
    table = read("# made by hand, 2024\n" + rows * 6, header_row=0, target="3")
    assert contents(table) == {"1": [1.5, 2.5] * 6, "2": [7, 9] * 6, "3": ["a", "b"] * 6}


@pytest.mark.parametrize("header", ["a,a,a (2)", "a (2),a,a", "a,a ,a", "column 2,,column 2 (2)"])
def test_repeated_names_keep_their_own_values(read, header):
    table = read(f"{header},y\n" + "1,2,3,a\n4,5,6,b\n" * 5)
    assert [column[:2] for column in contents(table).values()] == [[1, 4], [2, 5], [3, 6], ["a", "b"]]


def test_merged_cells_give_each_row_their_value(read):
    rows = [["Report"], ["y", "Sizes", None, "site"], [None, "u", "v"]]
    rows += [["ab"[row // 6], row % 3, row % 4, "NS"[row // 4 % 2]] for row in range(12)] + [["Source: us"]]
    merged = ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A9", "A10:A15", "D4:D7", "D8:D11", "B14:C15", "A16:D16"]
    assert contents(read(workbook(rows, *merged))) == {
        "u": [0, 1, 2] * 3 + [0, 1, 1],
        "v": [0, 1, 2, 3] * 2 + [0, 1, 1, 1],
        "site": list("NNNNSSSSNNNN"),
        "y": list("aaaaaabbbbbb"),
    }


def test_a_styled_cell_far_away_adds_no_columns(tmp_path):
    (path := tmp_path / "book").write_bytes(workbook([["x", "y"], [1, "a"], [2, "b"]], styled="XFD2"))
    assert list(read_cells(path, ReadOptions(target="y")).columns) == ["x", "y"]


def test_a_folder_of_parts_is_one_table_in_the_parts_order(customers, read, tmp_path):
    (folder := tmp_path / "table.parquet").mkdir()
    for part in range(12):
        customers[5 * part : 5 * part + 5].to_parquet(folder / f"part-{part}.parquet")
    for name in ("_SUCCESS", ".part-0.parquet.crc", "README.md"):
        (folder / name).write_text("other")
    options = ReadOptions(target="plan")
    whole = read(customers.to_parquet(), target="plan")
    assert read_table(folder, options).describe()["columns"] == whole.describe()["columns"]
    assert contents(read_table(folder, options))["age"] == list(customers["age"])
    customers.assign(age="old").to_parquet(folder / "part-12.parquet")
    with pytest.raises(GmulabError, match=r"columns clash.*age"):
        read_table(folder, options)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp1252", words) for words in ("classificação não", "très élevé", "año sí", "größe £5", "køn Århus")),
        *(("cp1254", "sınıf başarılı"), ("cp1252", "gæði Þórshöfn"), ("utf-16-le", "año sí")),
        *(("cp1252", "°C ½"), ("utf-16-be", "a b"), ("utf-32", "año sí"), ("utf-16", "Übung 上下")),
    ],
)
def test_encodings(read, encoding, words):
    target, label = words.split()
    table = read((f"x;{target}\n" + f"1.5;{label}\n2.5;other\n" * 6).encode(encoding), target=target)
    assert set(table.describe()["classes"]) == {label, "other"}
    assert table.notes[0].endswith(f"in {encoding} (--encoding names another).")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_an_accent_far_down_a_long_file(read, encoding):
    table = read(("x,y\n" + "1.5,a\n2.5,b\n" * 30_000 + "3.5,élevé\n" * 6).encode(encoding))
    assert set(table.describe()["classes"]) == {"a", "b", "élevé"}


@pytest.mark.parametrize("amount", ["£{}.25", "{} €", "¥{}", "{} °C", "{} µg", "1\xa0{:03}"])
def test_western_signs_beside_numbers(read, amount):
    rows = "".join(f"{amount.format(row % 23)},{'ab'[row % 2]}\n" for row in range(90))
    assert read(f"x,y\n{rows}".encode("cp1252")).columns[0].kind == "number"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_named_encoding_may_have_a_byte_order_mark(read, encoding):
    table = read(('\ufeff"y",x\n' + "a,1\nb,2\n" * 6).encode(encoding), encoding=encoding)
    assert table.labels == ["a", "b"]


def test_a_missing_column_names_the_encoding(read):
    with pytest.raises(GmulabError, match=r"--encoding \(the file was read as cp1252\)"):
        read("x,kőr\n1,a\n".encode("cp1250"), target="kőr")


@pytest.mark.parametrize("limit", cells.LIMITS)
@pytest.mark.parametrize("form", ["csv", "parquet", "xlsx"])
def test_each_limit_is_named(read, monkeypatch, form, limit):
    frame = pd.DataFrame({"x": np.resize([1, 2], 12), "y": ["a", "b"] * 6})
    if limit == cells.LINE:
        content = b"x,y\n" + b"1" * 300_000
    else:
        saved = {"csv": frame.to_csv().encode(), "parquet": frame.to_parquet(), "xlsx": workbook(frame.values.tolist())}
        content = saved[form]
    monkeypatch.setitem(cells.LIMITS, limit, 1)
    with pytest.raises(GmulabError, match=f"past the limit of 1 {limit}"):
        read(gzip.compress(content))


def test_reading_writes_no_file(read, customers, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/no such folder")
    for content in (customers.to_csv().encode(), customers.to_parquet()):
        assert read(gzip.compress(content), target="plan").describe()["rows"] == 60
