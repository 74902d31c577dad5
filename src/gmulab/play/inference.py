"""What each network makes of one image."""

from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from gmulab.data.image_decoding import UnreadableImageError, decode_image, fit_image
from gmulab.errors import GmulabError
from gmulab.play.lineup import Lineup
from gmulab.training.batches import as_inputs

ROWS, COLUMNS = 2, 4
# Batch norm's outputs have a deviation near 1 on clean images. One fixed scale shows when a corruption shifts them.
COLOUR_LIMIT = 3.0


class Response(NamedTuple):
    """A network's `probabilities` (classes,), and the `maps` (units, H, W) of its first layer after batch norm."""

    probabilities: np.ndarray
    maps: np.ndarray


def fitted(image: Image.Image, lineup: Lineup) -> np.ndarray:
    return fit_image(image, (lineup.shape[1], lineup.shape[2]), grey=lineup.grey)


def uploaded(file: Path, lineup: Lineup) -> np.ndarray:
    try:
        return fitted(decode_image(file, lineup.ranges), lineup)
    except UnreadableImageError as reason:
        raise GmulabError(f"{file.name} was not used: {reason}. Try another image.") from None


@torch.no_grad()
def respond(network: nn.Module, image: np.ndarray) -> Response:
    seen: list[Tensor] = []
    norm = next((layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)), None)
    first = norm or next(layer for layer in network.modules() if list(layer.parameters(recurse=False)))
    # The ReLU that follows works in place.
    with first.register_forward_hook(lambda _, __, output: seen.append(output.clone())):
        scores = network(as_inputs(torch.tensor(image[None])))
    return Response(scores.softmax(1)[0].numpy(), seen[0][0].numpy())


def mosaic(maps: np.ndarray) -> np.ndarray:
    """The first few `maps` (units, H, W) as one RGB picture, with a white line between them."""
    colours = mpl.colormaps["RdBu_r"](np.atleast_3d(maps)[: ROWS * COLUMNS] / (2 * COLOUR_LIMIT) + 0.5, bytes=True)
    tiles = np.pad(colours[..., :3], [(0, ROWS * COLUMNS - len(colours)), (1, 1), (1, 1), (0, 0)], constant_values=255)
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, ROWS)])
