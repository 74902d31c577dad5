"""Random changes to a batch of training images (n, C, H, W), drawn for each image from the trainer's generator."""

import math

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from gmulab.errors import GmulabError


def augment(
    images: Tensor, generator: torch.Generator, *, crop: int | None, rotation: float, shift: float, probability: float
) -> Tensor:
    """Crop to a square, then with `probability` turn by up to `rotation` degrees and move by up to `shift` heights."""
    if crop is not None:
        images = _crop(images, generator, crop)
    if rotation or shift:
        images = _turn_and_move(images, generator, math.radians(rotation), shift, probability)
    return images


def _crop(images: Tensor, generator: torch.Generator, side: int) -> Tensor:
    n, _, height, width = images.shape
    if side > min(height, width):
        raise GmulabError(f"crop is {side}, but the images are only {height}x{width}")
    top, left = (
        torch.randint(length - side + 1, (n,), generator=generator, device=images.device) for length in (height, width)
    )
    windows = images.unfold(2, side, 1).unfold(3, side, 1)
    return windows[torch.arange(n, device=images.device), :, top, left]


def _turn_and_move(
    images: Tensor, generator: torch.Generator, angle: float, shift: float, probability: float
) -> Tensor:
    n, _, height, width = images.shape
    chosen, turn, move = torch.rand(3, n, generator=generator, device=images.device)
    turn = angle * (2 * turn - 1)
    move = shift * (2 * move - 1)
    # The matrix takes each output position back to the input, on axes that both run from -1 to 1.
    cos = turn.cos()
    sin = turn.sin()
    linear = torch.stack([cos, sin * height / width, -sin * width / height, cos], 1).view(n, 2, 2)
    matrix = torch.cat([linear, -2 * move.view(n, 1, 1) * linear[:, :, 1:]], 2)
    moved = grid_sample(images, affine_grid(matrix, list(images.shape), align_corners=False), align_corners=False)
    return torch.where((chosen < probability).view(n, 1, 1, 1), moved, images)
