"""GMUClassifier and GMURegressor."""

import json
import pickle

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

from gmulab.errors import GmulabError
from gmulab.sklearn import GMUClassifier, GMURegressor, saved
from gmulab.sklearn.rows import Rows
from gmulab.training.weights import read_weights, write_weights

SMALL = {"width": 16, "epochs": 6, "batch_size": 50, "learning_rate": 0.03}
QUICK = {"width": 8, "epochs": 2, "batch_size": 40, "learning_rate": 0.05, "random_state": 0}
# The checks of accuracy have 200 rows or more, and the many others then take two steps each.
CHECKED = {"width": 16, "epochs": 2, "batch_size": 30, "learning_rate": 0.05, "dropout": 0.0}
WINE = load_wine(return_X_y=True)
both = pytest.mark.parametrize("kind", [GMUClassifier, GMURegressor])


def outputs(estimator, x):
    return getattr(estimator, "predict_proba", estimator.predict)(x)


@parametrize_with_checks([GMUClassifier(**CHECKED), GMURegressor(**CHECKED)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_learns_from_a_frame_with_gaps_under_cross_validation():
    x, y = load_wine(return_X_y=True, as_frame=True)
    x = x.mask(np.random.default_rng(0).random(x.shape) < 0.02).assign(cellar=np.resize(["old", "new", None], len(x)))
    assert cross_val_score(GMUClassifier("gmu_d", **SMALL, random_state=0), x, y, cv=2).mean() > 0.85


def test_the_regressor_learns_and_answers_in_the_targets_own_units():
    x, unseen, y, truth = train_test_split(*load_diabetes(return_X_y=True), random_state=1)
    plain, moved = (GMURegressor(**SMALL, random_state=0).fit(x, target) for target in (y, y / 1024 + 2**30))
    assert plain.score(unseen, truth) > 0.3
    np.testing.assert_allclose((moved.predict(unseen) - 2**30) * 1024, plain.predict(unseen), rtol=0.05)


def test_a_constant_target_is_predicted_exactly():
    assert list(GMURegressor(**QUICK).fit(np.ones((3, 2)), [7, 7, 7]).predict([[1, 2]])) == [7]


def test_weights_decide_between_rows_that_disagree():
    x, y, settings = [[0], [0], [1], [1]], [0, 1, 0, 1], {**SMALL, "epochs": 40, "dropout": 0, "random_state": 0}
    regressor = GMURegressor(**settings).fit(x, y, sample_weight=[0.9, 0.1, 0.3, 0.7])
    np.testing.assert_allclose(regressor.predict([[0], [1]]), [0.1, 0.7], atol=0.07)
    classifier = GMUClassifier(**settings, class_weight={1: 3}).fit(x, y, sample_weight=[9, 1, 3, 7])
    np.testing.assert_allclose(classifier.predict_proba([[0], [1]])[:, 1], [0.1, 0.7], atol=0.07)
    classifier.set_params(calibrate=False).fit(x, y, sample_weight=[9, 1, 3, 7])
    np.testing.assert_allclose(classifier.predict_proba([[0], [1]])[:, 1], [3 / 12, 21 / 24], atol=0.07)


def test_probabilities_are_calibrated_and_predictions_still_count_classes_equally():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 6))
    truth = expit(1.5 * x[:, 0] - 2.7)
    y = rng.random(6000) < truth
    classifier = GMUClassifier(**{**SMALL, "epochs": 20}, random_state=0).fit(x[:1000], y[:1000])
    found = classifier.predict_proba(x[1000:])[:, 1]
    assert found.mean() == pytest.approx(y[:1000].mean(), abs=0.03)
    assert log_loss(y[1000:], found) < 1.15 * log_loss(y[1000:], truth[1000:])
    assert balanced_accuracy_score(y[1000:], classifier.predict(x[1000:])) > 0.68


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1), st.floats(1e-3, 1e3)), min_size=1, max_size=40))
def test_merging_keeps_each_distinct_rows_weight_and_spreads_heavy_ones(listed):
    x, y, weights = map(np.array, zip(*listed, strict=True))
    rows = Rows.merged(x[:, None].astype(np.float32), y, weights)
    totals = pd.Series(weights).groupby([x, y]).sum()
    np.testing.assert_allclose(pd.Series(rows.weights).groupby([rows.x[:, 0], rows.y]).sum(), totals)
    assert 2 <= len(rows.y) <= 2 * len(totals)
    assert rows.weights.max() <= 1.501 * totals.mean()


@both
def test_a_saved_or_pickled_estimator_predicts_the_same_whatever_was_set_later(kind, customers, tmp_path):
    x, y = customers.drop(columns=["plan", "age"]), customers["plan" if kind is GMUClassifier else "age"]
    extra = {"class_weight": {"pro": 2}} if kind is GMUClassifier else {"model": "gmu_d"}
    fitted = kind(**QUICK, **extra, device=torch.device("cpu")).fit(x, y)
    fitted.set_params(width=np.int64(12), model="gmu_d" if fitted.model == "gmu_s" else "gmu_s")
    fitted.save(path := tmp_path / "model.safetensors")
    loaded = kind.load(path)
    assert loaded.get_params() == fitted.get_params() | {"device": "cpu"}
    for other in (loaded, pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(outputs(other, x), outputs(fitted, x))
        assert (list(other.predict(x)), list(other.feature_names_in_)) == (list(fitted.predict(x)), list(x))


def test_a_file_that_cannot_be_trusted_is_named(tmp_path, monkeypatch):
    fitted, path = GMUClassifier(**QUICK).fit(*WINE), tmp_path / "model.safetensors"
    with pytest.raises(GmulabError, match=r"model\.safetensors is missing"):
        GMUClassifier.load(path)
    fitted.save(path)
    whole = path.read_bytes()
    with pytest.raises(GmulabError, match="holds no GMU regressor"):
        GMURegressor.load(path)
    for content in (whole[:100], whole[:-1] + b"!", whole.replace(b"11.03", b"12.03")):
        path.write_bytes(content)
        with pytest.raises(GmulabError, match=r"model\.safetensors is damaged"):
            GMUClassifier.load(path)
    monkeypatch.setattr(saved, "VERSION", 99)
    fitted.save(path)
    monkeypatch.undo()
    with pytest.raises(GmulabError, match="Upgrade gmulab"):
        GMUClassifier.load(path)


def test_a_file_cannot_name_the_code_that_builds_its_network(tmp_path):
    fitted, path = GMUClassifier(**QUICK).fit(*WINE), tmp_path / "model.safetensors"
    fitted.save(path)
    weights, metadata = read_weights(path, "")
    state = json.loads(metadata["gmu_classifier"])
    state["params"]["model"] = "linear"
    write_weights(path, weights, {"gmu_classifier": json.dumps(state)})
    np.testing.assert_array_equal(GMUClassifier.load(path).predict_proba(WINE[0]), fitted.predict_proba(WINE[0]))


@pytest.mark.parametrize(
    "setting",
    [
        {"model": "cnn"},
        {"width": 10},
        {"epochs": 0},
        {"learning_rate": -1},
        {"dropout": 2},
        {"device": "gpu"},
        {"class_weight": {0: -1}},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(GmulabError, match=next(iter(setting))):
        GMUClassifier(**setting).fit([[0, 1], [1, 0]], [0, 1])


def test_a_failed_fit_leaves_no_earlier_network_behind():
    fitted = GMUClassifier(**QUICK).fit(*WINE)
    with pytest.raises(GmulabError, match="Leave out the rows that have no target"):
        fitted.fit([[0], [1], [2]], ["a", None, "b"])
    with pytest.raises(NotFittedError):
        fitted.predict([[0]])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_other_containers_and_scikit_learns_settings_change_nothing(customers):
    x, y = customers[["joined", "income", "city", "member"]], customers["plan"]
    fitted = GMUClassifier(**QUICK).fit(x, y)
    expected = fitted.predict_proba(x)
    for other in (x.to_numpy(), pa.Table.from_pandas(x), x.convert_dtypes(), x.astype({"city": "category"})):
        np.testing.assert_array_equal(fitted.predict_proba(other), expected)
    with sklearn.config_context(transform_output="pandas"):
        np.testing.assert_array_equal(clone(fitted).fit(x[::-1], y[::-1]).predict_proba(x), expected)
    with pytest.raises(ValueError, match="yet now missing:\n- city"):
        fitted.predict(x.drop(columns="city"))


def test_a_column_that_was_constant_in_training_cannot_move_a_prediction(customers):
    x = customers[["age", "income"]].assign(year=2019, site="north")
    fitted = GMUClassifier(**QUICK).fit(x, customers["plan"])
    np.testing.assert_array_equal(fitted.predict_proba(x.assign(year=2024, site="south")), fitted.predict_proba(x))


def test_fits_in_threads_equal_fits_in_turn():
    def fitted(seed):
        return GMUClassifier(**{**QUICK, "random_state": seed}).fit(*WINE).predict_proba(WINE[0])

    state = torch.get_rng_state()
    together = joblib.Parallel(3, backend="threading")(joblib.delayed(fitted)(seed) for seed in range(3))
    np.testing.assert_array_equal(together, [fitted(seed) for seed in range(3)])
    assert torch.equal(torch.get_rng_state(), state)


def test_the_regressor_stops_before_it_learns_the_noise():
    x, y = load_diabetes(return_X_y=True)
    settings = {"width": 64, "epochs": 60, "batch_size": 50, "learning_rate": 2e-3, "random_state": 0}
    stopped, whole = (GMURegressor(early_stopping=stop, **settings).fit(x[:250], y[:250]) for stop in (True, False))
    assert len(stopped.loss_curve_) < len(whole.loss_curve_) == 60
    assert stopped.score(x[250:], y[250:]) > whole.score(x[250:], y[250:])
