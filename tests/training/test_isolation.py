"""The estimators, and the trainer beneath them, whatever the caller has done to torch."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import pytest
import torch
from sklearn.datasets import load_iris

from gmulab.errors import GmulabError
from gmulab.sklearn import GMUClassifier, GMURegressor
from gmulab.training.batches import as_inputs, choose_device, widest_float

X, Y = load_iris(return_X_y=True)


@contextmanager
def setting(change, value, usual):
    change(value)
    try:
        yield
    finally:
        change(usual)


SETTINGS = {
    "float64": partial(setting, torch.set_default_dtype, torch.float64, torch.float32),
    "bfloat16": partial(setting, torch.set_default_dtype, torch.bfloat16, torch.float32),
    "default device": partial(setting, torch.set_default_device, "meta", None),
    "device block": partial(torch.device, "meta"),
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": partial(torch.autocast, "cpu"),
    "deterministic": partial(setting, torch.use_deterministic_algorithms, True, False),
    "flush_denormal": partial(setting, torch.set_flush_denormal, True, False),
}


def flushed(count=1):
    return bool(((torch.from_numpy(np.ones(count, np.int32).view(np.float32)) * 2).numpy().view(np.int32) == 0).any())


def torch_state():
    modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")
    defaults = torch.get_default_dtype(), torch.get_default_device(), torch.are_deterministic_algorithms_enabled()
    return modes, defaults, flushed(), torch.get_rng_state().numpy().tobytes(), np.random.get_state()[1].tobytes()


def fitted(kind):
    return kind(width=8, epochs=2, random_state=0).fit(X, Y)


def outputs(estimator):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@cache
def expected(kind):
    return outputs(fitted(kind))


@pytest.mark.parametrize(
    ("kind", "name"),
    [*((GMUClassifier, name) for name in SETTINGS), (GMURegressor, "bfloat16"), (GMURegressor, "inference_mode")],
)
def test_the_callers_settings_change_nothing_and_are_not_changed(kind, name, tmp_path):
    with SETTINGS[name]():
        before = torch_state()
        estimator = fitted(kind)
        estimator.save(tmp_path / "model")
        found = [outputs(each) for each in (kind.load(tmp_path / "model"), pickle.loads(pickle.dumps(estimator)))]
        assert as_inputs(torch.zeros(1, 2, 2, dtype=torch.uint8)).dtype == torch.float32
        assert torch_state() == before
    np.testing.assert_array_equal([*found, outputs(estimator)], 3 * [expected(kind)])


def test_torchs_worker_threads_are_not_left_flushing_denormals():
    def fit_and_look():
        with setting(torch.set_num_threads, 2, torch.get_num_threads()):
            GMUClassifier(width=256, epochs=1).fit(X, Y)
            return flushed(10**6)

    # A new thread has no workers yet.
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(fit_and_look).result()


@pytest.fixture
def unusable_gpu(monkeypatch):
    """A GPU that torch reports as available, and has no kernels for."""
    ones = torch.ones

    def failing(*size, device):
        if device.type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nand more")
        return ones(*size, device=device)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", failing)


def test_a_gpu_that_cannot_compute_fails_if_asked_for_and_is_otherwise_passed_over(unusable_gpu):
    with pytest.raises(GmulabError, match=r"no kernel image.*cu126"):
        choose_device("cuda")
    with pytest.warns(UserWarning, match=r"runs on the CPU.*cu126"):
        assert choose_device("auto") == choose_device(torch.device("cpu"))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_a_missing_driver_is_named_with_the_remedy():
    with pytest.raises(GmulabError, match=r'cannot use the device "cuda" \(.+\).*cu126'):
        choose_device("cuda")


def test_totals_are_kept_in_a_type_that_the_device_has():
    assert [widest_float(torch.device(name)) for name in ("cpu", "mps")] == [torch.float64, torch.float32]
