import pickle

import numpy as np
import pytest
import torch
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import gmulab.sklearn
from gmulab.errors import GmulabError
from gmulab.models.tabular import DebiasedBatchNorm
from gmulab.sklearn import GMUClassifier

SMALL = {"width": 16, "epochs": 6, "batch_size": 50, "learning_rate": 0.03}


@parametrize_with_checks([GMUClassifier(**SMALL)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_learns_in_a_pipeline_under_cross_validation():
    x, y = load_wine(return_X_y=True, as_frame=True)
    x = x.mask(np.random.default_rng(0).random(x.shape) < 0.02).assign(cellar=np.resize(["old", "new"], len(x)))
    prepare = make_column_transformer((OneHotEncoder(), ["cellar"]), remainder=SimpleImputer())
    pipeline = make_pipeline(prepare, GMUClassifier("gmu_d", **SMALL, random_state=0))
    assert cross_val_score(pipeline, x, y, cv=3).mean() > 0.85


def test_a_saved_or_pickled_classifier_predicts_the_same(customers, tmp_path, monkeypatch):
    x, y = customers[["age"]], customers["plan"]
    fitted = GMUClassifier(**SMALL, class_weight={"pro": 2}, random_state=np.int64(3)).fit(x, y)
    fitted.save(path := tmp_path / "model.safetensors")
    for loaded in (GMUClassifier.load(path), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(loaded.predict_proba(x), fitted.predict_proba(x))
        assert (list(loaded.predict(x)), loaded.get_params()) == (list(fitted.predict(x)), fitted.get_params())

    monkeypatch.setattr(gmulab.sklearn, "FORMAT_VERSION", 99)
    fitted.save(path)
    with pytest.raises(GmulabError, match="Upgrade gmulab"):
        GMUClassifier.load(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(GmulabError, match="damaged"):
        GMUClassifier.load(path)


@pytest.mark.parametrize("setting", [{"model": "cnn"}, {"width": 10}, {"epochs": 0}, {"learning_rate": -1}])
def test_bad_settings_are_named(setting):
    with pytest.raises(GmulabError, match=next(iter(setting))):
        GMUClassifier(**setting).fit([[0, 1], [1, 0]], [0, 1])


def test_batch_norm_forgets_its_start_at_once_and_agrees_with_torchs_in_the_end():
    x = 0.9 + 0.02 * torch.randn(500, 3, generator=torch.Generator().manual_seed(0))
    ours, theirs = DebiasedBatchNorm(3), torch.nn.BatchNorm1d(3)
    torch.testing.assert_close(ours.eval()(x), theirs.eval()(x))
    in_training = ours.train()(x)
    torch.testing.assert_close(ours.eval()(x), in_training, atol=0.01, rtol=0)
    for _ in range(250):
        ours.train()(x), theirs.train()(x)
    torch.testing.assert_close(ours.eval()(x), theirs.eval()(x), atol=1e-3, rtol=0)
