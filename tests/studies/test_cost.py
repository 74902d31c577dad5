import pandas as pd
import pytest
from pydantic import ValidationError

from gmulab.data.context import Context
from gmulab.frames import write_csv
from gmulab.report.content import NotRun, Results
from gmulab.report.published import published
from gmulab.studies.cost import measure, networks, tables
from gmulab.studies.cost import study as cost
from gmulab.studies.study import Catalog

SETTINGS = {"rounds": 3, "tables": ["blood"], "table_batch": 2, "image_batches": {"MNIST": 4, "CIFAR-10": 0}}


@pytest.fixture
def results_of(tmp_path, monkeypatch):
    """Stores rows as the study's metrics.csv."""

    def store(rows):
        monkeypatch.chdir(tmp_path)
        frame = pd.DataFrame([{"study": "cost", "setting": "", "seed": 0, **row} for row in rows])
        (folder := tmp_path / "results/smoke/cost").mkdir(parents=True)
        write_csv(frame, folder / "metrics.csv")
        return Results("smoke", "cost", {})

    return store


def test_the_networks_and_widths_are_the_papers():
    widths = published("14").query("metric == 'input_dim'")
    assert {name: size[0] for name, size in networks.TABLES.items()} == dict(widths[["dataset", "value"]].to_numpy())
    planned = {(name, label) for name, family in networks.IMAGES.items() for label in family.networks("CNN")}
    assert planned == set(published("15")[["dataset", "model"]].itertuples(index=False, name=None))


def test_a_misspelt_row_is_refused():
    with pytest.raises(ValidationError, match='did you mean "MNIST"'):
        cost.Settings(**SETTINGS | {"image_batches": {"MINST": 2}})


def test_times_are_per_sample_and_rows_left_out_say_so(tmp_path, monkeypatch, results_of):
    def interleave(steps, device, rounds):
        assert [step().shape[1] for step in steps.values()] in ([2, 2], [10, 10])
        return dict(zip(steps, ([0.004, 0.008, 0.1], [0.012, 0.01, 0.3]), strict=True))

    monkeypatch.setattr(measure, "interleave", interleave)
    *tasks, _ = cost.plan(cost.Settings(**SETTINGS), Catalog({})).measurements
    context = Context(tmp_path, device="cpu")
    results = results_of(task.labels | row for task in tasks for row in measure.inference_times(context, **task.params))
    images, tabular = tables.table15(results), tables.table14(results)
    # The ratio of the medians is 1.5, and the rounds' ratios are 3, 1.25 and 3.
    row = ["2.00", "3.00", "1.50", "3.00 (2.12–3.00)", "0.0088", "0.0183", "2.08"]
    assert images.panels[""].to_numpy().tolist() == [row]
    assert "CIFAR-10" in images.notes[-1].removeprefix("Not run: ").split("; ")
    assert list(tabular.panels[""].index) == ["blood"]
    assert list(tabular.panels[""].loc["blood"])[:2] == ["4.00", "6.00"]
    assert "thread" in images.notes[1]
    with pytest.raises(NotRun):
        tables.table16(results)


def test_parameter_counts_round_to_the_papers(tmp_path, results_of):
    cells = tables.table16(results_of(measure.parameter_counts(Context(tmp_path), networks.counted()))).data
    cells = cells.dropna(subset="published")
    assert len(cells) == len(published("16"))
    # The paper worked out GMU-S's change from counts that it had already rounded.
    rounded_first = (cells["model"] == "GMU-S") & (cells["metric"] == "params_change_percent")
    assert cells.loc[rounded_first, "value"].item() == pytest.approx(-0.4, abs=0.05)
    rest = cells[~rounded_first]
    assert list(rest["value"]) == pytest.approx(list(rest["published"]), rel=0.01, abs=0.021)
