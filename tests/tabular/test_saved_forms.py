"""Two tables, saved in the ways that people save them, must all be read back as the values that went in."""

import gzip
import io

import arff
import numpy as np
import pandas as pd
import pytest

from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.splits import encode
from gmulab.data.tables.table import read_table


def csv(frame, encoding="utf-8", **options):
    return frame.to_csv(index=False, **options).encode(encoding)


def respelt(frame, kind, spell):
    chosen = frame.select_dtypes(kind)
    return frame.assign(**{name: chosen[name].map(spell, na_action="ignore") for name in chosen})


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return respelt(frame, "number", lambda number: f"{number:,}".translate(marks))


def with_lines(frame, position, *lines):
    rows = csv(frame).split(b"\n")
    return b"\n".join([*rows[:position], *lines, *rows[position:]])


def binary(write, **options):
    write(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def as_arff(frame):
    frame = respelt(respelt(frame, "datetime", lambda day: f"{day:%F}"), "bool", lambda flag: str(flag).lower())
    numeric = frame.select_dtypes("number")
    kinds = {name: "REAL" if name in numeric else sorted(set(frame[name].dropna()), reverse=True) for name in frame}
    kinds |= {name: "STRING" for name in ("joined", "note") if name in frame}
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    text = arff.dumps({"relation": "sample", "attributes": list(kinds.items()), "data": rows})
    return text.replace("joined STRING", 'joined DATE "yyyy-MM-dd"').encode()


def second_sheet(frame):
    with pd.ExcelWriter(buffer := io.BytesIO()) as book:
        pd.DataFrame({"about": ["an export"], "version": [2]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "Quarterly report"
    return buffer.getvalue()


FORMS = {
    "plain": csv,
    "tabs": lambda f: csv(f, sep="\t"),
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "separator line": lambda f: b"sep=|\n" + csv(f, sep="|"),
    "byte-order mark": lambda f: csv(f, "utf-8-sig", lineterminator="\r\n"),
    "utf-16": lambda f: csv(f, "utf-16", sep="\t"),
    "utf-16 without a mark": lambda f: csv(f, "utf-16-be"),
    "windows": lambda f: csv(f, "cp1252", sep=";", decimal=",", lineterminator="\r\n"),
    "old mac line ends": lambda f: csv(f, lineterminator="\r"),
    "title rows": lambda f: b"Export, 2024\n\nTarget,plan\nTarget,grade\n" + csv(f),
    "blank rows": lambda f: with_lines(f, 4, b"", b"  ", b",,,,"),
    "comment and repeated header": lambda f: with_lines(f, 9, b"# page 2", csv(f).split(b"\n")[0]),
    "units row": lambda f: with_lines(f, 1, b",,kg" + b"," * (f.shape[1] - 3)),
    "totals and footer": lambda f: csv(f) + b"Total,,99999" + b"," * (f.shape[1] - 3) + b"\nSource: our files\n",
    "padded and capital headers": lambda f: csv(f.rename(columns=lambda name: f" {name.upper()} ")),
    "reversed columns": lambda f: csv(f.iloc[:, ::-1]),
    "pandas index": lambda f: f.to_csv().encode(),
    **{f"gaps as {gap}": lambda f, gap=gap: csv(f, na_rep=gap) for gap in ("NA", "#N/A", "?", "NULL", "None", "-")},
    "thousands commas": lambda f: csv(grouped(f, ",", ".")),
    "thousands points": lambda f: csv(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: csv(grouped(f, "\u202f", ","), sep=";"),
    "accountant's money": lambda f: csv(respelt(f, "float", lambda x: f"${x:,}" if x >= 0 else f"(${-x:,})")),
    **{
        f"dates as {pattern}": lambda f, pattern=pattern: csv(f, date_format=pattern)
        for pattern in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ")
    },
    "gzip": lambda f: gzip.compress(csv(f)),
    "arff": as_arff,
    "gzipped arff": lambda f: gzip.compress(as_arff(f)),
    "parquet": lambda f: binary(f.to_parquet),
    "gzipped parquet with an index": lambda f: gzip.compress(binary(f.set_axis(f.index[::-1] ** 2).to_parquet)),
    "xlsx": lambda f: binary(f.to_excel, index=False),
    "gzipped xlsx under a title, on a second sheet": lambda f: gzip.compress(second_sheet(f)),
}
SAMPLES = {
    "customers": ("plan", {"id": "identifier", "note": "free text"}),
    "measurements": ("grade", {"batch": "constant"}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_every_form_gives_the_values_that_were_saved(sample, form, request, tmp_path):
    frame, (target, dropped) = request.getfixturevalue(sample), SAMPLES[sample]
    (path := tmp_path / "table").write_bytes(FORMS[form](frame))
    table = read_table(path, ReadOptions(target=target))

    assert dropped.items() <= {name.lower(): why for name, why in table.dropped.items()}.items()
    columns = {column.name.lower(): column for column in [*table.columns, table.target]}
    assert set(columns) == set(frame) - set(dropped)
    for name, column in columns.items():
        saved = frame[name]
        if name == "joined":
            np.testing.assert_array_equal(column.values, (saved - pd.Timestamp("1970-01-01")).dt.days)
        elif name in ("age", "income", "mass", "count"):
            np.testing.assert_array_equal(column.values, saved)
        else:
            words = ["" if pd.isna(value) else str(value).lower() for value in saved]
            assert ["" if pd.isna(value) else value.lower() for value in column.values] == words


def test_formats_and_column_orders_give_the_same_encoding(customers, tmp_path):
    digests = set()
    for form in ("plain", "arff", "parquet", "xlsx", "reversed columns", "padded and capital headers"):
        (path := tmp_path / form).write_bytes(FORMS[form](customers))
        splits = encode(read_table(path, ReadOptions(target="plan")), seed=0).splits
        digests.add((splits["train"].digest, splits["test"].digest))
    assert len(digests) == 1
