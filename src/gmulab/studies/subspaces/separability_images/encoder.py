"""The MCR² network's augmentation, its features, and the check that they form a union of subspaces."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.frames import read_csv
from gmulab.separability.mcr2 import mcr2_loss
from gmulab.separability.spectrum import class_geometry
from gmulab.studies.subspaces.coordinates import cell
from gmulab.training.augment import augment
from gmulab.training.batches import choose_device
from gmulab.training.scoring import predict
from gmulab.training.store import load_model


def crop_and_flip(images: Tensor, generator: torch.Generator, padding: int) -> Tensor:
    """Shift each of `images` (n, C, S, S) by up to `padding` pixels, filling with zeros, and mirror half of them."""
    padded = torch.nn.functional.pad(images, [padding] * 4)
    cropped = augment(padded, generator, crop=min(images.shape[2:]), rotation=0, shift=0, probability=0)
    mirrored = torch.rand(len(images), 1, 1, 1, generator=generator, device=images.device) < 0.5
    return torch.where(mirrored, cropped.flip(3), cropped)


def encode(context: Context) -> Dataset:
    """The dataset of features that the trained network in the input "run" gives for the input "data"."""
    data = context.dataset()
    device = choose_device(context.device)
    model = load_model(context.inputs["run"], device=device)
    splits = {name: Split(predict(model, split.x, device), split.y) for name, split in data.splits.items()}
    return Dataset(splits, data.classes, data.provenance)


def geometry(context: Context, *, rank: int, epsilon_squared: float) -> Iterator[dict[str, Any]]:
    """The geometry of the classes in pixels and in features, and the rate reduction in each epoch of training."""
    for model, name in (("pixels", "data"), ("mcr2", "features")):
        for part in ("train", "test"):
            split = context.dataset(name).splits[part]
            values = class_geometry(split.x.reshape(len(split), -1), split.y, rank)
            if name == "features":
                # Pure noise also has some rate reduction, especially in a small sample, so we report it for comparison.
                noise = torch.randn(split.x.shape, generator=torch.Generator().manual_seed(0))
                rows = {"rate_reduction": torch.tensor(split.x), "noise_rate_reduction": normalize(noise)}
                values |= {key: -mcr2_loss(z, torch.tensor(split.y), epsilon_squared).item() for key, z in rows.items()}
            yield from (
                {**cell(split=part, rank=rank), "model": model, "metric": m, "value": v} for m, v in values.items()
            )
    for row in read_csv(context.inputs["run"] / "curve.csv").itertuples():
        yield {**cell(epoch=int(row.epoch)), "model": "mcr2", "metric": "batch_rate_reduction", "value": -row.loss}
