"""An ONNX file as a model."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

from gmulab.deploy.graphs import PREDICTION, PROBABILITIES, PRODUCER
from gmulab.errors import GmulabError
from gmulab.robustness.classes import as_scores
from gmulab.robustness.model import Model, not_one_batch, unknown_input_type
from gmulab.robustness.predictors import class_output
from gmulab.robustness.training_mode import check_onnx, onnx_nodes

INPUT_TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}
ONLY_FATAL_MESSAGES = 4


def open_onnx(path: Path) -> Model:
    stored = onnx.load(path, format="protobuf", load_external_data=False)
    check_onnx(stored)
    metadata = {entry.key: entry.value for entry in stored.metadata_props}
    is_ours = stored.producer_name == PRODUCER
    session = _session(path)

    inputs = session.get_inputs()
    if is_ours and len(inputs[0].shape) == 1:
        raise GmulabError(f"{path} is a model of a table. Give a model of images.")
    if len(inputs) != 1:
        raise not_one_batch(path, [f"{given.name}: {given.type} {given.shape}" for given in inputs])
    type_name = inputs[0].type.removeprefix("tensor(").removesuffix(")")
    if type_name not in INPUT_TYPES:
        raise unknown_input_type(path, type_name)
    # A file may leave out even the number of axes.
    axes = inputs[0].shape or [None] * 4
    batch, *shape = (axis if isinstance(axis, int) and axis > 0 else None for axis in axes)

    output_types = {output.name: output.type for output in session.get_outputs()}
    # Our exports choose their predicted class to suit the comparison's metric, so it need not be the likeliest class.
    # We recognise them here by their outputs, since tools such as quantisers replace the producer's name.
    decides = PROBABILITIES in output_types and output_types.get(PREDICTION) == "tensor(string)"
    output = PREDICTION if decides else class_output(list(output_types))
    classes = json.loads(metadata["classes"]) if is_ours else None

    def run(batch: np.ndarray) -> np.ndarray:
        (outputs,) = session.run([output], {inputs[0].name: batch.astype(INPUT_TYPES[type_name], copy=False)})
        return as_scores(outputs, classes) if classes and decides else outputs

    return Model(
        run,
        tuple(shape),
        takes_bytes=type_name == "uint8",
        fewest=batch or 1,
        most=batch or sys.maxsize,
        is_ours=is_ours,
        classes=classes,
        ranges=json.loads(metadata.get("ranges", "null")) if is_ours else None,
        metadata=metadata,
        axis_names=tuple(str(axis) for axis in axes[1:]),
        rounds_by_batch=any(node.op_type.startswith("DynamicQuantize") for node in onnx_nodes(stored)),
    )


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()  # which respects OMP_NUM_THREADS and a job's cores
    # Trying a layout that does not fit is no cause for alarm, and every real error is raised as well as logged.
    options.log_severity_level = ONLY_FATAL_MESSAGES
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
