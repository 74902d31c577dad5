import copy
import os
import signal

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_class_weight
from torch import nn

from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.nn import GMU
from gmulab.training.batches import as_inputs, batch_slices, even_slices
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.loop import fit
from gmulab.training.metrics import balanced_accuracy
from gmulab.training.scoring import predict
from gmulab.training.settings import Training
from gmulab.training.trainer import balanced_class_weights

CPU = torch.device("cpu")


def blobs(rows=50):
    y = np.arange(rows) % 3
    return Split((np.random.default_rng(0).normal(size=(rows, 5)) + y[:, None]).astype(np.float32), y)


def network():
    """It draws random numbers in two places and keeps running statistics, all of which a resumed run needs."""
    torch.manual_seed(0)
    return nn.Sequential(GMU(5, 8, 2, dither=0.01), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 3))


def jitter(inputs, generator):
    return inputs + 0.1 * torch.randn(inputs.shape, generator=generator, device=inputs.device)


def trained(model=None, data=None, seed=0, device=CPU, training=None, **options):
    model = model or network()
    training = training or Training(epochs=4, batch_size=16, learning_rate=0.01)
    return model, fit(model, data or blobs(), training, classes=3, seed=seed, device=device, **options)


def same_weights(a, b):
    return all(torch.equal(value, b.state_dict()[name]) for name, value in a.state_dict().items())


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_it_equals_a_plain_loop_over_torchs_optimizers(optimizer):
    data, model = blobs(), nn.Linear(5, 3)
    plain = copy.deepcopy(model)
    training = Training(epochs=6, optimizer=optimizer, learning_rate=0.05, half_life=2, weight_decay=0.01)
    _, history = trained(model, data, training=training)
    kind, extra = (torch.optim.Adam, {}) if optimizer == "adam" else (torch.optim.SGD, {"momentum": 0.9})
    stepper = kind(plain.parameters(), lr=0.05, weight_decay=0.01, **extra)
    schedule = torch.optim.lr_scheduler.StepLR(stepper, 2, 0.5)
    for row in history.curve:
        loss = nn.functional.cross_entropy(plain(torch.from_numpy(data.x)), torch.from_numpy(data.y))
        assert row["loss"] == pytest.approx(loss.item(), abs=1e-5)
        stepper.zero_grad()
        loss.backward()
        stepper.step()
        schedule.step()
    torch.testing.assert_close(model.weight, plain.weight)


@pytest.mark.parametrize(
    ("settings", "epoch", "rate"),
    [
        ({"schedule": "step"}, 149, 0.25),
        ({"schedule": "exponential"}, 25, 0.5**0.5),
        ({"schedule": "cosine", "final_rate": 0.2}, 100, 0.6),
        ({"schedule": "milestones", "milestones": [10, 20]}, 20, 0.01),
        ({"schedule": "constant"}, 199, 1),
    ],
)
def test_schedules(settings, epoch, rate):
    assert Training(learning_rate=1, **settings).rate(epoch) == pytest.approx(rate)


def test_one_cycle_changes_the_rate_at_every_step():
    # With this loss and no momentum, each step moves the bias by its rate.
    model, biases = nn.Linear(5, 3), []
    model.register_forward_pre_hook(lambda layer, _: biases.append(layer.bias[0].item()))
    settings = Training(epochs=2, batch_size=10, optimizer="sgd", momentum=0, learning_rate=1, schedule="one_cycle")
    trained(model, data=blobs(50), training=settings, loss=lambda outputs, _: outputs[:, 0].mean())
    wanted = np.interp(np.arange(10) + 0.5, [0, 2, 10], [0, 1, 0])
    np.testing.assert_allclose(-np.diff([*biases[:10], model.bias[0].item()]), wanted, atol=1e-5)


def test_bfloat16_follows_float32():
    def losses(precision):
        torch.manual_seed(0)
        settings = Training(epochs=5, batch_size=20, learning_rate=0.05, precision=precision)
        return [row["loss"] for row in trained(nn.Linear(5, 3), training=settings)[1].curve]

    wanted = losses("float32")
    assert wanted[-1] < 0.7 * wanted[0]
    assert losses("bfloat16") == pytest.approx(wanted, rel=0.05)


def test_the_seed_alone_decides_and_the_callers_random_state_is_kept():
    first, _ = trained()
    model = network()
    torch.rand(7)
    state = torch.get_rng_state()
    trained(model, observe=lambda model, epoch: {"noise": torch.rand(()).item()})
    assert torch.equal(torch.get_rng_state(), state)
    assert same_weights(first, model)
    assert not same_weights(first, trained(seed=1)[0])


def test_paired_models_see_the_same_augmented_batches():
    seen = [[], []]
    for model, batches in zip((network(), nn.Linear(5, 3)), seen, strict=True):
        model.register_forward_pre_hook(
            lambda _, inputs, batches=batches: batches.append(inputs[0]) if torch.is_grad_enabled() else None
        )
        trained(model, augment=jitter)
    assert torch.equal(torch.cat(seen[0]), torch.cat(seen[1]))


@pytest.mark.parametrize("rows", [201, 50, 2])
def test_batch_norm_trains_whatever_the_last_batch(rows):
    model, _ = trained(data=blobs(rows), training=Training(epochs=1))
    assert model[1].num_batches_tracked == 1
    assert predict(model, blobs(rows).x, CPU, batch_size=200).shape == (rows, 3)


@given(st.integers(2, 500), st.integers(2, 64))
def test_batches_cover_each_row_once_and_none_is_alone(rows, size):
    batches = [range(rows)[batch] for batch in batch_slices(rows, size)]
    assert [row for batch in batches for row in batch] == list(range(rows))
    assert all(2 <= len(batch) <= size + 1 for batch in batches)


@given(st.integers(2, 2000), st.integers(2, 200))
def test_training_batches_are_as_many_but_even(rows, size):
    batches = [range(rows)[batch] for batch in even_slices(rows, size)]
    assert [row for batch in batches for row in batch] == list(range(rows))
    assert len(batches) == len(batch_slices(rows, size))
    assert max(2, max(map(len, batches)) - 1) <= min(map(len, batches))


def test_an_epoch_uses_every_row_and_has_no_small_batch():
    model, data, batches = nn.Linear(5, 3), blobs(1402), []
    model.register_forward_pre_hook(lambda _, inputs: batches.append(inputs[0]))
    trained(model, data, training=Training(epochs=1))
    assert {len(batch) for batch in batches} == {175, 176}
    assert sorted(torch.cat(batches).tolist()) == sorted(data.x.tolist())


def test_images_become_channels_first_in_the_unit_range():
    images = torch.randint(256, (2, 4, 6, 3), dtype=torch.uint8)
    assert as_inputs(images)[1, 2, 3, 5] == images[1, 3, 5, 2] / 255
    assert as_inputs(images[..., 0]).shape == (2, 1, 4, 6)


def test_the_lowest_loss_rule_keeps_that_epochs_weights():
    snapshots = []

    def observe(model, epoch):
        snapshots.append(copy.deepcopy(model.state_dict()))
        return {}

    # The rate rises until the loss does.
    rising = Training(epochs=12, batch_size=8, learning_rate=0.01, schedule="cosine", final_rate=100)
    _, history = trained(training=rising, observe=observe)
    best = int(np.argmin([row["loss"] for row in history.curve]))
    assert history.lowest_epoch == best + 1 < 12
    torch.testing.assert_close(history.lowest_weights, snapshots[best], rtol=0, atol=0)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("stop_at", [1, 4, 7, 16])
@pytest.mark.parametrize("how", ["sigterm", "crash"])
def test_a_resumed_run_ends_as_an_uninterrupted_one(tmp_path, optimizer, stop_at, how):
    training = Training(epochs=4, batch_size=16, optimizer=optimizer, learning_rate=0.01)
    whole, expected = trained(training=training, augment=jitter)
    steps = []

    def interrupt(inputs, generator):
        if not torch.is_grad_enabled():  # Calibration is no step.
            return jitter(inputs, generator)
        steps.append(1)
        if how == "crash" and len(steps) == stop_at:
            raise SystemExit(137)
        if len(steps) == stop_at:
            os.kill(os.getpid(), signal.SIGTERM)
            os.kill(os.getpid(), signal.SIGTERM)
        return jitter(inputs, generator)

    seconds = 0 if how == "crash" else 1e9
    with pytest.raises(SystemExit):
        trained(training=training, augment=interrupt, checkpoint=Checkpoint(tmp_path / "run.pt", seconds))
    resumed, history = trained(training=training, augment=interrupt, checkpoint=Checkpoint(tmp_path / "run.pt", 1e9))
    assert same_weights(whole, resumed)
    assert (history.curve, history.lowest_epoch) == (expected.curve, expected.lowest_epoch)
    torch.testing.assert_close(history.lowest_weights, expected.lowest_weights, rtol=0, atol=0)
    assert len(steps) == 16 + (how == "crash")


def test_a_signal_during_calibration_loses_no_step(tmp_path):
    steps = []

    def interrupt(inputs, generator):
        steps.append(torch.is_grad_enabled())
        if steps == [True] * 16 + [False]:
            os.kill(os.getpid(), signal.SIGTERM)
        return inputs

    with pytest.raises(SystemExit):
        trained(augment=interrupt, checkpoint=Checkpoint(tmp_path / "run.pt", 1e9))
    resumed, _ = trained(augment=interrupt, checkpoint=Checkpoint(tmp_path / "run.pt", 1e9))
    assert sum(steps) == 16
    assert same_weights(resumed, trained()[0])


def test_a_loss_that_is_not_finite_fails_and_is_never_saved(tmp_path):
    data = blobs()
    data.x[:] = np.nan
    with pytest.raises(GmulabError, match=r"loss is not finite.*epoch 1"):
        trained(nn.Linear(5, 3), data, checkpoint=Checkpoint(tmp_path / "run.pt", 0))
    assert not list(tmp_path.iterdir())


def test_progress_is_plain_lines_in_a_log_and_a_bar_on_a_terminal(capsys, monkeypatch):
    trained(label="run")
    logged = capsys.readouterr().err
    assert "run: epoch 4/4, loss " in logged
    assert "\r" not in logged
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    trained(label="run")
    assert "\r" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")
@given(st.lists(st.tuples(st.sampled_from([0, 1, 3]), st.integers(0, 3)), min_size=1, max_size=40))
def test_class_weights_and_balanced_accuracy_match_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    present = np.unique(truth)
    weights = balanced_class_weights(torch.tensor(truth), 4).numpy()
    np.testing.assert_allclose(weights[present], compute_class_weight("balanced", classes=present, y=truth), rtol=1e-6)
    assert balanced_accuracy(truth, predicted) == pytest.approx(balanced_accuracy_score(truth, predicted))


def test_class_weights_reach_the_loss():
    y = (np.arange(100) < 10).astype(np.int64)
    model, training = nn.Linear(5, 3), Training(epochs=150, learning_rate=0.1, class_weights=True)
    trained(model, Split(np.zeros((100, 5), np.float32), y), training=training)
    assert model.bias[0].item() == pytest.approx(model.bias[1].item(), abs=0.02)


def test_mixed_precision_learns():
    _, history = trained(training=Training(epochs=20, learning_rate=0.05, precision="bfloat16"))
    assert history.curve[-1]["loss"] < 0.8 * history.curve[0]["loss"]
