"""A program from torch.export.save as a model."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from gmulab.robustness.model import Model, not_one_batch, unknown_input_type
from gmulab.robustness.predictors import call_module
from gmulab.robustness.program_archives import load_program
from gmulab.robustness.training_mode import check_program


def open_program(path: Path) -> Model:
    program, extra_files = load_program(path)
    check_program(program.graph_module)

    # Beside the images there may be constants, such as return_dict=True, which every call must repeat.
    specs = [spec for spec in program.graph_signature.input_specs if spec.kind.name == "USER_INPUT"]
    constants = {spec.arg.name: spec.arg.value for spec in specs if hasattr(spec.arg, "value")}
    inputs = [spec.arg.name for spec in specs if spec.arg.name not in constants]
    examples = [node.meta["val"] for node in program.graph.nodes if node.name in inputs]
    if len(inputs) != 1 or not isinstance(examples[0], torch.Tensor) or not examples[0].ndim:
        raise not_one_batch(path, inputs)
    dtype = examples[0].dtype
    if not (dtype.is_floating_point or dtype == torch.uint8):
        raise unknown_input_type(path, str(dtype).removeprefix("torch."))
    module = program.module()

    def run(batch: np.ndarray) -> np.ndarray:
        images = torch.from_numpy(batch).to(dtype)
        leaves = [constants.get(spec.arg.name, images) for spec in specs]
        args, kwargs = pytree.tree_unflatten(leaves, program.call_spec.in_spec)
        return call_module(module, *args, **kwargs)

    def save(target: Path, shape: Sequence[int], metadata: Mapping[str, str]) -> None:
        """Save the program, which shares its buffers with `module` and so has any adapted statistics.

        `shape` and `metadata` are ignored, because the program keeps its own.
        """
        torch.export.save(program, target, extra_files=dict(extra_files))

    batch, *axes = examples[0].shape
    fewest, most = _batch_sizes(program, batch)
    return Model(
        run,
        tuple(axis if isinstance(axis, int) else None for axis in axes),
        takes_bytes=dtype == torch.uint8,
        fewest=fewest,
        most=most,
        metadata={Path(name).stem: text for name, text in extra_files.items()},
        module=module,
        save=save,
        rounds_by_batch=any("choose_qparams" in str(node.target) for node in program.graph.nodes),
    )


def _batch_sizes(program: ExportedProgram, batch: int | torch.SymInt) -> tuple[int, int]:
    """The fewest and the most images that the program takes."""
    if isinstance(batch, int):
        return batch, batch
    bounds = program.range_constraints[batch.node.expr]
    fewest = max(1, int(bounds.lower))
    # A size such as 2 * n skips some numbers, so only its smallest is sure to be allowed.
    return fewest, int(min(bounds.upper, sys.maxsize)) if batch.node.expr.is_symbol else fewest
