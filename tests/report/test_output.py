import csv
import html

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.engine.metrics import collect
from gmulab.frames import read_csv, write_csv
from gmulab.report.content import Plot, Table
from gmulab.report.draw import draw
from gmulab.report.grids import grid
from gmulab.report.style import panels
from gmulab.storage import atomic, write_document
from gmulab.verdicts.claims import COLUMNS
from gmulab.verdicts.page import page
from tests.report.printed import compile_latex, needs_pdflatex

AWKWARD = ["<script>alert(1)</script>", r"50% of $a_b$ & \input{x} #1 ~^", "[a] | *b*", "=1+1", "σ ≥ 2² 表"]


def awkward_table(results):
    return Table({AWKWARD[1]: pd.DataFrame({AWKWARD[0]: AWKWARD}, index=AWKWARD)}, pd.DataFrame({"name": AWKWARD}))


def mathematical_plot(results):
    figure, axes = panels()
    axes[0, 0].set_xlabel(r"$\sqrt{\sigma^2 / d}$")
    return Plot(figure, pd.DataFrame({"x": [1]}))


def absent(results):
    return results.folder("left out")


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(function, kind, name="it"):
        fixed = {"title": "Title", "caption": AWKWARD[1], "study": "", "inputs": {}}
        maker = {"function": f"tests.report.test_output:{function.__name__}", "options": {}}
        details = draw(stem=f"figures/smoke/{name}", kind=kind, scale="smoke", maker=maker, **fixed)
        write_document(tmp_path / f"figures/smoke/.meta/{name}.json", details)
        return tmp_path / "figures/smoke" / name

    return make


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text(drawn, tmp_path):
    stem = drawn(awkward_table, "table")
    record = collect("study", [], {"exclude": AWKWARD, "scale": "smoke"}, "results/smoke/study/metrics.csv")
    write_document(tmp_path / "results/smoke/study/metrics.json", record)
    (tmp_path / "results/smoke/comparison.csv").touch()
    script, out = AWKWARD[0], stem.with_name("index.html")
    numbers = ["effect", "low", "high", "holm_pvalue", "seeds_needed", "pairs", "wins", "second_pvalue"]
    judged = {"verdict": "supported", "origin": "paper", "check": False, **dict.fromkeys(numbers, 0.5)}
    write_csv(pd.DataFrame([dict.fromkeys(COLUMNS, script) | judged]), tmp_path / "results/smoke/claims.csv")
    claim = {"text": script, "source": script, "study": "vision", "a": {"model": "a"}, "above": 0}
    paper = {"title": script, "questions": [{"text": script, "claims": {script: script}}], "claims": {script: claim}}
    sections = [{"name": "study", "title": script, "artifacts": ["it"], "not_planned": [script], "needing_runs": {}}]
    page("smoke", script, sections, {"paper": paper}, "it", "it", "", str(out))
    assert "<script" not in out.read_text() and 'class="conclusions"' in out.read_text()
    assert all(text in html.unescape(out.read_text()) for text in AWKWARD)
    assert r"| \[a\] \| \*b\* |" in stem.with_suffix(".md").read_text()
    assert ["'=1+1"] in list(csv.reader(stem.with_suffix(".csv").read_text().splitlines()))
    assert list(read_csv(stem.with_suffix(".csv"))["name"]) == AWKWARD


@pytest.mark.filterwarnings("ignore:Glyph")
@needs_pdflatex
def test_latex_compiles_whatever_the_text(drawn, tmp_path):
    labels, overfull = compile_latex([drawn(awkward_table, "table")], tmp_path)
    assert labels == {"tab:it": "1"}
    assert not overfull


def test_fonts_are_embedded_truetype_even_in_mathematics(drawn):
    pdf = drawn(mathematical_plot, "figure").with_suffix(".pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_what_was_not_run_says_so(drawn):
    stem = drawn(absent, "table")
    assert all("not run" in stem.with_suffix(suffix).read_text() for suffix in (".md", ".tex", ".csv"))
    cells = pd.DataFrame({"dataset": ["a"], "model": ["m"], "mean": [0.5], "low": [0.4], "high": [0.6]})
    assert list(grid(cells, "dataset", "model", row_names=["a", "b"])["m"]) == ["0.500 ± 0.100", "not run"]


@given(st.lists(st.text("'=-+@ ,\"\nNA1e.", max_size=4), min_size=1, max_size=5), st.floats(-1e9, 1e9))
def test_csv_gives_back_what_was_written(tmp_path_factory, names, value):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_csv(pd.DataFrame({"dataset": names, "value": value}), path)
    assert read_csv(path).to_dict("list") == {"dataset": names, "value": pytest.approx([value] * len(names))}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "file") as partial:
        partial.write_text("half of the new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
