from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.training.adapt import predict_adapting

CPU = torch.device("cpu")


@pytest.mark.parametrize(("rows", "ends"), [(12, [5, 10, 12]), (11, [5, 11]), (3, [3])])
def test_each_batch_updates_the_statistics_and_is_then_scored(rows, ends):
    x = np.random.default_rng(0).normal(3, 2, (rows, 4)).astype(np.float32)
    mean, variance, expected = 0, 1, []
    for batch in np.split(x.astype(float), ends[:-1]):
        mean, variance = 0.1 * mean + 0.9 * batch.mean(0), 0.1 * variance + 0.9 * batch.var(0, ddof=1)
        expected.append((batch - mean) / np.sqrt(variance + 1e-5))
    model = nn.Sequential(nn.Dropout(0.5), nn.BatchNorm1d(4))
    outputs = predict_adapting(model, x, CPU, momentum=0.9, batch_size=5)
    np.testing.assert_allclose(outputs, np.concatenate(expected), atol=1e-5)


def test_the_model_is_untouched_so_every_test_set_starts_afresh():
    model = build("gmu_cnn", (1, 8, 8), 3, width=2).eval()
    before = deepcopy(model.state_dict())
    flat, noisy = np.zeros((6, 8, 8), np.uint8), np.random.default_rng(0).integers(0, 256, (6, 8, 8), np.uint8)
    noisy[:, :4] = 0  # where fresh dither would show
    first, _, again = (predict_adapting(model, x, CPU, momentum=0.5, batch_size=3) for x in (noisy, flat, noisy))
    assert np.array_equal(first, again)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert not model[1].training and model[1].momentum == 0.1


def test_one_image_is_refused():
    with pytest.raises(GmulabError, match="at least 2"):
        predict_adapting(nn.BatchNorm1d(2), np.zeros((1, 2), np.float32), CPU, momentum=0.9, batch_size=2)
