"""Tables of any size stay legible and on the page."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.report.booklet import booklet
from gmulab.report.latex import latex
from gmulab.report.layout import Typeface, fit, lines
from gmulab.report.tables import Panel
from gmulab.storage import write_document
from tests.report.printed import compile_latex, needs_pdflatex, read_pages

CLAIM = "On a task with a long name, one network beats every other network that has as many parameters as it has"
WIDE = Panel(
    "Wide",
    ["Setting", *(f"model{column}" for column in range(40))],
    [[f"row{row}", *(f"{row}.{column:03} ± 0.012" for column in range(40))] for row in range(3)],
    labels=1,
)
TALL = Panel(
    "Tall",
    ["Claim", "Source", "Verdict", "Needs", "Effect", "Weakest", "Seeds", "Holm p"],
    [
        [f"claim{row} {CLAIM}", "Implied by Table 1", "supported", "above 0", "-0.1 [-0.2, +0.0]", "MLP", "5", "0.002"]
        for row in range(60)
    ],
    labels=3,
)
UNBROKEN = Panel("", ["Name", "x" * 150], [["y" * 400, "z" * 300]], labels=1)
SMALL = Panel("", ["Model", "Accuracy"], [["CNN", "0.5"]], labels=1)
TEXTS = st.text("ab1.,± -[]", max_size=50).map(lambda text: " ".join(text.split()))


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=2, max_size=12), st.integers(1, 3), st.integers(60, 200))
def test_every_part_fits_and_no_text_is_lost(columns, labels, width):
    def length(text):
        return len(text.rstrip())

    labels = min(labels, len(columns) - 1)
    header, row = map(list, zip(*columns, strict=True))
    found = []
    for part in fit([Panel("", header, [row], labels)], width, Typeface(length, length, gap=2)):
        assert part.width <= width + 0.01
        for column in part.columns:
            for pieces in (column.header, *column.cells):
                assert max(map(length, lines(pieces, column.width, length))) <= column.width + 0.01
        texts = [("".join(column.header), "".join(column.cells[0])) for column in part.columns]
        assert texts[:labels] == columns[:labels]
        found += texts[labels:]
    assert found == columns[labels:]


@pytest.fixture
def printed(tmp_path, monkeypatch):
    def pages(panel):
        monkeypatch.chdir(tmp_path)
        for name, panels in (("first", [vars(panel)]), ("second", [])):
            details = {"title": name, "caption": "A caption.", "plotted": False, "panels": panels}
            write_document(tmp_path / f"figures/smoke/.meta/{name}.json", details)
        booklet("smoke", [], "first", "second", "out.pdf")
        found = read_pages(tmp_path / "out.pdf")[:-1]
        assert min(page.smallest_type for page in found) >= 7
        assert min(page.margin for page in found) > 25
        return [page.text for page in found]

    return pages


def test_a_wide_table_is_split_with_its_row_labels_repeated(printed):
    text = "\n".join(printed(WIDE))
    parts = len(re.findall(r"Wide \(part \d of \d\)", text))
    assert parts > 1
    assert text.count("row2") == parts
    assert sorted(re.findall(r"\b2\.\d{3}", text)) == [f"2.{column:03}" for column in range(40)]


def test_a_tall_table_continues_under_its_header(printed):
    pages = printed(TALL)
    assert len(pages) > 1
    assert all("Verdict" in page and "Effect" in page for page in pages)
    assert all("first, continued" in page for page in pages[1:])
    assert re.findall(r"claim(\d+)", "\n".join(pages)) == [str(row) for row in range(60)]


def test_a_name_with_no_spaces_is_broken(printed):
    assert "".join(printed(UNBROKEN)).count("z") == 300


@needs_pdflatex
def test_latex_tables_of_any_shape_fit_and_take_one_number_each(tmp_path):
    tables = {"wide": [WIDE], "tall": [TALL, SMALL], "unbroken": [UNBROKEN], "empty": [], "my_table": [SMALL]}
    for name, panels in tables.items():
        (tmp_path / f"{name}.tex").write_text(latex(name, "Table 9: a title", "A caption.", panels))
    labels, overfull = compile_latex(tables, tmp_path)
    assert labels == {f"tab:{name}": str(number) for number, name in enumerate(tables, start=1)}
    assert not overfull
    assert "Table 9" not in (tmp_path / "my_table.tex").read_text()
