"""The trainer on a GPU. The oracle for a replayed step is the same step launched kernel by kernel."""

import copy
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from gmulab.data.dataset import Split
from gmulab.models import build
from gmulab.models.catalogue import catalog
from gmulab.nn import GMU
from gmulab.separability.mcr2 import mcr2_loss
from gmulab.training.batches import place
from gmulab.training.loop import fit
from gmulab.training.replay import WARM_UP
from gmulab.training.settings import Training
from gmulab.training.trainer import backward_pass

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
CUDA = torch.device("cuda")
LABELS = np.arange(50) % 3
BLOBS = Split((np.random.default_rng(0).normal(size=(50, 5)) + LABELS[:, None]).astype(np.float32), LABELS)


def network(noise=0.0):
    torch.manual_seed(0)
    return nn.Sequential(GMU(5, 8, 2, dither=noise), nn.BatchNorm1d(8), nn.Dropout(noise), nn.Linear(8, 3))


def trained(model, **settings):
    training = Training(epochs=8, batch_size=16, learning_rate=0.02, schedule="cosine", **settings)
    return fit(model, BLOBS, training, classes=3, seed=0, device=CUDA)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_replayed_training_ends_where_plain_training_does(optimizer, noise):
    models = network(noise), network(noise)
    plain = trained(models[0], optimizer=optimizer, cuda_graph=False)
    replayed = trained(models[1], optimizer=optimizer)
    assert [row["loss"] for row in replayed.curve] == pytest.approx([row["loss"] for row in plain.curve], rel=1e-4)
    torch.testing.assert_close(models[1].state_dict(), models[0].state_dict(), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", catalog())
def test_every_model_replays_with_the_gradients_of_a_plain_step(name):
    shape = catalog()[name].example
    loss = partial(mcr2_loss, classes=4) if name.startswith("mcr2") else nn.CrossEntropyLoss()
    torch.manual_seed(0)
    replayed = place(build(name, shape, 4), CUDA)
    models = {True: replayed, False: copy.deepcopy(replayed)}
    steps = {graph: backward_pass(model, loss, Training(cuda_graph=graph), CUDA) for graph, model in models.items()}
    for turn in range(WARM_UP + 2):
        x, y, found = torch.rand(8, *shape, device=CUDA), torch.arange(8, device=CUDA) % 4, []
        for graph, model in models.items():
            model.zero_grad()
            torch.manual_seed(turn)
            value = steps[graph](x, y).clone()
            found.append((value, torch.cat([w.grad.flatten() for w in model.parameters() if w.grad is not None])))
        torch.testing.assert_close(found[0][0], found[1][0], atol=1e-3, rtol=1e-3)
        assert (found[0][1] - found[1][1]).norm() <= 0.02 * found[1][1].norm()


def test_mixed_precision_learns():
    curve = trained(network(), precision="bfloat16").curve
    assert curve[-1]["loss"] < 0.8 * curve[0]["loss"]


def test_a_plain_step_never_waits_for_the_device():
    model = network(0.1)
    model.register_forward_pre_hook(
        lambda *_: torch.cuda.set_sync_debug_mode("error" if torch.is_grad_enabled() else "default")
    )
    next(model.parameters()).register_post_accumulate_grad_hook(lambda _: torch.cuda.set_sync_debug_mode("default"))
    try:
        assert len(trained(model, cuda_graph=False).curve) == 8
    finally:
        torch.cuda.set_sync_debug_mode("default")


def train_a_model_that_reads_values():
    model = network()
    model.register_forward_hook(lambda _, __, output: output / output.abs().max().item())
    trained(model)


def test_a_model_that_reads_values_is_told_which_key_to_set():
    # A failed capture leaves CUDA unusable in its process, so it must not happen in that of the other tests.
    script = "from tests.training.test_cuda import train_a_model_that_reads_values as train; train()"
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "set training.cuda_graph to false" in done.stderr.splitlines()[-1]
