"""Refusing a model that was exported in training mode, whose scores would depend on chance or on the batch."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import fx, nn

from gmulab.errors import GmulabError

if TYPE_CHECKING:
    from gmulab.robustness.feeding import Feeder

RANDOM_OPERATORS = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}
TRIAL_IMAGES = 4
# Scores count as different if they are further apart than this share of the largest score. Rounding stays below it.
TOLERANCE = 1e-3


def check_program(module: nn.Module) -> None:
    """Refuse `module` if a graph that torch.export has recorded in it has an operator in training mode."""
    graphs = [part.graph for part in module.modules() if isinstance(part, fx.GraphModule)]
    for node in chain.from_iterable(graph.nodes for graph in graphs):
        if isinstance(node.target, torch._ops.OpOverload) and _trains(node.target, node):
            raise _refusal(f"it has {node.target.overloadpacket.__name__} switched on")


def check_onnx(model: onnx.ModelProto) -> None:
    """Refuse `model` if it has an operator in training mode. Its external weights need not have been loaded."""
    nodes = list(onnx_nodes(model))
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in nodes if node.op_type == "Constant"}

    def constant(node: onnx.NodeProto, position: int) -> float | None:
        tensor = constants.get(node.input[position]) if position < len(node.input) else None
        if tensor is None or not tensor.data_type or tensor.data_location == onnx.TensorProto.EXTERNAL:
            return None
        return numpy_helper.to_array(tensor).item()

    for node in nodes:
        # Only in training does batch norm return its statistics too. Older opsets have no other mark.
        normalises = node.op_type == "BatchNormalization" and (
            any(node.output[1:]) or any(each.name == "training_mode" and each.i for each in node.attribute)
        )
        drops = node.op_type == "Dropout" and constant(node, 2) and constant(node, 1) != 0
        if normalises or drops or node.op_type in RANDOM_OPERATORS:
            raise _refusal(f"it has {node.op_type} switched on")


def check_behaviour(feeder: "Feeder") -> None:
    """Catch what a graph does not name, such as batch norm that an exporter has written out as arithmetic."""
    images = feeder.noise(min(TRIAL_IMAGES, feeder.model.most))
    outputs = feeder(images)
    if _differ(outputs, feeder(images)):
        raise _refusal("it gives other scores each time that it sees an image")
    images[1:] = 255
    if not feeder.model.rounds_by_batch and _differ(outputs[:1], feeder(images)[:1]):
        raise _refusal("an image's scores depend on the other images in its batch")


def onnx_nodes(model: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    """Every node, with those inside functions, branches and loops."""
    waiting = [*model.graph.node, *chain.from_iterable(function.node for function in model.functions)]
    while waiting:
        node = waiting.pop()
        waiting += chain.from_iterable(attribute.g.node for attribute in node.attribute)
        yield node


def _trains(operator: torch._ops.OpOverload, node: fx.Node) -> bool:
    names = [argument.name for argument in operator._schema.arguments]
    given: dict[str, Any] = {argument.name: argument.default_value for argument in operator._schema.arguments}
    given |= dict(zip(names, node.args, strict=False)) | dict(node.kwargs)
    switches = [given[name] for name in ("train", "training", "use_input_stats") if name in given]
    if False in switches:
        return False
    # Instance norm uses its input's statistics in both modes, but then it keeps no running ones.
    if given.get("running_mean") is not None:
        return bool(switches) or "with_update" in operator.name()
    rates = [given[name] for name in ("p", "dropout", "dropout_p") if name in given]
    return torch.Tag.nondeterministic_seeded in operator.tags and 0 not in rates


def _differ(first: np.ndarray, second: np.ndarray) -> bool:
    if first.dtype.kind != "f":
        return not np.array_equal(first, second)
    largest = np.abs(first).max(where=np.isfinite(first), initial=0)
    return not np.allclose(first, second, rtol=0, atol=TOLERANCE * largest)


def _refusal(sign: str) -> GmulabError:
    return GmulabError(
        f"the model was exported in training mode: {sign}. Call model.eval(), and export it again. "
        "If it does that in evaluation mode too, score the module itself with gmulab.robustness.evaluate."
    )
