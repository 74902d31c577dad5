"""A fitted model as one ONNX graph: the encoder, the network or the trees, and the step to predictions."""

import json
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import pandas as pd
import torch
from onnx import TensorProto, compose, helper, numpy_helper

from gmulab.data.encoder import FARTHEST, Category, Encoder, Number
from gmulab.deploy.fitted import Fitted
from gmulab.nn import freeze

OPSETS = {"": 18, "ai.onnx.ml": 3}
IR_VERSION = 10
IMAGES = "images"
PROBABILITIES = "probabilities"
PREDICTION = "prediction"
PRODUCER = "gmulab"
# The names of the graph's internal values start with this, so that they cannot clash with a user's column names.
INNER = "gmulab/"


class _Graph:
    """Nodes in the order of their use. `add` takes earlier values by name, and constants as arrays."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, kind: int, *shape: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["n", *shape]))
        return name

    def add(self, operator: str, *operands: str | np.ndarray, output: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = output or f"{INNER}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"{INNER}constant{len(self.constants)}"))
        return self.constants[-1].name


def input_name(column: str) -> str:
    return f"{column} (input)" if column in (PROBABILITIES, PREDICTION) or column.startswith(INNER) else column


def to_onnx(model: Fitted, labels: list[str], inputs: Mapping[str, Any]) -> onnx.ModelProto:
    """docs/predicting.md describes the graph's inputs and outputs."""
    graph = _Graph()
    if "shape" in inputs:
        x = graph.input(IMAGES, TensorProto.FLOAT, *inputs["shape"])
    else:
        x = _encode(graph, Encoder.from_json(inputs["encoder"]), inputs["schema"])
    scores = graph.add("Cast", (_trees if model.has_trees else _network)(graph, model, x), to=TensorProto.DOUBLE)
    if labels:
        calibration = model.decision.calibration
        logits = graph.add("Add", graph.add("Mul", scores, np.array(calibration.scale)), np.array(calibration.shift))
        graph.add("Softmax", logits, axis=1, output=PROBABILITIES)
        chosen = graph.add("ArgMax", logits if model.decision.likeliest else scores, axis=1, keepdims=0)
        graph.add("Gather", np.array(labels, object), chosen, output=PREDICTION)
        outputs = [(PROBABILITIES, TensorProto.DOUBLE, ["n", len(labels)]), (PREDICTION, TensorProto.STRING, ["n"])]
    else:
        target = model.description["target"]
        scaled = graph.add("Mul", graph.add("Squeeze", scores, np.array([1])), np.array(target["deviation"]))
        graph.add("Add", scaled, np.array(target["mean"]), output=PREDICTION)
        outputs = [(PREDICTION, TensorProto.DOUBLE, ["n"])]
    declared = [helper.make_tensor_value_info(*output) for output in outputs]  # type: ignore[arg-type]
    whole = helper.make_model(
        helper.make_graph(graph.nodes, "gmulab", graph.inputs, declared, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name=PRODUCER,
    )
    about = {"classes": json.dumps(labels)}
    if "shape" in inputs:
        about |= {"pixel_scale": "0..1", "ranges": json.dumps(inputs["ranges"])}
    helper.set_model_props(whole, about)
    return whole


def spellings_of(entry: Mapping[str, Any]) -> dict[str, str]:
    """Map each spelling that the graph accepts to its category. `entry` is the column's entry in the schema."""
    categories = entry["categories"]
    spellings = {name: name for name in categories}
    # Programs write booleans as true, True or TRUE, and a typed file such as Parquet shows no spelling at all.
    for name in {"true", "false"}.intersection(categories):
        spellings |= {name.title(): name, name.upper(): name}
    for cell, name in entry.get("spellings", {}).items():
        if name in spellings:
            spellings |= {cell: name, cell.strip(): name}
    return spellings


def _encode(graph: _Graph, encoder: Encoder, schema: Mapping[str, Any]) -> str:
    """What `encoder.transform` does, from one input (n,) for each column."""
    numbers = [column for column in encoder.columns if isinstance(column, Number)]
    parts = []
    if numbers:
        given = [graph.input(input_name(column.name), TensorProto.DOUBLE) for column in numbers]
        x = graph.add("Concat", *(graph.add("Unsqueeze", name, np.array([1])) for name in given), axis=1)
        low, median, high = (np.array([getattr(each, key) for each in numbers]) for key in ("low", "median", "high"))
        gaps = graph.add("IsNaN", x)
        # A number that --missing named, such as -999, is a gap in the columns of plain numbers.
        is_plain = np.array([schema["columns"][each.name]["kind"] == "number" for each in numbers])
        for mark in pd.to_numeric(schema["missing"], errors="coerce"):
            gaps = graph.add("Or", gaps, graph.add("Equal", x, np.where(is_plain, mark, np.nan)))
        x = graph.add("Where", gaps, median, x)
        # Halving keeps the range finite. A column that never varied is divided by infinity, and so stays 0.
        x = graph.add("Sub", graph.add("Mul", x, np.array(0.5)), low / 2)
        x = graph.add("Div", x, np.where(high > low, high / 2 - low / 2, np.inf))
        x = graph.add("Clip", x, np.array(-FARTHEST), np.array(FARTHEST))
        parts.append(graph.add("Cast", x, to=TensorProto.FLOAT))
    for column in encoder.columns:
        if isinstance(column, Category):
            name = graph.input(input_name(column.name), TensorProto.STRING)
            spellings = spellings_of(schema["columns"][column.name])
            mapping: dict[str, Any] = {"keys_strings": list(spellings), "values_strings": list(spellings.values())}
            name = graph.add("LabelEncoder", name, domain="ai.onnx.ml", default_string="", **mapping)
            parts.append(graph.add("OneHotEncoder", name, domain="ai.onnx.ml", cats_strings=column.categories, zeros=1))
    return graph.add("Concat", *parts, axis=1)


def _network(graph: _Graph, model: Fitted, x: str) -> str:
    example = torch.rand(2, *model.description["input_shape"])
    # The exporter remarks on its own deprecations, and on libraries that it could support.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            freeze(model.network), (example,), dynamic_shapes=({0: "n"},), opset_version=OPSETS[""], verbose=False
        )
    assert program is not None
    inner = compose.add_prefix_graph(program.model_proto.graph, f"{INNER}network/")
    for node in inner.node:
        del node.metadata_props[:]  # They hold tracebacks, with this machine's paths.
    graph.add("Identity", x, output=inner.input[0].name)
    graph.nodes += inner.node
    graph.constants += inner.initializer
    return inner.output[0].name


def _trees(graph: _Graph, model: Fitted, x: str) -> str:
    """XGBoost's trees, whose leaves add up to the scores. With two classes, they all count towards the second."""
    forest = json.loads(model.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    classes = model.description["classes"]
    nodes = []
    leaves = []
    for number, (tree, output) in enumerate(zip(forest["trees"], forest["tree_info"], strict=True)):
        keys = ("left_children", "right_children", "split_indices", "split_conditions")
        for node, (left, right, feature, value) in enumerate(zip(*(tree[key] for key in keys), strict=True)):
            mode = "LEAF" if left < 0 else "BRANCH_LT"
            nodes.append((number, node, mode, feature, float(value), max(left, 0), max(right, 0)))
            leaves += [(number, node, output + (classes == 2), float(value))] if left < 0 else []
    names = ("treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids")
    attributes = {f"nodes_{name}": column for name, column in zip(names, zip(*nodes, strict=True), strict=True)}
    names = ("treeids", "nodeids", "ids", "weights")  # type: ignore[assignment]
    attributes |= {f"target_{name}": column for name, column in zip(names, zip(*leaves, strict=True), strict=True)}
    return graph.add("TreeEnsembleRegressor", x, domain="ai.onnx.ml", n_targets=classes or 1, **attributes)
