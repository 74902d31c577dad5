import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.models import resnet18

from gmulab import models
from gmulab import separability as sep
from gmulab.nn import GMU
from gmulab.nn.init import class_svd_
from gmulab.separability.mcr2 import mcr2_loss


@pytest.mark.parametrize("name", ["relu", "leaky_relu", "elu", "gelu"])
def test_activations_match_torch(name):
    z = torch.linspace(-800, 800, 3201, dtype=torch.float64)[:, None]
    np.testing.assert_allclose(
        sep.random_features(z.numpy(), [[1]], name), getattr(torch.nn.functional, name)(z), atol=1e-12
    )


def literal_loss(z, labels):
    """The loss with samples as columns and diagonal membership matrices."""
    z = z.T
    p, m = z.shape
    loss = -np.log(np.linalg.det(np.eye(p) + p / (m * 0.5) * z @ z.T)) / 2
    for label in set(labels):
        member = np.diag(labels == label).astype(float)
        size = np.trace(member)
        loss += size / (2 * m) * np.log(np.linalg.det(np.eye(p) + p / (size * 0.5) * z @ member @ z.T))
    return loss


@given(st.integers(1, 200), st.sampled_from([1, 8, 128]), st.integers(1, 10))
def test_the_mcr2_loss_matches_the_literal_formula(count, dimension, classes):
    rng = np.random.default_rng(count)
    z, labels = rng.standard_normal((count, dimension)), rng.integers(classes, size=count)
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    for dtype, tolerance in ((torch.float64, 1e-10), (torch.float32, 1e-3)):
        loss = mcr2_loss(torch.tensor(z, dtype=dtype), torch.tensor(labels))
        assert loss.item() == pytest.approx(literal_loss(z, labels), abs=tolerance)


def test_the_mcr2_loss_has_right_gradients_and_passes_on_divergence():
    z = torch.randn(9, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    assert torch.autograd.gradcheck(mcr2_loss, (z, torch.arange(9) % 3))
    assert not mcr2_loss(z * torch.nan, torch.arange(9) % 3).isfinite()


def test_the_mcr2_network_is_resnet18_with_a_small_stem_and_a_head():
    model = models.build("mcr2_resnet18", (3, 32, 32), 10)
    body = sum(p.numel() for name, p in resnet18().named_parameters() if name.startswith(("layer", "bn1")))
    assert sum(p.numel() for p in model.parameters()) == body + 64 * 27 + 512 * 512 + 2 * 512 + 513 * 128
    features = model(torch.rand(2, 3, 32, 32))
    assert features.shape == (2, 128)
    torch.testing.assert_close(features.norm(dim=1), torch.ones(2))


@pytest.mark.parametrize(
    "options", [{"bias": False}, {"bias": True, "normalize": True}, {"bias": False, "constant": True}]
)
@pytest.mark.parametrize("units", [3, 7])
def test_class_svd_puts_each_class_on_its_own_units(options, units):
    rng = np.random.default_rng(0)
    x, y = map(torch.tensor, sep.sample_union(sep.random_subspaces(3, 10, 2, rng), 30, rng))
    if options["bias"]:
        x += torch.tensor(rng.standard_normal((3, 10)))[y]
    if options.get("constant"):
        x += torch.tensor(rng.standard_normal((90, 1)))
    layer = GMU(10, units, 2, activation="identity", dtype=torch.float64, **options)
    owners = class_svd_(layer, x, 10 * y)
    assert owners.tolist() == [0, 10, 20, 0, 10, 20, 0][:units]
    assert ((layer(x) < 1e-9) == (10 * y[:, None] == owners)).all()


def test_class_svd_reaches_the_least_possible_error():
    x = torch.randn(40, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    layer = GMU(6, 1, 2, activation="identity", dtype=torch.float64)
    class_svd_(layer, x, torch.zeros(40))
    assert layer(x).mean().item() == pytest.approx(np.linalg.eigvalsh(np.cov(x.T, bias=True))[:4].sum() / 6)


@pytest.mark.parametrize(
    ("x", "labels", "message"),
    [
        (torch.ones(4, 5), [0, 0, 1, 1], "expected points"),
        (torch.ones(4, 6), [0, 1, 2, 3], "4 classes need"),
        (torch.ones(4, 6), [0, 1, 1, 1], "fewer points than units"),
        (torch.full((4, 6), torch.nan), [0, 0, 1, 1], "NaN"),
    ],
)
def test_class_svd_refuses_bad_data_and_leaves_the_layer_alone(x, labels, message):
    layer = GMU(6, 3, 2)
    before = layer.weight.clone()
    with pytest.raises(ValueError, match=message):
        class_svd_(layer, x, torch.tensor(labels))
    assert torch.equal(layer.weight, before)


def test_the_bridge_s_units_see_only_the_angle_to_their_subspace():
    model = models.build("subspace_gmu", (6,), 2, width=1, order=2)
    x = 5 + torch.rand(4, 6, generator=torch.Generator().manual_seed(0)) * torch.tensor([[0.1], [1], [10], [100]])
    angles = [sep.principal_angles(model[1].weight[0].detach().T, point[:, None])[0] for point in x]
    np.testing.assert_allclose(model[:2](x).detach()[:, 0], np.exp(-(np.sin(angles) ** 2)), atol=1e-5)


def test_given_the_classes_the_mcr2_loss_is_the_same_and_reads_no_value():
    z, labels = torch.randn(9, 4, generator=torch.Generator().manual_seed(0)), torch.arange(9) % 3
    torch.testing.assert_close(mcr2_loss(z, labels, classes=5), mcr2_loss(z, labels))
    assert mcr2_loss(z.to("meta"), labels.to("meta"), classes=5).shape == ()
