"""What Appendix D of the GMU paper proposes: subspace attention, and a GMU as a two-layer KAN."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.autograd import gradcheck
from torch.nn.functional import normalize, scaled_dot_product_attention

from gmulab.models.attention import DotProduct
from gmulab.models.subspace_attention import SubspaceDistance
from gmulab.nn import GMU, subspace_similarity
from gmulab.nn.kan import TwoLayerKAN
from tests.nn.oracle import ACTIVATIONS, array, expected

activations = st.sampled_from(list(ACTIVATIONS))


def minimum(q, p, weight):
    """The least mean square of q - p - Wᵀθ for every pair, as (n, m), by solving for each θ."""
    gaps, rows = (array(q)[:, None] - array(p)).reshape(-1, q.shape[1]), array(weight)
    if len(rows):
        gaps = gaps - np.linalg.lstsq(rows.T, gaps.T, rcond=1e-9)[0].T @ rows
    return (gaps**2).mean(1).reshape(len(q), len(p))


@given(st.integers(0, 9), st.integers(1, 40), activations, st.sampled_from([0.3, 1.0]), st.sampled_from([0, 100]))
def test_the_score_is_the_literal_minimum(order, d, activation, sigma, offset):
    torch.manual_seed(d)
    q, weight = offset + torch.randn(4, d), torch.randn(order, d)
    p = torch.cat([q[:2] + 1e-2 * torch.randn(2, d), offset + torch.randn(3, d)])
    z = minimum(q, p, weight) / sigma**2
    found = subspace_similarity(q, p, weight, activation, sigma)
    np.testing.assert_allclose(array(found), ACTIVATIONS[activation](z), atol=1e-4, rtol=1e-6)


@pytest.mark.parametrize("factor", [0, 1, -2])
def test_a_dependent_row_adds_nothing(factor):
    q, p, weight = torch.randn(4, 6), torch.randn(5, 6), torch.randn(2, 6, requires_grad=True)
    found = subspace_similarity(q, p, torch.stack([weight[0], factor * weight[0], weight[1]]))
    np.testing.assert_allclose(array(found), np.exp(-minimum(q, p, weight)), atol=1e-6)
    assert torch.autograd.grad(found.sum(), weight)[0].isfinite().all()


def test_heads_broadcast_and_lone_vectors_lose_their_dimension():
    q, p, weight = torch.randn(2, 3, 4, 6), torch.randn(2, 1, 5, 6), torch.randn(3, 2, 6)
    with torch.autocast("cpu"):
        found = subspace_similarity(q, p, weight)
    assert (found.shape, found.dtype) == ((2, 3, 4, 5), torch.float32)
    q, p, weight, found = q[1, 2], p[1, 0], weight[2], found[1, 2]
    np.testing.assert_allclose(array(found), np.exp(-minimum(q, p, weight)), atol=1e-6)
    lone = [subspace_similarity(*pair, weight) for pair in ((q[0], p), (q, p[0]), (q[0], p[0]))]
    torch.testing.assert_close(lone, [found[0], found[:, 0], found[0, 0]])


def test_gradients_match_finite_differences():
    inputs = [torch.randn(rows, 5, dtype=torch.float64, requires_grad=True) for rows in (2, 3, 2)]
    assert gradcheck(subspace_similarity, inputs)


def test_without_a_subspace_and_with_keys_of_equal_length_it_is_ordinary_attention():
    q, values = torch.randn(2, 3, 2, 5, 8)
    p = 3 * normalize(torch.randn(3, 2, 5, 8), dim=-1)
    wanted = scaled_dot_product_attention(q, p, values)
    scores = subspace_similarity(q, p, torch.empty(0, 8), sigma=(4 / 8) ** 0.25)
    torch.testing.assert_close(scores / scores.sum(-1, keepdim=True) @ values, wanted)
    for logits in DotProduct(8), SubspaceDistance(8, order=0):
        torch.testing.assert_close(logits(q, p).softmax(-1) @ values, wanted)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p": torch.ones(2, 3)}, "expected q"),
        ({"weight": torch.ones(4)}, "expected q"),
        ({"q": torch.ones(2, 4).long()}, "floating-point"),
        ({"sigma": 0}, "sigma must be"),
        ({"activation": "relu"}, "choose from exp"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        subspace_similarity(**dict.fromkeys(("q", "p", "weight"), torch.ones(2, 4)) | change)


@given(st.integers(0, 3), st.booleans(), st.booleans(), st.integers(1, 2), activations)
def test_a_kan_of_m_times_d_hidden_nodes_is_a_gmu_layer(order, bias, constant, degree, activation):
    torch.manual_seed(0)
    options = {"bias": bias, "constant": constant, "degree": degree, "activation": activation, "sigma": 1.5}
    layer, x = GMU(12, 5, order, **options).double(), torch.randn(7, 12, dtype=torch.float64)
    kan = TwoLayerKAN(layer)
    np.testing.assert_allclose(array(kan(x)), expected(layer, x), atol=2e-6)
    assert (kan.first_layer(x).shape, kan.slopes.numel()) == ((7, 5, 12), 5 * 12 * 12)


def test_a_normalising_unit_has_no_such_kan():
    with pytest.raises(ValueError, match="normalize=False"):
        TwoLayerKAN(GMU(4, 2, 1, normalize=True))
