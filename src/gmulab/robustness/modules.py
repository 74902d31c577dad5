"""A torch module as a model, on a GPU if there is one."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import nn

from gmulab.nn import freeze
from gmulab.robustness.model import Model
from gmulab.robustness.predictors import call_module
from gmulab.training.batches import choose_device


def of_module(network: nn.Module, shape: Sequence[int | None]) -> Model:
    device = choose_device()
    network.to(device)
    return Model(
        lambda batch: call_module(network, torch.from_numpy(batch).to(device)),
        tuple(shape),
        module=network,
        save=partial(_export, network),
    )


def _export(network: nn.Module, path: Path, shape: Sequence[int], metadata: Mapping[str, str]) -> None:
    frozen = freeze(copy.deepcopy(network).to("cpu", memory_format=torch.contiguous_format))  # type: ignore[call-overload]
    program = torch.export.export(frozen, (torch.rand(2, *shape),), dynamic_shapes=[{0: torch.export.Dim.AUTO}])
    torch.export.save(program, path, extra_files={f"{key}.txt": text for key, text in metadata.items()})
