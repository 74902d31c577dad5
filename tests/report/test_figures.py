"""The studies' figures, drawn from the record, keep to the rules of a printed figure."""

from collections import defaultdict
from contextlib import chdir
from dataclasses import dataclass
from pkgutil import resolve_name

import pytest
from matplotlib.collections import FillBetweenPolyCollection, LineCollection
from matplotlib.text import Text
from scipy import stats

from gmulab.config.load import load_config
from gmulab.frames import read_csv
from gmulab.report.content import Plot, Results
from gmulab.report.style import PAGE_WIDTH, styled
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.plan import Plan
from tests.pipeline.project import ROOT

pytestmark = pytest.mark.xdist_group("figures")


@dataclass(frozen=True)
class Recorded(Results):
    """A study's record, with only its first `most_seeds` seeds."""

    most_seeds: int | None = None

    def metrics(self):
        rows = read_csv(ROOT / "results/recorded" / self.study / "metrics.csv")
        first = rows.groupby("dataset")["seed"].rank(method="dense") <= (self.most_seeds or len(rows))
        return rows[first | rows["seed"].isna()]

    def summary(self):
        return summarise_seeds(self.metrics())


@pytest.fixture(scope="module")
def figures():
    with chdir(ROOT):
        studies = Plan(load_config({"scale": "recorded"})).studies
    return {
        artifact.name: (name, artifact.call)
        for name, study in studies.items()
        for artifact in study.artifacts
        if artifact.kind == "figure" and artifact.name not in ("vision_corruptions", "vision_first_layer")
    }


def draw(figure, most_seeds=None) -> Plot:
    study, call = figure
    with chdir(ROOT), styled():
        return resolve_name(call["function"])(Recorded("recorded", study, {}, most_seeds), **call["options"])


@pytest.fixture(scope="module")
def on_two_seeds(figures):
    return {name: draw(figure, most_seeds=2) for name, figure in figures.items()}


def test_no_figure_has_an_interval_on_two_seeds(on_two_seeds):
    with_intervals = set()
    for name, plot in on_two_seeds.items():
        if plot.figure.findobj(FillBetweenPolyCollection) or "95% Student" in " ".join(plot.notes):
            with_intervals.add(name)
        # Our bars are thinner than the lines that join eigenvalues, and a colour bar's own collection is empty.
        for bars in plot.figure.findobj(LineCollection):
            if bars.get_segments() and bars.get_linewidth()[0] < 1:
                with_intervals.add(name)
    assert len(on_two_seeds) > 20 and not with_intervals


def test_no_text_is_under_seven_points_on_a_page(on_two_seeds):
    smallest = {}
    for name, plot in on_two_seeds.items():
        shrunk = min(1, PAGE_WIDTH / plot.figure.get_figwidth())
        smallest[name] = shrunk * min(text.get_fontsize() for text in plot.figure.findobj(Text) if text.get_text())
    assert {name: size for name, size in smallest.items() if size < 7} == {}


def test_a_colour_means_one_model_in_both_panels_of_figure_4(on_two_seeds):
    colours = defaultdict(set)
    for axes in on_two_seeds["gmu_figure4"].figure.axes:
        for line in axes.lines:
            colours[line.get_label()].add(line.get_color())
    assert [len(own) for own in colours.values()] == [1] * 11
    assert len(set.union(*colours.values())) == 11


@pytest.mark.parametrize("name", ["gmu_figure4", "gmu_figure7", "robust_layer_summary"])
def test_models_with_unequal_seeds_are_drawn_on_those_they_share(figures, name):
    cells = draw(figures[name]).data
    recorded = Recorded("recorded", figures[name][0], {}).metrics()
    for dataset, own in cells.groupby("dataset"):
        seeds = recorded[recorded["dataset"] == dataset].groupby("model")["seed"].agg(set)
        assert set(map(tuple, own["seeds"])) == {tuple(sorted(set.intersection(*seeds)))}


def test_a_bar_of_figure_5_is_the_interval_of_a_lead_over_the_networks_mean(figures):
    where = "dataset == 'sparse_neural' and setting == 'N_total=2' and train_size == 300 and metric == 'accuracy'"
    cells = draw(figures["gmu_figure5"]).data.query(where).set_index("model")
    runs = Recorded("recorded", "synthetic", {}).metrics().query(where)
    scores = runs.pivot(index="seed", columns="model", values="value")[cells.index].dropna()
    low, high = stats.ttest_rel(scores["MLP"], scores.mean(axis="columns")).confidence_interval()
    assert cells.loc["MLP", "mean"] == pytest.approx(scores["MLP"].mean())
    assert cells.loc["MLP", "high"] - cells.loc["MLP", "low"] == pytest.approx(high - low)


def test_figure_8_letters_its_columns_and_says_where_curves_stop(on_two_seeds):
    plot = on_two_seeds["separability_figure8"]
    assert [axes.get_title()[:3] for axes in plot.figure.axes[:3]] == ["(a)", "(b)", "(c)"]
    assert [len(axes.texts) for axes in plot.figure.axes[-3:]] == [0, 1, 1]
    assert plot.notes[:2] == [
        "Column (a) was run only up to 512 units.",
        "The tuned probe was run only up to 1,024 units.",
    ]
