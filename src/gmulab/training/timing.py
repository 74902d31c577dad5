"""Timing networks against each other, for the benchmarks and for the study `cost`."""

import time
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from gmulab.hardware import processor

Step = Callable[[], object]


def _own_clock(device: torch.device) -> bool:
    """Whether this thread does all the work, so that its CPU time can be read instead of the wall clock."""
    return device.type == "cpu" and torch.get_num_threads() == 1


def hardware(device: torch.device) -> str:
    """What `interleave` would measure on, and with which clock."""
    if device.type == "cuda":
        machine = torch.cuda.get_device_name(device)
    else:
        threads = torch.get_num_threads()
        machine = f"{processor()}, {threads} thread{'s' * (threads > 1)}"
    return f"{machine}, torch {torch.__version__}, {'CPU time' if _own_clock(device) else 'wall time'}"


def now(device: torch.device) -> float:
    """A reading in seconds, once `device` has finished its work. CPU time ignores other processes' turns."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.thread_time() if _own_clock(device) else time.perf_counter()


def interleave(steps: Mapping[str, Step], device: torch.device, rounds: int) -> dict[str, list[float]]:
    """The seconds that each of `steps` takes in each round, after a round of warming up.

    The steps take turns, in an order that reverses every round, so a machine whose speed drifts treats them alike.
    """
    seconds: dict[str, list[float]] = {name: [] for name in steps}
    for turn in range(rounds + 1):
        for name in list(steps)[:: -1 if turn % 2 else 1]:
            started = now(device)
            steps[name]()
            seconds[name].append(now(device) - started)
    return {name: times[1:] for name, times in seconds.items()}


def inference(model: nn.Module, x: Tensor) -> Step:
    """Put `model` in evaluation mode, and return a step that scores the batch `x`."""
    model.eval()
    return torch.inference_mode()(lambda: model(x))
