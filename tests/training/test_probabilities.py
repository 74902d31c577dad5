"""Calibration, against outputs whose true probabilities are known, and against scikit-learn's Platt scaling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

from gmulab.training.probabilities import fit_calibration


def drawn(rng, probabilities):
    return (rng.random((len(probabilities), 1)) > probabilities.cumsum(1)).sum(1)


@given(st.integers(2, 6), st.floats(0.01, 50), st.integers(0, 99))
def test_a_scale_and_class_weights_are_undone(classes, scale, seed):
    rng = np.random.default_rng(seed)
    logits = 1.5 * rng.normal(size=(4000, classes)) - np.arange(classes)
    truth = softmax(logits, axis=1)
    outputs = scale * (logits + np.arange(classes))
    found = fit_calibration(outputs, drawn(rng, truth)).probabilities(outputs)
    assert np.abs(found - truth).mean() < 0.015


def test_two_classes_get_platt_scaling():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2))
    y = x[:, 0] + rng.normal(size=3000) > 1.5
    model = LogisticRegression(class_weight="balanced").fit(x[:1000], y[:1000])
    oracle = CalibratedClassifierCV(FrozenEstimator(model)).fit(x[1000:], y[1000:]).predict_proba(x)
    outputs = model.predict_log_proba(x)
    found = fit_calibration(outputs[1000:], y[1000:].astype(int)).probabilities(outputs)
    np.testing.assert_allclose(found, oracle, atol=0.01)


def test_outputs_that_mislead_give_the_classes_shares_and_keep_their_order():
    truth = (np.arange(400) % 4 == 0).astype(int)
    outputs = np.column_stack([np.zeros(400), np.random.default_rng(0).normal(size=400) - truth])
    found = fit_calibration(outputs, truth).probabilities(outputs)[:, 1]
    assert found == pytest.approx(0.25, abs=0.01)
    assert list(found.argsort()) == list(outputs[:, 1].argsort())


def test_a_few_rows_that_are_all_right_do_not_give_certainty_even_with_a_class_absent():
    outputs = 40.0 * np.eye(3)[[0, 1] * 5]
    found = fit_calibration(outputs, np.array([0, 1] * 5)).probabilities(outputs).max(1)
    assert 0.8 < found.min() <= found.max() < 0.99
