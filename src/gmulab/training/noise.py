"""Augmentations that aim at robustness.

Each function changes a batch of images (n, C, H, W), and draws its random numbers from the trainer's generator.
"""

import torch
from torch import Tensor

from gmulab.training.isolation import seeded

# torchvision draws one chain of operations for a whole batch, so it is given this many images at a time.
AUGMIX_IMAGES = 10


def add_noise(images: Tensor, generator: torch.Generator, *, deviation: float, contrast: float) -> Tensor:
    """Gaussian noise, of a deviation up to `deviation` for each image.

    First each image's contrast is scaled by a factor from `contrast` to 1, and its brightness is shifted by a random
    amount that keeps it within 0 to 1.
    """
    scale, offset, strength = torch.rand(3, len(images), 1, 1, 1, generator=generator, device=images.device)
    scale = contrast + (1 - contrast) * scale
    noise = torch.randn(images.shape, generator=generator, device=images.device)
    return (images * scale + (1 - scale) * offset + deviation * strength * noise).clamp_(0, 1)


def augmix(images: Tensor, generator: torch.Generator) -> Tensor:
    """AugMix (Hendrycks et al., 2020), without its consistency loss or its operations that resemble corruptions."""
    from torchvision.transforms.v2 import AugMix  # It takes seconds to load.

    mix = AugMix(all_ops=False)
    seed = int(torch.randint(2**62, (), generator=generator, device=images.device))
    with seeded(images.device, seed):
        return torch.cat([mix(part) for part in (images * 255).round().byte().split(AUGMIX_IMAGES)]).float() / 255
