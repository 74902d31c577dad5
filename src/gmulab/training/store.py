"""A trained model on disk: model.json, curve.csv, and the weights that each selection rule picks."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import torch
from torch import nn

from gmulab.errors import GmulabError
from gmulab.migrations import current_model
from gmulab.references import resolve
from gmulab.storage import FORMAT_VERSION, atomic, read_document, write_document
from gmulab.training.batches import place
from gmulab.training.isolation import in_float32, seeded, usual_modes
from gmulab.training.learner import History
from gmulab.training.regression import in_own_units
from gmulab.training.settings import Selection
from gmulab.training.weights import read_weights, write_weights

SELECTIONS: tuple[Selection, ...] = get_args(Selection)


def construct(description: Mapping[str, Any], seed: int = 0) -> nn.Module:
    """A fresh network from its `builder`, `options`, `input_shape` and `classes`, with weights drawn from `seed`.

    It is on the CPU, in float32. With no classes it has one output, for regression.
    """
    builder = resolve(description["builder"])
    cpu = torch.device("cpu")
    with usual_modes(cpu), seeded(cpu, seed), in_float32():
        network = builder(tuple(description["input_shape"]), description["classes"] or 1, **description["options"])
        # A module such as nn.LazyLinear makes its weights when it first sees an input, and the optimiser needs them.
        if any(map(nn.parameter.is_lazy, network.state_dict(keep_vars=True).values())):
            network.eval()(torch.zeros(2, *description["input_shape"]))
            network.train()
    return network


def save_model(folder: Path, description: Mapping[str, Any], model: nn.Module, history: History) -> None:
    epochs = {"last_epoch": len(history.curve), "lowest_loss": history.lowest_epoch}
    # Where the two rules pick the same epoch, one file serves both.
    files = dict.fromkeys(SELECTIONS, "last_epoch.safetensors")
    metadata = {"format_version": str(FORMAT_VERSION)}
    write_weights(folder / files["last_epoch"], model.state_dict(), metadata)
    if epochs["lowest_loss"] != epochs["last_epoch"]:
        files["lowest_loss"] = "lowest_loss.safetensors"
        write_weights(folder / files["lowest_loss"], history.lowest_weights, metadata)
    with atomic(folder / "curve.csv") as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in history.curve for name in row)))
        writer.writeheader()
        writer.writerows(history.curve)
    write_document(folder / "model.json", {**description, "epochs": epochs, "weights": files})


def weights_file(folder: Path, selection: Selection) -> Path:
    return folder / read_document(folder / "model.json")["weights"][selection]


def load_model(folder: Path, selection: Selection = "last_epoch", device: torch.device | str = "cpu") -> nn.Module:
    """The network stored in the run's `folder`, in evaluation mode. A regression's outputs are in its own units."""
    description = current_model(read_document(folder / "model.json"))
    file = weights_file(folder, selection)
    remedy = "Restore it, or delete its folder to have the run trained again."
    model = construct(description)
    weights, _ = read_weights(file, remedy)
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise GmulabError(f"{file} does not fit the network that model.json describes. {remedy}") from error
    return place(in_own_units(model, description.get("target")), device).eval()
