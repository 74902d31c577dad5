"""What `gmulab.robustness.adapt` does."""

import copy
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.corruptions.batches import check_images
from gmulab.errors import GmulabError
from gmulab.robustness import BATCH_SIZE, batch_norm
from gmulab.robustness.predictors import as_function
from gmulab.training.batches import even_slices


def adapted_copy(model: nn.Module, images: Any, strength: float) -> nn.Module:
    if not batch_norm.has_batch_norm(model):
        raise GmulabError(batch_norm.NO_BATCH_NORM)
    is_prepared = isinstance(images, Tensor) and images.is_floating_point()
    if not is_prepared:
        images = np.asarray(images)
        check_images(images)
        if hasattr(model, "pretrained_cfg"):
            raise GmulabError("a timm model takes normalised pixels. Give a tensor of what its transform makes.")
    if len(images) < batch_norm.FEWEST_IMAGES:
        raise GmulabError(f"adapting needs at least {batch_norm.FEWEST_IMAGES} images, and there are {len(images)}.")
    # A set may be sorted by class, and each batch must look like the whole.
    order = np.random.default_rng(0).permutation(len(images))
    batches = (images[order[part]] for part in even_slices(len(images), BATCH_SIZE))
    adapted = copy.deepcopy(model)
    # An exported program is fixed in one mode, and its `eval` raises NotImplementedError.
    with suppress(NotImplementedError):
        adapted.eval()
    with as_function(adapted) as on_images:
        run = partial(_on_tensor, adapted) if is_prepared else on_images
        statistics = batch_norm.measure(run, batches, strength)
    buffers = {buffer.data_ptr() for buffer in adapted.buffers()}
    if any(stored.data_ptr() not in buffers for stored, _ in statistics):
        raise GmulabError("this model's batch norm does not use its stored statistics as they are, so it cannot adapt.")
    if not all(torch.isfinite(value).all() for _, value in statistics):
        raise GmulabError("the statistics of these images are not finite. Check them for NaN.")
    batch_norm.apply(statistics)
    return adapted


def _on_tensor(model: nn.Module, batch: Tensor) -> None:
    like = next(buffer for buffer in model.buffers() if buffer.is_floating_point())
    model(batch.to(like.device))
