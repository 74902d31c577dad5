"""Pretrained image networks from timm, and classifiers on their frozen features."""

import difflib
import json
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import timm
import torch
from timm.data import resolve_model_data_config
from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.references import resolve

HUB = "timm/"
# These arguments make timm read files. A stored model must not be able to ask for that.
_LOADING_ARGUMENTS = ("checkpoint_path", "pretrained", "cache_dir")


class UnavailableError(GmulabError):
    """The model exists, but its weights cannot be downloaded."""


def load_pretrained(name: str, **options: Any) -> Any:
    """The model "timm/NAME", or the one that timm saved in the folder `name`, in evaluation mode."""
    if Path(name).is_dir():
        try:
            return timm.create_model(f"local-dir:{name}", pretrained=True, **options).eval()
        except Exception as error:  # timm has no class for its errors.
            raise GmulabError(
                f"{name} is not a model that timm can open ({error}). It needs config.json and model.safetensors."
            ) from error
    short = name.removeprefix(HUB)
    known = timm.list_pretrained()
    if short == name or not (short in known or any(each.startswith(f"{short}.") for each in known)):
        near = difflib.get_close_matches(short, known, n=1)
        hint = (
            f'Did you mean "{HUB}{near[0]}"?' if near else f"`timm.list_pretrained()` has the names to put after {HUB}"
        )
        raise GmulabError(f'"{name}" is neither a folder nor a pretrained model of timm. {hint}')
    try:
        return timm.create_model(short, pretrained=True, **options).eval()
    except Exception as error:  # Nor has the hub's client, whose errors come from three libraries.
        cause = str(error).strip().partition("\n")[0]
        raise UnavailableError(f"{name} cannot be downloaded from huggingface.co ({cause})") from error


def describe_backbone(name: str, model: Any) -> dict[str, Any]:
    """The arguments of `Backbone` for a `model` that `load_pretrained(name)` gave, and its `input_shape`."""
    config = resolve_model_data_config(model)
    arguments = {}
    architecture = name.removeprefix(HUB)
    if Path(name).is_dir():
        saved = json.loads(Path(name, "config.json").read_bytes())
        architecture = saved["architecture"]
        arguments = saved.get("model_args", {})
    if model.pretrained_cfg.get("fixed_input_size"):
        arguments = {"img_size": list(config["input_size"][1:]), **arguments}
    backbone = {"architecture": architecture, "arguments": arguments, "mean": config["mean"], "std": config["std"]}
    return {"backbone": backbone, "input_shape": list(config["input_size"])}


class Backbone(nn.Module):
    """From images (n, C, H, W) in [0, 1] to a timm network's pooled features (n, d). It starts with random weights."""

    mean: Tensor
    std: Tensor

    def __init__(self, architecture: str, arguments: Mapping[str, Any], mean: list[float], std: list[float]) -> None:
        super().__init__()
        if ":" in architecture or not timm.is_model(architecture):
            raise GmulabError(f'this version of timm has no architecture "{architecture}". Upgrade timm.')
        if any(key.startswith(_LOADING_ARGUMENTS) for key in arguments):
            raise GmulabError(f"the arguments of {architecture} name other files, which a stored model may not do.")
        self.network = timm.create_model(architecture, **{**arguments, "num_classes": 0})
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return self.network((images - self.mean) / self.std)


def with_head(
    input_shape: tuple[int, ...], classes: int, *, backbone: Mapping[str, Any], features: int, head: Mapping[str, Any]
) -> nn.Module:
    """A `Backbone`, and then the model for tables that `head` specifies, on its `features`."""
    classifier = resolve(head["builder"])((features,), classes, **head["options"])
    return nn.Sequential(OrderedDict(backbone=Backbone(**backbone), head=classifier))
