"""The task that looks inside trained first layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gmulab.data.context import Context
from gmulab.nn.conv import GMUConv2d
from gmulab.nn.ops.basis import spanning_rows
from gmulab.storage import write_document
from gmulab.studies.images.vision.examples import examples
from gmulab.training.batches import as_inputs
from gmulab.training.settings import Selection
from gmulab.training.store import load_model

SUBSPACES = 12
RESPONSES = 3


@torch.no_grad()
def look(context: Context, *, models: Sequence[tuple[str, Selection]], settings: Sequence[str]) -> None:
    """Store the GMU layer's subspaces, and each model's first-layer response to one image from each test set.

    `settings` names the inputs that are test sets. Each gives its first image, at the highest severity.
    """
    images = np.stack([split.x[-1] for split in examples(context, settings=settings).splits.values()])
    content = {"settings": settings, "images": images.tolist()}
    responses = {}
    for name, selection in models:
        layer, norm = list(load_model(context.inputs[name], selection).children())[:2]
        outputs = norm(layer(as_inputs(torch.from_numpy(images))))[:, :RESPONSES]
        responses[name] = outputs.double().round(decimals=3).tolist()
        if isinstance(layer, GMUConv2d):
            content["subspaces"] = subspaces(layer)[:SUBSPACES].round(decimals=4).tolist()
    write_document(context.folder / "first_layer.json", {**content, "responses": responses})


def subspaces(layer: GMUConv2d) -> Tensor:
    """Orthonormal patches (units, rows, C, height, width) that, with the constant patch, span each unit's subspace."""
    rows = spanning_rows(layer.weight.double(), layer.degree, layer.constant)
    return torch.linalg.svd(rows, full_matrices=False).Vh.unflatten(-1, (layer.in_channels, *layer.kernel_size))
