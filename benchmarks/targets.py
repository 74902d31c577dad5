"""The layers' speed targets, as ratios to ordinary counterparts. Training is timed with and without Adam."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import inf

import onnxruntime
import torch
from torch import Tensor, nn

from benchmarks.measuring import arguments, header, milliseconds, ratio, row
from benchmarks.networks import CLASSES, PLAIN, training_step
from gmulab.models import build
from gmulab.nn import GMUConv2d, freeze
from gmulab.training.batches import place
from gmulab.training.settings import Training
from gmulab.training.timing import Step, inference, interleave

Maker = Callable[[nn.Module, Tensor], Step]


def layer_step(layer: nn.Module, x: Tensor, update: bool) -> Step:
    """A lone layer's forward and backward pass, which reaches `x` too if that asks for it."""
    grad, optimizer = torch.randn_like(layer.train()(x)), torch.optim.Adam(layer.parameters(), fused=True)

    def step() -> None:
        layer(x).backward(grad)
        if update:
            optimizer.step()
        layer.zero_grad()
        x.grad = None

    return step


def in_onnxruntime(model: nn.Module, x: Tensor) -> Step:
    program = torch.onnx.export(freeze(model).cpu(), (x.cpu(),), verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # A session that spins while it waits would take a core from the other one.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    return partial(session.run, None, {session.get_inputs()[0].name: x.cpu().numpy()})


@dataclass(frozen=True)
class Case:
    """`pair` makes the subject and its counterpart. A measure is timed only if it has a target."""

    pair: Callable[[], tuple[nn.Module, nn.Module]]
    batch: tuple[int, ...]
    training: float | None = None
    inference: float | None = None
    onnx: float | None = None
    settings: Training = PLAIN
    # A later layer gets rectified features in the channels-last layout, and passes a gradient back to them.
    deep: bool = False


def networks(subject: str, twin: str, batch: tuple[int, ...], width: int | None = None, **targets: object) -> Case:
    options = {"width": width} if width else {}
    return Case(lambda: tuple(build(name, batch[1:], CLASSES, **options) for name in (subject, twin)), batch, **targets)


BFLOAT16 = Training(precision="bfloat16", cuda_graph=False)
CASES = {
    # Order 3 has the multiply-adds of three times as many ordinary filters.
    "second-layer": Case(
        lambda: (GMUConv2d(64, 128, 3, 3, padding=1, dither=0), nn.Conv2d(64, 384, 3, padding=1, bias=False)),
        (32, 64, 14, 14),
        training=1.2,
        deep=True,
    ),
    "vgg-gmu": networks("gmu3_vgg16", "vgg16", (64, 3, 32, 32), 16, training=1.2, settings=BFLOAT16),
    "vgg-control": networks("normalized_vgg16", "vgg16", (64, 3, 32, 32), 16, training=1.15, settings=BFLOAT16),
    "vgg-gain-control": networks("gain_control_vgg16", "vgg16", (128, 3, 32, 32), 16, training=1.15, settings=BFLOAT16),
    "cnn": networks("gmu_cnn", "cnn", (200, 1, 28, 28), inference=1.15, onnx=1.15),
    "resnet18": networks("gmu_resnet18", "resnet18", (64, 3, 32, 32), training=1.25, inference=1.3),
    "stem": Case(
        lambda: (GMUConv2d(3, 64, 7, 3, 2, 3), nn.Conv2d(3, 64, 7, 2, 3, bias=False)),
        (8, 3, 224, 224),
        training=5,
        inference=5,
    ),
}


def measures(case: Case, whole: bool) -> Iterator[tuple[str, Maker, float]]:
    train = partial(training_step, settings=case.settings) if whole else layer_step
    candidates = [
        ("training", partial(train, update=True), case.training),
        ("training, no optimiser", partial(train, update=False), case.training),
        ("inference", inference, case.inference),
        ("onnxruntime", in_onnxruntime, case.onnx),
    ]
    return ((what, make, target) for what, make, target in candidates if target)


def main() -> None:
    options = arguments(argparse.ArgumentParser(prog="python -m benchmarks.targets", description=__doc__), list(CASES))
    header("Case", "Batch", "Measure", "Counterpart, ms", "Ratio")
    for name in options.names:
        case = CASES[name]
        pair, x = [place(model, options.device) for model in case.pair()], torch.rand(case.batch, device=options.device)
        if case.deep:
            x = torch.randn_like(x).relu().contiguous(memory_format=torch.channels_last).requires_grad_()
        for what, make, target in measures(case, whole=not isinstance(pair[0], GMUConv2d)):
            steps = dict(zip(("subject", "counterpart"), (make(model, x) for model in pair), strict=True))
            seconds = interleave(steps, options.device, options.rounds or 15)
            most = target if options.device.type == "cpu" else inf
            row(name, len(x), what, milliseconds(seconds["counterpart"]), ratio(*seconds.values(), most=most))


if __name__ == "__main__":
    main()
