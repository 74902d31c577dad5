"""Batch norm's statistics after training. The oracle is numpy's mean and variance of what the layer is given."""

import copy

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits
from torch import nn

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.models import build
from gmulab.models.catalogue import specification
from gmulab.models.tabular import DebiasedBatchNorm
from gmulab.storage import read_document
from gmulab.training.calibration import CALIBRATION_ROWS, calibrate
from gmulab.training.loop import fit
from gmulab.training.scoring import predict
from gmulab.training.settings import Training
from gmulab.training.train import train

CPU = torch.device("cpu")


def faint(rows):
    """Classes that lie far apart, in units so small that a variance of 1 would drown them."""
    y = np.arange(rows) % 2
    return Split((0.5 + 0.02 * (np.random.default_rng(0).normal(size=(rows, 4)) + 4 * y[:, None])).astype("f4"), y)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Dropout(0.2), nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Linear(6, 2))


def assert_calibrated(model, x, rtol=1e-3):
    features = x.astype(float) @ model[1].weight.detach().numpy().T + model[1].bias.detach().numpy()
    np.testing.assert_allclose(model[2].running_mean, features.mean(0), atol=rtol * features.std(0).max())
    np.testing.assert_allclose(model[2].running_var, features.var(0), rtol=rtol)


def test_both_sets_of_kept_weights_have_the_datas_statistics():
    model, data = network(), faint(60)
    history = fit(model, data, Training(epochs=8, batch_size=20, learning_rate=2.0), classes=2, seed=0, device=CPU)
    assert history.lowest_epoch < 8
    assert_calibrated(model, data.x)
    model.load_state_dict(history.lowest_weights)
    assert_calibrated(model, data.x)


def test_an_observer_sees_them_too_and_changes_nothing():
    models, data = (network(), network()), faint(60)
    observers = None, lambda model, epoch: assert_calibrated(model, data.x) or {"seen": not model.training}
    for model, observe in zip(models, observers, strict=True):
        history = fit(model, data, Training(epochs=3), classes=2, seed=0, device=CPU, observe=observe)
    assert [row["seen"] for row in history.curve] == [1, 1, 1]
    torch.testing.assert_close(models[0].state_dict(), models[1].state_dict(), rtol=0, atol=0)


def test_the_search_scores_calibrated_networks(tmp_path):
    data = Dataset({"train": faint(60), "validation": faint(100)}, 2)
    context, training = Context(tmp_path, generated={"data": lambda: data}), {"epochs": 5, "search": [0.02]}
    train(context, model=specification("mlp", width=16), training=training, seed=0, hooks={})
    assert read_document(tmp_path / "search.json")["validation"]["0.02"]["score"] > 0.95


def test_the_cost_is_bounded_and_the_sample_is_fair_to_sorted_rows():
    data, model, seen = faint(4 * CALIBRATION_ROWS), network(), []
    data = Split(data.x[np.argsort(data.y)], np.sort(data.y))
    model.register_forward_pre_hook(lambda _, inputs: None if torch.is_grad_enabled() else seen.append(len(inputs[0])))
    fit(model, data, Training(epochs=1, batch_size=5000), classes=2, seed=0, device=CPU)
    assert sum(seen) == CALIBRATION_ROWS
    assert_calibrated(model, data.x, rtol=0.07)


def test_nothing_else_changes_and_a_frozen_layer_is_left_alone():
    class PartlyFrozen(nn.Sequential):
        def train(self, mode=True):
            super().train(mode)
            self[0].eval()
            return self

    stateful = nn.utils.parametrizations.spectral_norm(nn.Linear(4, 4))
    model = PartlyFrozen(nn.BatchNorm1d(4), stateful, nn.BatchNorm1d(4), nn.BatchNorm1d(4, track_running_stats=False))
    before = copy.deepcopy(model.state_dict())
    calibrate(model, [torch.from_numpy(faint(20).x)])
    changed = {name for name, value in model.state_dict().items() if not torch.equal(value, before[name])}
    assert (changed, model[2].momentum) == ({"2.running_mean", "2.running_var"}, 0.1)


@pytest.mark.parametrize("name", ["cnn", "gmu_cnn"])
def test_a_few_steps_on_a_few_images_are_enough(name):
    digits = load_digits(n_class=3)
    x, y = (15 * digits.images).astype(np.uint8), digits.target
    torch.manual_seed(0)
    model, training = build(name, (1, 8, 8), 3, width=8), Training(epochs=5, batch_size=20, learning_rate=0.01)
    fit(model, Split(x[::9], y[::9]), training, classes=3, seed=0, device=CPU)
    assert np.mean(predict(model, x[1::3], CPU).argmax(1) == y[1::3]) > 0.85


def test_a_batch_norm_that_corrects_its_own_start_is_not_corrected_twice():
    x, norm = 0.01 * torch.randn(64, 3, generator=torch.Generator().manual_seed(0)) + 5, DebiasedBatchNorm(3)
    trained = norm(x)
    calibrate(norm, [x])
    torch.testing.assert_close(norm(x), trained, atol=1e-3, rtol=1e-3)


def test_torchs_own_calibration_is_not_debiased_again():
    x, norm = 0.01 * torch.randn(64, 3, generator=torch.Generator().manual_seed(0)) + 5, DebiasedBatchNorm(3)
    torch.optim.swa_utils.update_bn([x], norm)
    torch.testing.assert_close(norm.eval()(x), (x - x.mean(0)) / (x.var(0) + norm.eps).sqrt(), atol=1e-3, rtol=0)
