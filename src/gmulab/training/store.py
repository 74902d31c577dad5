"""A trained model on disk: model.json, curve.csv, and the weights that each selection rule picks."""

import csv
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_args

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from gmulab.data.storage import FORMAT_VERSION, atomic, read_document, write_document
from gmulab.training.batches import place
from gmulab.training.loop import History
from gmulab.training.settings import Selection

SELECTIONS: tuple[Selection, ...] = get_args(Selection)


def construct(description: Mapping[str, Any], seed: int = 0) -> nn.Module:
    """A fresh network from its `builder`, `options`, `input_shape` and `classes`, with weights drawn from `seed`."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        builder = resolve_name(description["builder"])
        return builder(tuple(description["input_shape"]), description["classes"], **description["options"])


def save_model(folder: Path, description: Mapping[str, Any], model: nn.Module, history: History) -> None:
    epochs = {"last_epoch": len(history.curve), "lowest_loss": history.lowest_epoch}
    # Where the two rules pick the same epoch, one file serves both.
    files = dict.fromkeys(SELECTIONS, "last_epoch.safetensors")
    _save_weights(model.state_dict(), folder / files["last_epoch"])
    if epochs["lowest_loss"] != epochs["last_epoch"]:
        files["lowest_loss"] = "lowest_loss.safetensors"
        _save_weights(history.lowest_weights, folder / files["lowest_loss"])
    with atomic(folder / "curve.csv") as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in history.curve for name in row)))
        writer.writeheader()
        writer.writerows(history.curve)
    write_document(folder / "model.json", {**description, "epochs": epochs, "weights": files})


def weights_file(folder: Path, selection: Selection) -> Path:
    return folder / read_document(folder / "model.json")["weights"][selection]


def load_model(folder: Path, selection: Selection = "last_epoch", device: torch.device | str = "cpu") -> nn.Module:
    """The network stored in the run's `folder`, in evaluation mode."""
    model = construct(read_document(folder / "model.json"))
    model.load_state_dict(load_file(weights_file(folder, selection)))
    return place(model, device).eval()


def _save_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    with atomic(path) as partial:
        tensors = {name: value.detach().cpu().contiguous() for name, value in weights.items()}
        save_file(tensors, partial, metadata={"format_version": str(FORMAT_VERSION)})
