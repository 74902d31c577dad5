"""Opening a model's file, and finding out what input it declares."""

import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from gmulab.data.image_depth import Ranges
from gmulab.data.storage import read_document
from gmulab.deploy.bundle import FILE, Bundle
from gmulab.errors import GmulabError
from gmulab.robustness.predictors import call_module
from gmulab.runs.network import find_run, load_network

ONNX_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8", "tensor(uint8)": "u1"}


@dataclass(frozen=True)
class Model:
    """`run` takes a batch of `fewest` to `most` inputs of this `shape`, in which None stands for a free side.

    The batch is uint8 if the model `takes_bytes`, and otherwise float32.
    """

    run: Callable[[np.ndarray], np.ndarray]
    shape: tuple[int | None, ...]
    takes_bytes: bool = False
    fewest: int = 1
    most: int = sys.maxsize
    is_ours: bool = False
    # What a comparison stores with its networks: the classes, and the scale of images of more than 8 bits.
    classes: list[str] | None = None
    ranges: Ranges | None = None


def open_model(path: Path) -> Model:
    if not path.exists():
        raise GmulabError(f"{path} does not exist. Check the path.")
    if path.name in ("model.json", "run.json") or (path / "model.json").is_file() or (path / "run.json").is_file():
        return _our_network(path)
    if path.name == FILE or (path / FILE).is_file():
        return _winner(path)
    if path.is_dir():
        inside = next(path.rglob("model.json"), None)
        example = f", such as {inside.parent}" if inside else ""
        raise GmulabError(f"{path} has no model.json. Give a model's file, or the folder of one run{example}.")
    openers = {".onnx": _onnx_file, ".pt2": _exported_program}
    suffix = ".pt2" if _is_exported_program(path) else path.suffix.lower()
    if suffix not in openers:
        raise GmulabError(
            f"{path} is neither an .onnx file nor an exported torch program. "
            "Weights alone do not describe a network: save it with "
            'torch.export.save(torch.export.export(model.eval(), (batch,)), "model.pt2").'
        )
    try:
        return openers[suffix](path)
    except GmulabError:
        raise
    except Exception as error:  # neither library has one class for its errors
        raise GmulabError(f"{path} cannot be opened ({str(error).strip()}). Export it again.") from error


def _our_network(run: Path) -> Model:
    return _of_network(load_network(run), read_document(find_run(run)[0] / "model.json")["input_shape"])


def _of_network(network: torch.nn.Module, shape: list[int]) -> Model:
    return Model(lambda batch: call_module(network, torch.from_numpy(batch)), tuple(shape), is_ours=True)


def _winner(comparison: Path) -> Model:
    bundle = Bundle.load(comparison)
    if not bundle.takes_images:
        raise GmulabError(f"{comparison} compared models of a table. Give a model of images.")
    network, inputs = bundle.models[bundle.choose(None)].network, bundle.inputs
    return replace(_of_network(network, inputs["shape"]), classes=bundle.labels, ranges=inputs["ranges"])


def _onnx_file(path: Path) -> Model:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()  # which respects OMP_NUM_THREADS and a job's cores
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = session.get_inputs()
    if len(inputs) != 1 or inputs[0].type not in ONNX_TYPES or not inputs[0].shape:
        raise _not_one_batch(path, [f"{given.name}: {given.type} {given.shape}" for given in inputs])
    name, dtype = inputs[0].name, np.dtype(ONNX_TYPES[inputs[0].type])
    batch, *shape = (side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape)

    def run(batch: np.ndarray) -> np.ndarray:
        return session.run(None, {name: batch.astype(dtype, copy=False)})[0]

    return Model(run, tuple(shape), dtype == np.uint8, fewest=batch or 1, most=batch or sys.maxsize)


def _exported_program(path: Path) -> Model:
    with path.open("rb") as file:
        program = torch.export.load(file)
    names = program.graph_signature.user_inputs
    examples = [node.meta["val"] for node in program.graph.nodes if node.name in names]
    if len(names) != 1 or not isinstance(examples[0], torch.Tensor) or not examples[0].ndim:
        raise _not_one_batch(path, [str(name) for name in names])
    module, dtype, (batch, *sides) = program.module(), examples[0].dtype, examples[0].shape
    if isinstance(batch, int):
        fewest = most = batch
    else:
        bounds = program.range_constraints[batch.node.expr]
        fewest, most = max(1, int(bounds.lower)), int(min(bounds.upper, sys.maxsize))

    def run(batch: np.ndarray) -> np.ndarray:
        return call_module(module, torch.from_numpy(batch).to(dtype))

    shape = tuple(side if isinstance(side, int) else None for side in sides)
    return Model(run, shape, dtype == torch.uint8, fewest, most)


def _is_exported_program(path: Path) -> bool:
    """Such programs are often saved as .pt, like weights and TorchScript, which are zip archives too."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(name.endswith("archive_format") for name in archive.namelist())


def _not_one_batch(path: Path, inputs: list[str]) -> GmulabError:
    return GmulabError(f"{path} takes the inputs {inputs}. Export it with one input, a batch of images.")
