"""The plans of the synthetic studies, and what their tables and figures make of the results."""

import csv
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA, TruncatedSVD

from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.synthetic import generate
from gmulab.errors import GmulabError
from gmulab.frames import write_csv
from gmulab.report.content import Results
from gmulab.studies.plan import Plan
from gmulab.studies.synthetic.figures import pareto_front, single_units
from gmulab.studies.synthetic.references import class_pca, converged_linear, nearest_subspace, rates
from gmulab.studies.synthetic.tables import accuracy_table
from gmulab.verdicts.statistics import summarise
from tests.running import jobs

PUBLISHED = Path(__file__).parents[2] / "config" / "published" / "gmu_cells.csv"


@pytest.fixture(scope="module")
def paper():
    return Plan(load_config({"scale": "paper", "only": ["sparse_linear", "synthetic", "theory"]}))


def scored(plan, dataset):
    tasks = (task for study in plan.studies.values() for task in study.measurements)
    return [task for task in tasks if "run" in task.inputs and task.labels["dataset"] == dataset]


@pytest.mark.parametrize("table", ["1", "10", "11", "12"])
def test_the_paper_scale_measures_every_published_cell_with_five_seeds(paper, table):
    with PUBLISHED.open(encoding="utf-8") as file:
        cells = [cell for cell in csv.DictReader(file) if cell["table"] == table]
    planned = Counter((task.labels["setting"], task.labels["model"]) for task in scored(paper, cells[0]["dataset"]))
    assert {planned[cell["setting"], cell["model"]] for cell in cells} == {5}


def test_thousands_of_runs_make_few_jobs(paper):
    assert 4000 < len(paper.schedule.tasks) < 20_000
    assert len(jobs(paper)) < 500


def test_rows_that_differ_only_in_their_test_set_share_their_runs(paper):
    tasks = [task for task in scored(paper, "tree") if "d=500;branching=8;train=G;" in task.labels["setting"]]
    assert len({task.inputs["run"].path for task in tasks}) == 5 * 13
    assert len({task.inputs["data"].digest for task in tasks}) == 5 * 7


def test_models_share_data_batches_and_search_and_never_see_the_test_split(paper):
    offered = {}
    for task in scored(paper, "gaussian_scaling"):
        run = task.inputs["run"]
        assert set(run.inputs["data"].params["sizes"]) == {"train", "validation"}
        terms = (run.inputs["data"].digest, run.params["seed"], run.params["training"], task.inputs["data"].digest)
        assert offered.setdefault(tuple(task.labels[key] for key in ("setting", "seed", "train_size")), terms) == terms
    assert len({terms[3] for terms in offered.values()}) == 2 * 5


def test_small_training_sets_get_as_many_steps(paper):
    epochs = {t.labels["train_size"]: t.inputs["run"].params["training"]["epochs"] for t in scored(paper, "fourier")}
    assert (epochs[10], epochs[200], epochs[1000]) == (500, 250, 100)


def planned(name, **keys):
    studies = {"synthetic": {"experiments": [name], "seeds": [7, 8, 9], name: keys}}
    return scored(Plan(load_config({"scale": "paper", "only": ["synthetic"], "studies": studies})), name)


def test_a_cap_on_steps_shortens_the_search_in_proportion():
    tasks = planned("fourier", max_steps=600, training={"search_epochs": 20})
    found = {task.labels["train_size"]: task.inputs["run"].params["training"] for task in tasks}
    assert [(found[n]["epochs"], found[n]["search_epochs"]) for n in (10, 500, 1000)] == [
        (500, 100),
        (100, 20),
        (60, 12),
    ]


def test_most_seeds_keeps_the_first_seeds_of_the_models_and_rows_that_it_matches():
    rows, models = [{"setup": 1}, {"setup": 2}], ["GMU(1)", "GMU(1)-MLP", "R-[1,1]"]
    seeds = defaultdict(list)
    for task in planned("polynomial", rows=rows, models=models, most_seeds={"GMU(*)": 1, "*=2": 2}):
        seeds[task.labels["setting"]].append((task.labels["model"], task.labels["seed"]))
    both = [(model, 7) for model in models] + [(model, 8) for model in models[1:]]
    assert seeds == {"setup=1": both + [(model, 9) for model in models[1:]], "setup=2": both}


@pytest.mark.parametrize("centre", [0, 1])
def test_the_nearest_subspace_is_the_one_that_reconstructs_best(centre):
    data = generate("gaussian", 0, {"train": 90, "test": 200}, classes=3, d=6, sigma_mu=1, shared=False)
    train, x = data.splits["train"], data.splits["test"].x.astype(float)
    found = nearest_subspace(train.x.astype(float), train.y, x, centre)
    for rank in 1, 3, 5:
        model = PCA(rank) if centre else TruncatedSVD(rank, algorithm="arpack")
        fits = (model.fit(train.x[train.y == label].astype(float)) for label in range(3))
        errors = [np.square(x - fit.inverse_transform(fit.transform(x))).sum(1) for fit in fits]
        assert (found[rank] == np.argmin(errors, axis=0)).all()


def test_pca_per_class_takes_its_rank_from_validation_and_not_from_the_test(tmp_path):
    rng = np.random.default_rng(0)
    bases = rng.standard_normal((2, 3, 8))

    def split(flipped):
        y = rng.integers(2, size=200)
        return Split(np.einsum("nr,nrd->nd", rng.standard_normal((200, 3)), bases[y]), y ^ flipped)

    for flipped in 0, 1:
        data = Dataset({"train": split(0), "validation": split(0), "test": split(flipped)}, 2)
        context = Context(tmp_path, generated=dict.fromkeys(["data", "test"], lambda data=data: data))
        assert class_pca(context, standardize=False)[0]["value"] == pytest.approx(1 - flipped, abs=0.03)


ROW = {"C": 20, "N_total": 25, "d": 10, "sigma": 0, "N_max": 3, "test": "ood"}


@pytest.mark.parametrize(
    ("studies", "message"),
    [
        ({"sparse_linear": {"rows": [{**ROW, "N_total": 3}]}}, "Raise N_total"),
        ({"sparse_linear": {"rows": [ROW, ROW]}}, 'test=ood" is listed twice'),
        ({"sparse_linear": {"rows": [{**ROW, "sigam": 1}]}}, 'did you mean "sigma"'),
        ({"sparse_linear": {"models": ["GMU3"]}}, 'unknown network "GMU3"'),
        ({"sparse_linear": {"models": ["MLP-0"]}}, 'unknown network "MLP-0"'),
        ({"synthetic": {"experiments": ["trees"]}}, "'tree'"),
        ({"synthetic": {"tree": {"widths": [8]}}}, 'did you mean "width"'),
        ({"synthetic": {"fourier": {"rows": [{"K": 2, "d": 5}]}}}, "above 2K + 1"),
        ({"synthetic": {"subspace_distance": {"rows": [{"k": 3, "d": 3}]}}}, "d must be above k"),
        ({"theory": {"variation": {"orders": [10]}}}, "above every order"),
        ({"theory": {"posteriors": {"sampling": {"latents": 5}}}}, "d must be above latents"),
    ],
)
def test_impossible_settings_stop_before_any_job(studies, message):
    with pytest.raises(GmulabError, match=re.escape(message)):
        load_config({"studies": studies})


def test_the_converged_linear_model_nears_the_bayes_rate_despite_poor_conditioning(tmp_path):
    options = {"classes": 3, "d": 20, "sigma_mu": 0.1}
    data = generate("gaussian", 0, {"train": 3000, "validation": 500, "test": 3000}, **options)
    context = Context(tmp_path, generated={"data": lambda: data, "test": lambda: data})
    rows = rates(context, task="gaussian", seed=0, options=options) + converged_linear(context)
    found = {row["model"]: row["value"] for row in rows}
    assert found["Majority"] == pytest.approx(1 / 3, abs=0.03)
    assert found["Bayes"] > 0.6
    assert found["Linear (converged)"] == pytest.approx(found["Bayes"], abs=0.02)


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 6)), max_size=12))
def test_the_pareto_front_is_what_nothing_dominates(points):
    front = pareto_front(pd.DataFrame(np.reshape(points, (-1, 2)), columns=["parameters", "mean"], dtype=float))
    undominated = {a for a in points if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in points)}
    assert list(front.itertuples(index=False, name=None)) == sorted(undominated)


@pytest.fixture
def results_of(tmp_path, monkeypatch):
    def results(*rows):
        monkeypatch.chdir(tmp_path)
        write_csv(pd.DataFrame([{"seed": 0, "metric": "accuracy", **r} for r in rows]), Path("results/s/x/metrics.csv"))
        summarise(*(f"results/s/x/{name}.csv" for name in ("metrics", "summary", "comparisons")), [])
        return Results("s", "x", {})

    return results


def test_a_table_sets_its_cells_beside_the_published_ones_and_marks_gaps(results_of):
    cell = {"dataset": "polynomial", "setting": "setup=2"}
    results = results_of({**cell, "model": "MLP", "value": 0.5}, {**cell, "model": "Majority", "value": 0.25})
    layout = {"settings": ["setup=2", "setup=2;C=5"], "models": ["MLP"], "train_size": 9, "width": 8}
    panels = accuracy_table(results, number="11", dataset="polynomial", **layout).panels
    assert panels["Measured test accuracy"].to_dict("index") == {
        ("2", ""): {"MLP": "0.500", "Majority": "0.250"},
        ("2", "5"): {"MLP": "not run", "Majority": "not run"},
    }
    assert panels["Published"].to_numpy().tolist() == [["0.980"]]


def test_a_lucky_seed_gives_no_model_a_lead_and_further_seeds_get_their_own_panel(results_of):
    seeds = {"GMU(0)-MLP": 2, "MLP": 3, "Majority": 3}
    cell = {"dataset": "polynomial", "setting": "setup=2"}
    values = [0.9, 0.8, 0.4]
    results = results_of(
        *(
            {**cell, "model": model, "seed": seed, "value": values[seed]}
            for model in seeds
            for seed in range(seeds[model])
        )
    )
    layout = {"settings": ["setup=2"], "models": ["GMU(0)-MLP", "MLP"], "train_size": 9, "width": 8}
    table = accuracy_table(results, number="11", dataset="polynomial", **layout)
    everyone, further, _ = (panel.iloc[0].to_dict() for panel in table.panels.values())
    assert everyone == dict.fromkeys(["μ-RBF = GMU(0)-MLP", "MLP", "Majority"], "0.900, 0.800")
    assert further == dict.fromkeys(["MLP", "Majority"], "0.700 ± 0.657")
    assert "more seeds than the rest (MLP, Majority)" in " ".join(table.notes)


def test_figure_4_names_parameter_counts_and_survives_a_missing_experiment(results_of):
    cell = {"dataset": "fourier", "setting": "d=9", "model": "MLP", "train_size": 20, "width": 8}
    results = results_of({**cell, "value": 0.5}, {**cell, "metric": "parameters", "value": 1234})
    layout = {"settings": ["d=9"], "models": ["MLP"], "width": 8}
    drawn, absent = single_units(
        results, [{**layout, "dataset": d} for d in ("fourier", "subspace_distance")]
    ).figure.axes
    assert [text.get_text() for text in drawn.get_legend().texts] == ["MLP (1,234)"]
    assert [text.get_text() for text in absent.texts] == ["not run"]
