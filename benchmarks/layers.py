"""Single layers against torch's own, with a profile of where each GMU layer spends its time."""

import argparse
from collections.abc import Callable

import torch
from torch import Tensor, nn

from benchmarks.measuring import arguments, header, milliseconds, profile_text, ratio, row
from gmulab.nn import GMU, GMUConv2d
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.training.batches import place
from gmulab.training.timing import Step, interleave

Case = tuple[nn.Module, nn.Module, Tensor]


def convolution(batch: tuple[int, ...], units: int, kernel: int, order: int, stride: int = 1) -> Case:
    shape, window = (batch[1], units, kernel), (stride, kernel // 2)
    return GMUConv2d(*shape, order, *window), nn.Conv2d(*shape, *window), torch.rand(batch)


def dense(layer: GMU | MixedOrderGMU) -> Case:
    return layer, nn.Linear(layer.in_features, layer.out_features), torch.rand(200, layer.in_features)


CASES: dict[str, Callable[[], Case]] = {
    "cnn": lambda: convolution((200, 1, 28, 28), 64, 3, 3),
    "vgg16-3": lambda: convolution((64, 3, 32, 32), 64, 3, 3),
    "vgg16-8": lambda: convolution((64, 3, 32, 32), 64, 3, 8),
    "resnet18": lambda: convolution((64, 3, 32, 32), 64, 7, 3, stride=2),
    "second-layer": lambda: convolution((32, 64, 14, 14), 128, 3, 3),
    "gmu-s-21": lambda: dense(MixedOrderGMU(21, 128)),
    "gmu-s-128": lambda: dense(MixedOrderGMU(128, 128)),
    "gmu-s-856": lambda: dense(MixedOrderGMU(856, 128)),
    "order-8-d-500": lambda: dense(GMU(500, 512, 8)),
    "neglog-d-1000": lambda: dense(GMU(1000, 20, 3, bias=False, activation="neglog")),
}


def both_passes(layer: nn.Module, x: Tensor) -> Step:
    grad, parameters = torch.randn_like(layer.train()(x)), list(layer.parameters())
    return lambda: torch.autograd.grad(layer(x), parameters, grad)


def forward_only(layer: nn.Module, x: Tensor) -> Step:
    # Inference mode would hide from the profile what composite operations are made of.
    layer.eval()
    return torch.no_grad()(lambda: layer(x))


def main() -> None:
    options = arguments(argparse.ArgumentParser(prog="python -m benchmarks.layers", description=__doc__), list(CASES))
    device, rounds = options.device, options.rounds or 7
    header("Layer", "Measure", "torch's, ms", "GMU, ms", "Ratio", "The GMU's time")
    for name in options.names:
        gmu, plain, x = CASES[name]()
        for what, make in ("training", both_passes), ("inference", forward_only):
            steps = {"gmu": make(place(gmu, device), x.to(device)), "plain": make(place(plain, device), x.to(device))}
            seconds = interleave(steps, device, rounds)
            times = milliseconds(seconds["plain"]), milliseconds(seconds["gmu"])
            row(name, what, *times, ratio(*seconds.values()), profile_text(steps["gmu"], device, repeats=3))


if __name__ == "__main__":
    main()
