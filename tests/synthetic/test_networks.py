import numpy as np
import pytest
import torch

from gmulab.data.synthetic import generate
from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.studies.synthetic.networks import network
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.store import construct

TREE_UNIT = {"bias": True, "normalize": True, "constant": True, "activation": "sqrt"}


def named(name, d=10, classes=3, width=8, standardize=False, **unit):
    return construct({**network(name, width, unit, standardize), "input_shape": [d], "classes": classes})


def accuracy(name, data, rate, epochs, **options):
    train, test = data.splits["train"], data.splits["test"]
    model = named(name, train.x.shape[1], data.classes, **options)
    training = Training(epochs=epochs, batch_size=100, learning_rate=rate, schedule="cosine")
    fit(model, train, training, classes=data.classes, seed=0, device=torch.device("cpu"))
    return (model(torch.from_numpy(test.x)).argmax(1).numpy() == test.y).mean()


# At d = 10, width 8 and 3 classes: batch norm has 16 parameters, the head 27, and a residual block 160.
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("Linear", 33),
        ("GMU(2)", 3 * 30),
        ("GMU-2", 30 + 2 + 6),
        ("GMU-5D", 10 + 2 + 6),
        ("GMU(2)-MLP", 8 * 30 + 16 + 27),
        ("mu-RBF", 80 + 16 + 27),
        ("MLP (norm.)", 88 + 16 + 27),
        ("MLP-2", 22 + 4 + 9),
        ("R-[1,1]", 131 + 2 * 160),
        ("R-[2,1] (norm.)", 131 + 3 * 160),
        ("R-[2,2]", 131 + 4 * 160),
    ],
)
def test_names_give_networks_of_the_right_size(name, count):
    assert sum(weight.numel() for weight in named(name, bias=True).parameters()) == count


@pytest.mark.parametrize(("name", "invariant"), [("MLP", False), ("MLP (norm.)", True), ("R-[1,1] (norm.)", True)])
def test_normalised_baselines_ignore_each_inputs_scale_and_offset(name, invariant):
    model, x = named(name).eval(), torch.randn(5, 10, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(model(x), model(torch.arange(1.0, 6)[:, None] * x + 3), atol=1e-4) == invariant


def test_the_power_unit_is_a_polynomial_fit_to_its_weights():
    unit = named("GMU-4D", d=30).double()[0]
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (6, 30))
    squared_errors = np.polyfit(unit.weight.detach().ravel(), x.T, 4, full=True)[1]
    assert np.allclose(unit(torch.from_numpy(x)).detach().ravel(), np.exp(-squared_errors / 30))


def test_a_tree_unit_measures_correlation_and_order_0_still_responds():
    x = torch.randn(20, 50, generator=torch.Generator().manual_seed(0))
    unit = named("GMU(1)-MLP", d=50, **TREE_UNIT)[0]
    correlation = torch.corrcoef(torch.cat([unit.weight[0], x - unit.bias[0]]))[0, 1:]
    assert torch.allclose(unit(x)[:, 0] ** 2, 1 - (1 - correlation**2) * 49 / 50, atol=1e-5)
    assert named("GMU(0)-MLP", d=50, standardize=True, **TREE_UNIT)[:2](x).std(0).min() > 0.01


def test_images_are_refused():
    with pytest.raises(GmulabError, match="Flatten them"):
        build("mlp", (1, 28, 28), 10)


def test_a_gmu_layer_beats_an_mlp_under_shift():
    shape = {"classes": 20, "latents": 25, "d": 100, "sigma": 0.01, "max_active": 3}
    data = generate("sparse_linear", 0, {"train": 500, "test": 1000}, **shape, shift=True)
    baseline = accuracy("MLP", data, 0.003, 20, width=128)
    assert 0.3 < baseline < accuracy("GMU(3)", data, 0.03, 20, bias=False, activation="neglog") - 0.15


def test_fifty_steps_are_enough_for_a_gmu_network_on_trees():
    data = generate("tree", 0, {"train": 500, "test": 500}, classes=10, d=100, branching=8)
    assert accuracy("GMU(3)-MLP", data, 0.003, 10, width=128, standardize=True, **TREE_UNIT) > 0.85
