"""Whether the weights of a network show that it has been trained.

Only the weights can tell. timm and transformers describe a model's checkpoint even when they did not load it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase

from gmulab.nn.stems import BatchNormGMUConv2d

# A fresh network may have been run a few times, to try its shapes.
MAX_TRIAL_BATCHES = 9
# If no norm shows signs of training, we look at the singular values of the weights. These limits bound the cost.
MAX_LAYERS = 16
MAX_SIDE = 512


def _values(module: nn.Module, *names: str) -> list[Tensor]:
    """Those of the named tensors that `module` has, and that hold values."""
    tensors = [getattr(module, name, None) for name in names]
    return [each for each in tensors if isinstance(each, Tensor) and not (nn.parameter.is_lazy(each) or each.is_meta)]


def _varies(tensor: Tensor) -> bool:
    return bool((tensor != tensor.flatten()[:1]).any())


def _norm_is_trained(norm: nn.Module) -> bool:
    """A norm starts with the same values for every channel, except that some recipes draw its weight at random."""
    learned = _values(norm, "weight", "bias")
    if learned and all(map(_varies, learned)):
        return True
    batches = sum(map(int, _values(norm, "num_batches_tracked")))
    if batches:
        return batches > MAX_TRIAL_BATCHES
    # This norm has counted no batches, so statistics that vary between channels must have come from a checkpoint.
    return any(map(_varies, _values(norm, "running_mean", "running_var")))


def _is_norm(module: nn.Module) -> bool:
    # Frozen batch norms, as in detectors, are no subclass of torch's own.
    return isinstance(module, _NormBase | nn.LayerNorm | nn.GroupNorm | nn.RMSNorm) or hasattr(module, "running_var")


def _has_structure(layer: nn.Module) -> bool:
    """Whether the filters of `layer` have more in common than independent random ones would."""
    weights = _values(layer, "weight")
    if not weights:
        return False
    matrix = weights[0].flatten(1)[:MAX_SIDE, :MAX_SIDE].cpu().double().nan_to_num()
    # Pruning can empty whole rows or columns, which is no sign of training.
    matrix = matrix[matrix.any(1)][:, matrix.any(0)]
    if not _varies(matrix):
        return False
    matrix = matrix - matrix.mean()
    # The largest singular value of an m x n matrix of noise is close to its deviation times √m + √n.
    edge = matrix.square().mean().sqrt() * sum(map(math.sqrt, matrix.shape))
    return bool(torch.linalg.matrix_norm(matrix, 2) > 1.25 * edge)


@torch.no_grad()
def sign_of_training(model: nn.Module, first: nn.Module) -> str | None:
    """What shows that `model`, whose first layer is `first`, has been trained; or None if nothing does."""
    # These norms are initialised from white noise, so their statistics vary even before training.
    calibrated = [module.norm for module in model.modules() if isinstance(module, BatchNormGMUConv2d)]
    for name, module in model.named_modules():
        if _is_norm(module) and module not in calibrated and _norm_is_trained(module):
            return f"its norm {name} has left its initial values"
    if _has_structure(first):
        return "the filters of that layer are not random"
    layers = [module for module in model.modules() if isinstance(module, nn.Linear | nn.Conv2d)]
    sample = layers[:: max(1, math.ceil(len(layers) / MAX_LAYERS))]
    if 2 * sum(map(_has_structure, sample)) >= len(sample):
        return "the weights of many of its layers are not random"
    return None
