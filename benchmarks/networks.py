"""Whole GMU networks against their ordinary twins and against the literal equation, at the paper's size."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import torch
from torch import Tensor, nn

from benchmarks.measuring import arguments, header, milliseconds, peak_bytes, ratio, row
from gmulab.models import build
from gmulab.nn import GMUConv2d
from gmulab.nn.reference import literal
from gmulab.training.batches import place
from gmulab.training.optimizer import Optimizer
from gmulab.training.replay import WARM_UP, Replay
from gmulab.training.settings import Training
from gmulab.training.timing import Step, inference, interleave
from gmulab.training.trainer import backward_pass

CLASSES = 10
MAX_MEMORY = 1.25
# The literal layer is so much slower that a few rounds settle its ratio.
LITERAL_ROUNDS = 2
PLAIN = Training(cuda_graph=False)


def second_layer(model: nn.Module) -> nn.Module:
    """`cnn` with a GMU as its second layer, from 64 to 128 channels, without dither."""
    model[4], model[6] = GMUConv2d(64, 128, 3, 3, padding=1, dither=0), nn.Identity()
    return model


@dataclass(frozen=True)
class Case:
    """`targets` are the highest allowed ratios to the twin, in training and in inference, on a CPU."""

    gmu: str
    twin: str
    batch: tuple[int, ...]
    rounds: int
    targets: tuple[float, float] | None = None
    # The literal layer's residual must fit in memory several times over, so some cases give it part of the batch.
    literal_batch: int | None = None
    change: Callable[[nn.Module], nn.Module] = lambda model: model


CASES = {
    "cnn": Case("gmu_cnn", "cnn", (200, 1, 28, 28), 21, (1.10, 1.20)),
    "vgg16-3": Case("gmu3_vgg16", "vgg16", (64, 3, 32, 32), 9, (1.10, 1.15)),
    "vgg16-8": Case("gmu8_vgg16", "vgg16", (64, 3, 32, 32), 7, (1.10, 1.15), literal_batch=8),
    "resnet18": Case("gmu_resnet18", "resnet18", (64, 3, 32, 32), 15, (1.30, 1.30), literal_batch=8),
    "gmu-s-21": Case("gmu_s", "tabular_resnet", (200, 21), 50, (1.20, 1.20)),
    "gmu-s-128": Case("gmu_s", "tabular_resnet", (200, 128), 50, (1.20, 1.20)),
    "gmu-s-856": Case("gmu_s", "tabular_resnet", (200, 856), 50, (1.60, 1.60)),
    "second-layer": Case("cnn", "cnn", (32, 1, 28, 28), 7, literal_batch=2, change=second_layer),
    "resnet50": Case("gmu_resnet50", "resnet50", (2, 3, 224, 224), 5, literal_batch=1),
}


def training_step(model: nn.Module, x: Tensor, settings: Training, update: bool = True) -> Step:
    """The trainer's step: a forward pass, a backward pass and, with `update`, Adam."""
    backward = backward_pass(model.train(), nn.CrossEntropyLoss(), settings, x.device)
    optimizer = Optimizer(model.parameters(), settings)
    labels = torch.randint(CLASSES, (len(x),), device=x.device)

    def step() -> None:
        backward(x, labels)
        if update:
            optimizer.step(settings.learning_rate)
        else:
            model.zero_grad()

    return warmed(step, x.device)


def inference_step(model: nn.Module, x: Tensor, settings: Training) -> Step:
    step = inference(torch.compile(model) if settings.compile else model, x)
    return warmed(Replay(step, x.device) if settings.cuda_graph and x.is_cuda else step, x.device)


def warmed(step: Step, device: torch.device) -> Step:
    for _ in range(WARM_UP + 1 if device.type == "cuda" else 0):
        step()
    return step


def training_megabytes(model: nn.Module, x: Tensor) -> float:
    """The peak during a step, with the weights, Adam's two moments, the buffers and the batch."""
    held = 3 * sum(weight.nbytes for weight in model.parameters()) + sum(kept.nbytes for kept in (*model.buffers(), x))
    return (held + peak_bytes(training_step(model, x, PLAIN), x.device)) / 1e6


def measure(case: Case, options: argparse.Namespace) -> list[list[str]]:
    """This case's cells for training, inference and memory."""
    x, device = torch.rand(case.batch, device=options.device), options.device
    models = {
        "gmu": case.change(build(case.gmu, case.batch[1:], CLASSES)),
        "twin": build(case.twin, case.batch[1:], CLASSES),
    }
    for model in models.values():
        model.to(device) if options.contiguous else place(model, device)
    slow, few = None if options.no_literal else literal(models["gmu"]), x[: case.literal_batch]
    peaks = [training_megabytes(model, x) for model in models.values()]
    memory = [f"{peaks[1]:.0f}", f"{peaks[0]:.0f}", f"{peaks[0] / peaks[1]:.2f}", "not run"]
    targets = case.targets if device.type == "cpu" else None
    if targets and peaks[0] > MAX_MEMORY * peaks[1]:
        memory[2] += f" MISSES {MAX_MEMORY}"
    if slow:
        memory[3] = f"{training_megabytes(slow, few) / training_megabytes(models['gmu'], few):.1f}"
    settings, tables = Training(compile=options.compile, cuda_graph=options.graph), []
    for make, target in zip((training_step, inference_step), targets or (inf, inf), strict=True):
        steps = {name: make(model, x, settings) for name, model in models.items()}
        seconds = interleave(steps, device, options.rounds or case.rounds)
        cells = [
            milliseconds(seconds["twin"]),
            milliseconds(seconds["gmu"]),
            ratio(*seconds.values(), most=target),
            "not run",
        ]
        if slow:
            steps = {"literal": make(slow, few, PLAIN), "gmu": make(models["gmu"], few, PLAIN)}
            cells[3] = ratio(*interleave(steps, device, LITERAL_ROUNDS).values())
        tables.append(cells)
    return [*tables, memory]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.networks", description=__doc__)
    parser.add_argument(
        "--no-literal", action="store_true", help="leave out the literal layer, which is slow and large"
    )
    parser.add_argument("--contiguous", action="store_true", help="torch's default layout instead of channels-last")
    parser.add_argument("--compile", action="store_true", help="time both networks under torch.compile")
    parser.add_argument("--graph", action="store_true", help="replay both networks as CUDA graphs, as the trainer does")
    options = arguments(parser, list(CASES))
    header("Network", "Batch", "Measure", "Twin", "GMU", "GMU / twin", "Literal / GMU")
    for name in options.names:
        for what, cells in zip(
            ("training, ms", "inference, ms", "memory, MB"), measure(CASES[name], options), strict=True
        ):
            row(name, CASES[name].batch[0], what, *cells)


if __name__ == "__main__":
    main()
