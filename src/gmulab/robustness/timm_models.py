"""A pretrained classifier from timm as a model, with its own preprocessing and classes."""

import json
from dataclasses import replace
from typing import Any

import torch
from timm.data import ImageNetInfo, create_transform, infer_imagenet_subset, resolve_model_data_config
from torchvision.transforms import Compose

from gmulab.errors import GmulabError
from gmulab.models.pretrained import load_pretrained
from gmulab.robustness.model import Model
from gmulab.robustness.modules import of_module


def open_timm(name: str) -> Model:
    network = load_pretrained(name)
    if not network.num_classes:
        raise GmulabError(f"{name} gives features, and has no classes. `gmulab compare --backbone` fits a head to it.")
    network.to(memory_format=torch.channels_last)
    config = resolve_model_data_config(network)
    metadata = {key: json.dumps(config[key]) for key in ("mean", "std", "input_size")}
    if config["crop_mode"] == "center":
        metadata["crop_pct"] = json.dumps(config["crop_pct"])
    channels, *sides = config["input_size"]
    shape = (channels, *(sides if network.pretrained_cfg.get("fixed_input_size") else (None, None)))
    # The last two steps make a tensor and normalise it, which must come after the corruption.
    resizing = Compose(create_transform(**config).transforms[:-2])
    return replace(
        of_module(network, shape),
        metadata=metadata | {"interpolation": config["interpolation"]},
        resizing=resizing,
        spellings=_spellings(network),
    )


def _spellings(network: Any) -> list[list[str]]:
    """The usual ways to name the classes. ImageNet's are "tench", "tench, Tinca tinca" and "n01440764"."""
    own = network.pretrained_cfg.get("label_names")
    if own:
        return [list(own)]
    subset = infer_imagenet_subset(network)
    if subset is None:
        return []
    info = ImageNetInfo(subset)
    short, long = (
        [info.index_to_description(index, detailed) for index in range(info.num_classes())]
        for detailed in (False, True)
    )
    return [short, long, list(info.label_names())]
