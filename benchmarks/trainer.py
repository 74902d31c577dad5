"""A short run of the trainer against a plain DataLoader loop over the same model, on a made-up table."""

import argparse
import copy
from functools import partial

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.measuring import arguments, header, milliseconds, profile_text, ratio, row
from gmulab.data.dataset import Split
from gmulab.models import build
from gmulab.training.batches import inference_batch_size
from gmulab.training.calibration import calibrate
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.timing import Step, interleave

ROWS, FEATURES, CLASSES = 4000, 21, 2
TARGET = 1.3
# In each round. Calibrating batch norm, and recording a CUDA graph, are paid for once in a run.
EPOCHS = {"cpu": 5, "cuda": 20}
CASES = {
    "tabular_resnet": ("tabular_resnet", {}),
    "gmu_s": ("gmu_s", {}),
    "tabular_resnet-128": ("tabular_resnet", {"width": 128}),
    "gmu_s-128": ("gmu_s", {"width": 128}),
}


def plain_epoch(model: nn.Module, data: Split, training: Training, device: torch.device) -> Step:
    """The loop of torch's tutorials, with the running loss that the trainer keeps too."""
    tensors = TensorDataset(torch.from_numpy(data.x), torch.from_numpy(data.y))
    loader = DataLoader(tensors, training.batch_size, shuffle=True)
    optimizer = torch.optim.Adam(model.to(device).train().parameters(), training.learning_rate)

    def epoch() -> float:
        total = 0.0
        for x, y in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(x.to(device)), y.to(device))
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total

    return epoch


def compare(name: str, device: torch.device, rounds: int) -> None:
    data = Split(torch.rand(ROWS, FEATURES).numpy(), torch.randint(CLASSES, (ROWS,)).numpy())
    model = build(CASES[name][0], (FEATURES,), CLASSES, **CASES[name][1]).to(device)
    training = Training(epochs=EPOCHS[device.type])
    epoch = plain_epoch(copy.deepcopy(model), data, training, device)
    steps = {
        "plain": lambda: [epoch() for _ in range(training.epochs)],
        # The trainer alone pays for setting up, and for calibration, in every round.
        "trainer": lambda: fit(model, data, training, classes=CLASSES, seed=0, device=device),
        "calibration": partial(
            calibrate, model, torch.tensor(data.x, device=device).split(inference_batch_size(data.x))
        ),
    }
    plain, trainer, calibration = interleave(steps, device, rounds).values()
    in_epochs = ratio(calibration, [seconds / training.epochs for seconds in trainer])
    # A graph's operations cannot be timed one by one.
    profile = profile_text(steps["trainer"], device, repeats=1) if device.type == "cpu" else "not run"
    row(name, milliseconds(plain), milliseconds(trainer), ratio(plain, trainer, least=TARGET), in_epochs, profile)


def main() -> None:
    options = arguments(argparse.ArgumentParser(prog="python -m benchmarks.trainer", description=__doc__), list(CASES))
    header("Model", "Plain loop, ms", "Trainer, ms", "Speed-up", "Calibration, epochs", "The trainer's time")
    for name in options.names:
        compare(name, options.device, options.rounds or 9)


if __name__ == "__main__":
    main()
