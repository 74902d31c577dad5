from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from gmulab import models
from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.engine.calls import hook
from gmulab.errors import GmulabError
from gmulab.models.catalogue import specification
from gmulab.separability import is_separable
from gmulab.separability.mcr2 import mcr2_loss
from gmulab.separability.thresholds import draw_trial
from gmulab.studies.plan import Plan
from gmulab.studies.subspaces import samples
from gmulab.studies.subspaces.bridge import measure as bridge
from gmulab.studies.subspaces.bridge.needed import needed
from gmulab.studies.subspaces.probing import tuned_accuracy
from gmulab.studies.subspaces.separability import measure
from gmulab.studies.subspaces.separability.phase_diagram import phase_shares
from gmulab.studies.subspaces.separability_images.encoder import crop_and_flip, geometry
from gmulab.studies.subspaces.separability_probes import during
from gmulab.studies.subspaces.separability_probes.sweep import sweep_widths
from gmulab.studies.subspaces.separability_spectra.figures import published_counts
from gmulab.studies.subspaces.separability_spectra.measure import counts
from gmulab.training.loop import fit
from gmulab.training.scoring import predict
from gmulab.training.settings import Training
from gmulab.training.train import train
from tests.running import call_task, carry_out, jobs

STUDIES = ["separability", "separability_spectra", "separability_probes", "separability_images", "bridge"]
DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")


def given(data, folder=Path(), **inputs):
    return Context(folder, inputs, generated={"data": lambda: data}, device="cpu")


def union(**changes):
    settings = {"dimension": 16, "rank": 3, "classes": 3, "noise": 0, "per_class": 100, "seed": 0, "unit_norm": True}
    return samples.union(None, **settings | changes)


def real(name, mirror, folder):
    source = load_config({"scale": "smoke"}).sources[name].model_copy(update={"urls": ()})
    return call_task(source.task(name), Context(folder, mirrors=(mirror,), downloads=folder))


@pytest.mark.parametrize(("name", "title"), [("mnist", "MNIST"), ("fashion_mnist", "Fashion-MNIST")])
def test_figure2_matches_the_published_counts(name, title, shared, tmp_path):
    mirror = shared / "data" if name == "mnist" else DEBIAN_FASHION
    if not mirror.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    ours = pd.DataFrame(counts(given(real(name, mirror, tmp_path)), per_class=5000))
    both = ours.query("metric == 'singular_values'").assign(title=title).merge(published_counts())
    assert len(both) == 20
    assert ((both["value"] - both["published"]).abs() <= np.maximum(2, 0.1 * both["published"])).all()


@pytest.mark.parametrize("name", ["mcr2_resnet18", "mcr2_cnn"])
def test_training_on_the_cifar10_sample_raises_the_rate_reduction_of_unseen_images(name, shared, tmp_path):
    splits = real("cifar10_sample", shared / "data", tmp_path).splits
    seen, unseen = (Split(split.x[:, ::2, ::2].copy(), split.y) for split in (splits["train"], splits["test"]))
    rates = []
    # The vanishing rate settles batch norm's statistics and nothing else.
    for rate, epochs in ((1e-12, 1), (0.01, 2)):
        torch.manual_seed(0)
        model, cpu = models.build(name, seen.input_shape, 10, width=4, features=16), torch.device("cpu")
        training = Training(epochs=epochs, batch_size=150, optimizer="sgd", learning_rate=rate)
        fit(model, seen, training, classes=10, seed=0, device=cpu, loss=mcr2_loss)
        rates.append(-mcr2_loss(torch.tensor(predict(model, unseen.x, cpu)), torch.tensor(unseen.y)).item())
    assert rates[1] > 1.2 * rates[0]


def test_an_encoder_is_set_against_noise(tmp_path):
    y = np.arange(4000) % 2
    # Each class lies along an axis of its own, for which the rate reduction has a closed form.
    features = Split(np.eye(4, dtype=np.float32)[y], y)
    data = Dataset({"train": features, "test": features}, 2)
    (tmp_path / "curve.csv").write_text("epoch,loss\n1,-1\n")
    context = Context(None, {"run": tmp_path}, {"data": lambda: data, "features": lambda: data})
    values = {row["metric"]: row["value"] for row in geometry(context, rank=1, epsilon_squared=0.5)}
    assert values["rate_reduction"] == pytest.approx(np.log(5) - np.log(9) / 2, abs=1e-4)
    assert 0 < values["noise_rate_reduction"] < 0.01


def test_the_phase_diagram_holds_the_share_of_each_cell():
    widths, trials = [5, 7, 9, 11], 6
    rows = pd.DataFrame(measure.phase(None, pairs=[(6, 3)], widths=widths, trials=trials))
    draws = [(rng.standard_normal((11, 6)), bases) for bases, rng in (draw_trial(6, 3, n) for n in range(trials))]
    expected = [np.mean([is_separable(weights[:width], *bases) for weights, bases in draws]) for width in widths]
    assert phase_shares(rows.assign(experiment="phase"), widths)["value"].tolist() == expected
    assert len(set(expected)) > 2


def test_splits_share_their_subspaces_but_no_points_and_seeds_share_neither():
    first, other = union(classes=2).splits, union(classes=2, seed=1).splits

    def rank(*splits):
        return np.linalg.matrix_rank(np.concatenate([split.x[split.y == 0] for split in splits]))

    assert (rank(*first.values()), rank(first["train"], other["train"])) == (3, 6)
    points = np.concatenate([split.x for split in first.values()])
    assert len(np.unique(points, axis=0)) == len(points)


def test_sampled_images_are_balanced_distinct_and_standardised():
    images = Split(np.random.default_rng(0).integers(256, size=(60, 4, 4), dtype=np.uint8), np.arange(60) % 3)
    context = given(Dataset({"train": images, "test": images}, 3))
    splits = samples.sample(context, per_class=15, seed=0, unit_norm=False).splits
    assert np.bincount(splits["train"].y).tolist() == [15] * 3
    assert len(np.unique(np.concatenate([splits["train"].x, splits["validation"].x]), axis=0)) == 54
    assert (splits["train"].x.mean(), splits["train"].x.std()) == pytest.approx((0, 1), abs=1e-5)
    with pytest.raises(GmulabError, match="Lower it to 16"):
        samples.sample(context, per_class=17, seed=0, unit_norm=False)


def test_the_ridge_is_chosen_on_validation_points_alone():
    # Only the unpenalised probe can use the faint feature, which tells the truth in two splits and lies in the third.
    y = np.arange(400) % 2
    noise = np.random.default_rng(0).standard_normal(400)
    honest, lying = (np.column_stack([y + noise, sign * 1e-3 * (y - 0.5)]) for sign in (1, -1))
    data = Dataset(dict.fromkeys(("train", "validation", "test"), Split(honest, y)), 2)
    assert tuned_accuracy(data, {"train": honest, "validation": honest, "test": lying}, [0, 0.1]) == 0
    assert 0.6 < tuned_accuracy(data, {"train": honest, "validation": lying, "test": honest}, [0, 0.1]) < 0.8


def test_figure6_s_epoch_zero_is_the_run_s_own_start(tmp_path):
    data, frozen = union(), Training(epochs=1, optimizer="sgd", learning_rate=1e-30).model_dump()
    model, observe = specification("gaussian_relu_mlp", width=8), hook(during.probe_layers)
    train(given(data, tmp_path), model=model, training=frozen, seed=3, hooks={"observe": observe})
    curves = pd.DataFrame(during.probe_curves(given(data, run=tmp_path), seed=3)).dropna(subset="layer")
    start, end = (curves[curves["epoch"] == epoch]["value"].tolist() for epoch in (0, 1))
    assert start == end
    assert max(start) < 1


def test_augmentation_shifts_and_mirrors():
    image = torch.zeros(1, 1, 7, 7)
    image[..., 3, 3], image[..., 3, 4] = 1, 2
    changed = crop_and_flip(image.expand(500, 1, 7, 7), torch.Generator().manual_seed(0), padding=2)
    ones, twos = ((changed[:, 0] == value).nonzero()[:, 1:] for value in (1, 2))
    assert ones.unique(dim=0).tolist() == [[row, column] for row in range(1, 6) for column in range(1, 6)]
    assert (twos - ones).unique(dim=0).tolist() == [[0, -1], [0, 1]]


def test_class_subspaces_are_the_nearest_subspace_classifier():
    data = union(noise=0.3)
    train_split, test = data.splits["train"], data.splits["test"]
    for row in bridge.class_subspaces(given(data), orders=[1, 3], coordinates={}):
        bases = [np.linalg.svd(train_split.x[train_split.y == label]).Vh[: row["order"]] for label in range(3)]
        nearest = np.argmax([np.linalg.norm(test.x @ basis.T, axis=1) for basis in bases], axis=0)
        assert row["value"] == np.mean(nearest == test.y) < 1
        assert row["parameters"] == 3 * row["order"] * 16


def test_parameter_counts_are_those_of_the_network_without_batch_norm():
    (row,) = bridge.frozen_gmus(given(union()), order=2, widths=[5], ridges=[0.01], seed=0, coordinates={})
    network = models.build("subspace_gmu", (16,), 3, width=5, order=2)
    assert row["parameters"] == sum(p.numel() for part in (network[1], network[3]) for p in part.parameters())


def test_a_seed_that_misses_the_target_is_never_dropped():
    accuracy = {0: [0.5, 0.95, 0.99], 1: [0.9, 0.8, 0.95], 2: [0.5, 0.6, 0.7]}
    rows = [(seed, 2**i, 10 * 2**i, value) for seed, values in accuracy.items() for i, value in enumerate(values)]
    scores = pd.DataFrame(rows, columns=["seed", "width", "parameters", "value"])
    scores = scores.assign(dataset="mnist", model="random_relu", dimension=None, rank=None, classes=None, noise=None)
    columns = ["median", "least", "most", "largest_tried"]
    assert needed(scores, 0.9)[columns].to_numpy().tolist() == [[2, 1, np.inf, 4], [20, 10, np.inf, 40]]
    assert needed(scores, 0.99)["median"].tolist() == [np.inf, np.inf]


@pytest.mark.parametrize("scale", ["smoke", "demo", "workstation", "paper"])
def test_every_scale_plans_every_figure_in_few_jobs(scale):
    plan = Plan(load_config({"scale": scale, "only": STUDIES}))
    assert {f"separability_figure{n}" for n in range(1, 11)} | {"bridge"} <= {step.name for step in plan.drawn}
    assert len(jobs(plan)) < 300


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"separability": {"phase": {"widths": [9, 4]}}}, "increasing order"),
        ({"separability": {"thresholds": {"dimensions": [4]}}}, "three times the rank"),
        ({"separability": {"thresholds": {"fit_from_rank": 99}}}, "exponent needs"),
        ({"separability_probes": {"figure5": {"ranks": [2, 500]}}}, "below the dimension"),
        ({"separability_probes": {"figure7": {"activations": ["tanh"]}}}, "activations"),
        ({"separability_images": {"tuned_up_to": 7}}, "first of the widths, 8"),
        ({"separability_images": {"tuned_up_to": 8, "mcr2": {"widths": [9]}}}, "first of the widths, 9"),
        ({"bridge": {"images": {"initialised_widths": [11]}}}, "must be in trained_widths"),
    ],
)
def test_impossible_settings_stop_before_any_job(overrides, message):
    with pytest.raises(GmulabError, match=message):
        load_config({"scale": "smoke", "studies": overrides})


@pytest.mark.parametrize(("limit", "kept"), [(8, [8]), (32, [8, 32])])
def test_a_limit_on_tuning_drops_only_the_wider_tuned_scores(limit, kept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def scores(**settings):
        study = {"separability_images": {"mcr2": None, "seeds": 1, **settings}}
        carry_out(Plan(load_config({"scale": "smoke", "only": list(study), "studies": study})), "separability_figure8")
        metrics = pd.read_csv("results/smoke/separability_images/metrics.csv")
        return metrics.set_index(["model", "width", "metric"])["value"].to_dict()

    every = scores()
    expected = {key: value for key, value in every.items() if key[2] != "tuned_accuracy" or key[1] in kept}
    assert len(every) == 12 and scores(tuned_up_to=limit) == expected


def test_the_encoders_widths_leave_those_of_raw_images_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = {"separability_images": {"mcr2": {"widths": [4, 8]}, "seeds": 1}}
    carry_out(Plan(load_config({"scale": "smoke", "only": list(study), "studies": study})), "separability_figure8")
    scores = pd.read_csv("results/smoke/separability_images/metrics.csv").query("metric == 'accuracy'")
    assert scores.groupby("experiment")["width"].agg(set).to_dict() == {"mcr2": {4, 8}, "raw": {8, 32}}


def swept(data, widths, **changes):
    options = {"activation": "relu", "seed": 0, "coordinates": {}, "ridges": (), "reach": None}
    rows = sweep_widths(given(data), widths=widths, **options | {"until_separated": False} | changes)
    return {row["width"]: row["value"] for row in rows if row["metric"] == "train_accuracy"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("activation", ["relu", "quadratic"])
def test_bisection_finds_the_width_that_trying_every_width_finds(activation, seed):
    data, listed = union(seed=seed), [4, 8, 16, 32]
    every = swept(data, range(1, 33), activation=activation)
    least = min(width for width, accuracy in every.items() if accuracy == 1)
    found = swept(data, listed, activation=activation, reach=1, until_separated=True)
    assert found == {width: every[width] for width in (*listed, least)}


def test_a_curve_that_never_reaches_its_target_gains_no_width():
    curve = swept(union(noise=1), [2, 4], reach=0.999, until_separated=True)
    assert list(curve) == [2, 4] and max(curve.values()) < 0.9
