"""Networks that are trained side by side, against the same networks trained alone."""

import numpy as np
import pytest
import torch
from torch import nn

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.models.catalogue import specification
from gmulab.nn import GMU
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.learner import DivergedError
from gmulab.training.loop import fit, fit_together
from gmulab.training.settings import Training
from gmulab.training.stack import stack_size
from gmulab.training.store import construct, load_model
from gmulab.training.train import train

CPU = torch.device("cpu")
MODELS = {
    "linear": {},
    "gmu_layer": {},
    "single_gmu": {},
    "power_gmu": {"degree": 2},
    "mu_rbf": {"width": 8},
    "gmu_mlp": {"width": 8, "normalize": True, "constant": True, "activation": "sqrt", "standardize": True},
    "normalized_mlp": {"width": 8},
    "quadratic_mlp": {"width": 8},
    "resnet_2_1": {"width": 8},
}


def rows(classes=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(50, 12)).astype(np.float32)
    return Split(x, x[:, :classes].argmax(1) if classes else x[:, 0])


def network(name, classes=3):
    return construct({**specification(name, **MODELS[name]), "input_shape": [12], "classes": classes})


def runs(name, rates, classes=3, **settings):
    settings = {"epochs": 3, "batch_size": 20, **settings}
    return [(network(name, classes), Training(learning_rate=rate, **settings)) for rate in rates]


@pytest.mark.parametrize("classes", [3, 0])
@pytest.mark.parametrize("name", MODELS)
def test_each_member_learns_what_it_would_alone(name, classes):
    # Adam would magnify the rounding in a gradient that is truly zero, as that of a bias before batch norm is.
    settings = {"classes": classes, "optimizer": "sgd", "class_weights": True, "weight_decay": 0.01}
    options = {"classes": classes, "seed": 1, "device": CPU}
    rates = [1e-5, 3e-5, 1e-4] if "gmu" in name else [0.001, 0.003, 0.01]
    assert stack_size(network(name)) >= 3
    stacked = fit_together(runs(name, rates, **settings), rows(classes), **options)
    for member, (alone, training) in zip(stacked, runs(name, rates, **settings), strict=True):
        history = fit(alone, rows(classes), training, **options)
        assert member.history.curve == [pytest.approx(row, rel=1e-3) for row in history.curve]
        torch.testing.assert_close(member.model.state_dict(), alone.state_dict(), rtol=1e-3, atol=1e-4)
        assert not member.model.training
    assert len({member.history.curve[-1]["loss"] for member in stacked}) == 3


def test_a_member_that_diverges_leaves_the_others_as_they_were():
    options = {"classes": 3, "seed": 1, "device": CPU}
    good, bad = fit_together(runs("quadratic_mlp", [0.01, 1e38]), rows(), **options)
    same, _ = fit_together(runs("quadratic_mlp", [0.01, 0.02]), rows(), **options)
    assert bad.diverged and not good.diverged
    torch.testing.assert_close(good.model.state_dict(), same.model.state_dict(), rtol=0, atol=0)
    with pytest.raises(DivergedError):
        fit_together(runs("quadratic_mlp", [1e37, 1e38]), rows(), **options)


class Stopping(Checkpoint):
    """Saves at its `at`-th chance, and then stops the run."""

    def __init__(self, path, at):
        super().__init__(path, 1e9)
        self.left = at

    def due(self):
        self.left -= 1
        return self.left == 0

    def save(self, state):
        super().save(state)
        raise SystemExit


@pytest.mark.parametrize("at", [1, 3, 5, 10])
def test_a_resumed_stack_ends_exactly_as_an_uninterrupted_one(tmp_path, at):
    def trained(checkpoint):
        members = runs("gmu_mlp", [0.001, 1e38, 0.1])
        return fit_together(members, rows(), classes=3, seed=1, device=CPU, checkpoint=checkpoint)

    with pytest.raises(SystemExit):
        trained(Stopping(tmp_path / "state.pt", at))
    for resumed, whole in zip(trained(Checkpoint(tmp_path / "state.pt", 1e9)), trained(None), strict=True):
        assert (resumed.diverged, resumed.history.curve) == (whole.diverged, whole.history.curve)
        if not whole.diverged:
            torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_a_search_that_is_started_again_gives_the_same_weights(tmp_path):
    data = Dataset({"train": rows(), "validation": rows(seed=1)}, 3)
    weights = []
    for _ in range(2):
        context = Context(tmp_path, generated={"data": lambda: data}, device="cpu")
        training = {"epochs": 5, "batch_size": 20, "search": [1e-9, 0.03, 1e38]}
        train(context, model=specification("gmu_mlp", width=8), training=training, seed=0, hooks={})
        assert context.notes["learning_rate"] == pytest.approx(0.03)
        weights.append(load_model(tmp_path).state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


class Mixing(nn.ReLU):
    def forward(self, input):
        return input.softmax(1)


@pytest.mark.parametrize(
    "layers",
    [
        [nn.Linear(4, 4), Mixing()],
        [nn.Linear(4, 4), nn.Dropout()],
        [nn.Linear(4, 4), nn.LayerNorm(4, elementwise_affine=False)],
        [nn.BatchNorm1d(4), nn.Linear(4, 4)],
        [nn.Linear(4, 4), GMU(4, 4, 1)],
        [nn.BatchNorm1d(4, affine=False), nn.Linear(4, 4)],
        [nn.utils.spectral_norm(nn.Linear(4, 4))],
        [nn.Linear(500, 500)],
    ],
)
def test_a_network_that_would_mix_its_members_or_is_large_is_not_stacked(layers):
    assert stack_size(nn.Sequential(*layers)) == 1
