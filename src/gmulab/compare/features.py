"""The tasks that turn a folder's images into a frozen backbone's features, once for all the splits."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.images.decoding import decode_image, fit_image
from gmulab.data.images.folder import read_once
from gmulab.models.pretrained import Backbone, describe_backbone, load_pretrained
from gmulab.storage import FORMAT_VERSION, read_document, write_document
from gmulab.training.batches import choose_device
from gmulab.training.scoring import predict
from gmulab.training.weights import read_weights, write_weights

# These are the file names of a fitted model, so that `deploy.fitted.Fitted.load` can read the backbone too.
DESCRIPTION = "model.json"
WEIGHTS = "last_epoch.safetensors"
IMAGES_AT_ONCE = 32


def fetch_backbone(context: Context, *, name: str, checksum: str | None) -> None:
    """Store the backbone `name`, so that no later task has to download it.

    For a backbone in a local folder, `checksum` is that folder's. It is an argument only so that a change to the folder
    makes this task run again.
    """
    model = load_pretrained(name, num_classes=0)
    weights = {f"network.{key}": value for key, value in model.state_dict().items()}
    write_weights(context.folder / WEIGHTS, weights, {"format_version": str(FORMAT_VERSION)})
    write_document(context.folder / DESCRIPTION, describe_backbone(name, model) | {"weights": {"last_epoch": WEIGHTS}})


def features(context: Context, *, path: str, checksum: str, **options: Any) -> Dataset:
    """A dataset with one split, "all": the features of every image that `image_folder` keeps, in the same order."""
    images = read_once(Path(path), checksum, **options)
    description = read_document(context.inputs["backbone"] / DESCRIPTION)
    backbone = Backbone(**description["backbone"])
    backbone.load_state_dict(read_weights(context.inputs["backbone"] / WEIGHTS, "Run the comparison again.")[0])
    device = choose_device(context.device)
    backbone.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    channels, height, width = description["input_shape"]
    decoded = (decode_image(Path(path, name), images.ranges) for name in images.files)
    resized = (fit_image(image, (height, width), grey=channels == 1) for image in decoded)
    batches = iter(lambda: list(islice(resized, IMAGES_AT_ONCE)), [])
    x = np.concatenate([predict(backbone, np.stack(batch), device) for batch in batches])
    rows = Split(x, images.labels.codes.astype(np.int64))
    return Dataset({"all": rows}, len(images.labels.categories), details={"copies": images.copies.tolist()})
